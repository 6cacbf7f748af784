"""A melody for a song of sections. Each tune is written once, the chorus first, and sung again where it returns."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from models.errors import InputError
from models.form.roles import Role
from models.form.sections import Section, section_at
from models.lyrics.sheet import TypedLine
from models.melody.brief import Brief
from models.melody.passage import PICKUP
from models.melody.rules import BREATH_GAP
from models.music.grid import EIGHTH, TICKS, to_ticks
from models.songs.filling import Filler
from models.songs.refitting import refitted
from models.songs.repeating import modulation, repeated
from models.songs.take import Row, Rows, lines_of, melody_of, rows_of, with_words_of

# As shares of the voice's range: where the chorus lies, the notes that it leaves out, and how far below it others lie.
_CHORUS_HEIGHT, _CHORUS_FLOOR = 0.6, 0.2
_BELOW_CHORUS = {Role.VERSE: 0.2, Role.PRE_CHORUS: 0.09, Role.BRIDGE: 0.04}
_LONGEST_LINE = 64  # notes
_NARROWEST = 9  # semitones that a section is left with, if the voice has them


class SongWriter:
    def __init__(self, filler: Filler, sections: Sequence[Section], begun: Rows = (), earliest: int = 0) -> None:
        """The song goes on from the notes that are `begun`, and no new one starts before the tick `earliest`."""
        self.filler, self.accompaniment = filler, filler.accompaniment
        self.sections = [section for section in sections if section.tune]
        self.rows, self._begun = list(begun), len(begun)
        self._earliest = max(earliest, begun[-1].end + EIGHTH if begun else 0)
        self._chorus: Rows = ()

    def write(self) -> list[Row]:
        groups: dict[str, list[Section]] = defaultdict(list)
        for section in self.sections:
            groups[section.tune].append(section)
        for first, *others in sorted(groups.values(), key=lambda group: group[0].role != Role.CHORUS):
            shifts = [modulation(self.accompaniment, self._shared(first, o), o.start - first.start) for o in others]
            tune = self._first(first, others, shifts)
            self._chorus = self._chorus or (tune if first.role == Role.CHORUS else ())
            for other, shift in zip(others, shifts, strict=True):
                self._again(tune, first, other, shift)
        return self._with_breaths()

    def _first(self, section: Section, others: Sequence[Section], shifts: Sequence[int]) -> Rows:
        """It leaves room for the notes around each of its returns, and for their keys."""
        had = self._begun_in(section)
        brief = self._brief(section)
        for other in others if not had else ():
            there, later = self._brief(other), other.start - section.start
            fits = other.end - later == section.end
            latest = min(brief.end, there.end - later) if fits else brief.end
            brief = replace(brief, earliest=max(brief.earliest, there.earliest - later), latest=latest)
        if any(one.end == other.start for one in (section, *others) for other in others):
            brief = replace(brief, earliest=max(brief.earliest, section.start - TICKS))
            brief = replace(brief, latest=min(brief.end, section.end - TICKS - EIGHTH))
        low, high = self.filler.voice
        brief = _narrowed(brief, low - min([0, *shifts]), high - max([0, *shifts]))
        return [*had, *self._fill(brief, section.lines)]

    def _again(self, tune: Rows, first: Section, section: Section, higher: int) -> None:
        brief, later = self._brief(section), section.start - first.start
        if self._begun_in(section) or brief.start > section.start + 2 * TICKS:
            self._fill(brief, section.lines)
            return
        end = min(self._shared(first, section).stop + later, brief.end)
        fitting = [row for row in tune if row.start + later < end]
        rows = repeated(fitting, self.accompaniment, later, higher, self.filler.voice, section.end)
        lines = lines_of(rows)
        if len(rows) < len(tune) and tune[len(rows)].line is None:
            lines = lines[:-1]  # it was cut short
        lines = [line for line in lines if line[0].start >= brief.earliest]
        has_more_bars = section.end - end >= 2 * to_ticks(section.bars[-1].meter.bar_length)
        if not section.lines:
            self._add([row if section.role.repeats_words else row.sung_to("") for line in lines for row in line])
            if has_more_bars or not lines:
                self._fill(self._brief(section))
        elif not self._with_other_words(lines, section, has_more_bars):
            self._fill(replace(brief, like=melody_of(rows)), section.lines)

    def _with_other_words(self, tune: Sequence[Rows], section: Section, has_more_bars: bool) -> bool:
        """Line for line, and where that cannot be, with new notes that follow the old. False if they do not pair up."""
        if not (len(tune) == len(section.lines) or (0 < len(tune) < len(section.lines) and has_more_bars)):
            return False
        before = list(self.rows)
        try:
            for number, (rows, line) in enumerate(zip(tune, section.lines, strict=False)):
                brief = self._brief(section)
                if fitted := refitted(rows, line, self.accompaniment):
                    self._add(fitted)
                    continue
                latest = tune[number + 1][0].start - EIGHTH if number + 1 < len(tune) else rows[-1].end + TICKS
                earliest, latest = max(brief.earliest, rows[0].start - PICKUP // 2), min(brief.end, latest)
                self._fill(replace(brief, earliest=earliest, latest=latest, like=melody_of(rows), after=None), [line])
            if more := section.lines[len(tune) :]:
                self._fill(self._brief(section), more)
        except InputError:
            self.rows = before
            return False
        return True

    def _brief(self, section: Section) -> Brief:
        """For what is left of the section."""
        split = bisect_left(self.rows, section.end - PICKUP, key=lambda row: row.start)
        while split < len(self.rows) and (split < self._begun or self._is_in(split, section)):
            split += 1
        before, after = self.rows[:split], self.rows[split : split + 1]
        after = [row for row in after if row.start < section.end + 2 * PICKUP]
        earliest = max(self._earliest, section.start - PICKUP, before[-1].start + BREATH_GAP if before else 0)
        latest = min([section.end, *(row.start - EIGHTH for row in after)])
        if before and before[-1].start < section.start:
            # Given more than a line of another section, the model would take up its tune.
            before = list(lines_of(before[-_LONGEST_LINE:])[-1])
        brief = self.filler.brief(section.bars, earliest, latest, before, after)
        low, high = self.filler.voice
        chorus = melody_of(self._chorus).pitches
        height = chorus.mean() if len(chorus) else low + _CHORUS_HEIGHT * (high - low)
        if section.role == Role.CHORUS:
            brief = _narrowed(brief, round(low + _CHORUS_FLOOR * (high - low)), high)
            return replace(brief, register=height, is_hook=True)
        if section.role == Role.VERSE and len(chorus):
            brief = _narrowed(brief, low, int(chorus.max()) - 1)
        below = _BELOW_CHORUS.get(section.role)
        return replace(brief, register=below and height - below * (high - low))

    def _is_in(self, index: int, section: Section) -> bool:
        """Near the barline, a row may be the section's own or the next one's pickup."""
        stop = next((i for i in range(index + 1, len(self.rows)) if self.rows[i].line is not None), len(self.rows))
        return self.rows[stop - 1].start < section.end

    def _begun_in(self, section: Section) -> list[Row]:
        lines = lines_of(self.rows[: self._begun])
        return [
            row for line in lines if section_at(self.sections, line[0].start, line[-1].start) is section for row in line
        ]

    def _fill(self, brief: Brief, lines: Sequence[TypedLine] = ()) -> Rows:
        if not lines and brief.end - brief.start < 2 * TICKS and self.rows:
            return []
        return self._add(self.filler.fill(brief, lines))

    def _add(self, rows: Rows) -> Rows:
        if rows:
            place = bisect_left(self.rows, rows[0].start, key=lambda row: row.start)
            self.rows[place:place] = rows
        return rows

    @staticmethod
    def _shared(first: Section, other: Section) -> range:
        """The ticks of the first section's opening bars that the other has too, in the same meter."""
        pairs = zip(first.bars, other.bars, strict=False)
        alike = list(takewhile(lambda pair: len({to_ticks(bar.end - bar.start) for bar in pair}) == 1, pairs))
        return range(first.start, to_ticks(alike[-1][0].end) if alike else first.start + 1)

    def _with_breaths(self) -> list[Row]:
        """A tune was written for one of its places, and at another the next line may come sooner."""
        new = self.rows[self._begun :]
        if not new:
            return self.rows
        melody = melody_of(new).with_breaths(self.sections[-1].end)
        return [*self.rows[: self._begun], *with_words_of(rows_of(melody, self.accompaniment), new)]


def _narrowed(brief: Brief, lowest: int, highest: int) -> Brief:
    """Toward these pitches, as far as still leaves room for a tune."""
    highest = min(max(highest, brief.lowest + _NARROWEST), brief.highest)
    return replace(brief, lowest=max(min(lowest, highest - _NARROWEST), brief.lowest), highest=highest)
