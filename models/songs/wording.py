"""Words for the notes of a take that have none: stanza by stanza, the chorus first, and a chorus only once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from models.form.roles import Role
from models.lyrics.fit import Phrase
from models.lyrics.language import Search
from models.lyrics.sheet import TypedLine
from models.lyrics.words import Word
from models.lyrics.writer import Line, Lyric, LyricWriter, Takes, Wish, line_text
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
) -> Take:
    return write_together(writer, [take], wish, [chance], progress)[0]


def write_together(
    writer: LyricWriter,
    takes: Sequence[Take],
    wish: Wish,
    chances: Sequence[np.random.Generator],
    progress: Callable[[float], None],
    within: Sequence[range] | None = None,
) -> list[Take]:
    """For several takes at once, which is quicker than in turn. `within` are the ticks to get words, if not all."""
    reached, used = np.zeros(len(takes)), [set[str]() for _ in takes]

    def wording(number: int) -> Search[Take]:
        def report(fraction: float) -> None:
            reached[number] = fraction
            progress(float(reached.mean()))

        while number and not reached[number - 1]:  # a line behind the take before, or the two could open alike
            yield []
        beside = Takes(used[number], used[:number] + used[number + 1 :])
        begin = partial(Lyric, writer, wish, chances[number], beside)
        take = yield from _worded(takes[number], wish.title, begin, report, within)
        report(1)
        return take

    return writer.run([wording(number) for number in range(len(takes))])


def _worded(
    take: Take,
    title: str,
    begin: Callable[[Sequence[Word]], Lyric],
    progress: Callable[[float], None],
    within: Sequence[range] | None,
) -> Search[Take]:
    lines = lines_of(take.rows)
    sections = [take.section_of(line) for line in lines]
    is_asked = [within is None or any(row.start in span for row in line for span in within) for line in lines]
    sources = _sources(take, lines, is_asked)
    own = [n for n, source in enumerate(sources) if source == n and (is_asked[n] or _is_worded(lines[n]))]
    stanzas = [list(numbers) for _, numbers in groupby(own, key=lambda number: id(sections[number]))]
    roles = [section.role if (section := sections[stanza[0]]) else Role.PART for stanza in stanzas]
    order = sorted(range(len(stanzas)), key=lambda stanza: roles[stanza] != Role.CHORUS)
    unworded = [number for stanza in order for number in stanzas[stanza] if not _is_worded(lines[number])]
    if title and unworded:
        hook = next(stanza for stanza in stanzas if unworded[0] in stanza)
        for number, line in zip(hook, with_title([lines[n] for n in hook], title, take.grid), strict=True):
            lines[number] = line

    lyric = begin([row.word for line in lines for row in line if row.word])
    done = 0
    for stanza in order:
        numbers = stanzas[stanza]

        def working(line: int, done: int = done) -> None:
            progress((done + line) / len(own))

        asked = [_pieces(lines[number], take) for number in numbers]
        written = yield from lyric.write(_PARTS.get(roles[stanza], "verse"), asked, working)
        for number, pieces, words in zip(numbers, asked, written, strict=True):
            lines[number] = _set(lines[number], pieces, words)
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


def _set(line: Rows, pieces: Line, written: Sequence[Sequence[Word]]) -> Rows:
    if _is_worded(line):
        return line
    rows: list[Row] = []
    for run, piece, words in zip(_runs(line), pieces, written, strict=True):
        if isinstance(piece, Phrase):
            holds = [lyric == HOLD for lyric in piece.lyrics(words)]
            run = with_words(run, holds, [TypedLine("", [word for word in words if word.phones])])
        rows += run
    return [replace(rows[0], line=line_text([word for words in written for word in words])), *rows[1:]]
