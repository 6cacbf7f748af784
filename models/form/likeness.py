"""What an accompaniment says of its form: which bars are alike, where it changes, and how full it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.music.accompaniment import Accompaniment
from models.music.grid import SIXTEENTH, TICKS, Floats
from models.music.midi import Track
from models.music.timeline import Bar
from models.music.tracks import is_unpitched

_PARTS = 4  # of a bar, each with its own chord
_AROUND = 4  # bars that are compared across a barline


@dataclass(frozen=True)
class Likeness:
    """Arrays have a row for each bar."""

    chords: Floats  # unit vectors, relative to the key, so that a chorus is known after a modulation
    playing: Floats  # unit vectors of which tracks play where in the bar
    energy: Floats  # in standard deviations, or less where the song hardly varies
    edges: Floats  # how much changes at its start, from 0 to about 1

    @classmethod
    def of(cls, accompaniment: Accompaniment, tracks: Sequence[Track], bars: Sequence[Bar]) -> "Likeness":
        playing, energy = _playing(tracks, bars)
        around = np.pad(np.column_stack([playing, energy / 4]), ((_AROUND, _AROUND), (0, 0)), mode="edge")
        sums = np.pad(around.cumsum(axis=0), ((1, 0), (0, 0)))
        means = (sums[_AROUND:] - sums[:-_AROUND]) / _AROUND
        change = np.linalg.norm(means[_AROUND:] - means[:-_AROUND], axis=1)[: len(bars)]
        peaks = np.maximum(change - np.convolve(np.pad(change, 2, mode="edge"), np.ones(5) / 5, mode="valid"), 0)
        return cls(_chords(accompaniment, bars), playing, energy, np.minimum(peaks / 0.08, 1.5))

    def chords_alike(self, one: int, other: int, count: int) -> float:
        """From 0 to 1, for runs of bars."""
        return float(np.vdot(self.chords[one : one + count], self.chords[other : other + count])) / count

    def playing_alike(self, one: int, other: int, count: int) -> float:
        return float(np.vdot(self.playing[one : one + count], self.playing[other : other + count])) / count


def _unit(rows: Floats) -> Floats:
    unit: Floats = rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return unit


def _chords(accompaniment: Accompaniment, bars: Sequence[Bar]) -> Floats:
    table = np.zeros((len(accompaniment.changes), 25))
    for row, change in zip(table, accompaniment.changes, strict=True):
        if change.chord:
            row[(np.array(change.chord.pitch_classes) - change.key.do) % 12] = 1
            row[12 + (change.chord.root - change.key.do) % 12] = 1
        else:
            row[24] = 1
    beats = [np.linspace(bar.start, bar.end, _PARTS, endpoint=False) + 1 / TICKS for bar in bars]
    in_force = np.searchsorted([change.start for change in accompaniment.changes], beats, side="right") - 1
    return _unit(_unit(table)[in_force].reshape(len(bars), -1))


def _playing(tracks: Sequence[Track], bars: Sequence[Bar]) -> tuple[Floats, Floats]:
    starts = np.array([*(bar.start for bar in bars), bars[-1].end])
    attacks, loudness = np.zeros((len(bars), len(tracks) + 1, 16)), np.zeros(len(bars))
    attacks[:, -1, 0] = 0.1  # so that silent bars are alike
    for number, track in enumerate(tracks):
        beats, pitches, velocities = np.array([(n.start, n.pitch, n.velocity) for n in track.notes]).T
        beats = np.rint(beats * TICKS / SIXTEENTH) * SIXTEENTH / TICKS
        inside = (beats >= starts[0]) & (beats < starts[-1])
        beats, weights = beats[inside], (velocities[inside] / 100) ** 2
        bar = np.searchsorted(starts, beats, side="right") - 1
        places = (16 * (beats - starts[bar]) / np.diff(starts)[bar]).astype(int)
        attacks[:, number] = np.bincount(16 * bar + places, weights, 16 * len(bars)).reshape(-1, 16)
        height = 1 if is_unpitched(track) else 2 ** ((pitches[inside] - 60) / 36)
        loudness += np.sqrt(np.bincount(bar, weights * height, len(bars)) / np.diff(starts))
    level = np.log(loudness + 0.2 * loudness.mean() + 1e-9)
    return _unit(np.sqrt(attacks).reshape(len(bars), -1)), (level - level.mean()) / max(level.std(), 0.1)
