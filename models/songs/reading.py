"""A melody that exists, as a take: with its timing as played, and with the words and lines that it has."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from models.form.sections import names_in, sections_named, with_doubles_split
from models.lyrics.setting import LA, SetLine, notes_with_lyrics
from models.lyrics.sheet import TypedLine
from models.lyrics.underlay import underlay
from models.music.grid import to_ticks
from models.music.midi import Score
from models.music.prosody import split_lines
from models.music.vocal import VocalPart
from models.songs.memo import Memo
from models.songs.take import Row, Take, lines_of, typed_line


@dataclass(frozen=True)
class Existing:
    take: Take
    part: VocalPart
    memo: Memo | None
    notices: Sequence[str] = ()

    @property
    def subject(self) -> str:
        """The theme that it was written on, or else its first words."""
        lines = (typed_line(line).text for line in lines_of(self.take.rows))
        return (self.memo and self.memo.theme) or next(filter(None, lines), "")


def read_melody(
    score: Score,
    tracks: Sequence[str] = (),
    with_words: bool = True,
    typed: Sequence[TypedLine] = (),
    sheet: Sequence[TypedLine] = (),
) -> Existing:
    """`typed` words take the place of its lyric events. A `sheet` that has the same words lends them its spelling."""
    part = VocalPart.of(score, tracks)
    memo = Memo.read(score, [note.start for note in part.notes])
    if memo and memo.swing:
        part = VocalPart.of(score, tracks, memo.swing)
    notices: Sequence[str] = ()
    if with_words and (typed or part.texts):
        words = underlay(part, score.timeline, typed)
        rows, notices = _rows(part, words.lines), words.notices
    else:
        openings = {line.start for line in split_lines(part.starts, part.ends)}
        times = enumerate(zip(part.notes, part.starts.tolist(), part.ends.tolist(), strict=True))
        rows = [Row(note, start, end, line="" if i in openings else None) for i, (note, start, end) in times]
    if memo and not typed:
        rows = _broken_as(rows, memo)
    rows = _spelled_as(rows, typed or sheet)

    bars = score.timeline.bars(part.notes[-1].end)
    sections = memo.sections_in(score.timeline.bars(part.notes[-1].end + 256)) if memo else []
    if names := names_in(score.markers, bars):
        sections = with_doubles_split(sections_named(names, bars))
    return Existing(Take(rows, part.grid, score.timeline, score.resolution, sections), part, memo, notices)


def _rows(part: VocalPart, lines: Sequence[SetLine]) -> list[Row]:
    """A note that had to be split for its syllables becomes several."""
    played, rows = [note.start for note in part.notes], []
    for line in lines:
        words = [
            None if word is LA or n or i else word
            for word, own in line
            for n, notes in enumerate(own)
            for i in range(len(notes))
        ]
        for place, (note, word) in enumerate(zip(notes_with_lyrics(line), words, strict=True)):
            index = bisect_right(played, note.start) - 1
            start = int(part.starts[index]) + to_ticks(note.start - part.notes[index].start)
            end = int(part.ends[index]) - to_ticks(part.notes[index].end - note.end)
            rows.append(Row(note, start, max(end, start + 1), word, None if place else ""))
    return rows


def _broken_as(rows: list[Row], memo: Memo) -> list[Row]:
    """Notes that have since been added at the end keep the lines that were heard in them."""
    added = {index for index, row in enumerate(rows) if row.note.start > memo.end + 0.1 and row.line is not None}
    firsts = {0} | {
        index for index in memo.openings([row.note.start for row in rows]) | added if not rows[index].goes_on
    }
    return [replace(row, line="" if index in firsts else None) for index, row in enumerate(rows)]


def _spelled_as(rows: list[Row], sheet: Sequence[TypedLine]) -> list[Row]:
    """Lyric events have no punctuation, and they do not say where the lines of an unmarked file end."""
    sung = [index for index, row in enumerate(rows) if row.word]
    if not sung or [word.phones for line in sheet for word in line.words] != [w.phones for w in typed_line(rows).words]:
        return rows
    texts = {
        sung[first]: line.text
        for first, line in zip(accumulate((len(x.words) for x in sheet), initial=0), sheet, strict=False)
    }
    wordless = {line[0].start for line in lines_of(rows) if not line[0].word}
    words = iter(word for line in sheet for word in line.words)
    return [
        replace(
            row,
            word=row.word and next(words),
            line=texts.get(i, "" if row.line is not None and row.start in wordless else None),
        )
        for i, row in enumerate(rows)
    ]
