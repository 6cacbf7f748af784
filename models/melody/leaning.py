"""Nudges, in nats, that are added to the model's own odds while sampling.

Left to itself the model repeats its rhythm, and keeps to the chord, a little less than people do. Given
words add to that: lines of unlike length pull it toward recitative, where a songwriter would repeat the
tune anyway and hold a syllable over the notes that a shorter line has to spare.
"""

import numpy as np

from models.melody.passage import HEIGHTS, Passage
from models.melody.steps import GAPS, MAX_GAP, Tunes
from models.music.grid import EIGHTH, TICKS, Bools, Floats, Ints, Strength
from models.music.prosody import Stress, sung_strengths

ECHO_GAIN_FOR_WORDS = 1.25  # on the model's own votes for repeating a rhythm
LEGATO_WORTH = 1.0
_ECHO_WORTH = {2: 0.1, 4: 0.3}  # by the bars since the rhythm was heard
_WORDS_GAIN, _LINE_START_GAIN = 4.0, 8.0
_PLACE_WORTH = np.array([-0.25, 0, 0.1, 0.15, 0.25])  # by Strength; words tempt the model into sixteenths
_FULL_BREATH_GAP, _HURRY_COST = TICKS + EIGHTH, 1.5
_MISSTRESS_COST = 4.0
_SPARE_NOTE_WORTH, _MOST_SPARE_NOTES, _OTHER_HOLD_COST = 3.0, 3, 1.2
_CHORD_TONE_WORTH, _ON_BEAT_WORTH, _LINE_END_WORTH = 0.05, 0.2, 0.9
_CHANT_COST, _LEVEL_HOLD_COST = 0.15, 8.0  # for a new syllable, and a held one, on the same pitch
_STEP_WORTH = 0.15


def gap_leaning(passage: Passage, tunes: Tunes, holds: Bools) -> Floats:
    """[tune, gap]"""
    if not passage.lines:
        return _echoes(passage, tunes, 1.0)
    starts_line = passage.syllables.starts_line
    sung = tunes.sung[:, -1]
    new_line = (starts_line[sung] & ~holds & (sung > 0))[:, None]
    began_line = starts_line[tunes.sung[:, 1:] - 1] & (np.diff(tunes.sung) > 0)
    song_ticks = passage.song_ticks[np.minimum(tunes.onsets[:, -1:] + GAPS, passage.length)]
    leaning: Floats = (
        _echoes(passage, tunes, _WORDS_GAIN + _LINE_START_GAIN * (began_line & new_line))
        + _PLACE_WORTH[passage.accompaniment.grid.strength[song_ticks]]
        - _HURRY_COST * (new_line & (GAPS < _FULL_BREATH_GAP))
        - _MISSTRESS_COST * _misstresses(passage, tunes, holds, song_ticks)
    )
    return leaning


def _echoes(passage: Passage, tunes: Tunes, gains: float | Floats) -> Floats:
    onsets = tunes.onsets
    worths = np.zeros((len(onsets), passage.length + MAX_GAP + max(_ECHO_WORTH) * passage.bar_length))
    rows = np.arange(len(onsets))[:, None]
    for bars, worth in _ECHO_WORTH.items():
        worths[rows, onsets[:, 1:] + bars * passage.bar_length] += worth * gains
    echoes: Floats = worths[rows, onsets[:, -1:] + GAPS]
    return echoes


def _misstresses(passage: Passage, tunes: Tunes, holds: Bools, song_ticks: Ints) -> Bools:
    """Whether a gap sets two syllables of a word against their stress: the last two, or this and the next.

    A gap fixes the next note's place, and also whether this note is held over a stronger one.
    """
    grid, stress, continues = passage.accompaniment.grid, passage.syllables.stress, passage.syllables.continues_word
    sung, earlier = tunes.sung[:, -1], max(tunes.sung.shape[1] - 2, 0)
    now, before = song_ticks[:, :1], passage.song_ticks[tunes.onsets[:, earlier, None]]
    this, previous = sung_strengths(now, now + GAPS[: EIGHTH + 2], grid), sung_strengths(before, now, grid)
    this = this[:, np.minimum(GAPS, EIGHTH + 1)]

    def against(first: Ints, applies: Bools, one: Ints, other: Ints, other_at_best: Ints) -> Bools:
        falls = (stress[first] == Stress.PRIMARY) & (stress[first + 1] == Stress.UNSTRESSED)
        rises = (stress[first] == Stress.UNSTRESSED) & (stress[first + 1] == Stress.PRIMARY)
        wrong: Bools = (falls[:, None] & (other > one)) | (rises[:, None] & (other_at_best < one))
        wrong &= (applies & continues[first + 1])[:, None]
        return wrong

    began: Bools = sung > tunes.sung[:, earlier]
    following = grid.strength[song_ticks]
    # A stressed syllable off the beat can still be held over it.
    at_best = np.where(following < Strength.BEAT, Strength.BAR, following)
    wrong: Bools = against(sung - 2, began, previous, this, this)
    wrong |= against(sung - 1, began & ~holds, this, following, at_best)
    return wrong


def hold_leaning(passage: Passage, tunes: Tunes) -> Floats:
    """[tune]: toward a hold where the line being echoed has more notes left than this one has syllables."""
    line = passage.syllables.lines_left[tunes.sung - 1]
    left_in_line = passage.syllables.left_in_line[tunes.sung[:, -1] - 1]
    wanted = np.zeros(len(tunes.onsets), dtype=bool)
    for bars in sorted(_ECHO_WORTH):
        then = tunes.onsets[:, -1:] - bars * passage.bar_length
        echoed = tunes.onsets == then
        same_line = line == (line * echoed).max(axis=1, keepdims=True)
        spare = (same_line & (tunes.onsets >= then)).sum(axis=1) - left_in_line
        wanted = np.where(echoed[:, 1:].any(axis=1), (spare > 0) & (spare <= _MOST_SPARE_NOTES), wanted)
    return np.where(wanted, _SPARE_NOTE_WORTH, -_OTHER_HOLD_COST)


def pitch_leaning(passage: Passage, tunes: Tunes, onsets: Ints, sung: Ints, chord_tones: Floats) -> Floats:
    """[tune, pitch], for next notes at `onsets` that bring the syllables sung to `sung`."""
    on_beat = passage.accompaniment.grid.strength[passage.song_ticks[onsets]] >= Strength.BEAT
    ends_line = passage.syllables.left_in_line[sung - 1] == 1
    leaning: Floats = (
        chord_tones * (_CHORD_TONE_WORTH + _ON_BEAT_WORTH * on_beat + _LINE_END_WORTH * ends_line)[:, None]
    )
    moves = np.abs(HEIGHTS - tunes.heights[:, -1:])
    leaning += _STEP_WORTH * ((moves > 0) & (moves <= 2))  # or favouring chord tones would cost steps
    if passage.lines:
        costs = np.where(sung == tunes.sung[:, -1], _LEVEL_HOLD_COST, _CHANT_COST)
        leaning -= costs[:, None] * (moves == 0)
    return leaning
