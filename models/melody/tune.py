"""A melody on the grid, and how far two of them differ."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from models.music.grid import EIGHTH, Bools, Ints


@dataclass(frozen=True)
class Melody:
    """Arrays have a row for each note. Times are song ticks, without swing."""

    starts: Ints
    ends: Ints
    pitches: Ints
    holds: Bools  # the note carries on the syllable before it
    opens: Bools  # the note starts a line

    @classmethod
    def of(cls, starts: Ints, ends: Ints, pitches: Ints, lines: Sequence[range]) -> "Melody":
        """With no holds."""
        opens = np.isin(np.arange(len(starts)), [line.start for line in lines])
        return cls(starts, ends, pitches, np.zeros_like(opens), opens)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, notes: slice | Bools) -> "Melody":
        return Melody(*(getattr(self, field.name)[notes] for field in fields(self)))

    def __add__(self, later: "Melody") -> "Melody":
        return Melody(*(np.append(getattr(self, field.name), getattr(later, field.name)) for field in fields(self)))

    def since(self, tick: int) -> "Melody":
        return self[int(np.searchsorted(self.starts, tick)) :]

    def moved(self, ticks: int, semitones: int = 0) -> "Melody":
        return replace(self, starts=self.starts + ticks, ends=self.ends + ticks, pitches=self.pitches + semitones)

    def with_breaths(self, end: int) -> "Melody":
        """Each note ends by the next, each line in time to breathe, and the last by `end`."""
        latest = self.starts[1:] - self.opens[1:] * np.minimum(EIGHTH, np.diff(self.starts) // 2)
        return replace(self, ends=np.minimum(self.ends, np.append(latest, end)))

    @property
    def lines(self) -> list[range]:
        firsts = sorted({0, *np.flatnonzero(self.opens).tolist(), len(self)})
        return [range(first, stop) for first, stop in pairwise(firsts)]

    def difference(self, other: "Melody") -> float:
        """The share of notes that the other does not have at that time and pitch, for the one that has fewer."""
        mine, others = (set(zip(m.starts.tolist(), m.pitches.tolist(), strict=True)) for m in (self, other))
        return 1 - len(mine & others) / max(min(len(mine), len(others)), 1)


SILENCE = Melody.of(np.arange(0), np.arange(0), np.arange(0), ())
