"""Small operations on sound. Samples are [sample, channel] unless a function says mono."""

from functools import lru_cache

import numpy as np
import scipy  # `scipy.signal` takes a second to import, so that waits until it is used

from models.music.grid import Bools, Floats, Ints

SPEECH_RATE = 16_000  # what the recognisers hear
SILENT = 1e-9  # power: 90 dB under full scale
_LOUDNESS_BLOCK, _LOUDNESS_STEP = 0.4, 0.1  # seconds


def mono(samples: Floats) -> Floats:
    return (samples[:, 0] + samples[:, -1]) / 2


def with_channels(samples: Floats, count: int) -> Floats:
    """One or two, from either."""
    return samples[:, [0, -1]] if count == 2 else mono(samples)[:, None]


def resampled(samples: Floats, rate: int, new_rate: int) -> Floats:
    if rate == new_rate or not len(samples):
        return samples
    converted: Floats = scipy.signal.resample_poly(samples, new_rate, rate).astype(np.float32)
    return converted


def as_speech(samples: Floats, rate: int) -> Floats:
    """Mono, at `SPEECH_RATE` and at one level however quiet the recording is."""
    speech = resampled(mono(samples), rate, SPEECH_RATE)
    return speech * np.float32(0.5 / max(np.abs(speech).max(initial=0), 1e-4))


def power(samples: Floats) -> float:
    return float(np.mean(np.square(samples), dtype=np.float64)) if samples.size else 0.0


def frame_powers(samples: Floats, hop: int) -> Floats:
    """Of each whole `hop` samples, mono or not."""
    count = len(samples) // hop
    powers: Floats = np.square(samples[: count * hop]).reshape(count, hop * samples[:1].size).mean(axis=1)
    return powers


def loudness(samples: Floats, rate: int) -> float:
    """As a power, by the weighting and the relative gate of ITU-R BS.1770. 0 for silence."""
    weighted = scipy.signal.sosfilt(_weighting(rate), samples, axis=0)
    steps, span = frame_powers(weighted, round(_LOUDNESS_STEP * rate)), round(_LOUDNESS_BLOCK / _LOUDNESS_STEP)
    blocks = np.convolve(steps, np.ones(span) / span, "valid") if len(steps) >= span else np.array([power(weighted)])
    heard = blocks[blocks > SILENT]
    return float(heard[heard > heard.mean() / 10].mean() * samples.shape[1]) if len(heard) else 0.0


@lru_cache
def _weighting(rate: int) -> Floats:
    """The standard's shelf and high-pass filters, from the analogue ones that they come from."""
    shelf, low = 2 * np.pi * 1682.0, 2 * np.pi * 38.14
    filters = [([1.585, 1.78 * shelf, shelf**2], [1, 1.414 * shelf, shelf**2]), ([1, 0, 0], [1, 2 * low, low**2])]
    return np.array([np.concatenate(scipy.signal.bilinear(*each, fs=rate)) for each in filters], dtype=np.float32)


def at_loudness(
    samples: Floats, wanted: float, rate: int, part: slice = slice(None), most_gain: float = np.inf
) -> Floats:
    """With the gain that gives a part of it that loudness. `most_gain` is a power."""
    own = loudness(samples[part], rate)
    return samples * np.float32(min(wanted / own, most_gain) ** 0.5 if own else 0)


def rising(count: int) -> Floats:
    """[sample, 1], smoothly from 0 to 1. It and its reverse add up to 1."""
    return np.sin((np.arange(count, dtype=np.float32)[:, None] + 0.5) * np.float32(np.pi / 2 / max(count, 1))) ** 2


def excerpt(samples: Floats, first: int, stop: int) -> Floats:
    """A copy, with silence for whatever lies outside `samples`."""
    copy = np.zeros((stop - first, *samples.shape[1:]), dtype=samples.dtype)
    inside = samples[max(first, 0) : max(stop, 0)]
    copy[max(-first, 0) :][: len(inside)] = inside
    return copy


def runs(flags: Bools) -> Ints:
    """[run, 2]: where each run of true values starts, and where it stops."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def reverberation(dry: Floats, rate: int, decay: float, channels: int, chance: np.random.Generator) -> Floats:
    """What a room adds to mono sound, at the same power. Its power falls by a factor of e in `decay` seconds."""
    times = np.arange(round(10 * decay * rate))[:, None] / rate
    noise = chance.standard_normal((len(times), channels)) * np.exp(-times / decay / 2) * np.minimum(times / 0.02, 1)
    # Air and walls take the top off, and engineers the bottom.
    band = scipy.signal.butter(1, (150, min(6000, 0.4 * rate)), "bandpass", fs=rate, output="sos")
    response = scipy.signal.sosfilt(band, noise, axis=0).astype(np.float32)
    wet: Floats = scipy.signal.oaconvolve(dry[:, None], response, axes=0)[: len(dry)]
    return wet * np.float32((power(dry) / (power(wet) + 1e-20)) ** 0.5)
