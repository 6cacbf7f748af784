"""Which phrases of a tune repeat, vary or answer an earlier one. It is settled before the first note is.

A phrase is two bars. In a form, a letter that comes back repeats its phrase, with ' it gets a new ending, and in lower
case it is answered: the same rhythm and shape, on other pitches.
"""

from dataclasses import dataclass

import numpy as np

from models.melody.passage import LEAD_IN, Passage
from models.music.grid import EIGHTH, Floats, Ints

PHRASE_BARS, PHRASES = 2, 4
# The odds of each where its repeats fall on the same chords again.
_FORMS = {
    "A B C D": 6, "A a B C": 2, "A B a C": 2, "A B a b": 2, "A a a B": 1, "A a B b": 1, "A a a a": 0.5,
    "A B A C": 3, "A B A B'": 4, "A B A' b": 1.5, "A a A B": 1, "A B A B": 1,
    "A A' B C": 1.5, "A A' B b": 0.7, "A A' A' B": 0.7, "A A B C": 0.7,
}  # fmt: skip
# For eight bars that follow eight others, which were W X Y Z.
_SEQUELS = {"W X Y Z'": 16, "W X Y A": 16, "W X A B": 12, "w x A B": 3}
_OTHER_CHORDS = 0.45  # what is left of a form's odds, for each repeat that falls on other chords
_SAME_CHORDS = 0.88
_HOOK_GAIN = 3.0  # for the forms that repeat pitches
_NEW_ENDING = 0.62  # the share of a varied phrase that is kept


@dataclass(frozen=True)
class Outline:
    """Arrays of [tune, tick]."""

    lags: Ints  # ticks since the phrase that this one takes up, or 0
    same_pitches: Floats  # from 0 for an answer to 1 for a repeat

    @classmethod
    def draw(cls, passage: Passage, first: int, tunes: int, is_hook: bool, chance: np.random.Generator) -> "Outline":
        """For phrases that are counted from the passage's tick `first`."""
        length = PHRASE_BARS * passage.bar_length
        forms = _FORMS | (_SEQUELS if first - PHRASES * length >= LEAD_IN else {})
        lags, kept = np.array([_phrases(form) for form in forms]).transpose(1, 0, 2)

        ticks = np.arange(len(passage.song_ticks))
        phrase, place = np.divmod(ticks - first + EIGHTH, length)  # a phrase is often pushed by an eighth
        inside, phrase = (phrase >= 0) & (phrase < PHRASES), np.clip(phrase, 0, PHRASES - 1)
        tick_lags = lags.astype(int)[:, phrase] * length * inside
        same_pitches = inside & (place < kept[:, phrase] * length)

        chords = passage.colour[:, 0]
        alike = (chords[np.maximum(ticks - tick_lags, 0)] * chords).sum(axis=-1)
        odds = np.array(list(forms.values())) * np.where(is_hook & kept.any(axis=1), _HOOK_GAIN, 1)
        for number in range(PHRASES):
            repeated = same_pitches & (phrase == number) & (ticks < passage.length)
            odds *= np.where((repeated * (alike - _SAME_CHORDS)).sum(axis=1) < 0, _OTHER_CHORDS, 1)
        drawn = chance.choice(len(odds), size=tunes, p=odds / odds.sum())
        return cls(tick_lags[drawn], (same_pitches * np.clip(alike / _SAME_CHORDS, 0, 1) ** 2)[drawn])


def _phrases(form: str) -> tuple[list[int], list[float]]:
    """For each phrase, how many back its source is, and the share of it that keeps the pitches."""
    names = [*"WXYZ", *form.split()]
    letters = [name[0].upper() for name in names]
    lags = [
        next((back for back in range(1, place + 1) if letters[place - back] == letters[place]), 0)
        for place in range(PHRASES, 2 * PHRASES)
    ]
    kept = [
        0 if not lag or name.islower() else _NEW_ENDING if name.endswith("'") else 1
        for name, lag in zip(names[PHRASES:], lags, strict=True)
    ]
    return lags, kept
