"""Laying written lyrics under notes with one syllable a note, however the source divided them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from models.lyrics.dictionary import look_up
from models.lyrics.words import read_words
from models.music.notes import Note
from models.music.prosody import Syllable
from models.training.song import Sung


def is_english(words: Sequence[str]) -> bool:
    spelled = [letters for word in words if len(letters := re.sub(r"[^\w']", "", word.lower())) > 3]
    return sum(bool(look_up(word)) for word in spelled) > 0.75 * len(spelled)


def underlay(notes: Sequence[Note], pieces: Mapping[int, str]) -> list[Sung]:
    """`pieces` are lyrics by note index, ending in "-" where the word goes on.

    As in the paper, notes are split if a word has too few, and become holds if it has too many.
    """
    words: list[list[int]] = []
    for index in sorted(pieces):
        if words and pieces[words[-1][-1]].endswith("-"):
            words[-1].append(index)
        else:
            words.append([index])
    texts = ["".join(pieces[index].rstrip("-") for index in word) for word in words]
    if not is_english(texts):
        raise ValueError("has lyrics that are not English")

    melody: list[Sung] = []
    for text, (marked, following) in zip(texts, pairwise([*words, [len(notes)]]), strict=True):
        syllables = [syllable for word in read_words(text) for syllable in word.syllables]
        own = list(notes[marked[0] : following[0]])
        sung = _one_word(own, [index - marked[0] for index in marked], syllables)
        melody += [*sung[:-1], replace(sung[-1], punctuated=bool(re.search(r"[,.;:!?]\W*$", text)))]
    return melody


def _one_word(notes: list[Note], marked: list[int], syllables: Sequence[Syllable]) -> list[Sung]:
    while len(notes) < len(syllables):
        longest = max(range(len(notes)), key=lambda i: notes[i].length)
        note = notes[longest]
        middle = (note.start + note.end) / 2
        notes[longest : longest + 1] = [replace(note, end=middle), replace(note, start=middle)]
    places = marked if len(marked) >= len(syllables) else range(len(syllables))
    placed = dict(zip(places, syllables, strict=False))
    return [Sung(note, placed.get(i)) for i, note in enumerate(notes)]
