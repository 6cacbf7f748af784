"""New notes or words for a part of a take. Every other note comes back as it was."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from models.errors import InputError
from models.lyrics.sheet import TypedLine
from models.melody.rules import BREATH_GAP
from models.music.grid import EIGHTH, TICKS, to_ticks
from models.songs.choosing import Gap
from models.songs.filling import Filler
from models.songs.refitting import refitted
from models.songs.repeating import repeated
from models.songs.take import Row, Rows, Take, lines_of, melody_of, typed_line


def without_words(take: Take, rows: Collection[int]) -> Take:
    return replace(take, rows=[row.sung_to("") if index in rows else row for index, row in enumerate(take.rows)])


def words_in(take: Take, gap: Gap) -> list[TypedLine]:
    """A line that is only partly in the gap keeps all of its text."""
    lines = lines_of(take.rows[gap.rows.start : gap.rows.stop])
    return [TypedLine(line[0].line or "", words) for line in lines if (words := typed_line(line).words)]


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
        raise InputError("lyrics", f"{sum(counts)} lines are to change, and it has {len(typed)}; give one for each")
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
        before, old, after = rows[:first], rows[first:stop], rows[stop : stop + 1]
        room, key, new = _room(gap, before, old, after), _material(take, old, lines), None
        if key in written:
            was, tune = written[key]
            later, higher = old[0].start - was.start, old[0].note.pitch - was.note.pitch
            if room.start <= tune[0].start + later and tune[-1].start + later < room.stop:
                new = repeated(tune, filler.accompaniment, later, higher, filler.voice, end=room.stop)
        new = new or _written(filler, take, room, (before, old, after), lines)
        if key and new:
            written.setdefault(key, (old[0], new))
        rows[first:stop] = _between(new, before, after) if new else old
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


def _between(new: Rows, before: Rows, after: Rows) -> Iterator[Row]:
    """The kept notes may have been played off the grid."""
    start, end = before[-1].note.end if before else 0, after[0].note.start if after else float("inf")
    for row in new:
        note = replace(row.note, start=max(row.note.start, start), end=min(row.note.end, end))
        yield replace(row, note=replace(note, velocity=(before or after or new)[-1].note.velocity))
