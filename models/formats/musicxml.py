"""MusicXML: a lead sheet, with the melody, its words, the chords and the names of the sections."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from models.formats.rhythm import Written, written
from models.hearing import Heard
from models.music.chords import Chord
from models.music.grid import TICKS, to_ticks
from models.music.harmony import Change
from models.music.keys import Key, hear_keys
from models.music.notes import SHARP_NAMES
from models.music.prosody import HOLD
from models.music.timeline import Bar
from models.songs.take import Take

_KINDS = {
    "major": "", "minor": "m", "dominant": "7", "major-seventh": "maj7", "minor-seventh": "m7", "diminished": "dim",
    "augmented": "aug", "half-diminished": "m7b5", "diminished-seventh": "dim7", "suspended-fourth": "sus4",
    "suspended-second": "sus2", "major-sixth": "6", "minor-sixth": "m6", "major-minor": "mmaj7", "power": "5",
    "dominant-ninth": "9", "major-ninth": "maj9", "minor-ninth": "m9",
}  # fmt: skip
# By semitones above the root: the degree, and how it is altered from that of a dominant chord.
_DEGREES = {
    1: (9, -1), 2: (9, 0), 3: (9, 1), 4: (3, 0), 5: (11, 0), 6: (11, 1), 7: (5, 0), 8: (13, -1), 9: (13, 0),
    10: (7, 0), 11: (7, 1),
}  # fmt: skip
_LOW_VOICE = 58  # the mean pitch below which the notes are written an octave up
_MARKED_CHANGE = 0.04  # of the tempo; smaller steps are played but not printed


def lead_sheet(take: Take, heard: Heard | None, title: str) -> bytes:
    """It starts with the song, so that its bars have their own numbers. Swung notes are written straight."""
    score = Element("score-partwise", version="4.0")
    _add(_add(score, "work"), "work-title", title)
    _add(_add(_add(score, "identification"), "encoding"), "software", "Songbridge")
    _add(_add(_add(score, "part-list"), "score-part", id="P1"), "part-name", "Voice")
    _Sheet(_add(score, "part", id="P1"), take, heard).write()
    indent(score)
    text: bytes = tostring(score, encoding="UTF-8", xml_declaration=True)
    return text


def _add(parent: Element, tag: str, text: object = None, /, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    # XML cannot hold control characters.
    element.text = None if text is None else "".join(filter(str.isprintable, str(text)))
    return element


def _all(parent: Element, tag: str, **children: object) -> Element:
    element = _add(parent, tag)
    for name, text in children.items():
        _add(element, name.replace("_", "-"), text)
    return element


class _Sheet:
    def __init__(self, part: Element, take: Take, heard: Heard | None) -> None:
        self.part, self.take, self.heard = part, take, heard
        bars = take.timeline.bars(max(take.melody.ends[-1] / TICKS, heard.bars[-1].end if heard else 0))
        # A meter that changes just after a barline leaves a bar too short for even a rest.
        self.bars = [bar for bar in bars if to_ticks(bar.start) < to_ticks(bar.end)]
        chroma = np.bincount(take.melody.pitches % 12, take.melody.ends - take.melody.starts, 12)
        (self._own_key,) = hear_keys(chroma[None].astype(float), np.ones(1))
        self._names = {section.bars[0].number: section.name for section in take.sections if section.name}
        self._shown: dict[str, object] = {}
        self._printed_bpm = 0.0

    def write(self) -> None:
        for bar, pieces in zip(self.bars, written(self.take.melody, self.bars), strict=True):
            measure = _add(
                self.part, "measure", number=str(bar.number), **{"implicit": "yes"} if bar.downbeat < bar.start else {}
            )
            changes = self._changes(bar)
            key = changes[0].key if changes else self._key_near(bar)
            self._heading(measure, bar, key)
            is_empty = all(piece.note is None for piece in pieces)
            for piece in (
                [replace(pieces[0], length=to_ticks(bar.end) - pieces[0].start, value="")] if is_empty else pieces
            ):
                self._tempos(measure, piece)
                for change in changes:
                    if 0 <= (offset := to_ticks(change.start) - piece.start) < piece.length:
                        self._chord(measure, change, offset)
                self._note(measure, piece, key)
        _all(measure, "barline", bar_style="light-heavy")

    def _changes(self, bar: Bar) -> list[Change]:
        has_chords = self.heard and self.heard.bars[0].number <= bar.number <= self.heard.bars[-1].number
        return self.heard.accompaniment.changes_in(bar) if self.heard and has_chords else []

    def _key_near(self, bar: Bar) -> Key:
        if not self.heard:
            return self._own_key
        return self._changes(self.heard.bars[0 if bar.number < self.heard.bars[0].number else -1])[0].key

    def _is_new(self, name: str, value: object) -> bool:
        is_new, self._shown[name] = self._shown.get(name) != value, value
        return is_new

    def _heading(self, measure: Element, bar: Bar, key: Key) -> None:
        attributes = Element("attributes")
        if bar is self.bars[0]:
            _add(attributes, "divisions", TICKS)
        if self._is_new("key", key):
            _all(attributes, "key", fifths=(7 * key.do + 5) % 12 - 5, mode="minor" if key.minor else "major")
        signature = (bar.meter.numerator, bar.meter.denominator) if bar.downbeat < bar.start else bar.signature
        if self._is_new("time", signature):
            _all(attributes, "time", beats=signature[0], beat_type=signature[1])
        if bar is self.bars[0]:
            lowered = {"clef_octave_change": -1} if self.take.melody.pitches.mean() < _LOW_VOICE else {}
            _all(attributes, "clef", sign="G", line=2, **lowered)
        measure.extend([attributes] * bool(len(attributes)))
        if bar is self.bars[0] and self.heard and (swing := self.heard.accompaniment.swing):
            _all(_add(measure, "direction", placement="above"), "direction-type", words=f"Swing {swing}")
        if name := self._names.get(bar.number):
            _all(_add(measure, "direction", placement="above"), "direction-type", rehearsal=name[0].upper() + name[1:])

    def _tempos(self, measure: Element, piece: Written) -> None:
        """A change inside a note moves to the next."""
        bpm = round(60 / self.take.timeline.seconds_per_beat(piece.start / TICKS), 2)
        if not self._is_new("tempo", bpm):
            return
        if abs(bpm - self._printed_bpm) > _MARKED_CHANGE * bpm:
            self._printed_bpm, measure = bpm, _add(measure, "direction", placement="above")
            _all(_add(measure, "direction-type"), "metronome", beat_unit="quarter", per_minute=round(bpm))
        _add(measure, "sound", tempo=f"{bpm:g}")

    def _chord(self, measure: Element, change: Change, offset: int) -> None:
        chord, key = change.chord, change.key
        if not self._is_new("chord", chord) or not chord:
            return
        kind = min(_KINDS, key=lambda kind: _distance(Chord(0, _KINDS[kind]).intervals, chord.intervals))
        harmony, own = _add(measure, "harmony"), Chord(0, _KINDS[kind]).intervals
        _all(harmony, "root", **dict(zip(("root_step", "root_alter"), _spelled(key.spell(chord.root)), strict=True)))
        _add(harmony, "kind", kind, text=_KINDS[kind])
        if chord.bass is not None:
            _all(
                harmony, "bass", **dict(zip(("bass_step", "bass_alter"), _spelled(key.spell(chord.bass)), strict=True))
            )
        for step in sorted(own ^ chord.intervals):
            (value, alter), how = _DEGREES[step], "subtract" if step in own else "add"
            _all(harmony, "degree", degree_value=value, degree_alter=alter, degree_type=how)
        if offset:
            _add(harmony, "offset", offset)

    def _note(self, measure: Element, piece: Written, key: Key) -> None:
        note = _add(measure, "note")
        if piece.note is None:
            _add(note, "rest", **{} if piece.value else {"measure": "yes"})
        else:
            pitch = self.take.notes[piece.note].pitch
            is_leading_note = key.minor and (pitch + 1) % 12 == key.tonic
            step, alter = _spelled(SHARP_NAMES[pitch % 12] if is_leading_note else key.spell(pitch % 12))
            _all(note, "pitch", step=step, alter=alter, octave=pitch // 12 - 1)
        _add(note, "duration", piece.length)
        ties = ["stop"] * (not piece.is_first) + ["start"] * (not piece.is_last)
        for tie in ties:
            _add(note, "tie", type=tie)
        if not piece.value:
            return
        _add(note, "type", piece.value)
        for _ in range(piece.dots):
            _add(note, "dot")
        if piece.triplet:
            _all(note, "time-modification", actual_notes=3, normal_notes=2)
        if marks := [*(("tied", tie) for tie in ties), *self._marks(piece)]:
            notations = _add(note, "notations")
            for tag, kind in marks:
                _add(notations, tag, type=kind)
        if piece.note is not None and piece.is_first:
            self._lyric(note, piece.note)

    def _is_hold(self, index: int) -> bool:
        return index < len(self.take.notes) and self.take.notes[index].lyric == HOLD

    def _marks(self, piece: Written) -> Iterator[tuple[str, str]]:
        if piece.triplet and piece.start == piece.triplet.start:
            yield "tuplet", "start"
        if piece.triplet and piece.start + piece.length == piece.triplet.stop:
            yield "tuplet", "stop"
        if piece.note is not None and piece.is_first and self._is_hold(piece.note) != self._is_hold(piece.note + 1):
            yield "slur", "stop" if self._is_hold(piece.note) else "start"

    def _lyric(self, note: Element, index: int) -> None:
        row = self.take.rows[index]
        if row.note.lyric in ("", HOLD):
            return
        goes_on = row.note.lyric.endswith("-")
        place = ("begin" if goes_on else "single") if row.word else ("middle" if goes_on else "end")
        lyric = _all(note, "lyric", syllabic=place, text=row.note.lyric.removesuffix("-"))
        if self._is_hold(index + 1) and not goes_on:
            _add(lyric, "extend")


def _distance(kind: set[int], chord: set[int]) -> int:
    return 2 * len(kind - chord) + len(chord - kind)


def _spelled(name: str) -> tuple[str, int]:
    return name[0], {"": 0, "#": 1, "b": -1}[name[1:]]
