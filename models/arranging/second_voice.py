"""A harmony voice: a note above or below each of the melody's, by Viterbi search over the intervals that blend."""

import numpy as np

from models.melody.tune import Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import EIGHTH, TICKS, Floats, Ints, Strength
from models.music.harmony import Change
from models.music.prosody import sung_strengths
from models.music.smoothing import likeliest_path

_INTERVALS = np.array([3, 4, 5, 7, 8, 9])  # semitones
_BLEND_COSTS = np.array([0, 0, 1.0, 1.3, 0.7, 0.7])
_OUT_OF_CHORD_COST, _OUT_OF_KEY_COST, _RUB_COST = 3.0, 6.0, 2.0
_LEAP_COST, _PARALLEL_FIFTHS_COST = 0.25, 0.8  # the first for each semitone that the melody does not move itself


def second_voice(
    melody: Melody, accompaniment: Accompaniment, above: bool, chance: np.random.Generator | None
) -> list[int]:
    """Its pitches. With `chance`, each line prefers other intervals, so that takes differ."""
    # A note that is pushed ahead of the beat belongs to the chord on it.
    changes = accompaniment.changes_at(np.minimum(melody.starts + EIGHTH, (melody.starts + melody.ends + 1) // 2))
    strengths = sung_strengths(melody.starts, melody.ends, accompaniment.grid)
    weights = np.clip((melody.ends - melody.starts) / TICKS + 0.4 * (strengths >= Strength.BEAT), 0.3, 2)
    options = melody.pitches[:, None] + (_INTERVALS if above else -_INTERVALS)
    leaps = np.abs(options[:, None, :] - np.roll(options, 1, axis=0)[:, :, None])
    own_moves = np.abs(np.diff(melody.pitches, prepend=0))[:, None, None]
    fifths = np.outer(_INTERVALS == 7, _INTERVALS == 7) * (own_moves > 0)
    moves = _LEAP_COST * np.maximum(leaps - np.maximum(own_moves, 1), 0) + _PARALLEL_FIFTHS_COST * fifths
    lines = melody.opens.cumsum()
    blend = _BLEND_COSTS + (chance.normal(0, 1, (lines[-1] + 1, len(_INTERVALS)))[lines] if chance else 0)
    clashes = np.array(list(map(_clashes, options, melody.pitches, changes, weights)))
    _, path = likeliest_path(0 * _BLEND_COSTS, -blend - clashes, -moves * ~melody.opens[:, None, None])
    pitches: list[int] = options[np.arange(len(melody)), path].clip(0, 127).tolist()
    return pitches


def _clashes(pitches: Ints, lead: int, change: Change, weight: float) -> Floats:
    """Where the melody passes between chord tones, the harmony may pass with it."""
    tones = change.chord.pitch_classes if change.chord else change.key.scale
    in_chord, rubs, in_key = (
        np.isin(pitches % 12, tones),
        np.isin((pitches - 1) % 12, tones),
        np.isin(pitches % 12, change.key.scale),
    )
    weight *= 1 if lead % 12 in tones or weight >= 1 else 0.4
    costs: Floats = np.where(
        in_chord, 0.0, weight * (_OUT_OF_CHORD_COST + _RUB_COST * rubs) + _OUT_OF_KEY_COST * ~in_key
    )
    return costs
