"""Keys, and finding them bar by bar."""

import re
from dataclasses import dataclass

import numpy as np

from models.music.grid import Floats
from models.music.notes import FLAT_NAMES, PITCH_CLASS, SHARP_NAMES, semitones_above_c
from models.music.smoothing import steadiest_path

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
# Krumhansl and Kessler's ratings of how well each scale degree fits a key.
_MAJOR_PROFILE = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
_MINOR_PROFILE = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)
_MODULATION_COST = 10.0  # beats of perfect correlation that a new key must gain
_OUT_OF_SCALE_COST = 3.0


@dataclass(frozen=True)
class Key:
    tonic: int  # pitch class
    minor: bool = False

    @classmethod
    def parse(cls, text: str) -> "Key":
        match = re.fullmatch(rf"({PITCH_CLASS})[ :]*(M|m|(?i:maj|min|major|minor))?", text.strip())
        if not match:
            raise ValueError(f"{text.strip()!r:.80} is not a key; write it like C, F#m or Bb minor")
        mode = match[2] or ""
        return cls(semitones_above_c(match[1]) % 12, mode == "m" or mode.lower().startswith("min"))

    @property
    def do(self) -> int:
        """The tonic of the major key with the same signature."""
        return (self.tonic + 3 * self.minor) % 12

    @property
    def scale(self) -> list[int]:
        return [(self.do + step) % 12 for step in MAJOR_SCALE]

    def spell(self, pitch_class: int) -> str:
        # Outside the scale, chords are mostly on lowered degrees: Bb in C major, not A#.
        lowered = (pitch_class - self.do) % 12 in (1, 3, 8, 10)
        return (FLAT_NAMES if lowered or self.do in (5, 10, 3, 8, 1) else SHARP_NAMES)[pitch_class]

    def __str__(self) -> str:
        return f"{self.spell(self.tonic)} {'minor' if self.minor else 'major'}"


KEYS = [Key(tonic, minor) for minor in (False, True) for tonic in range(12)]


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    result: Floats = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
    return result


_PROFILES = _standardised(np.array([np.roll(_MINOR_PROFILE if k.minor else _MAJOR_PROFILE, k.tonic) for k in KEYS]))
_OUT_OF_SCALE = np.array([[pitch not in key.scale for pitch in range(12)] for key in KEYS], dtype=float)
for _index, _key in enumerate(KEYS[12:], 12):
    _OUT_OF_SCALE[_index, (_key.tonic - 1) % 12] = 0.25  # the leading note


def hear_keys(chroma: Floats, lengths: Floats) -> list[Key]:
    """A key for each bar, from how long each pitch class sounds in it and its length in beats.

    This is the Krumhansl-Schmuckler correlation, made local by charging for each modulation. Its profiles
    confuse keys a fifth apart, so notes outside the scale are charged as well.
    """
    shares = chroma / (chroma.sum(axis=1, keepdims=True) + 1e-9)
    fit = _standardised(chroma) @ _PROFILES.T - _OUT_OF_SCALE_COST * shares @ _OUT_OF_SCALE.T
    return [KEYS[i] for i in steadiest_path(fit * lengths[:, None], np.full(len(fit), _MODULATION_COST))]
