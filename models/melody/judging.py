"""Choosing among sampled tunes. Costs are in nats, like the strain of being overruled by the rules."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.melody.passage import Passage
from models.melody.sampling import Candidate
from models.music.grid import TICKS
from models.music.prosody import Syllable, misstressed, sung_strengths

_MISSTRESS_COST = 4.0
_HOOK_WORTH, _ENOUGH_REPEATS = 8.0, 0.3
_PLODDING_COST, _EVEN_SHARE = 15.0, 0.52
_RUSHED_ENDING_COST, _LAST_NOTE_ROOM = 4.0, 3 * TICKS


def cost(notes: Candidate, passage: Passage, lines: Sequence[Sequence[Syllable]]) -> float:
    total = notes.strain + _dullness(notes) - _HOOK_WORTH * min(_repeated_figures(notes), _ENOUGH_REPEATS)
    if lines:
        # Given words can fall on the wrong beats, crowd out the ending, or flatten the rhythm.
        total += _MISSTRESS_COST * _misstressed_words(notes, passage, lines)
        total += _RUSHED_ENDING_COST * max(1 - (passage.length - notes.onsets[-1]) / _LAST_NOTE_ROOM, 0)
        total += _PLODDING_COST * max(
            np.count_nonzero(np.diff(notes.onsets, 2) == 0) / len(notes.onsets) - _EVEN_SHARE, 0
        )
    return total


def _dullness(notes: Candidate) -> float:
    """Only the extremes cost anything: a narrower compass or more repeated pitches than most songs."""
    if len(notes.onsets) < 3:
        return 5.0
    narrow = max(9 - np.ptp(notes.pitches), 0) / 2
    droning = 10 * max(float(np.mean(np.diff(notes.pitches) == 0)) - 0.42, 0)
    return float(narrow + droning)


def _repeated_figures(notes: Candidate) -> float:
    """The share of four-note figures, in rhythm and intervals, that were heard before."""
    moves = list(zip(np.diff(notes.onsets).tolist(), np.diff(notes.pitches).tolist(), strict=True))
    figures = list(zip(moves, moves[1:], moves[2:], strict=False))
    return 1 - len(set(figures)) / len(figures) if figures else 0.0


def _misstressed_words(notes: Candidate, passage: Passage, lines: Sequence[Sequence[Syllable]]) -> int:
    starts = notes.onsets + passage.origin
    strengths = sung_strengths(starts, starts + notes.lengths, passage.accompaniment.grid)[~notes.holds].tolist()
    syllables = [syllable for line in lines for syllable in line]
    edges = [*(i for i, syllable in enumerate(syllables) if syllable.starts_word), len(syllables)]
    return sum(misstressed([s.stress for s in syllables[a:b]], strengths[a:b]) for a, b in pairwise(edges))
