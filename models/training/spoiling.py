"""Ways to ruin a melody. Without them the critic would prize anything that the melody model never does."""

from dataclasses import replace

import numpy as np

from models.melody.tune import Melody
from models.music.grid import SIXTEENTH, Ints


def spoiled(melody: Melody, chance: np.random.Generator) -> list[Melody]:
    pitches, count = melody.pitches, len(melody)
    some, gaps = chance.random(count) < chance.uniform(0.1, 0.4), np.diff(melody.starts)
    repitched = [
        chance.permutation(pitches),
        np.where(some, chance.permutation(pitches), pitches),
        pitches + some * chance.choice((-2, -1, 1, 2), count),
        np.roll(pitches, chance.integers(1, count)),
        np.where(chance.random(count) < 0.75, chance.choice(pitches), pitches),
    ]
    has_room = np.append(gaps > SIXTEENTH, False)
    retimed = [melody.starts + SIXTEENTH * some * has_room, np.cumsum([melody.starts[0], *chance.permutation(gaps)])]
    return [*(replace(melody, pitches=own) for own in repitched), *(_at(melody, starts) for starts in retimed)]


def _at(melody: Melody, starts: Ints) -> Melody:
    rests = melody.starts[1:] - melody.ends[:-1]
    return replace(
        melody, starts=starts, ends=np.append(np.maximum(starts[1:] - rests, starts[:-1] + 1), melody.ends[-1])
    )
