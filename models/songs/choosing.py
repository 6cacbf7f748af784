"""Which notes of a take are to change: by bars, lines or section, less those that are locked."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from models.errors import InputError, blaming
from models.form.sections import sections_called
from models.lyrics.words import read_words
from models.music.grid import TICKS, to_ticks
from models.songs.take import Take, lines_of, word_spans

_EMPTY_ROOM = 3 * TICKS  # less than this is not worth new notes where there were none


@dataclass(frozen=True)
class Gap:
    """Where new notes may lie, and the indices of those that they replace."""

    ticks: range
    rows: range


@dataclass(frozen=True)
class Choice:
    """With none of the first three, it is all of the take."""

    bars: tuple[int, int] | None = None
    lines: Collection[int] = ()
    part: str | None = None
    locks: Sequence[str] = ()

    def gaps(self, take: Take, may_be_empty: bool = True) -> list[Gap]:
        if self.bars:
            spans = _spans_of_bars(take, *self.bars)
        else:
            lines = _lines_in_part(take, self.part) if self.part else self.lines
            spans = _spans_of_lines(take, lines or range(1, len(take.melody.lines) + 1))
        gaps = [gap for gap in _gaps_in(take, spans, _locked_rows(take, self.locks)) if gap.rows or may_be_empty]
        if not gaps and self.locks:
            raise InputError("lock", "it leaves nothing to change; lock less, or choose more")
        if not gaps:
            raise InputError("bars", "no whole word of the melody lies in them; choose others, or give --lines")
        return gaps

    def rows(self, take: Take) -> set[int]:
        return {row for gap in self.gaps(take, may_be_empty=False) for row in gap.rows}


def _spans_of_bars(take: Take, first: int, last: int) -> list[range]:
    """In ticks, a span for each sung section with its pickup."""
    bars = list(islice(take.timeline.endless_bars(), first - 1, last))
    start, stop = to_ticks(bars[0].start), to_ticks(bars[-1].end)
    pickups = {id(take.section_of(line)): line[0].start for line in reversed(lines_of(take.rows))}
    edges = {start: True}
    for section in (section for section in take.sections if section.start < stop):
        edges[max(min(section.start, pickups.get(id(section), stop)), start)] = bool(section.tune)
    spans = [range(one, other) for one, other in pairwise([*sorted(edges), stop]) if edges[one]]
    return spans or [range(start, stop)]


def _locked_rows(take: Take, locks: Sequence[str]) -> set[int]:
    """Each lock is a line's number, a span of them, or words."""
    lines, spans = take.melody.lines, [span for span in word_spans(take.rows) if take.rows[span.start].word]
    sung = [word.text.lower() for row in take.rows if (word := row.word)]
    locked: set[int] = set()
    for lock in locks:
        if numbers := re.fullmatch(r"(\d{1,5})(?: ?[-–] ?(\d{1,5}))?", lock):
            found = _numbered(lines, range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1), "lock")
        else:
            with blaming("lock"):
                words = [word.text.lower() for word in read_words(lock)]
            places = (i for i in range(len(sung)) if sung[i : i + len(words)] == words)
            found = [span for place in places for span in spans[place : place + len(words)]]
        if not found:
            raise InputError("lock", f"{lock!r:.80} is not in the lyrics; give words that are, or the numbers of lines")
        locked.update(row for span in found for row in span)
    return locked


def _numbered(lines: Sequence[range], numbers: Collection[int], option: str) -> list[range]:
    if not numbers or min(numbers) < 1 or max(numbers) > len(lines):
        raise InputError(option, f"the melody has {len(lines)} lines; count from 1, as in a take's text file")
    return [lines[number - 1] for number in sorted(numbers)]


def _lines_in_part(take: Take, name: str) -> list[int]:
    sections = sections_called(name, take.sections)
    numbers = [n for n, line in enumerate(lines_of(take.rows), 1) if take.section_of(line) in sections]
    if not numbers:
        known = ", ".join(dict.fromkeys(section.name for section in take.sections if section.tune and section.name))
        remedy = f"it has {known}" if known else "name its sections with --sections, or give bars or lines"
        raise InputError("part", f"the melody has no {name!r:.80}; {remedy}")
    return numbers


def _spans_of_lines(take: Take, numbers: Collection[int]) -> list[range]:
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


def _gaps_in(take: Take, spans: Sequence[range], locked: Collection[int]) -> list[Gap]:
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
