"""Nudges, in nats, for tunes that are written to given words.

The lines of a lyric differ in length, which pulls the model toward recitative. A songwriter repeats the
tune anyway, and holds a syllable over the notes that a shorter line has to spare.
"""

import numpy as np

from models.melody.passage import Passage
from models.melody.steps import MAX_GAP, Tunes
from models.music.grid import EIGHTH, TICKS, Bools, Floats

ECHO_GAIN = 1.25  # on the model's own votes for repeating a rhythm
_ECHO_WORTH = {2: 0.5, 4: 1.0}  # by the bars since the rhythm was heard
_FULL_BREATH_GAP, _HURRY_COST = TICKS + EIGHTH, 1.5
_SPARE_NOTE_WORTH, _MOST_SPARE_NOTES = 3.0, 3
_GAPS = np.arange(MAX_GAP + 1)


def gap_leaning(passage: Passage, tunes: Tunes, holds: Bools) -> Floats:
    """[tune, gap]: toward the rhythm of two and four bars before, and a clear breath between lines."""
    onsets, sung = tunes.onsets, tunes.sung[:, -1]
    echoed = np.zeros((len(onsets), passage.length + MAX_GAP + max(_ECHO_WORTH) * passage.bar_length))
    rows = np.arange(len(onsets))[:, None]
    for bars, worth in _ECHO_WORTH.items():
        echoed[rows, onsets[:, 1:] + bars * passage.bar_length] += worth
    new_line = (passage.syllables[sung, 2] == 1) & ~holds & (sung > 0)
    leaning: Floats = echoed[rows, onsets[:, -1:] + _GAPS] - _HURRY_COST * (
        new_line[:, None] & (_GAPS < _FULL_BREATH_GAP)
    )
    return leaning


def hold_leaning(passage: Passage, tunes: Tunes) -> Floats:
    """[tune]: toward a hold where the line being echoed has more notes left than this one has syllables."""
    _, _, _, left_in_line, line, _ = passage.syllables[tunes.sung - 1].transpose(2, 0, 1)
    leaning = np.zeros(len(tunes.onsets))
    for bars in sorted(_ECHO_WORTH):
        then = tunes.onsets[:, -1:] - bars * passage.bar_length
        echoed = tunes.onsets == then
        same_line = line == (line * echoed).max(axis=1, keepdims=True)
        spare = (same_line & (tunes.onsets >= then)).sum(axis=1) - left_in_line[:, -1]
        wanted = _SPARE_NOTE_WORTH * ((spare > 0) & (spare <= _MOST_SPARE_NOTES))
        leaning = np.where(echoed[:, 1:].any(axis=1), wanted - (spare <= 0), leaning)
    return leaning
