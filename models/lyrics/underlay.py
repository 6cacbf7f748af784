"""The words of a melody that exists: those of its lyric events, typed ones, or "la"."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from models.errors import InputError, blaming
from models.lyrics.events import WrittenWord, read_events
from models.lyrics.matching import Matcher
from models.lyrics.setting import LA, SetLine, on_la, set_words
from models.lyrics.sheet import TypedLine, read_line
from models.lyrics.words import Word, syllable_count
from models.music.midi import Text
from models.music.notes import Note
from models.music.prosody import split_lines
from models.music.timeline import Timeline
from models.music.vocal import VocalPart, nearest_notes

_FAR = 1.0  # beats from any note at which a lyric event is not part of the melody


@dataclass
class Underlay:
    lines: list[SetLine]
    notices: list[str]  # how words and notes that did not match were fitted


def underlay(part: VocalPart, timeline: Timeline, typed: Sequence[TypedLine] = ()) -> Underlay:
    return _Typed(part, timeline).set(typed) if typed else _Written(part, timeline).set()


class _Setter:
    def __init__(self, part: VocalPart, timeline: Timeline) -> None:
        self.part, self.timeline, self.notes, self.matcher = part, timeline, part.notes, Matcher.of(part, timeline)
        self.notices: list[str] = []
        self._note_starts = np.array([note.start for note in part.notes])
        self._bar_starts = [bar.start for bar in timeline.bars(part.notes[-1].end)]

    def index_of(self, note: Note) -> int:
        """Of the melody's note that this is, or is a part of."""
        return int(np.searchsorted(self._note_starts, note.start, side="right")) - 1

    def bar(self, note: int) -> int:
        return bisect_right(self._bar_starts, self.notes[note].start)

    def in_lines(self, words: SetLine) -> list[SetLine]:
        """Break where the melody does, rather before a capital, and never inside a word."""
        openings = np.array([self.index_of(word.notes[0][0]) for word in words])
        bias = np.full(len(self.notes), -20.0)
        bias[openings] = [1.5 * (word.text[0].isupper() and word.text != "I") for word, _ in words]
        first = openings[0]
        lines = split_lines(self.part.starts[first:], self.part.ends[first:], bias[first + 1 :])
        return _cut(words, np.searchsorted(openings, [first + line.start for line in lines]).tolist())

    def report(self, subject: str, syllables: int, counts: Sequence[int]) -> None:
        held, split = counts.count(0), sum(count > 1 for count in counts)
        fitted = [f"{count} {how}" for count, how in ((held, "held"), (split, "split")) if count] or ["one is shared"]
        notes = f"{len(counts)} note{'s' * (len(counts) != 1)}"
        mismatch = f"{subject} has {syllables} syllable{'s' * (syllables > 1)} for {notes}"
        self.notices.append(f"{mismatch}: {' and '.join(fitted)}.")


class _Written(_Setter):
    def set(self) -> Underlay:
        with blaming("melody"):
            self.events = read_events(self._texts_on_notes(), self.notes, self.part.is_ours)
        readable = [(written, words) for written in self.events.words if (words := self._read(written))]
        if not readable:
            return Underlay(self.in_lines(on_la(self.notes)), self.notices)
        firsts = [*(written.marked[0] for written, _ in readable), len(self.notes)]
        sung, line_starts = self._la(range(firsts[0])), []
        for (written, words), following in zip(readable, firsts[1:], strict=True):
            if written.starts_line:
                line_starts.append(len(sung))
            own = self._notes_of(written, words, following)
            sung += self._one_word(written, words, own) + self._la(range(own.stop, following))
        if wordless := sum(word is LA for word, _ in sung):
            self.notices.append(f'Notes with no lyric are sung to "la" ({wordless} in all).')
        return Underlay(_cut(sung, line_starts) if len(line_starts) > 1 else self.in_lines(sung), self.notices)

    def _texts_on_notes(self) -> list[Text]:
        kept, far = [], 0
        for text, index in zip(self.part.texts, nearest_notes(self.part.texts, self.notes), strict=True):
            if self.notes[index].start - _FAR <= text.start < self.notes[index].end + _FAR:
                kept.append(text)
            else:
                far += any(map(str.isalnum, text.text))
        if far:
            self.notices.append(f"Lyric events that lie on no note were left out ({far} in all).")
        return kept

    def _read(self, written: WrittenWord) -> list[Word]:
        with blaming("melody", f"the lyric in bar {self.bar(written.marked[0])}:"):
            if "\ufffd" in written.text:
                raise ValueError("it is not UTF-8 text; export it as that, or give the words with --lyrics")
            return read_line(written.text).words

    def _notes_of(self, written: WrittenWord, words: Sequence[Word], following: int) -> range:
        """A word goes on through notes with no lyric of their own, as far as a breath."""
        first, last = written.marked[0], written.marked[-1]
        stop = min(max(last + 1, first + syllable_count(words)), following)
        while stop < following and (stop in self.events.held or not self.matcher.after_breath[stop]):
            stop += 1
        return range(first, min(self.events.silent.intersection(range(last + 1, stop)), default=stop))

    def _one_word(self, written: WrittenWord, words: Sequence[Word], notes: range) -> SetLine:
        syllables, bar = syllable_count(words), self.bar(notes.start)
        if len(written.marked) >= syllables:
            counts = [int(note in written.marked[:syllables]) for note in notes]
        else:
            with blaming("melody", f"in bar {bar},"):
                counts = self.matcher.counts([words], notes)
            if max(counts) > 1:
                self.report(f'"{written.text[:60]}" in bar {bar}', syllables, counts)
        return set_words(words, self.notes[notes.start : notes.stop], counts)

    def _la(self, notes: range) -> SetLine:
        return on_la([self.notes[index] for index in notes if index not in self.events.silent])


class _Typed(_Setter):
    def set(self, lines: Sequence[TypedLine]) -> Underlay:
        before, lengths = self._lyrics_before(), [len(line.syllables) for line in lines]
        if sum(lengths) == len(self.notes) and all(before):
            counts = [1] * len(self.notes)
        else:
            with blaming("lyrics"):
                words = [line.words for line in lines]
                counts = self.matcher.counts(words, range(len(self.notes)), before, may_stop=True)

        firsts = np.searchsorted(np.cumsum(counts), list(accumulate(lengths, initial=1))).tolist()
        for number, (length, (first, stop)) in enumerate(zip(lengths, pairwise(firsts), strict=True), 1):
            if counts[first:stop] not in ([1] * length, [int(bool(lyric)) for lyric in before[first:stop]]):
                self.report(f"Line {number}", length, counts[first:stop])
        sung = set_words([word for line in lines for word in line.words], self.notes[: len(counts)], counts)
        result = Underlay(_cut(sung, list(accumulate(len(line.words) for line in lines))), self.notices)
        if spare := self.notes[len(counts) :]:
            result.lines += self.in_lines(on_la(spare))
            self.notices.append(f'The words end in bar {self.bar(len(counts) - 1)}; the rest is sung to "la".')
        return result

    def _lyrics_before(self) -> list[str]:
        """Each note's syllable in the file, or "" for a hold, so that words which have not changed stay put."""
        lyrics = ["?"] * len(self.notes)
        with suppress(InputError):  # typed words are the remedy for lyric events that cannot be sung
            for word, syllables in chain.from_iterable(_Written(self.part, self.timeline).set().lines):
                for piece, (first, *holds) in zip(word.lyrics, syllables, strict=True):
                    lyrics[self.index_of(first)] = "?" if word is LA else piece
                    for hold in holds:
                        lyrics[self.index_of(hold)] = ""
        return lyrics


def _cut(words: SetLine, places: Sequence[int]) -> list[SetLine]:
    return [words[start:stop] for start, stop in pairwise(sorted({0, *places, len(words)}))]
