"""Swing: hearing it in a backing, taking it out for analysis, and putting it back into a melody."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.music.grid import Floats
from models.music.notes import Note
from models.music.timeline import Bar

_LIGHTEST, _HARDEST = 0.555, 0.72  # a dotted rhythm, at 0.75, is not swing


@dataclass(frozen=True)
class Swing:
    pair: float  # beats that a long-short pair lasts: 1 for eighths, 0.5 for sixteenths
    ratio: float  # the share of the pair that its first note takes

    def __post_init__(self) -> None:
        if self.pair not in (1, 0.5) or not 0.5 <= self.ratio <= 0.75:  # a take's file can hold anything
            raise ValueError("swing is of eighths or sixteenths, from 50% to 75%")

    def __str__(self) -> str:
        return f"{'eighths' if self.pair == 1 else 'sixteenths'} at {self.ratio:.0%}"

    def apply(self, notes: Sequence[Note], bars: Sequence[Bar]) -> list[Note]:
        return self._warp(notes, bars, 0.5, self.ratio)

    def remove(self, notes: Sequence[Note], bars: Sequence[Bar]) -> list[Note]:
        return self._warp(notes, bars, self.ratio, 0.5)

    def _warp(self, notes: Sequence[Note], bars: Sequence[Bar], old: float, new: float) -> list[Note]:
        times = np.array([(note.start, note.end) for note in notes]).reshape(-1, 2)
        phase, swings = _phase(times, bars, self.pair)
        moved = times + swings * self.pair * (np.interp(phase, (0, old, 1), (0, new, 1)) - phase)
        return [replace(n, start=start, end=end) for n, (start, end) in zip(notes, moved.tolist(), strict=True)]


def hear_swing(notes: Sequence[Note], bars: Sequence[Bar]) -> Swing | None:
    """The swing of the notes that start in these bars, or None if they are straight."""
    onsets = np.array([note.start for note in notes if bars[0].start <= note.start < bars[-1].end])
    for pair in (1.0, 0.5):
        phase, swings = _phase(onsets, bars, pair)
        phase = phase[swings > 0]
        # A player who drags every note is late, not swinging.
        from_beat = (phase + 0.5) % 1 - 0.5
        on_beat = from_beat[np.abs(from_beat) < 0.12]
        phase = phase - (on_beat.mean() if len(on_beat) else 0)
        offbeats = phase[(phase > 0.42) & (phase < _HARDEST)]
        dotted = np.count_nonzero((phase >= _HARDEST) & (phase < 0.79))
        triplets = np.count_nonzero(np.abs(phase - 1 / 3) < 0.05) if pair < 1 else 0
        if len(offbeats) < max(4, 0.06 * len(phase), 2 * dotted, 2 * triplets):
            continue
        ratio = float(np.median(offbeats))
        # Music that was played without a click has offbeats everywhere, and no swing to follow.
        if ratio > _LIGHTEST and np.mean(np.abs(offbeats - ratio) < 0.05) > 0.6:
            return Swing(pair, 2 / 3 if abs(ratio - 2 / 3) < 0.01 else ratio)
    return None


def _phase(times: Floats, bars: Sequence[Bar], pair: float) -> tuple[Floats, Floats]:
    """How far into its pair each time lies, and 1 where that pair can swing: whole, and in a simple meter."""
    facts = np.array([(bar.start, bar.end, bar.downbeat, not bar.meter.compound) for bar in bars])
    at = np.maximum(np.searchsorted(facts[:, 0], times, side="right") - 1, 0)
    phase = (times - facts[at, 2]) / pair % 1
    whole = times + (1 - phase) * pair < facts[at, 1] + 1e-6
    return phase, facts[at, 3] * whole
