"""Words set to notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from models.lyrics.words import Word
from models.music.notes import Note
from models.music.prosody import HOLD

LA = Word("la", ("L", "AA1"))
_LONGEST_SHARE = 0.5  # beats that a syllable takes of a note when another follows on it


class SetWord(NamedTuple):
    word: Word
    notes: list[list[Note]]  # for each syllable, its note and any holds


SetLine = list[SetWord]


def with_notes(line: SetLine, change: Callable[[Note], Note]) -> SetLine:
    return [SetWord(word, [list(map(change, notes)) for notes in syllables]) for word, syllables in line]


def on_la(notes: Sequence[Note]) -> SetLine:
    return [SetWord(LA, [[note]]) for note in notes]


def notes_with_lyrics(line: SetLine) -> list[Note]:
    """A stand-in "la" is no lyric."""
    return [
        replace(note, lyric="" if word is LA else HOLD if index else piece)
        for word, syllables in line
        for piece, notes in zip(word.lyrics, syllables, strict=True)
        for index, note in enumerate(notes)
    ]


def set_words(words: Sequence[Word], notes: Sequence[Note], counts: Sequence[int]) -> SetLine:
    """`counts` is how many syllables start on each note: 0 makes it a hold, and several split it."""
    syllables: list[list[Note]] = []
    for note, count in zip(notes, counts, strict=True):
        if count:
            step = min(note.length / count, _LONGEST_SHARE)
            edges = pairwise([*(note.start + i * step for i in range(count)), note.end])
            syllables += [[replace(note, start=start, end=end)] for start, end in edges]
        else:
            syllables[-1].append(note)
    remaining = iter(syllables)
    return [SetWord(word, [next(remaining) for _ in word.stresses]) for word in words]
