"""A melody as it is written down: bars of tied notes and rests, in values that show the beat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models.melody.tune import Melody
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, TRIPLET, Ints, to_ticks
from models.music.timeline import Bar

# By ticks: the name of the value and its dots. Those in a triplet take two thirds of their time.
_VALUES = {
    72: ("whole", 1), 48: ("whole", 0), 36: ("half", 1), 24: ("half", 0), 18: ("quarter", 1), 12: ("quarter", 0),
    9: ("eighth", 1), 6: ("eighth", 0), 3: ("16th", 0),
}  # fmt: skip
_TRIPLET_VALUES = {ticks * 2 // 3: _VALUES[ticks] for ticks in (12, 9, 6, 3)} | {3: ("16th", 1), 1: ("32nd", 0)}


@dataclass(frozen=True)
class Written:
    start: int  # ticks
    length: int
    note: int | None  # the index of the melody's note, or None for a rest
    value: str
    dots: int
    triplet: range | None  # the ticks of its bracket
    is_first: bool  # of the pieces that are tied into one note
    is_last: bool


def written(melody: Melody, bars: Sequence[Bar]) -> Iterator[list[Written]]:
    """For each bar. They start with the song."""
    beats = np.concatenate([np.arange(to_ticks(bar.start), to_ticks(bar.end), TICKS) for bar in bars])
    beats, order = np.append(beats, to_ticks(bars[-1].end)), np.arange(len(melody))
    starts = np.maximum.accumulate(melody.starts - order) + order  # no two on one tick
    steps = _steps(starts, beats)
    ends = _rounded_ends(starts, melody.ends, beats, steps)
    sounding = np.full(beats[-1] + 1, -1)
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        sounding[start : min(end, beats[-1])] = index
    for bar in bars:
        first, stop = to_ticks(bar.start), to_ticks(bar.end)
        edges = [first, *(first + 1 + np.flatnonzero(np.diff(sounding[first:stop]))).tolist(), stop]
        pieces = []
        for start, end in pairwise(edges):
            note = int(sounding[start]) if sounding[start] >= 0 else None
            for own, triplet in _values(range(start, end), bar, beats, steps, is_rest=note is None):
                is_first, is_last = (note is None or sounding[tick] != note for tick in (own.start - 1, own.stop))
                value, dots = (_TRIPLET_VALUES if triplet else _VALUES)[len(own)]
                pieces.append(Written(own.start, len(own), note, value, dots, triplet, is_first, is_last))
        yield pieces


def _values(
    ticks: range, bar: Bar, beats: Ints, steps: dict[int, int], is_rest: bool
) -> Iterator[tuple[range, range | None]]:
    """The ticks of each written value that a note or rest needs in one bar, and those of any triplet around it."""
    start, end = ticks.start, ticks.stop
    last = int(np.searchsorted(beats, end, side="right")) - 1
    while start < end:
        beat = int(np.searchsorted(beats, start, side="right")) - 1
        own = range(int(beats[beat]), int(beats[beat + 1]))
        fills_it = start == own.start and end >= own.stop and len(own) % SIXTEENTH == 0
        if steps[beat] == SIXTEENTH or fills_it:
            length = _plain_length(start, end if steps[last] == SIXTEENTH else int(beats[last]), bar, is_rest)
            yield range(start, start + length), None
        else:
            length = max(length for length in _TRIPLET_VALUES if start + length <= min(end, own.stop))
            yield range(start, start + length), own
        start += length


def _steps(starts: Ints, beats: Ints) -> dict[int, int]:
    """For each beat, the coarsest division that holds its notes."""
    places = defaultdict(list, {beat: [length] for beat, length in enumerate(np.diff(beats).tolist())})
    for start, beat in zip(starts.tolist(), (np.searchsorted(beats, starts, side="right") - 1).tolist(), strict=True):
        places[beat].append(start - int(beats[beat]))
    steps = {
        beat: next(s for s in (SIXTEENTH, TRIPLET, 2, 1) if not any(p % s for p in own)) for beat, own in places.items()
    }
    return steps | {len(beats) - 1: SIXTEENTH}


def _rounded_ends(starts: Ints, ends: Ints, beats: Ints, steps: dict[int, int]) -> Ints:
    """A gap of less than an eighth is how the notes were played, and no rest."""
    following, ends = np.append(starts[1:], beats[-1]), np.clip(ends, starts + 1, beats[-1])
    beat = np.searchsorted(beats, ends, side="right") - 1
    step = np.array([steps[index] for index in beat.tolist()])
    rounded = beats[beat] + np.ceil((ends - beats[beat]) / step - 0.34 * (ends - starts > step)).astype(int) * step
    return np.where(following - rounded < EIGHTH, following, rounded)


def _plain_length(start: int, end: int, bar: Bar, is_rest: bool) -> int:
    """What starts off the pulse stops at the next, but for the common quarter note between two eighths."""
    pulse, place = to_ticks(bar.meter.pulse), start - to_ticks(bar.downbeat)

    def shows_the_beat(length: int) -> bool:
        if place % pulse + length <= pulse:
            return True
        if is_rest:
            return length % pulse == 0 and place % length == 0
        if place % pulse:
            return (pulse, length, place % (2 * TICKS)) == (TICKS, TICKS, EIGHTH)
        return length % pulse == 0 or (pulse, length, place % (2 * TICKS)) == (TICKS, TICKS + EIGHTH, 0)

    return max((length for length in _VALUES if start + length <= end and shows_the_beat(length)), default=SIXTEENTH)
