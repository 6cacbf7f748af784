"""How pop pianists accompany a tune. `songbridge train arranger` counts it."""

from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from models.music.grid import Floats
from models.music.notes import Note
from models.music.timeline import Bar


class Figure(BaseModel):
    """A bar of four beats on one chord."""

    # The start and length in sixteenths, the number of chord tones above the bass, and the velocity.
    notes: list[tuple[int, int, int, int]]
    songs: int  # that play it
    seconds_per_beat: float  # their median


class Habits(BaseModel):
    """Pitch classes count from the key's `do`, and odds are log probabilities."""

    chords: list[tuple[int, str]]  # root and quality
    sung: list[list[float]]  # [chord, pitch class]: the odds of the melody's note
    moves: list[list[list[float]]]  # [at a barline or not, chord, next chord]
    figures: list[Figure]


@cache
def shipped_habits() -> Habits:
    return Habits.model_validate_json(Path(__file__).with_name("habits.json").read_bytes())


def slots(bars: list[Bar]) -> list[tuple[float, bool]]:
    """The beats at which the chord may change, and whether each is a barline."""
    middles = [(bar.start + bar.end) / 2 for bar in bars if (bar.end - bar.start) / bar.meter.pulse in (4, 6, 8)]
    return sorted([*((bar.start, True) for bar in bars), *((middle, False) for middle in middles)])


def sung_in(melody: list[Note], starts: list[float], end: float) -> Floats:
    """[slot, pitch class]: for how many beats each is sung."""
    edges, sung = np.array([*starts, end]), np.zeros((len(starts), 12))
    for note in melody:
        sung[:, note.pitch % 12] += np.diff(edges.clip(note.start, note.end))
    return sung
