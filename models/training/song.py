"""A training song, whatever corpus it came from."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.melody.passage import PICKUP, Style
from models.music.accompaniment import Accompaniment
from models.music.grid import Ints, to_ticks
from models.music.notes import Note
from models.music.prosody import Syllable, split_lines

Split = Literal["train", "validation", "test"]
FEWEST_NOTES = 16


def split_of(title: str) -> Split:
    letters = re.sub(r"^the\b|\W", "", title.casefold())
    share = zlib.crc32(letters.encode()) % 100
    return "test" if share < 12 else "validation" if share < 20 else "train"


@dataclass(frozen=True)
class Sung:
    """A melody note with what is known of its words."""

    note: Note
    syllable: Syllable | None = None  # None on a hold, or if the song has no words
    punctuated: bool = False  # a comma or full stop follows


@dataclass(frozen=True)
class Song:
    corpus: str
    name: str
    title: str  # songs that share one share a split
    style: Style
    accompaniment: Accompaniment
    starts: Ints  # ticks
    ends: Ints  # ticks
    pitches: Ints
    syllables: list[Syllable | None]
    lines: list[range]
    sections: Sequence[int] = ()  # indices of the bars at which sung sections begin
    has_lengths: bool = True

    @property
    def split(self) -> Split:
        return split_of(self.title)

    def lines_in(self, start: int, end: int) -> list[range]:
        """The lines centred between two ticks, less any notes before the pickup or past the end."""
        first, last = np.searchsorted(self.starts, (start - PICKUP, end)).tolist()
        lines = [line for line in self.lines if 2 * start <= self.starts[line[0]] + self.ends[line[-1]] < 2 * end]
        return [kept for line in lines if (kept := range(max(line.start, first), min(line.stop, last)))]


def make_song(
    corpus: str,
    name: str,
    title: str,
    style: Style,
    accompaniment: Accompaniment,
    melody: Sequence[Sung],
    sections: Sequence[int] = (),
    has_lengths: bool = True,
) -> Song:
    """Straighten and quantise a melody, keep its top note wherever two coincide, and find its lines."""
    grid, bars = accompaniment.grid, accompaniment.bars
    melody = sorted(
        (s for s in melody if 0 <= s.note.start < bars[-1].end), key=lambda s: (s.note.start, -s.note.pitch)
    )
    if len(melody) < FEWEST_NOTES:
        raise ValueError(f"has fewer than {FEWEST_NOTES} sung notes")
    notes = [sung.note for sung in melody]
    if accompaniment.swing:
        notes = accompaniment.swing.remove(notes, bars)
    starts, kept = np.unique(grid.snap(np.array([note.start for note in notes])), return_index=True)
    ends = np.array([to_ticks(notes[i].end) for i in kept])
    ends = np.clip(ends, starts + 1, np.append(starts[1:], len(grid)))
    melody = [melody[i] for i in kept]

    bias = None
    if any(sung.syllable for sung in melody):
        inside_word = [not (sung.syllable and sung.syllable.starts_word) for sung in melody[1:]]
        bias = 3.0 * np.array([sung.punctuated for sung in melody[:-1]]) - 20.0 * np.array(inside_word)
    pitches = np.array([sung.note.pitch for sung in melody])
    syllables = [sung.syllable for sung in melody]
    lines = split_lines(starts, ends, bias)
    return Song(
        corpus, name, title, style, accompaniment, starts, ends, pitches, syllables, lines, sections, has_lengths
    )
