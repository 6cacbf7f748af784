"""Lyric events as other programs write them. For "hello" on three notes, with its first syllable held:

Songbridge, VOCALOID, by hand  hel-      -         lo
Synthesizer V                  hello     -         +
OpenUtau                       hello     +~        +
ACE Studio                     hello#1   -         hello#2
Karaoke, newer MuseScore       hel       nothing   lo, with a space after it or before the next word
Older MuseScore                hel       nothing   lo, with no mark at all
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from models.lyrics.dictionary import is_vowel, usage
from models.lyrics.sheet import LONGEST_ROW
from models.lyrics.words import known_phones
from models.music.midi import Text
from models.music.notes import Note
from models.music.vocal import nearest_notes

_HEADER = re.compile(r"\s*([@%]|\[[^\]]*\]\s*$|\w:)")  # karaoke titles, chords, sections and ABC fields
_UNSUNG = re.compile(r"\[.*?\]|^\W*\d+\.(?=\s*[^\W\d])|#1$")  # phonetic hints and verse numbers
_NEXT_SYLLABLE = re.compile(r"\+|.*#[2-9]")
_HOLD = re.compile(r"[-–—_~]+|\+[~*]")
_SILENT = re.compile(r"br\d?|AP|SP")  # notes that stand for breaths and rests
_LINE_BREAK = re.compile(r"[/\\\r\n]")
_CHANTED = frozenset("la na da ba pa doo di oh ah ooh".split())
_MOST_CHARACTERS = 100_000
_LONGEST_WORD = 6  # syllables that are joined with no mark to say so


@dataclass
class WrittenWord:
    """What is written from one word's start to the next. One event can hold several words."""

    text: str
    marked: list[int]  # the notes that were given a syllable
    starts_line: bool = False

    def mark(self, note: int) -> None:
        if note != self.marked[-1]:
            self.marked.append(note)


@dataclass
class Written:
    words: list[WrittenWord] = field(default_factory=list)
    held: set[int] = field(default_factory=set)  # notes marked as holds
    silent: set[int] = field(default_factory=set)


def read_events(texts: Sequence[Text], notes: Sequence[Note], hyphenated: bool = False) -> Written:
    """Each event goes to the nearest note. Of several verses on one tick, the first is kept. Raises ValueError.

    If they are known to be `hyphenated`, "a way" is never taken for "away".
    """
    texts = [text for text in texts if not _is_remark(text)]
    lengths = [len(text.text) or 1 for text in texts]
    if max(lengths, default=0) > LONGEST_ROW or sum(lengths) > _MOST_CHARACTERS:
        limits = f"{LONGEST_ROW:,} characters in one, or {_MOST_CHARACTERS:,} in all"
        raise ValueError(f"its lyric events have over {limits}; give the words with --lyrics")
    sung = [text.text.strip("\r\n") for text in texts if re.search(r"\w", text.text)]
    reader = _Reader(spaced=sum(text != text.strip() for text in sung) > 0.25 * len(sung))
    for text, note in zip(texts, nearest_notes(texts, notes), strict=True):
        reader.read(text, note)
    written = reader.written
    if not (reader.spaced or hyphenated) and all(len(word.marked) == 1 for word in written.words):
        written.words = _rejoined(written.words)
    return written


class _Reader:
    def __init__(self, spaced: bool) -> None:
        # Karaoke files mark the ends of words, with spaces; scores mark their insides, with hyphens.
        self.spaced = spaced
        self.written = Written()
        self._word_goes_on, self._line_ended = False, True
        self._last_syllable_at = -1.0  # beats

    def read(self, text: Text, note: int) -> None:
        raw = _UNSUNG.sub("", text.text)
        piece = re.sub(r"[/\\‿\s]+", " ", raw).strip()
        if _HOLD.fullmatch(piece) or not raw:
            self.written.held.add(note)
        elif _SILENT.fullmatch(piece):
            self.written.silent.add(note)
        elif _NEXT_SYLLABLE.fullmatch(piece) and self.written.words:
            self.written.words[-1].mark(note)
        elif not re.search(r"\w", piece):
            self._word_goes_on = False
            self._line_ended |= bool(_LINE_BREAK.search(raw))
        elif text.start != self._last_syllable_at:
            self._last_syllable_at = text.start
            self._syllable(raw, piece, note)

    def _syllable(self, raw: str, piece: str, note: int) -> None:
        starts_line = self._line_ended or bool(_LINE_BREAK.match(raw))
        starts_word = self.spaced and (starts_line or raw[0].isspace())
        continues = piece.startswith("-") or (self._word_goes_on and not starts_word)
        letters, words = re.sub("[_~]", " ", piece.strip("-_~ ")), self.written.words
        if words and (continues or words[-1].marked[-1] == note):
            words[-1].text += letters if continues else f" {letters}"
            words[-1].mark(note)
        else:
            words.append(WrittenWord(letters, [note], starts_line))
        self._word_goes_on = piece.endswith("-") or (self.spaced and not re.match(r"[\s/\\,.;!?]", raw[-1]))
        self._line_ended = bool(_LINE_BREAK.match(raw[-1]))


def _is_remark(text: Text) -> bool:
    """Sequencers put comments among plain text events. Unlike syllables, they have spaces only inside."""
    is_comment = not text.is_lyric and re.fullmatch(r"\w\S*( +\S+)+", text.text)
    return bool(is_comment or _HEADER.match(text.text))


def _rejoined(pieces: list[WrittenWord]) -> list[WrittenWord]:
    """Syllables with nothing to mark the words: join the runs that spell a word of about that many."""
    best: list[tuple[float, int]] = [(0, 0)]
    for stop in range(1, len(pieces) + 1):
        starts = range(max(stop - _LONGEST_WORD, 0), stop)
        best.append(min((best[start][0] + _oddness(pieces[start:stop]), start) for start in starts))
    cuts = [len(pieces)]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    runs = (pieces[start:stop] for start, stop in pairwise(reversed(cuts)))
    return [
        WrittenWord("".join(p.text for p in run), [i for p in run for i in p.marked], run[0].starts_line)
        for run in runs
    ]


def _oddness(run: Sequence[WrittenWord]) -> float:
    """The cost of taking these pieces as one word."""
    word = re.sub(r"^\W+|[^\w']+$", "", "".join(piece.text for piece in run).lower().replace("’", "'"))
    syllables = sum(map(is_vowel, known_phones(word)))
    if len(run) > 1 and (not syllables or all(piece.text.lower() in _CHANTED for piece in run)):
        return float("inf")
    # A score may give "every" three notes, but "so me" is not "some".
    misfit = 0 if len(run) in (1, syllables) else 1.5 if 2 <= syllables == len(run) - 1 else 3.5
    return misfit + (1 if word in usage() else 2.5 if syllables else 5)
