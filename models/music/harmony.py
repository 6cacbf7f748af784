"""Hearing chords and keys in played notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from models.music.chords import Chord
from models.music.grid import SIXTEENTH, TICKS, Floats, Grid, Strength, to_ticks
from models.music.keys import Key, hear_keys
from models.music.notes import Note
from models.music.smoothing import steadiest_path
from models.music.timeline import Bar

# How much better than a plain triad each quality must fit.
_QUALITY_COSTS = {
    "": 0.0, "m": 0.0, "7": 0.04, "m7": 0.04, "maj7": 0.05,
    "sus4": 0.07, "sus2": 0.08, "dim": 0.06, "m7b5": 0.08, "aug": 0.12,
}  # fmt: skip
_CHORDS = [Chord(root, quality) for quality in _QUALITY_COSTS for root in range(12)]
_TONES = np.array([[pitch in chord.pitch_classes for pitch in range(12)] for chord in _CHORDS], dtype=float)
_ROOTS = np.eye(12)[[chord.root for chord in _CHORDS]]
_CHANGE_COSTS = {Strength.BAR: 0.04, Strength.HALF_BAR: 0.16, Strength.BEAT: 0.36, Strength.EIGHTH: 0.5}
_BASS_WEIGHT = 0.25
_FOREIGN_NOTE_COST = 0.04


@dataclass(frozen=True)
class Change:
    """The harmony from one beat until the next change."""

    start: float  # beats
    chord: Chord | None  # None in silence
    key: Key


@dataclass(frozen=True)
class Texture:
    """What is played, moment by moment."""

    chroma: Floats  # [sixteenth, pitch class]: how much of it sounds
    bass: Floats  # [sixteenth, pitch class]: 1 for the lowest note, less if that is high up
    attacks: Floats  # [tick]: notes that start here

    @classmethod
    def of(cls, notes: Sequence[Note], grid: Grid) -> "Texture":
        starts, ends, pitches = np.array([(note.start, note.end, note.pitch) for note in notes]).reshape(-1, 3).T
        # Rounding to sixteenths keeps a chord that is played a little early out of the beat before it.
        steps = len(grid) // SIXTEENTH + 1
        first = np.clip(np.rint(starts * TICKS / SIXTEENTH), 0, steps - 1).astype(int)
        last = np.clip(np.rint(ends * TICKS / SIXTEENTH), first + 1, steps).astype(int)
        roll = np.zeros((steps + 1, 132), dtype=np.int32)
        np.add.at(roll, (first, pitches.astype(int)), 1)
        np.add.at(roll, (last, pitches.astype(int)), -1)
        sounding = roll.cumsum(axis=0)[:-1] > 0
        chroma = np.sqrt(sounding.reshape(steps, -1, 12).sum(axis=1), dtype=np.float32)
        lowest = sounding.argmax(axis=1)
        depth = np.interp(lowest, (50, 66), (1, 0.25)) * sounding.any(axis=1)
        bass = (np.eye(12)[lowest % 12] * depth[:, None]).astype(np.float32)
        attacks = np.bincount(grid.snap(starts), minlength=len(grid)).astype(np.float32)
        return cls(chroma, bass, attacks)


def keys_of_bars(texture: Texture, bars: Sequence[Bar]) -> list[Key]:
    chroma = np.add.reduceat(texture.chroma + texture.bass, [to_ticks(bar.start) // SIXTEENTH for bar in bars])
    return hear_keys(chroma, np.array([bar.end - bar.start for bar in bars]))


def hear_chords(texture: Texture, grid: Grid, bars: Sequence[Bar], keys: Sequence[Key]) -> list[Change]:
    """Match chord templates on every beat, and change chord only where that is worth its cost."""
    bar_starts = [to_ticks(bar.start) for bar in bars]
    beats = np.union1d(np.flatnonzero(grid.strength >= Strength.BEAT), bar_starts)
    bar_of_beat = np.searchsorted(bar_starts, beats, side="right") - 1
    lengths = np.diff(beats, append=len(grid))[:, None] / SIXTEENTH
    chroma = np.add.reduceat(texture.chroma, beats // SIXTEENTH) / lengths
    bass = np.add.reduceat(texture.bass, beats // SIXTEENTH) / lengths
    loudness = np.linalg.norm(chroma, axis=1, keepdims=True)

    fit = chroma / (loudness + 1e-9) @ (_TONES / np.linalg.norm(_TONES, axis=1, keepdims=True)).T
    fit += _BASS_WEIGHT * bass @ (0.7 * _ROOTS + 0.3 * _TONES).T
    fit -= np.array([_chord_costs(keys[bar]) for bar in bar_of_beat]) * (loudness > 0)
    costs = np.array([_CHANGE_COSTS.get(strength, 0.5) for strength in grid.strength[beats].tolist()])
    silent_bar = np.bincount(bar_of_beat, loudness[:, 0]) == 0

    changes: list[Change] = []
    for tick, bar, index in zip(beats.tolist(), bar_of_beat, steadiest_path(fit, costs), strict=True):
        chord = None if silent_bar[bar] else _CHORDS[index]
        if not changes or (chord, keys[bar]) != (changes[-1].chord, changes[-1].key):
            changes.append(Change(tick / TICKS, chord, keys[bar]))
    return changes


@cache
def _chord_costs(key: Key) -> Floats:
    """Where the notes leave it open, as in a power chord, the key decides between major and minor."""
    foreign = _TONES.sum(axis=1) - _TONES[:, key.scale].sum(axis=1)
    costs: Floats = _FOREIGN_NOTE_COST * foreign + np.repeat(list(_QUALITY_COSTS.values()), 12)
    return costs
