"""Words for the notes of a take that have none: stanza by stanza, the chorus first, and a chorus only once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from models.form.roles import Role
from models.lyrics.fit import Phrase
from models.lyrics.sheet import TypedLine
from models.lyrics.words import Word
from models.lyrics.writer import Line, Lyric, LyricWriter, Wish, line_text
from models.music.prosody import HOLD
from models.songs.take import Row, Rows, Take, lines_of, melody_of, with_words, with_words_of
from models.songs.title import with_title

_PARTS = {Role.CHORUS: "chorus", Role.POST_CHORUS: "chorus", Role.BRIDGE: "bridge"}  # as the model is asked for them


def write_words(
    writer: LyricWriter,
    take: Take,
    wish: Wish,
    chance: np.random.Generator,
    progress: Callable[[float], None] = lambda fraction: None,
    within: Sequence[range] | None = None,
) -> Take:
    """`within` are the ticks that are to get words, if not all are."""
    lines = lines_of(take.rows)
    sections = [take.section_of(line) for line in lines]
    is_asked = [within is None or any(row.start in span for row in line for span in within) for line in lines]
    sources = _sources(take, lines, is_asked)
    own = [n for n, source in enumerate(sources) if source == n and (is_asked[n] or _is_worded(lines[n]))]
    stanzas = [list(numbers) for _, numbers in groupby(own, key=lambda number: id(sections[number]))]
    roles = [section.role if (section := sections[stanza[0]]) else Role.PART for stanza in stanzas]
    order = sorted(range(len(stanzas)), key=lambda stanza: roles[stanza] != Role.CHORUS)
    unworded = [number for stanza in order for number in stanzas[stanza] if not _is_worded(lines[number])]
    if wish.title and unworded:
        hook = next(stanza for stanza in stanzas if unworded[0] in stanza)
        for number, line in zip(hook, with_title([lines[n] for n in hook], wish.title, take.grid), strict=True):
            lines[number] = line

    lyric = Lyric(writer, wish, [row.word for line in lines for row in line if row.word], chance)
    done = 0
    for stanza in order:
        numbers = stanzas[stanza]

        def working(line: int, done: int = done) -> None:
            progress((done + line) / len(own))

        written = lyric.write(_PARTS.get(roles[stanza], "verse"), [_pieces(lines[n], take) for n in numbers], working)
        for number, pieces in zip(numbers, written, strict=True):
            lines[number] = _set(lines[number], pieces, take)
        done += len(numbers)
    rows = [row for line, source in zip(lines, sources, strict=True) for row in with_words_of(line, lines[source])]
    return replace(take, rows=rows)


def _is_worded(line: Rows) -> bool:
    return all(row.note.lyric for row in line)


def _sources(take: Take, lines: Sequence[Rows], is_asked: Sequence[bool]) -> list[int]:
    """For each line, the first that is the same line of a chorus, with the same rhythm and the same words to keep."""
    firsts: dict[Hashable, int] = {}
    sources = []
    for number, line in enumerate(lines):
        key: Hashable = number
        if (
            is_asked[number]
            and (section := take.section_of(line))
            and section.role.repeats_words
            and not _is_worded(line)
        ):
            key = (section.tune, *((row.start - section.start, row.note.lyric) for row in line))
        sources.append(firsts.setdefault(key, number))
    return sources


def _runs(line: Rows) -> list[list[Row]]:
    return [list(rows) for _, rows in groupby(line, key=lambda row: bool(row.note.lyric))]


def _phrase(rows: Rows, take: Take) -> Phrase:
    melody = melody_of(rows)
    return Phrase.of(melody.starts, melody.ends, melody.pitches, take.grid)


def _pieces(line: Rows, take: Take) -> Line:
    return [[row.word for row in run if row.word] or _phrase(run, take) for run in _runs(line)]


def _set(line: Rows, pieces: Sequence[Sequence[Word]], take: Take) -> Rows:
    if _is_worded(line):
        return line
    rows: list[Row] = []
    for run, words in zip(_runs(line), pieces, strict=True):
        if not run[0].note.lyric:
            holds = [lyric == HOLD for lyric in _phrase(run, take).lyrics(words)]
            run = with_words(run, holds, [TypedLine("", [word for word in words if word.phones])])
        rows += run
    return [replace(rows[0], line=line_text([word for words in pieces for word in words])), *rows[1:]]
