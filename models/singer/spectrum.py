"""A spectral envelope as a row of numbers: the natural log of the power per hertz, in mel-spaced bands."""

import numpy as np

from models.music.grid import Floats

DECIBEL = float(np.log(10) / 10)  # in log power
FRAME = 0.005  # seconds from one envelope to the next
BANDS = 80
TOP = 11_000.0  # hertz
_TOP_MEL = np.log1p(TOP / 700)
CENTRES: Floats = 700 * np.expm1(np.linspace(0, _TOP_MEL, BANDS))  # hertz
WIDTHS = np.gradient(CENTRES).astype(np.float32)


def hertz_of(pitches: Floats) -> Floats:
    """From MIDI note numbers."""
    hertz: Floats = 440 * 2 ** ((pitches - 69) / 12)
    return hertz


def note_number(hertz: Floats) -> Floats:
    numbers: Floats = 69 + 12 * np.log2(hertz / 440)
    return numbers


def band_of(hertz: Floats) -> Floats:
    """The fractional index of the band."""
    return np.minimum(np.log1p(hertz / 700) * np.float32((BANDS - 1) / _TOP_MEL), BANDS - 1)


def log_power(envelopes: Floats, lowest: float = 0, highest: float = TOP) -> Floats:
    """The log of each envelope's total power between two frequencies."""
    inside = (lowest <= CENTRES) & (CENTRES.round() <= highest)
    return np.log(np.exp(envelopes) @ (WIDTHS * inside))


def between(rows: Floats, places: Floats) -> Floats:
    """Rows at fractional indices, by linear interpolation."""
    below = np.minimum(places.astype(np.int64), len(rows) - 2)
    share = (places - below).astype(np.float32)[:, None]
    mixed: Floats = rows[below] + share * (rows[below + 1] - rows[below])
    return mixed
