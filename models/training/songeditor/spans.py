"""The decoder's training examples: a span of a song, with whatever conditions are not dropped."""

from dataclasses import dataclass

import numpy as np

from models.music.grid import Ints
from models.songeditor import script
from models.songeditor.decoder import Known, Shape
from models.songeditor.layout import Prompt
from models.songeditor.sound import STYLE_SECONDS
from models.songeditor.tokenizer import Track
from models.training.songeditor.shelf import Shelved

_DROPPED = 0.2
_ALONE = 0.2  # the share of spans with no source that are sung without their backing
_MID_LINE = 0.25  # the share of spans that may start or end between two words
_STYLE_FRAMES = STYLE_SECONDS * script.FRAME_RATE


@dataclass(frozen=True)
class Lesson:
    """What the examples of a batch share, so that they are of about one length."""

    frames: int
    before: int
    after: int
    has_style: bool
    track: Track
    mid_line: bool

    @classmethod
    def drawn(cls, shape: Shape, chance: np.random.Generator) -> "Lesson":
        return cls(
            round(shape.longest * chance.uniform(0.15, 0.75)),
            shape.context * (chance.random() > _DROPPED),
            int(chance.integers(shape.overrun, shape.context // 2 + 1)) * (chance.random() > 2 * _DROPPED),
            chance.random() > _DROPPED,
            Track(int(chance.integers(len(Track)))),
            chance.random() < _MID_LINE,
        )


def span_of(song: Shelved, lesson: Lesson, shape: Shape, smoothing: float, chance: np.random.Generator) -> Known:
    """With a chance of `smoothing`, the span runs on into what follows it: the paper's force-smoothing."""
    (entries, edges), has_length = song.script, chance.random() > _DROPPED
    tokens = song.tokens[Track.VOCAL if lesson.track == Track.SONG and chance.random() < _ALONE else Track.SONG]
    first, stop = _cuts(entries[:, 0], edges, lesson, has_length, chance)
    stop = min(stop, first + shape.longest, len(tokens))
    first = min(first, stop - 1)
    own, starts = _inside(entries, edges, first, stop)
    if chance.random() < _DROPPED or script.UNTOLD in own[:, 0]:
        own, starts = own[:0], starts[:0]
    prompt = Prompt(
        own,
        _style(tokens, first, stop, chance) if lesson.has_style else tokens[:0],
        tokens[max(first - lesson.before, 0) : first],
        tokens[stop : stop + lesson.after],
        song.tokens[lesson.track, first:stop],
        lesson.track,
        (stop - first) * has_length,
    )
    return Known(prompt, tokens[first : stop + shape.overrun * (chance.random() < smoothing)], starts)


def _cuts(symbols: Ints, edges: Ints, lesson: Lesson, has_length: bool, chance: np.random.Generator) -> tuple[int, int]:
    """Frames in rests, or now and then between words. With no length to go by, a span ends at a regular place."""
    rests = np.flatnonzero(~script.is_phone(symbols))
    early, late = edges[rests], edges[rests + 1]
    if lesson.mid_line:
        words = edges[:-1][script.starts_word(symbols)]
        early, late = np.append(early, words), np.append(late, words)
    anywhere = chance.integers(early, late + 1, (2, len(early)))
    regular = np.append(
        np.where(symbols[rests] == script.BREATH, edges[rests] + 6, late[: len(rests)]), late[len(rests) :]
    )
    stops = anywhere[1] if has_length else np.minimum(regular, late)
    if script.UNTOLD in symbols and chance.random() < 0.5:  # such singing has no lines to keep to
        return (first := int(chance.integers(max(edges[-1] - lesson.frames, 1)))), first + lesson.frames
    # Some starts are tried, for one whose span is near the batch's length.
    firsts = anywhere[0][chance.integers(len(early), size=3)]
    misses = np.where(stops > firsts[:, None] + 10, np.abs(stops - firsts[:, None] - lesson.frames), np.inf)
    first, stop = divmod(int(misses.argmin()), len(stops))
    return (int(firsts[first]), int(stops[stop])) if np.isfinite(misses.min()) else (0, int(edges[-1]))


def _inside(entries: Ints, edges: Ints, first: int, stop: int) -> tuple[Ints, Ints]:
    """The entries between two frames and their starts. Words have a breath on both sides, as when they are typed."""
    kept = (edges[1:] > first) & (edges[:-1] < stop)
    own, starts = entries[kept], (edges[:-1][kept] - first).clip(0)
    if script.is_phone(own[0, 0]):
        own, starts = np.vstack([(script.BREATH, own[0, 1]), own]), np.append(0, starts)
    if script.is_phone(own[-1, 0]):
        own, starts = np.vstack([own, (script.BREATH, own[-1, 1])]), np.append(starts, stop - first - 1)
    return own, script.spaced(starts)


def _style(tokens: Ints, first: int, stop: int, chance: np.random.Generator) -> Ints:
    """From elsewhere in the song."""
    others = np.concatenate([tokens[:first], tokens[stop:]])
    return others[chance.integers(max(len(others) - _STYLE_FRAMES, 0) + 1) :][:_STYLE_FRAMES]
