"""Chords for a song that has no melody yet: a short loop for each of its tunes."""

from collections.abc import Collection

import numpy as np

from models.arranging.habits import shipped_habits
from models.music.chords import Chord
from models.music.keys import Key

LOOP_BARS = 4

Loop = tuple[Chord, ...]


def tonic_of(key: Key) -> Chord:
    return Chord(key.tonic, "m" * key.minor)


def chord_loop(key: Key, chance: np.random.Generator, taken: Collection[Loop] = ()) -> Loop:
    """Drawn as often as pop songs make its moves. The first of a song starts at home, and the others pass by it."""
    habits = shipped_habits()
    chords = [Chord((key.do + root) % 12, quality) for root, quality in habits.chords]
    home, odds = chords.index(tonic_of(key)), np.exp(habits.moves[0]) * (1 - np.eye(len(chords)))
    odds /= odds.sum(axis=1, keepdims=True)
    while True:
        path = [home]
        while len(path) <= LOOP_BARS:
            path.append(int(chance.choice(len(chords), p=odds[path[-1]])))
        turn = int(chance.integers(LOOP_BARS)) if taken else 0
        loop = tuple(chords[path[(bar + turn) % LOOP_BARS]] for bar in range(LOOP_BARS))
        if path[-1] == home and len(set(loop)) > 2 and loop not in taken:
            return loop
