"""Entry point: a take as an SVG piano roll, with its words, and any chords and sections."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from models.form.sections import Section
from models.music.accompaniment import Accompaniment
from models.music.notes import SHARP_NAMES, Note
from models.music.prosody import HOLD
from models.music.timeline import Bar, Timeline

_WIDTH, _MARGIN, _KEY, _HEADING, _GAP = 1200, 44, 11, 26, 26  # pixels
_BEATS_A_ROW = 16
_SHORTEST_ROOM = 30  # pixels that a syllable needs; closer ones alternate above and below their notes
_STYLE = """
text { font: 13px sans-serif; fill: #1d2330 } .chord { font-weight: bold; font-size: 15px; fill: #14599b }
.label { font-size: 10px; fill: #778 } .page { fill: #fff } .black { fill: #f1f3f6 }
.beat { fill: #e0e3e9 } .bar { fill: #99a1b0 } .note { fill: #d6455d } .hold { fill: #eda3af }
"""


def picture(
    notes: Sequence[Note],
    timeline: Timeline,
    accompaniment: Accompaniment | None = None,
    sections: Sequence[Section] = (),
) -> bytes:
    names = {section.bars[0].number: section.name for section in sections}
    bars = [bar for bar in timeline.bars(notes[-1].end) if bar.end > notes[0].start]
    pitches = range(min(note.pitch for note in notes) - 2, max(note.pitch for note in notes) + 3)
    rows = [row for row in _rows(bars, notes[0], names) if _notes_in(row, notes)]
    scale = (_WIDTH - 2 * _MARGIN) / max(row[-1].end - row[0].start for row in rows)
    row_height = _HEADING + _KEY * len(pitches) + _GAP
    size = {"width": str(_WIDTH), "height": str(height := _GAP // 2 + row_height * len(rows))}
    page = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {height}")
    SubElement(page, "style").text = _STYLE
    _box(page, "page", 0, 0, _WIDTH, height)
    for index, row in enumerate(rows):
        group = SubElement(page, "g", transform=f"translate({_MARGIN} {_GAP // 2 + _HEADING + index * row_height})")
        _Row(group, row, pitches, scale).draw(_notes_in(row, notes), accompaniment, names)
    svg: bytes = tostring(page, encoding="utf-8", xml_declaration=True)
    return svg


def _notes_in(row: Sequence[Bar], notes: Sequence[Note]) -> Sequence[Note]:
    first = bisect_right(notes, row[0].start, key=lambda note: note.end)
    return notes[first : bisect_left(notes, row[-1].end, key=lambda note: note.start)]


def _rows(bars: Sequence[Bar], first_note: Note, names: Mapping[int, str]) -> list[list[Bar]]:
    """A bar that only holds a pickup joins the first row, so that phrases start rows."""
    pickup = len(bars) > 1 and 2 * first_note.start >= bars[0].start + bars[0].end
    rows, start = [[bars[0]]], bars[pickup].start
    for bar in bars[1:]:
        if bar.end - start > _BEATS_A_ROW + 1e-6 or (bar.number in names and bar.start > start):
            rows.append([])
            start = bar.start
        rows[-1].append(bar)
    return rows


class _Row:
    def __init__(self, group: Element, bars: Sequence[Bar], pitches: range, scale: float) -> None:
        self.group, self.bars, self.pitches, self.scale = group, bars, pitches, scale
        self.start, self.end = bars[0].start, bars[-1].end

    def x(self, beat: float) -> float:
        return (min(max(beat, self.start), self.end) - self.start) * self.scale

    def y(self, pitch: int) -> float:
        return (self.pitches[-1] - pitch) * _KEY

    def draw(self, notes: Sequence[Note], accompaniment: Accompaniment | None, names: Mapping[int, str]) -> None:
        self._grid(names)
        for bar in self.bars:
            for change in accompaniment.changes_in(bar) if accompaniment else ():
                if change.chord:
                    _text(self.group, "chord", self.x(change.start) + 3, -7, change.chord.symbol(change.key))
        self._notes(notes)

    def _grid(self, names: Mapping[int, str]) -> None:
        height = _KEY * len(self.pitches)
        for pitch in self.pitches:
            if "#" in (name := SHARP_NAMES[pitch % 12]):
                _box(self.group, "black", 0, self.y(pitch), self.x(self.end), _KEY)
            else:
                _text(self.group, "label", -22, self.y(pitch) + _KEY - 2, f"{name}{pitch // 12 - 1}")
        for bar in self.bars:
            for pulse in range(1, int((bar.end - bar.start) / bar.meter.pulse + 0.99)):
                _box(self.group, "beat", self.x(bar.start + pulse * bar.meter.pulse), 0, 1, height)
            _box(self.group, "bar", self.x(bar.start), 0, 1, height)
            _text(
                self.group,
                "label",
                self.x(bar.start) + 3,
                height + 11,
                f"{bar.number} {names.get(bar.number, '')}".strip(),
            )
        _box(self.group, "bar", self.x(self.end), 0, 1, height)

    def _notes(self, notes: Sequence[Note]) -> None:
        for note in notes:
            left, width = self.x(note.start), self.x(note.end) - self.x(note.start)
            _box(
                self.group, "hold" if note.lyric == HOLD else "note", left, self.y(note.pitch), max(width - 1, 1), _KEY
            )
        last_above = -float(_SHORTEST_ROOM)
        for note in notes:
            if note.lyric not in ("", HOLD) and note.start >= self.start:
                left = self.x(note.start)
                above = left - last_above >= _SHORTEST_ROOM
                last_above = left if above else last_above
                _text(self.group, "word", left + 1, self.y(note.pitch) + (-3 if above else 2 * _KEY + 1), note.lyric)


def _box(parent: Element, kind: str, x: float, y: float, width: float, height: float) -> None:
    place = {"x": x, "y": y, "width": width, "height": height}
    SubElement(parent, "rect", {"class": kind} | {name: f"{value:.1f}" for name, value in place.items()})


def _text(parent: Element, kind: str, x: float, y: float, text: str) -> None:
    SubElement(parent, "text", {"class": kind, "x": f"{x:.1f}", "y": f"{y:.1f}"}).text = "".join(
        filter(str.isprintable, text)
    )
