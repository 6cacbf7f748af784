"""The stress measure, written from its definition and apart from the code that places words."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.lyrics.words import Word
from models.melody.tune import Melody
from models.music.grid import to_ticks
from models.music.timeline import Bar


def stress_marks(words: Sequence[Word], melody: Melody, bar: Bar) -> Iterator[bool]:
    """For each word with a stressed and an unstressed syllable: is no unstressed one on a stronger place?"""
    length = to_ticks(bar.meter.bar_length)
    units = [length, length // 2 if bar.meter.numerator % 2 == 0 else length, 12, 6]

    def strength(note: int) -> int:
        start, end = melody.starts[note], melody.ends[note]
        places = [start, *range(start + 1, min(start + 7, end))]
        return max(sum((place - to_ticks(bar.start)) % unit == 0 for unit in units) for place in places)

    notes = iter(np.flatnonzero(~melody.holds))
    for word in words:
        placed = [(phone[-1], strength(next(notes))) for phone in word.phones if phone[-1].isdigit()]
        stressed, weak = ([level for mark, level in placed if mark == wanted] for wanted in "10")
        if stressed and weak:
            yield min(stressed) >= max(weak)
