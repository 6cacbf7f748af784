"""The user's own lyrics, as typed."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from models.errors import InputError, blaming
from models.form.roles import Role, read_name, times_in
from models.lyrics.english import check_english
from models.lyrics.words import Word, read_words
from models.music.prosody import Syllable

LONGEST_LINE = 40  # syllables
LONGEST_WORD = 40  # letters
LONGEST_ROW = 1000  # characters, with any chords and remarks
_MOST_STANZAS, _MOST_SYLLABLES = 400, 10_000  # with their repeats
_NEW_ROW = "start a new row at each breath"
_REMARK = re.compile(r"\[.*?\]")  # a chord, or a word to the singer
_RUN_IN = re.compile(r"((?:\[[^\]]*\]:?|[^:,]{5,}:)(?: ?\(?(?:[x×] ?\d|\d ?[x×])\)?)?)[* ]*(.*)", re.IGNORECASE)
_MARKED = re.compile(r"(?!.*(,|\w - ))([({*#=_-].*|.*[:\d]|.*(verse|chorus).*)", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"bridge|intro|outro|refrain|hook|instrumental|interlude|coda", re.IGNORECASE)


@dataclass(frozen=True)
class TypedLine:
    text: str
    words: list[Word]

    @cached_property
    def syllables(self) -> list[Syllable]:
        return [syllable for word in self.words for syllable in word.syllables]


@dataclass(frozen=True)
class Stanza:
    name: str = Role.VERSE.value
    role: Role = Role.VERSE
    tune: str = Role.VERSE.value  # stanzas that share it are sung to one tune
    lines: tuple[TypedLine, ...] = ()

    @property
    def sounds(self) -> list[tuple[str, ...]]:
        return [word.phones for line in self.lines for word in line.words]


def read_line(text: str) -> TypedLine:
    """Raises ValueError for what cannot be sung."""
    if re.search(rf"\w{{{LONGEST_WORD + 1}}}", text):
        raise ValueError(f"it has a word of over {LONGEST_WORD} letters; shorten it")
    return TypedLine(text, read_words(unicodedata.normalize("NFC", text)))


def read_sheet(text: str) -> list[TypedLine]:
    """The lines in the order that they are sung."""
    return [line for stanza in read_stanzas(text) for line in stanza.lines]


def read_stanzas(text: str) -> list[Stanza]:
    """One sung line a row. Only a heading starts a stanza, and one with no lines under it repeats its namesake."""
    stanzas: list[Stanza] = []
    syllables = 0
    for written in _as_written(text):
        stanzas += (sung := _as_sung(written, stanzas))
        syllables += sum(len(line.syllables) for stanza in sung for line in stanza.lines)
        if len(stanzas) > _MOST_STANZAS or syllables > _MOST_SYLLABLES:
            limits = f"{_MOST_STANZAS} sections or {_MOST_SYLLABLES:,} syllables"
            raise InputError("lyrics", f"there are over {limits}, counting repeats; use a part of the song")
    lines = [line for stanza in stanzas for line in stanza.lines]
    if not lines:
        raise InputError("lyrics", "there are no words to sing; write one line of the song on each row")
    with blaming("lyrics"):
        check_english([word for line in lines for word in line.words])
    return stanzas


def _as_sung(stanza: Stanza, before: list[Stanza]) -> list[Stanza]:
    if stanza.role == Role.INSTRUMENTAL and stanza.lines:  # the song goes on after it
        return [replace(stanza, lines=()), Stanza(lines=stanza.lines)]
    if stanza.lines or not stanza.role.is_sung:
        return [stanza] * times_in(stanza.name)
    namesakes = [earlier for earlier in before if earlier.tune == stanza.tune]
    numbered = [earlier for earlier in namesakes if earlier.name.lower() == stanza.name.lower()]
    if numbered or (namesakes and stanza.role != Role.VERSE):
        return [replace(stanza, lines=(numbered or namesakes)[-1].lines)] * times_in(stanza.name)
    return []


def _as_written(text: str) -> Iterator[Stanza]:
    rows = [" ".join(row.replace("\ufeff", "").split()) for row in unicodedata.normalize("NFC", text).splitlines()]
    if long := next((number for number, row in enumerate(rows, 1) if len(row) > LONGEST_ROW), None):
        raise InputError("lyrics", f"line {long} has over {LONGEST_ROW:,} characters; {_NEW_ROW}")
    has_headings = any(_heading(row, among_others=False)[0] for row in rows)
    stanza, lines = Stanza(), list[TypedLine]()
    for number, row in enumerate(rows, 1):
        heading, words = _heading(row, has_headings)
        if heading:
            yield replace(stanza, lines=tuple(lines))
            stanza, lines = heading, []
        with blaming("lyrics", f"line {number}:"):
            line = read_line(" ".join(_REMARK.sub("", words).split()))
        if len(line.syllables) > LONGEST_LINE:
            raise InputError("lyrics", f"line {number} has over {LONGEST_LINE} syllables; {_NEW_ROW}")
        lines += [line] * bool(line.words)
    yield replace(stanza, lines=tuple(lines))


def _heading(row: str, among_others: bool) -> tuple[Stanza | None, str]:
    """The stanza that a row starts, and what is left of it to sing.

    A bare "Bridge" could be a line of the song, so it counts only in a sheet with other headings.
    """
    if run_in := _RUN_IN.fullmatch(row):
        name, words = run_in.groups()
    elif _MARKED.fullmatch(row) or (among_others and _PLAIN_NAME.fullmatch(row)):
        name, words = row, ""
    else:
        return None, row
    named = read_name(name)
    if not named or named[0] == Role.PART:  # [A] is a chord
        return None, row
    return Stanza(" ".join(re.sub(r"[][(){}*#_=:]", " ", name).split()).strip("- "), *named), words
