"""The tempo map and the meters: where bars fall, and how long a beat lasts."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, takewhile

EPSILON = 1e-6  # beats


@dataclass(frozen=True)
class Tempo:
    start: float = 0.0  # beats
    seconds_per_beat: float = 0.5


@dataclass(frozen=True)
class Meter:
    start: float = 0.0  # beats
    numerator: int = 4
    denominator: int = 4

    @property
    def bar_length(self) -> float:
        return 4 * self.numerator / self.denominator

    @property
    def compound(self) -> bool:
        return self.denominator >= 8 and self.numerator % 3 == 0

    @property
    def pulse(self) -> float:
        """The length in beats of what a foot taps: a quarter note, or a dotted note in 6/8 and its kin."""
        return 12 / self.denominator if self.compound else 1.0


@dataclass(frozen=True)
class Bar:
    number: int  # from 1
    start: float  # beats
    end: float  # beats
    meter: Meter  # for a pickup, the meter that it leads into
    downbeat: float  # beats; before `start` in a pickup, whose downbeat is never played

    @property
    def signature(self) -> tuple[int, int]:
        """A meter that is exactly as long, even if the bar was cut short."""
        length, unit = self.end - self.start, self.meter.denominator
        while abs(math.remainder(length * unit / 4, 1)) > EPSILON and unit < 64:
            unit *= 2
        return max(round(length * unit / 4), 1), unit


@dataclass(frozen=True)
class Timeline:
    """Both maps are sorted and begin at beat 0."""

    tempos: tuple[Tempo, ...] = (Tempo(),)
    meters: tuple[Meter, ...] = (Meter(),)

    def seconds_per_beat(self, beat: float) -> float:
        return self.tempos[self._tempo_at(beat)].seconds_per_beat

    def seconds(self, beat: float) -> float:
        """From the start of the song."""
        index = self._tempo_at(beat)
        return self._tempo_seconds[index] + (beat - self.tempos[index].start) * self.tempos[index].seconds_per_beat

    def beat(self, seconds: float) -> float:
        index = max(bisect_right(self._tempo_seconds, seconds) - 1, 0)
        return self.tempos[index].start + (seconds - self._tempo_seconds[index]) / self.tempos[index].seconds_per_beat

    def _tempo_at(self, beat: float) -> int:
        return bisect_right(self.tempos, max(beat, 0), key=lambda tempo: tempo.start) - 1

    @cached_property
    def _tempo_seconds(self) -> list[float]:
        spans = ((after.start - tempo.start) * tempo.seconds_per_beat for tempo, after in pairwise(self.tempos))
        return list(accumulate(spans, initial=0.0))

    def bars(self, until: float) -> list[Bar]:
        """Every bar that starts before the beat `until`."""
        return list(takewhile(lambda bar: bar.start < until - EPSILON, self.endless_bars()))

    def endless_bars(self) -> Iterator[Bar]:
        number = 1
        for meter, following in zip(self.meters, (*self.meters[1:], None), strict=True):
            # A meter that arrives in mid-bar cuts that bar short, as in a DAW.
            limit = following.start if following else float("inf")
            start = meter.start
            while start < limit - EPSILON:
                end = min(start + meter.bar_length, limit)
                if following and number == 1 and end > limit - EPSILON and end < following.bar_length:
                    yield Bar(number, start, end, following, downbeat=end - following.bar_length)
                else:
                    yield Bar(number, start, end, meter, downbeat=start)
                number, start = number + 1, end


Pulse = Timeline | Meter | None  # what is known of a recording's beats: all, only the meter, or nothing
