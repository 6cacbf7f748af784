"""The grid that melodies are written on: twelve ticks a beat, so sixteenths and triplets both fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from models.music.timeline import Bar

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]

TICKS = 12  # in a beat
EIGHTH = 6
TRIPLET = 4
SIXTEENTH = 3


class Strength(IntEnum):
    SIXTEENTH = 0  # and anything finer, triplets included
    EIGHTH = 1
    BEAT = 2
    HALF_BAR = 3
    BAR = 4


def to_ticks(beats: float) -> int:
    return round(beats * TICKS)


@dataclass(frozen=True)
class Grid:
    """The meter at every tick of a song."""

    position: Ints  # ticks since the downbeat
    bar_length: Ints  # ticks
    strength: Ints
    compound: Bools

    @classmethod
    def of(cls, bars: Sequence[Bar]) -> "Grid":
        facts = np.array([_bar_facts(bar) for bar in bars])
        lengths = [to_ticks(bar.end) - to_ticks(bar.start) for bar in bars]
        downbeat, bar_length, half, pulse, compound = np.repeat(facts, lengths, axis=0).T
        position = np.arange(len(downbeat)) - downbeat
        strength = np.select(
            [position == 0, position % half == 0, position % pulse == 0, position % pulse % EIGHTH == 0],
            [Strength.BAR, Strength.HALF_BAR, Strength.BEAT, Strength.EIGHTH],
            Strength.SIXTEENTH,
        )
        return cls(position, bar_length, strength, compound.astype(bool))

    def __len__(self) -> int:
        return len(self.position)

    def snap(self, beats: Floats) -> Ints:
        """Quantise played onsets. Each beat goes to sixteenths, or to triplets if those fit clearly better."""
        ticks = np.asarray(beats) * TICKS
        nearest = np.clip(np.rint(ticks).astype(int), 0, len(self) - 1)
        beat_start = nearest - self.position[nearest] % TICKS
        duple, triple = (beat_start + np.rint((ticks - beat_start) / step) * step for step in (SIXTEENTH, TRIPLET))
        _, beat = np.unique(beat_start, return_inverse=True)
        advantage = np.bincount(beat, np.abs(ticks - duple) - 1.5 * np.abs(ticks - triple))
        in_triplets = (advantage[beat] > 0.3) & ~self.compound[nearest]
        snapped: Ints = np.clip(np.where(in_triplets, triple, duple).astype(int), 0, len(self) - 1)
        return snapped


def _bar_facts(bar: Bar) -> tuple[int, int, int, int, bool]:
    meter = bar.meter
    length, pulse = max(to_ticks(meter.bar_length), 1), max(to_ticks(meter.pulse), 1)
    if meter.denominator == 2:
        half = 2 * TICKS
    elif length % (2 * pulse) == 0:
        half = length // 2
    else:
        half = length
    return to_ticks(bar.downbeat), length, half, pulse, meter.compound
