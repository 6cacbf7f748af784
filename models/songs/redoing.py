"""New notes or words for a part of a take. Every other note comes back as it was."""

import re
from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from models.errors import InputError, blaming
from models.form.roles import read_name
from models.lyrics.sheet import TypedLine
from models.lyrics.words import read_words
from models.melody.rules import BREATH_GAP
from models.music.grid import EIGHTH, TICKS, to_ticks
from models.songs.filling import Filler
from models.songs.refitting import refitted
from models.songs.repeating import repeated
from models.songs.take import Row, Rows, Take, lines_of, melody_of, typed_line, word_spans

_NEARBY = 200  # rows
_EMPTY_ROOM = 3 * TICKS  # less than this is not worth new notes where there were none


@dataclass(frozen=True)
class Gap:
    """Where new notes may lie, and the indices of those that they replace."""

    ticks: range
    rows: range


def locked_rows(take: Take, locks: Sequence[str]) -> set[int]:
    """Each lock is a line's number, a span of them, or words."""
    lines, spans = take.melody.lines, [span for span in word_spans(take.rows) if take.rows[span.start].word]
    sung = [word.text.lower() for row in take.rows if (word := row.word)]
    locked: set[int] = set()
    for lock in locks:
        if numbers := re.fullmatch(r"(\d+)(?: ?[-–] ?(\d+))?", lock):
            found = _numbered(lines, range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1), "lock")
        else:
            with blaming("lock"):
                words = [word.text.lower() for word in read_words(lock)]
            places = (i for i in range(len(sung)) if sung[i : i + len(words)] == words)
            found = [span for place in places for span in spans[place : place + len(words)]]
        if not found:
            raise InputError("lock", f"{lock!r} is not in the lyrics; give words that are, or the numbers of lines")
        locked.update(row for span in found for row in span)
    return locked


def _numbered(lines: Sequence[range], numbers: Collection[int], option: str) -> list[range]:
    if not numbers or min(numbers) < 1 or max(numbers) > len(lines):
        raise InputError(option, f"the melody has {len(lines)} lines; count from 1, as in a take's text file")
    return [lines[number - 1] for number in sorted(numbers)]


def lines_in_part(take: Take, name: str) -> list[int]:
    """The numbers of the lines of "verse 2", or of every "chorus"."""
    wanted, number = read_name(name), re.search(r"\d+", name)
    sections = [section for section in take.sections if wanted and section.tune and section.role == wanted[0]]
    sections = sections[int(number[0]) - 1 : int(number[0])] if number else sections
    numbers = [n for n, line in enumerate(lines_of(take.rows), 1) if take.section_of(line) in sections]
    if not numbers:
        known = ", ".join(dict.fromkeys(section.name for section in take.sections if section.tune and section.name))
        remedy = f"it has {known}" if known else "name its sections with --sections, or give bars or lines"
        raise InputError("part", f"the melody has no {name!r}; {remedy}")
    return numbers


def spans_of_lines(take: Take, numbers: Collection[int]) -> list[range]:
    """In ticks. Neighbours in one section share a span, which reaches a little into the silence around it."""
    chosen = {line.start for line in _numbered(take.melody.lines, numbers, "lines")}
    rows, spans = take.rows, []

    def kind(line: range) -> tuple[bool, int | None]:
        section = take.section_of(rows[line.start : line.stop])
        return line.start in chosen, section.start if section else None

    for (is_chosen, _), run in groupby(take.melody.lines, kind):
        lines = list(run)
        first, stop = lines[0].start, lines[-1].stop
        start = max(rows[first].start - TICKS, rows[first - 1].start + 1 if first else 0)
        in_bar = min(rows[stop - 1].end - 1, len(take.grid) - 1)
        barline = in_bar + int(take.grid.bar_length[in_bar] - take.grid.position[in_bar])
        spans += [range(start, min([barline, *(row.start for row in rows[stop : stop + 1])]))] * is_chosen
    return spans


def gaps_in(take: Take, spans: Sequence[range], locked: Collection[int]) -> list[Gap]:
    """A word that lies across the edge of a span is kept."""
    starts, gaps = take.melody.starts.tolist(), []
    for span in spans:
        first, stop = bisect_left(starts, span.start), bisect_left(starts, span.stop)
        words = (word for word in word_spans(take.rows) if first <= word.start and word.stop <= stop)
        free = {row for word in words if not any(row in locked for row in word) for row in word}
        kept = [first - 1, *(row for row in range(first, stop) if row not in free), stop]
        for before, after in pairwise(kept):
            start = max(span.start, take.rows[before].end if before >= 0 else 0)
            ticks, rows = range(start, min([span.stop, *starts[after : after + 1]])), range(before + 1, after)
            if rows:
                gaps.append(Gap(range(min(start, starts[rows.start]), ticks.stop), rows))
            elif first == stop and len(ticks) >= _EMPTY_ROOM:
                gaps.append(Gap(ticks, rows))
    return gaps


def without_words(take: Take, rows: Collection[int]) -> Take:
    return replace(take, rows=[row.sung_to("") if index in rows else row for index, row in enumerate(take.rows)])


def words_in(take: Take, gap: Gap) -> list[TypedLine]:
    lines = map(typed_line, lines_of(take.rows[gap.rows.start : gap.rows.stop]))
    return [line for line in lines if line.words]


def shared_out(
    take: Take, gaps: Sequence[Gap], typed: Sequence[TypedLine], line_for_line: bool
) -> list[list[TypedLine]]:
    """The user's new words, for each gap."""
    counts = [len(lines_of(take.rows[gap.rows.start : gap.rows.stop])) for gap in gaps]
    if len(gaps) == 1 and not line_for_line:
        return [list(typed)]
    if set(counts) == {len(typed)}:  # the same words for each chorus
        return [list(typed)] * len(gaps)
    if sum(counts) != len(typed):
        raise InputError(
            "lyrics", f"there are {len(typed)} lines of words for {sum(counts)} sung ones; give one for each"
        )
    lines = iter(typed)
    return [[next(lines) for _ in range(count)] for count in counts]


def with_own_words(filler: Filler, take: Take, gaps: Sequence[Gap], words: Sequence[Sequence[TypedLine]]) -> Take:
    """On the notes that are there, held or divided where they must be."""
    rows = list(take.rows)
    for gap, lines in reversed(list(zip(gaps, words, strict=True))):
        new: list[Row] = []
        for old, line in zip(lines_of(rows[gap.rows.start : gap.rows.stop]), lines, strict=True):
            if not (fitted := refitted(old, line, filler.accompaniment)):
                problem = f"{line.text!r} has {len(line.syllables)} syllables for {len(old)} notes"
                raise InputError("lyrics", f"{problem}; give --change both for a tune that fits it")
            new += fitted
        rows[gap.rows.start : gap.rows.stop] = new
    return replace(take, rows=rows)


def with_new_notes(filler: Filler, take: Take, gaps: Sequence[Gap], words: Sequence[Sequence[TypedLine]]) -> Take:
    """Gaps that held the same notes of a returning section get the same new ones."""
    rows, grown = list(take.rows), 0
    written: dict[Hashable, tuple[Row, Rows]] = {}
    for gap, lines in zip(gaps, words, strict=True):
        first, stop = gap.rows.start + grown, gap.rows.stop + grown
        before, old, after = rows[max(first - _NEARBY, 0) : first], rows[first:stop], rows[stop : stop + 1]
        room, key, new = _room(gap, before, old, after), _material(take, old, lines), None
        if key in written:
            was, tune = written[key]
            later, higher = old[0].start - was.start, old[0].note.pitch - was.note.pitch
            if room.start <= tune[0].start + later and tune[-1].start + later < room.stop:
                new = repeated(tune, filler.accompaniment, later, higher, filler.voice)
        new = new or _written(filler, take, room, (before, old, after), lines)
        if key and new:
            written.setdefault(key, (old[0], new))
        rows[first:stop] = _between(new, before, after, room) if new else old
        grown = len(rows) - len(take.rows)
    return replace(take, rows=rows)


def _material(take: Take, old: Rows, lines: Sequence[TypedLine]) -> Hashable:
    if not (section := old and take.section_of(old)):
        return None
    notes = ((row.start - section.start, row.note.pitch - old[0].note.pitch) for row in old)
    return section.tune, *notes, *(word.phones for line in lines for word in line.words)


def _joins(old: Rows, after: Rows) -> tuple[bool, bool]:
    leads_on = bool(after) and after[0].line is None
    return old[0].line is None if old else leads_on, leads_on


def _room(gap: Gap, before: Rows, old: Rows, after: Rows) -> range:
    """With time to breathe at the ends of lines, but never less than the old notes had."""
    joins, start, stop = _joins(old, after), gap.ticks.start, gap.ticks.stop
    if before:
        start = max(start, before[-1].end if joins[0] else max(before[-1].end + EIGHTH, before[-1].start + BREATH_GAP))
    if after and not joins[1]:
        stop = min(stop, after[0].start - EIGHTH)
    if old:
        start, stop = min(start, old[0].start), min(max(stop, old[-1].start + EIGHTH), gap.ticks.stop)
    return range(start, stop)


def _written(
    filler: Filler, take: Take, room: range, around: tuple[Rows, Rows, Rows], lines: Sequence[TypedLine]
) -> list[Row]:
    before, old, after = around
    section = take.section_of(old) if old else None
    opening = section.start if section else to_ticks(take.sections[0].bars[0].start) if take.sections else 0
    opening = opening if opening - 2 * TICKS <= room.start else room.start
    bars = [bar for bar in filler.accompaniment.bars if to_ticks(bar.end) > opening and to_ticks(bar.start) < room.stop]
    if not bars:  # only a pickup is to change
        bars = [bar for bar in filler.accompaniment.bars if to_ticks(bar.start) <= room.start < to_ticks(bar.end)]
    near = [row for row in after if row.start < room.stop + 4 * TICKS]
    melody = melody_of(old)
    brief = replace(
        filler.brief(bars, room.start, room.stop, before, near),
        joins=(_joins(old, after)[0] and bool(before), _joins(old, near)[1]),
        register=float(melody.pitches.mean()) if old and section and section.name else None,
        unlike=melody,
    )
    return filler.fill(brief, lines)


def _between(new: Rows, before: Rows, after: Rows, room: range) -> Iterator[Row]:
    """The kept notes may have been played off the grid."""
    start, end = before[-1].note.end if before else 0, after[0].note.start if after else float("inf")
    for row in new:
        note = replace(row.note, start=max(row.note.start, start), end=min(row.note.end, end))
        if row.end > room.stop:
            row, note = (
                replace(row, end=room.stop),
                replace(note, end=min(note.end, max(room.stop / TICKS, note.start + 0.1))),
            )
        yield replace(row, note=replace(note, velocity=(before or after or new)[-1].note.velocity))
