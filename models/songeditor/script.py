"""Structure-guided lyrics (Appendix A): phones that carry their section's tag, and a tag for each unsung second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from models.form.roles import Role
from models.lyrics.dictionary import CONSONANTS, VOWELS
from models.lyrics.words import Word
from models.music.grid import Bools, Ints

FRAME_RATE = 25  # tokens a second
_LONGEST_BREATH = 2.5  # seconds; a longer rest is an instrumental passage


class Tag(IntEnum):
    VERSE, CHORUS, BRIDGE, INTRO, INST, OUTRO = range(6)

    @classmethod
    def of(cls, role: Role, is_sung: bool) -> "Tag":
        if not is_sung:
            return {Role.INTRO: cls.INTRO, Role.OUTRO: cls.OUTRO}.get(role, cls.INST)
        lifted = {Role.CHORUS: cls.CHORUS, Role.POST_CHORUS: cls.CHORUS, Role.PRE_CHORUS: cls.BRIDGE}
        return (lifted | {Role.BRIDGE: cls.BRIDGE}).get(role, cls.VERSE)


# An entry is a symbol and a tag. A phone has two symbols: the odd one starts a word.
BREATH, UNSUNG, UNTOLD = range(3)  # around each line; a second without a voice; singing whose words are not known
_FIRST_PHONE = 4
_PHONES = (*CONSONANTS, *(vowel + stress for vowel in VOWELS for stress in "012"))
SYMBOLS = _FIRST_PHONE + 2 * len(_PHONES)


def is_phone(symbols: Ints) -> Bools:
    return symbols >= _FIRST_PHONE


def is_vowel(symbols: Ints) -> Bools:
    return symbols >= _FIRST_PHONE + 2 * len(CONSONANTS)


def starts_word(symbols: Ints) -> Bools:
    return np.logical_and(is_phone(symbols), symbols % 2)


@dataclass(frozen=True)
class Passage:
    """A sung line, or some seconds without a voice."""

    tag: Tag
    words: Sequence[Word] = ()
    seconds: float = 0


@dataclass(frozen=True)
class TimedLine:
    tag: Tag
    words: Sequence[Word]  # none, if they are not known
    edges: Sequence[float]  # the second at which each phone starts, and the last ends


def spell(passages: Sequence[Passage]) -> Ints:
    """[entry, symbol or tag]."""
    entries: list[tuple[int, int]] = []
    for passage in passages:
        if not passage.words:
            entries += [(UNSUNG, passage.tag)] * max(round(passage.seconds), 1)
            continue
        follows_line = bool(entries) and entries[-1][0] == BREATH
        symbols = [*[BREATH] * (not follows_line), *_symbols(passage.words), BREATH]
        entries += [(symbol, passage.tag) for symbol in symbols]
    return np.array(entries, dtype=np.int64).reshape(-1, 2)


def spell_in_time(lines: Sequence[TimedLine], seconds: float) -> tuple[Ints, Ints]:
    """The entries of a whole song, and the frame at which each starts."""
    rows: list[tuple[int, int, float]] = []
    end = 0.0
    for number, line in enumerate(lines):
        start = line.edges[0]
        if start - end > _LONGEST_BREATH:
            rows += _unsung(Tag.INST if number else Tag.INTRO, end + 0.5 * bool(number), start - 0.7)
            rows.append((BREATH, line.tag, start - 0.7))
        elif not number:
            rows.append((BREATH, line.tag, 0))
        symbols = list(_symbols(line.words)) or [UNTOLD]
        rows += [(symbol, line.tag, edge) for symbol, edge in zip([*symbols, BREATH], line.edges, strict=True)]
        end = line.edges[-1]
    if seconds - end > _LONGEST_BREATH or not lines:
        rows += _unsung(Tag.OUTRO if lines else Tag.INST, end + 0.5 * bool(lines), seconds)
    table = np.array(rows)
    return table[:, :2].astype(np.int64), spaced(np.rint(table[:, 2] * FRAME_RATE).astype(np.int64))


def spaced(starts: Ints) -> Ints:
    """A frame apart at least. Quick consonants move earlier, so that their vowel stays on its note."""
    places = np.arange(len(starts))
    moved: Ints = np.maximum(np.minimum.accumulate((starts - places)[::-1])[::-1], 0) + places
    return moved


def _symbols(words: Sequence[Word]) -> Iterator[int]:
    return (_FIRST_PHONE + 2 * _PHONES.index(p) + (not i) for word in words for i, p in enumerate(word.phones))


def _unsung(tag: Tag, start: float, end: float) -> list[tuple[int, int, float]]:
    return [(UNSUNG, tag, start + second) for second in range(max(round(end - start), 1))]
