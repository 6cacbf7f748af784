"""What the decoder reads, as rows of small numbers: style, lyrics, both contexts, and last the span to write.

A row's place is its time from the start of the span, whatever its order, so that a beat carries across the joins.
"""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from models.music.grid import Ints
from models.songeditor import script
from models.songeditor.tokenizer import CODEBOOKS, Track

ABSENT = -1
END, EMPTY = -2, -3  # tokens; they are counted from the end of a codebook's table, before ABSENT
TAIL = CODEBOOKS  # columns after a segment's last frame: its end token, and the delays
_BUCKETS, _EXACT = 64, 24


class Field(IntEnum):
    """The columns of a row that follow its tokens."""

    PART, SYMBOL, TAG, NEXT, AFTER_NEXT, HELD, LEFT, PACE = range(CODEBOOKS, CODEBOOKS + 8)


class Part(IntEnum):
    NO_SOURCE, VOCAL_SOURCE, BACKING_SOURCE, STYLE, LYRICS, BEFORE, AFTER, SPAN = range(8)


FIELD_SIZES = (len(Part), script.SYMBOLS, len(script.Tag), script.SYMBOLS, script.SYMBOLS, *[_BUCKETS] * 3)


def no_tokens() -> Ints:
    return np.zeros((0, CODEBOOKS), dtype=np.int64)


@dataclass(frozen=True)
class Prompt:
    """Tokens are [frame, codebook]. Whatever is empty is not told."""

    entries: Ints = field(default_factory=lambda: script.spell([]))  # of the span alone: lyrics are context-free
    style: Ints = field(default_factory=no_tokens)
    before: Ints = field(default_factory=no_tokens)
    after: Ints = field(default_factory=no_tokens)
    source: Ints = field(default_factory=no_tokens)  # one track of the span
    track: Track = Track.SONG
    length: int = 0  # frames that the span must fill


@dataclass(frozen=True)
class Habits:
    """How a decoder was taught to read."""

    context: int  # the most frames on each side
    longest: int  # span, in frames
    style_step: int  # it reads one frame in so many of the style prompt
    follows: bool  # it keeps its place in the lyrics by a cursor


def delayed(frames: Ints) -> Ints:
    """With an end token, and each codebook a step behind the one before it."""
    columns = np.full((len(frames) + TAIL, CODEBOOKS), EMPTY)
    for book in range(CODEBOOKS):
        columns[book : book + len(frames) + 1, book] = np.append(frames[:, book], END)
    return columns


def undelayed(columns: Ints, count: int) -> Ints:
    return np.stack([columns[book : book + count, book] for book in range(CODEBOOKS)], axis=1)


def prefix(prompt: Prompt, habits: Habits) -> tuple[Ints, Ints]:
    """The rows before the span, and their places."""
    style, before, after = prompt.style[:: habits.style_step], prompt.before[-habits.context :], prompt.after
    lyrics = _rows(Part.LYRICS, np.full((len(prompt.entries), CODEBOOKS), ABSENT))
    lyrics[:, [Field.SYMBOL, Field.TAG]] = prompt.entries
    parts = [
        (_rows(Part.STYLE, style), -habits.context - len(lyrics) - len(style)),
        (lyrics, -habits.context - len(lyrics)),
        (_rows(Part.BEFORE, delayed(before)), 1 - len(before)),
        (_rows(Part.AFTER, delayed(after[: habits.context])), 1 + (prompt.length or 2 * habits.longest)),
    ]
    places = [first + np.arange(len(rows)) for rows, first in parts]
    return np.concatenate([rows for rows, _ in parts]), np.concatenate(places)


def source_rows(prompt: Prompt) -> Ints:
    """Delayed as the span is, so that each step finds its own tokens at its own place."""
    if prompt.track == Track.SONG:
        return _rows(Part.NO_SOURCE, np.full((1, CODEBOOKS), ABSENT))
    return _rows(Part(prompt.track), delayed(prompt.source))


def span_rows(prompt: Prompt, habits: Habits, earlier: Ints, steps: Ints, cursors: Ints, held: Ints) -> Ints:
    """A row for each step, from the column before it, the entry that is being sung and for how long it has been."""
    rows, symbols, left = _rows(Part.SPAN, earlier), prompt.entries[:, 0], prompt.length - steps
    if prompt.length:
        rows[:, Field.LEFT] = _bucket(left + 1)
    if habits.follows and len(symbols):
        ahead = np.append(symbols, [ABSENT] * 2)
        rows[:, [Field.SYMBOL, Field.NEXT, Field.AFTER_NEXT]] = ahead[cursors[:, None] + np.arange(3)]
        rows[:, Field.TAG], rows[:, Field.HELD] = prompt.entries[cursors, 1], _bucket(held)
    if habits.follows and len(symbols) and prompt.length:
        beats = np.cumsum((script.is_vowel(symbols) + 3 * (symbols == script.UNSUNG))[::-1])[::-1] + 0.5
        rows[:, Field.PACE] = np.clip(8 * np.log1p(left.clip(0) / beats[cursors]), 0, _BUCKETS - 1)
    return rows


def taught(prompt: Prompt, habits: Habits, frames: Ints, starts: Ints) -> tuple[Ints, Ints, Ints]:
    """A span that is known, with the frame at which each entry starts.

    Gives its rows, the columns that they should predict, and whether the cursor then moves on.
    """
    columns = delayed(frames)
    steps, starts = np.arange(len(columns)), starts if len(starts) else np.zeros(1, dtype=np.int64)
    cursors = np.searchsorted(starts, steps, "right") - 1
    earlier = np.vstack([np.full(CODEBOOKS, EMPTY), columns[:-1]])
    moves = np.where(cursors < len(starts) - 1, np.isin(steps + 1, starts), ABSENT)
    return span_rows(prompt, habits, earlier, steps, cursors, steps - starts[cursors]), columns, moves


def _rows(part: Part, tokens: Ints) -> Ints:
    rows = np.full((len(tokens), CODEBOOKS + len(Field)), ABSENT)
    rows[:, :CODEBOOKS], rows[:, Field.PART] = tokens, part
    return rows


def _bucket(counts: Ints) -> Ints:
    """Exact for up to a second, and then ever coarser."""
    coarse = _EXACT + 12 * np.log(counts.clip(_EXACT) / _EXACT)
    buckets: Ints = np.minimum(counts, coarse).clip(0, _BUCKETS - 1).astype(np.int64)
    return buckets
