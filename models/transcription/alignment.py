"""Where each phone of some known words is sung."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.lyrics.dictionary import CONSONANTS, VOWELS
from models.lyrics.words import Word
from models.music.grid import Floats, Ints
from models.singer.phones import NAMES, SILENCE, phones_of
from models.transcription.phones import FRAME

_IS_VOWEL, _IS_CONSONANT, _OTHER = np.isin(NAMES, VOWELS), np.isin(NAMES, CONSONANTS), len(NAMES)
# Singers bend their vowels and drop consonants, so any sound of the same class is evidence too.
_SAME_CLASS, _ANYTHING = 0.08, 0.004
_OTHER_WORDS_COST = 1.3  # nats a frame, for singing before and after the words
_WORD_WORTH = 6.0  # nats; the trust in a transcript
_SHORTEST_VOWEL = 3  # frames


@dataclass(frozen=True)
class TimedWord:
    word: Word
    edges: Floats  # the second at which each phone starts, and the last ends

    @property
    def start(self) -> float:
        return float(self.edges[0])

    @property
    def end(self) -> float:
        return float(self.edges[-1])

    @property
    def vowel_starts(self) -> list[float]:
        return [float(self.edges[i]) for i, phone in enumerate(phones_of(self.word.phones)) if phone.is_vowel]


def align(words: Sequence[Word], odds: Floats, may_stop: bool = False) -> list[TimedWord]:
    """`odds` is from `phone_odds`. Raises ValueError if there is no time for so many words.

    With `may_stop`, last words that are not heard are left out: a transcript can run on, repeating itself.
    """
    # The words' states in order, with a rest that may be skipped after each, and anything at both ends.
    states, rests = [_OTHER], [0]
    firsts: list[list[int]] = []
    for word in words:
        firsts.append([])
        for phone in phones_of(word.phones):
            firsts[-1].append(len(states))
            states += [NAMES.index(phone.name)] * (_SHORTEST_VOWEL if phone.is_vowel else 1)
        firsts[-1].append(len(states))
        rests.append(len(states))
        states.append(NAMES.index(SILENCE))
    states[-1] = _OTHER
    if not may_stop and len(states) - len(rests) >= len(odds):
        raise ValueError("are more than could be sung in that time")
    totals, moves = _search(_scores(odds), np.array(states), rests)
    endings = np.maximum(totals[rests], np.append(-np.inf, totals)[rests])
    if may_stop and (heard := int(np.argmax(endings + _WORD_WORTH * np.arange(len(rests))))) < len(words):
        return align(words[:heard], odds)
    path = [len(states) - 1 - int(totals[-1] < endings[-1])]
    for row in moves[:0:-1]:
        path.append(path[-1] - int(row[path[-1]]))
    return [TimedWord(word, FRAME * np.searchsorted(path[::-1], own)) for word, own in zip(words, firsts, strict=True)]


def _scores(odds: Floats) -> Floats:
    """[frame, name], with a last column for singing that is none of the words."""
    chances = np.exp(odds)
    vowels, consonants = (chances[:, kind].sum(axis=1, keepdims=True) for kind in (_IS_VOWEL, _IS_CONSONANT))
    scores = np.log(chances + _SAME_CLASS * (vowels * _IS_VOWEL + consonants * _IS_CONSONANT) + _ANYTHING)
    return np.column_stack([scores, np.maximum(scores[:, 0], scores.max(axis=1) - _OTHER_WORDS_COST)])


def _search(scores: Floats, states: Ints, optional: list[int]) -> tuple[Floats, Ints]:
    """Viterbi's: the best score of ending in each state, and how far each frame moved to reach each."""
    skip_costs = np.full(len(states) + 1, np.inf)
    skip_costs[np.array(optional) + 1] = 0
    totals = np.full(len(states) + 2, -np.inf)  # two in front, so that every state has some before it
    totals[2] = 0
    moves: Any = np.zeros((len(scores), len(states)), dtype=np.uint8)
    for frame, row in enumerate(scores):
        options = np.stack([totals[2:], totals[1:-1], totals[:-2] - skip_costs[:-1]])
        moves[frame], totals[2:] = options.argmax(axis=0), options.max(axis=0) + row[states]
    return totals[2:], moves
