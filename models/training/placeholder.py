"""Stand-in stresses for melodies that come without words.

Nearly all data with words is hymns and parlour songs. Laying plausible stresses on pop melodies teaches
the model to set words in a pop rhythm too.
"""

import numpy as np

from models.music.grid import EIGHTH, Grid, Ints, Strength
from models.music.prosody import Stress, Syllable, breaths, sung_strengths

_WORD_LENGTH_ODDS = (0.73, 0.23, 0.04)  # one, two and three syllables
# Differs from line to line, so that one tune is seen to carry lines of unlike length.
_HOLD_CHANCES = (0, 0.05, 0.15, 0.4)


def placeholder_syllables(
    starts: Ints, ends: Ints, pitches: Ints, grid: Grid, chance: np.random.Generator
) -> list[Syllable | None]:
    """A syllable or a hold for each note of one line."""
    count = len(starts)
    breathes = np.append(breaths(starts, ends) > 0, True)
    strengths = sung_strengths(starts, np.where(breathes, ends, np.roll(starts, -1)), grid)
    steps = np.abs(np.diff(pitches))
    slurs = (np.diff(starts) <= EIGHTH) & (steps > 0) & (steps <= 4)
    slurs &= chance.random(count - 1) < chance.choice(_HOLD_CHANCES)
    sung = [0, *(np.flatnonzero(~slurs) + 1).tolist()]

    syllables: list[Syllable | None] = [None] * count
    for length in chance.choice((1, 2, 3), size=count, p=_WORD_LENGTH_ODDS):
        if not sung:
            break
        word = sung[:length]
        if breathes[word[0] : word[-1]].any():
            word = word[:1]
        sung = sung[len(word) :]
        if len(word) == 1:
            odds = 0.95 if not sung else 0.75 if strengths[word[0]] >= Strength.BEAT else 0.3
            syllables[word[0]] = Syllable(Stress.STRONG_WORD if chance.random() < odds else Stress.WEAK_WORD)
            continue
        stressed = max(word, key=lambda note: strengths[note] + chance.random() * (0.9 if note == word[0] else 0.5))
        for note in word:
            syllables[note] = Syllable(Stress.PRIMARY if note == stressed else Stress.UNSTRESSED, note == word[0])
    return syllables
