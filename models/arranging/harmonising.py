"""Chords for a melody, by a hidden Markov model that is tried in every key."""

import numpy as np

from models.arranging.habits import shipped_habits, slots, sung_in
from models.music.accompaniment import Accompaniment
from models.music.chords import Chord
from models.music.grid import Floats
from models.music.keys import Key
from models.music.notes import Note
from models.music.smoothing import likeliest_path
from models.music.timeline import Timeline

_TRUST = 2.0  # in the melody, for each beat of it, against the habits of chords
_STAYING_COSTS = np.array([2.0, 0.7])  # at a barline, and inside a bar; the likeliest run would change too seldom
_DARING = 0.5  # nats


def harmonise(
    melody: list[Note],
    timeline: Timeline,
    start: float,
    end: float,
    key: Key | None = None,
    chance: np.random.Generator | None = None,
) -> Accompaniment:
    """Between two beats. With `chance`, the odds are shaken a little, so that takes differ."""
    habits = shipped_habits()
    bars = [bar for bar in timeline.bars(end) if bar.end > start]
    starts, barlines = zip(*slots(bars), strict=True)
    sung = sung_in(melody, list(starts), bars[-1].end)
    moves = (habits.moves - _STAYING_COSTS[:, None, None] * np.eye(len(habits.chords)))[np.where(barlines, 0, 1)]
    opening = np.where(np.arange(len(habits.chords)) < 2, 0, -2.0)  # the two commonest are the tonics

    def best(do: int, shaken: Floats | int = 0) -> tuple[float, list[int]]:
        return likeliest_path(opening, _TRUST * np.roll(sung, -do, axis=1) @ np.array(habits.sung).T + shaken, moves)

    do = key.do if key else max(range(12), key=lambda do: best(do)[0])
    shaken = chance.normal(0, _DARING, (len(starts), len(habits.chords))) if chance else 0
    chosen = (habits.chords[index] for index in best(do, shaken)[1])
    chords = [(beat, Chord((do + root) % 12, quality)) for beat, (root, quality) in zip(starts, chosen, strict=True)]
    return Accompaniment.written(chords, timeline, end, {1: key} if key else None)
