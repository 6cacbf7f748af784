"""An accompaniment reduced to what a melody needs: bars, beats, keys, chords and swing."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from models.music.chart import Chart, lay_out, write_bar
from models.music.chords import Chord
from models.music.grid import SIXTEENTH, TICKS, Grid, Ints, to_ticks
from models.music.harmony import Change, Texture, hear_chords, keys_of_bars
from models.music.keys import Key, hear_keys
from models.music.notes import Note
from models.music.swing import Swing
from models.music.timeline import Bar, Timeline

ChordAt = tuple[float, Chord | None]  # from this beat on


@dataclass(frozen=True)
class Accompaniment:
    """All times are straight: `swing` has been taken out."""

    timeline: Timeline
    bars: list[Bar]
    grid: Grid
    changes: list[Change]  # the first is at beat 0
    texture: Texture  # silent where there is only a chord symbol
    swing: Swing | None = None

    @classmethod
    def played(
        cls,
        notes: Sequence[Note],
        timeline: Timeline,
        end: float,
        swing: Swing | None = None,
        keys: Mapping[int, Key] | None = None,
    ) -> "Accompaniment":
        """Hear the harmony of pitched notes. `keys`, by first bar, overrule the keys that are heard."""
        bars = timeline.bars(end)
        grid = Grid.of(bars)
        texture = Texture.of(swing.remove(notes, bars) if swing else notes, grid)
        changes = hear_chords(texture, grid, bars, _overruled(keys_of_bars(texture, bars), keys))
        return cls(timeline, bars, grid, changes, texture, swing)

    @classmethod
    def written(
        cls, chords: Sequence[ChordAt], timeline: Timeline, end: float, keys: Mapping[int, Key] | None = None
    ) -> "Accompaniment":
        """A lead sheet: chord symbols with nothing played."""
        bars = timeline.bars(end)
        grid = Grid.of(bars)
        return cls(timeline, bars, grid, _in_keys(chords, bars, keys), Texture.of([], grid))

    def with_chart(self, chart: Chart, bars: Sequence[Bar], keys: Mapping[int, Key] | None = None) -> "Accompaniment":
        """Put typed chords in `bars`. Where they differ from what is played, only the chords count."""
        typed = lay_out(chart, bars)
        chords: list[ChordAt] = []
        pitched = np.ones((len(self.texture.chroma), 1), dtype=np.float32)
        for bar in self.bars:
            heard = [(change.start, change.chord) for change in self.changes_in(bar)]
            chords += typed.get(bar, heard)
            if _merged(typed.get(bar, heard)) != heard:
                pitched[to_ticks(bar.start) // SIXTEENTH : to_ticks(bar.end) // SIXTEENTH] = 0
        if pitched.all():
            return self
        texture = replace(self.texture, chroma=self.texture.chroma * pitched, bass=self.texture.bass * pitched)
        return replace(self, changes=_in_keys(chords, self.bars, keys), texture=texture)

    def changes_at(self, ticks: Ints) -> list[Change]:
        return [self.changes[index] for index in np.searchsorted(self.change_ticks, np.maximum(ticks, 0), "right") - 1]

    @cached_property
    def change_ticks(self) -> Ints:
        return np.array([to_ticks(change.start) for change in self.changes])

    def changes_in(self, bar: Bar) -> list[Change]:
        """The harmony at the start of the bar, and each change inside it."""
        first, last = (
            bisect_right(self.changes, to_ticks(beat) + shift, key=lambda change: to_ticks(change.start))
            for beat, shift in ((bar.start, 0), (bar.end, -1))
        )
        return [replace(self.changes[first - 1], start=bar.start), *self.changes[first:last]]

    def chart(self, bars: Sequence[Bar], numerals: bool = False) -> str:
        """The chords of these bars, in the form that `parse_chart` reads."""
        name = Chord.numeral if numerals else Chord.symbol
        return " | ".join(
            write_bar(bar, [(c.start, name(c.chord, c.key) if c.chord else "N.C.") for c in self.changes_in(bar)])
            for bar in bars
        )

    def key_names(self, bars: Sequence[Bar]) -> str:
        """The keys of these bars, in the form that `parse_keys` reads."""
        keys = [(bar.number, self.changes_in(bar)[0].key) for bar in bars]
        later = [f"{number}: {key}" for (_, before), (number, key) in pairwise(keys) if key != before]
        return ", ".join([str(keys[0][1]), *later])


def _merged(chords: Sequence[ChordAt]) -> list[ChordAt]:
    return [chords[0], *(now for before, now in pairwise(chords) if now[1] != before[1])]


def _overruled(heard: list[Key], given: Mapping[int, Key] | None) -> list[Key]:
    keys = list(heard)
    for number, key in sorted((given or {}).items()):
        keys[max(number - 1, 0) :] = [key] * len(keys[max(number - 1, 0) :])
    return keys


def _in_keys(chords: Sequence[ChordAt], bars: Sequence[Bar], given: Mapping[int, Key] | None) -> list[Change]:
    """Hear the keys that chord symbols imply."""
    bar_starts = [to_ticks(bar.start) for bar in bars]
    end = to_ticks(bars[-1].end)
    timed = {0: None} | {to_ticks(start): chord for start, chord in chords if 0 <= to_ticks(start) < end}
    starts = sorted(timed.keys() | set(bar_starts))
    chroma = np.zeros((len(bars), 12))
    pieces: list[tuple[int, int, Chord | None]] = []
    chord, opening = None, 1.5  # a loop such as Am F C G is heard in the key of its first chord
    for start, stop in pairwise([*starts, end]):
        bar, chord = bisect_right(bar_starts, start) - 1, timed.get(start, chord)
        pieces.append((start, bar, chord))
        if chord:
            chroma[bar, chord.pitch_classes] += stop - start
            chroma[bar, chord.root] += stop - start
    weights = np.array([bar.end - bar.start for bar in bars])
    weights[chroma.any(axis=1).argmax()] *= opening
    keys = _overruled(hear_keys(chroma, weights), given)
    changes = [Change(start / TICKS, chord, keys[bar]) for start, bar, chord in pieces]
    return [changes[0], *(b for a, b in pairwise(changes) if (a.chord, a.key) != (b.chord, b.key))]
