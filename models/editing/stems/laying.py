"""Laying new words on the notes of old ones. Times are seconds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.errors import InputError
from models.lyrics.dictionary import is_vowel
from models.lyrics.matching import Matcher
from models.lyrics.setting import SetLine, SetWord, set_words
from models.lyrics.words import Word, syllable_count
from models.music.grid import TICKS
from models.music.notes import Note
from models.music.prosody import HOLD, stress_costs

REST = 0.17  # a shorter gap is sung through
_BREATH = 0.5
_QUICKEST = 0.085  # a syllable, over a whole passage
_VOWEL, _CONSONANT = 0.12, 0.055  # what each takes at its ease
_FURTHEST = 0.12  # that a syllable is moved
_HOLD_COST, _BREATH_COST, _SYLLABLE_ON_HOLD_COST = 2.5, 8.0, 1.5


def laid_on(notes: Sequence[Note], lines: Sequence[Sequence[Word]], notices: list[str]) -> SetLine:
    """Syllable for syllable, unless there are more or fewer than before. Then `notices` is told."""
    words = [word for line in lines for word in line]
    syllables, had = syllable_count(words), sum(note.lyric != HOLD for note in notes)
    text = " ".join(word.text for word in words)[:80]
    if not notes:
        raise InputError("start", f'no note is heard to sing "{text}" on; select whole notes, or add --new-tune')
    if syllables > max(had, min(sum(note.length for note in notes) / _QUICKEST, 3 * len(notes) + 1)):
        problem = f'"{text}" has {syllables} syllables where {had} are sung, which is too many to fit'
        raise InputError("lyrics", f"{problem}; use fewer words, a longer region, or --new-tune")
    if syllables != had:
        notices.append(f'"{text}" has {syllables} syllable{"s" * (syllables > 1)} in the place of {had}.')
    return set_words(words, notes, _matcher(notes).counts(lines, range(len(notes))))


def _matcher(notes: Sequence[Note]) -> Matcher:
    seconds, is_hold = np.array([note.length for note in notes]), np.array([note.lyric == HOLD for note in notes])
    rests = np.array([0, *(after.start - note.end for note, after in pairwise(notes))])
    breaths = np.minimum(rests / _BREATH, 2) * (rests >= REST)
    # With no barlines to go by, a long note is a strong one.
    starting = stress_costs(np.zeros(len(notes), dtype=np.int64), (2 * TICKS * seconds).astype(np.int64))
    holding = _HOLD_COST * ~is_hold * (0.5 + 2 * np.minimum(seconds, 0.5)) + _BREATH_COST * np.sqrt(breaths)
    return Matcher(seconds, starting + _SYLLABLE_ON_HOLD_COST * is_hold, holding, 3 * breaths, breaths)


def eased(line: SetLine, amount: float) -> SetLine:
    """A quick old syllable may have had no consonants, and a new one several. It borrows from its neighbours."""
    phones = [phone for word, _ in line for phone in word.phones]
    consonants = np.diff([*(index for index, phone in enumerate(phones) if is_vowel(phone)), len(phones)]) - 1
    syllables = [notes for _, own in line for notes in own]
    starts, ends = np.array([(notes[0].start, notes[-1].end) for notes in syllables]).T
    needs, moves = amount * (_VOWEL + _CONSONANT * consonants), np.zeros(len(syllables) + 1)
    is_free = starts[1:] - ends[:-1] < 1e-6
    lowest = -np.minimum([0.45 * notes[-1].length for notes in syllables[:-1]], _FURTHEST) * is_free
    highest = np.minimum([0.45 * notes[0].length for notes in syllables[1:]], _FURTHEST) * is_free
    for _ in range(20):  # each shared edge gives way towards the syllable that lacks less
        lacks = np.maximum(needs - (ends - starts + np.diff(moves)), 0)
        moves[1:-1] = np.clip(moves[1:-1] - 0.3 * np.diff(lacks), lowest, highest)
    moved = iter(_stretched(notes, *shifts) for notes, shifts in zip(syllables, pairwise(moves.tolist()), strict=True))
    return [SetWord(word, [next(moved) for _ in own]) for word, own in line]


def _stretched(notes: list[Note], start: float, end: float) -> list[Note]:
    notes = [replace(notes[0], start=notes[0].start + start), *notes[1:]]
    return [*notes[:-1], replace(notes[-1], end=notes[-1].end + end)]
