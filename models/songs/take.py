"""A take: a row for each note, so that any part of it can be kept, copied or replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.form.sections import Section, section_at
from models.lyrics.setting import LA, SetLine, SetWord
from models.lyrics.sheet import TypedLine
from models.lyrics.words import Word, read_words
from models.melody.tune import Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import TICKS, Grid
from models.music.midi import Score, Track, midi_bytes
from models.music.notes import Note
from models.music.prosody import HOLD
from models.music.timeline import Timeline

VOCAL_TRACK = "Songbridge vocal"


@dataclass(frozen=True)
class Row:
    note: Note  # as it sounds, with its lyric
    start: int  # ticks, without swing
    end: int
    word: Word | None = None  # the one that begins here
    line: str | None = None  # where a line begins, its text if that is known, or else ""

    @property
    def goes_on(self) -> bool:
        """With the word before it."""
        return bool(self.note.lyric) and not self.word

    def sung_to(self, lyric: str, word: Word | None = None) -> "Row":
        return replace(self, note=replace(self.note, lyric=lyric), word=word)


Rows = Sequence[Row]


def melody_of(rows: Rows) -> Melody:
    table = [(row.start, row.end, row.note.pitch, row.note.lyric == HOLD, row.line is not None) for row in rows]
    starts, ends, pitches, holds, opens = np.array(table, dtype=np.int64).reshape(-1, 5).T
    return Melody(starts, ends, pitches, holds > 0, opens > 0)


def rows_of(melody: Melody, accompaniment: Accompaniment) -> list[Row]:
    """With no words, and swung as the accompaniment is."""
    times = list(zip(melody.starts.tolist(), melody.ends.tolist(), strict=True))
    notes = [
        Note(start / TICKS, end / TICKS, pitch)
        for (start, end), pitch in zip(times, melody.pitches.tolist(), strict=True)
    ]
    if accompaniment.swing and notes:
        notes = accompaniment.swing.apply(notes, accompaniment.bars)
    return [
        Row(note, *own, line="" if opens else None) for note, own, opens in zip(notes, times, melody.opens, strict=True)
    ]


def with_words(rows: Rows, holds: Sequence[bool], lines: Sequence[TypedLine]) -> list[Row]:
    """A syllable for each row that is not a hold."""
    syllables = (
        (lyric, None if index else word, line.text)
        for line in lines
        for word in line.words
        for index, lyric in enumerate(word.lyrics)
    )
    worded = []
    for row, is_hold in zip(rows, holds, strict=True):
        lyric, word, text = (HOLD, None, "") if is_hold else next(syllables)
        worded.append(replace(row.sung_to(lyric, word), line=None if row.line is None else text))
    return worded


def with_words_of(rows: Rows, others: Rows) -> list[Row]:
    """Note for note."""
    return [replace(row.sung_to(o.note.lyric, o.word), line=o.line) for row, o in zip(rows, others, strict=True)]


def lines_of(rows: Rows) -> list[Rows]:
    return [rows[line.start : line.stop] for line in melody_of(rows).lines]


def typed_line(rows: Rows) -> TypedLine:
    """A line keeps its own spelling and punctuation for as long as it keeps its words."""
    words, text = [row.word for row in rows if row.word], rows[0].line or ""
    is_current = [word.text.lower() for word in read_words(text)] == [word.text.lower() for word in words]
    return TypedLine(text if is_current else " ".join(word.text for word in words), words)


def word_spans(rows: Rows) -> Iterator[range]:
    """The rows of each word. A note with no lyric counts as one."""
    firsts = [index for index, row in enumerate(rows) if not (index and row.goes_on)]
    return map(range, firsts, [*firsts[1:], len(rows)])


@dataclass(frozen=True)
class Take:
    rows: Rows
    grid: Grid
    timeline: Timeline
    resolution: int
    sections: Sequence[Section] = ()

    @cached_property
    def notes(self) -> list[Note]:
        return [row.note for row in self.rows]

    @cached_property
    def melody(self) -> Melody:
        return melody_of(self.rows)

    @cached_property
    def lines(self) -> list[str]:
        """The text of each. It is empty if there are no words at all."""
        return self.sung_lines if any(row.word for row in self.rows) else []

    @property
    def sung_lines(self) -> list[str]:
        """With "la" for a line that has no words."""
        return [typed_line(rows).text or " ".join([LA.text] * len(rows)) for rows in lines_of(self.rows)]

    def section_of(self, line: Rows) -> Section | None:
        return section_at(self.sections, line[0].start, line[-1].start)

    def midi(self, memo: bytes = b"") -> bytes:
        track = Track(VOCAL_TRACK, 0, notes=self.notes)
        return midi_bytes(Score(self.timeline, [track], [], self.resolution, memo=memo))

    def setting(self) -> list[SetLine]:
        """The words on their notes, or "la" where there are none."""
        return [[_set_word(rows[span.start : span.stop]) for span in word_spans(rows)] for rows in lines_of(self.rows)]


def _set_word(rows: Rows) -> SetWord:
    syllables: list[list[Note]] = []
    for row in rows:
        if row.note.lyric != HOLD:
            syllables.append([])
        syllables[-1].append(row.note)
    return SetWord(rows[0].word or LA, syllables)
