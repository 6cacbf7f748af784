"""Singing a tune again elsewhere in the song: in the key of that place, and clear of its chords."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.music.accompaniment import Accompaniment
from models.music.grid import SIXTEENTH, TICKS, Floats, Ints
from models.songs.take import Row, Rows, melody_of, rows_of, with_words_of

_MODULATION_GAIN = 0.2  # how much better the chords must agree in another key
_REHARMONISED = 0.7  # chords that agree less than this are new ones, not the old ones heard a little differently


def _chords(accompaniment: Accompaniment, ticks: Ints) -> Floats:
    """[tick, pitch class], as unit vectors."""
    tones = np.zeros((len(ticks), 12))
    for row, change in zip(tones, accompaniment.changes_at(ticks), strict=True):
        row[change.chord.pitch_classes if change.chord else change.key.scale] = 1
    unit: Floats = tones / np.linalg.norm(tones, axis=1, keepdims=True)
    return unit


def _agreement(accompaniment: Accompaniment, ticks: Ints, later: int) -> Floats:
    """Of the chords at some ticks with those later, for each transposition."""
    old, new = _chords(accompaniment, ticks), _chords(accompaniment, ticks + later)
    return np.array([np.vdot(np.roll(old, semitones, axis=1), new) for semitones in range(12)]) / len(ticks)


def modulation(accompaniment: Accompaniment, span: range, later: int) -> int:
    """The semitones by which the music of a span of ticks has moved when it comes again."""
    ticks = np.arange(span.start, span.stop, TICKS)
    agreement = _agreement(accompaniment, ticks, later)
    old, new = (change.key.do for change in accompaniment.changes_at(ticks[len(ticks) // 2] + np.array([0, later])))
    best = int(agreement.argmax())
    if agreement[best] < max(agreement[0] + _MODULATION_GAIN, 0.85):
        best = (new - old) % 12 if agreement[0] < _REHARMONISED else 0
    return (best + 5) % 12 - 5


def repeated(
    rows: Rows, accompaniment: Accompaniment, later: int, higher: int, voice: tuple[int, int], end: int
) -> list[Row]:
    """With their words, `later` by some ticks and over by `end`. Notes that would clash move to a chord tone."""
    if not rows:
        return []
    old = melody_of(rows)
    new = old.moved(later, higher).with_breaths(end)
    is_reharmonised = _agreement(accompaniment, old.starts, later)[higher % 12] < _REHARMONISED
    facts = accompaniment.changes_at(old.starts), accompaniment.changes_at(new.starts), new.ends - new.starts
    pitches = new.pitches.copy()
    for index, (was, now, length) in enumerate(zip(*facts, strict=True)):
        pitch, tones = int(pitches[index]), now.chord.pitch_classes if now.chord else now.key.scale
        leaves_key = (pitch - higher) % 12 in was.key.scale and pitch % 12 not in now.key.scale
        was_in_chord = was.chord and (pitch - higher) % 12 in was.chord.pitch_classes
        is_played = accompaniment.texture.chroma[new.starts[index] // SIXTEENTH, pitch % 12] > 0
        clashes = pitch % 12 not in tones and not is_played and (leaves_key or (was_in_chord and length >= TICKS))
        if (is_reharmonised and clashes) or not voice[0] <= pitch <= voice[1]:
            pitches[index] = _nearest(pitch, tones, voice)
    return with_words_of(rows_of(replace(new, pitches=pitches), accompaniment), rows)


def _nearest(pitch: int, classes: Sequence[int], voice: tuple[int, int]) -> int:
    return min(range(voice[0], voice[1] + 1), key=lambda other: (other % 12 not in classes, abs(other - pitch)))
