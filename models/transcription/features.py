"""What music does from moment to moment: where it strikes, which pitches sound, and its colour."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from models.music.grid import Floats
from models.signals import SPEECH_RATE
from models.singer.spectrum import note_number

FRAME = 0.01  # seconds
PITCHES = np.arange(28, 96)  # E1 to B6
_HOP = round(FRAME * SPEECH_RATE)
_SHORT, _LONG, _LONG_STEP = 512, 4096, 4  # samples in the two windows, and frames between long ones
BANDS = 24
_THIRDS = np.arange(3 * PITCHES[0] - 1, 3 * PITCHES[-1] + 2) / 3  # of a semitone, so that the tuning can be found
_OVERTONES = {12: 0.3, 19: 0.35, 28: 0.2, 31: 0.12, 34: 0.1}  # semitones above a note, and the share that it explains
_BLOCK = 1024  # frames


@dataclass(frozen=True)
class Features:
    """Each array has a row for each frame."""

    speech: Floats  # the music, `as_speech`

    def __len__(self) -> int:
        return len(self.speech) // _HOP + 1

    @cached_property
    def colour(self) -> Floats:
        """[frame, band]: compressed levels, from the bass up."""
        mels = np.log1p(fft.rfftfreq(_SHORT, 1 / SPEECH_RATE) / 400)
        levels = self._filtered(_SHORT, _HOP, _triangles(mels / mels[-1] * BANDS - 0.5, np.arange(BANDS, dtype=float)))
        compressed: Floats = np.log1p(levels / (0.1 * levels.mean() + 1e-9))
        return compressed

    @cached_property
    def attacks(self) -> Floats:
        """[frame, band]: how sharply each band rises."""
        padded = np.pad(self.colour, ((1, 1), (0, 0)), mode="edge")
        padded[0] = 0
        return np.maximum(padded[2:] - padded[:-2], 0)

    @cached_property
    def salience(self) -> Floats:
        """[frame, pitch]: how strongly each of `PITCHES` sounds, without noise or the overtones of those below."""
        bins = note_number(np.maximum(fft.rfftfreq(_LONG, 1 / SPEECH_RATE), 1))
        weights = _triangles(bins, _THIRDS, np.maximum(np.gradient(bins), 1 / 3)[:, None])
        thirds = self._filtered(_LONG, _LONG_STEP * _HOP, weights / np.sqrt(weights.sum(axis=0))) ** 0.6
        peaks = np.maximum(thirds - ndimage.uniform_filter1d(thirds, 19, axis=1), 0).reshape(len(thirds), -1, 3)
        salience: Floats = peaks[..., peaks.sum(axis=(0, 1)).argmax()]
        for index in range(len(PITCHES)):
            for above, share in _OVERTONES.items():
                overtone = salience[:, index + above : index + above + 1]
                np.maximum(overtone - share * salience[:, index, None], 0, out=overtone)
        nearest = np.minimum((np.arange(len(self)) + _LONG_STEP // 2) // _LONG_STEP, len(salience) - 1)
        return salience[nearest]

    @cached_property
    def chroma(self) -> Floats:
        """[frame, pitch class]."""
        weights = np.eye(12)[PITCHES % 12] * np.interp(PITCHES, (28, 40, 76, 96), (0.3, 1, 1, 0.3))[:, None]
        return self.salience @ weights.astype(np.float32)

    def _filtered(self, window: int, hop: int, weights: Floats) -> Floats:
        frames = sliding_window_view(np.pad(self.speech, window // 2), window)[::hop]
        taper = np.hanning(window).astype(np.float32)
        blocks = (frames[first : first + _BLOCK] * taper for first in range(0, len(frames), _BLOCK))
        return np.concatenate([np.abs(fft.rfft(block)) @ weights for block in blocks])


def _triangles(places: Floats, centres: Floats, widths: Floats | float = 1) -> Floats:
    """[place, centre]."""
    weights: Floats = np.maximum(1 - np.abs(np.subtract.outer(places, centres)) / widths, 0).astype(np.float32)
    return weights


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return scaled
