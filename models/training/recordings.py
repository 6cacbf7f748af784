"""Recordings of real singing with the time of each phoneme, in HTS label files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from models.music.grid import Floats
from models.singer.analysis import analyse
from models.singer.spectrum import DECIBEL, FRAME, log_power, note_number

_LABEL_UNIT = 1e-7  # seconds
_VOWELS = set("aiueo")
_PAUSES = {"pau", "sil", "br"}


@dataclass(frozen=True)
class Label:
    name: str
    start: int  # frames
    end: int

    @property
    def is_vowel(self) -> bool:
        return self.name in _VOWELS

    @property
    def seconds(self) -> float:
        return (self.end - self.start) * FRAME


@dataclass(frozen=True)
class Recording:
    phrases: list[list[Label]]  # what lies between pauses
    pitches: Floats  # [frame] MIDI note numbers; NaN where there is none
    levels: Floats  # [frame] decibels
    envelopes: Floats  # [frame, band]

    @classmethod
    def read(cls, audio: Path, labels: Path) -> "Recording":
        hertz, envelopes = analyse(*soundfile.read(audio))
        pitches = note_number(np.where(hertz > 0, hertz, np.nan))
        levels = log_power(envelopes, lowest=80) / DECIBEL
        return cls(read_phrases(labels), pitches, levels, envelopes.astype(np.float16))


def read_phrases(path: Path) -> list[list[Label]]:
    labels = []
    for start, end, name in map(str.split, path.read_text(encoding="utf-8").splitlines()):
        # A full-context label has its own phoneme between - and +.
        name = re.sub(r"^.*?-(.*?)\+.*", r"\1", name)
        labels.append(Label(name, *(round(int(time) * _LABEL_UNIT / FRAME) for time in (start, end))))
    return [list(run) for is_pause, run in groupby(labels, lambda label: label.name in _PAUSES) if not is_pause]


def labelled_audio(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each NAME.lab under the folder, after its audio: NAME or NAME_song, as WAV, FLAC or Opus."""
    for labels in sorted(folder.rglob("*.lab")):
        names = (f"{labels.stem}{part}.{kind}" for part in ("", "_song") for kind in ("wav", "flac", "opus"))
        yield from ((audio, labels) for name in names if (audio := labels.with_name(name)).exists())
