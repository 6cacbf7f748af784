"""Choosing among sampled tunes.

Only flaws past what most songs show cost anything, and chance has a say. Always taking the cheapest
would turn every small cost into a rule, and make the takes alike.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.melody.passage import Passage
from models.melody.sampling import Candidate
from models.music.grid import TICKS
from models.music.prosody import Syllable, misstressed, sung_strengths

_CHANCE = 0.5
# What each flaw costs in a free tune, and in one for given words, which bring flaws of their own.
_COSTS = {
    "strain": (0.1, 0.5),
    "narrow": (0.3, 0.5),
    "droning": (6.0, 10.0),
    "no hook": (2.0, 7.0),
    "clashing": (0.15, 0.3),
    "breathless": (0.015, 0.03),
    "plodding": (1.5, 14.0),
    "rushed ending": (0.0, 5.0),
    "early ending": (0.0, 1.0),
    "misstressed": (0.0, 2.5),
}


def choose(
    candidates: Sequence[Candidate], passage: Passage, lines: Sequence[Sequence[Syllable]], chance: np.random.Generator
) -> Candidate:
    return min(candidates, key=lambda notes: _cost(notes, passage, lines) - _CHANCE * chance.gumbel())


def _cost(notes: Candidate, passage: Passage, lines: Sequence[Sequence[Syllable]]) -> float:
    count, gaps = len(notes.onsets), np.diff(notes.onsets)
    longest_phrase = np.diff([-1, *np.flatnonzero(gaps >= 1.5 * TICKS), count - 1]).max()
    long = np.diff(notes.onsets, append=passage.length) >= TICKS
    flaws = {
        "strain": notes.strain,
        "narrow": 9 - np.ptp(notes.pitches),
        "droning": np.count_nonzero(np.diff(notes.pitches) == 0) / count - 0.41,
        "no hook": 0.3 - _repeated_figures(notes),
        "clashing": (1 - passage.support[notes.onsets[long], notes.pitches[long] % 12, 0]).sum(),
        "breathless": longest_phrase - 16,
        "plodding": np.count_nonzero(np.diff(gaps) == 0) / count - 0.52,
        "rushed ending": 1 - (passage.length - notes.onsets[-1]) / (3 * TICKS),
        "early ending": (passage.length - notes.onsets[-1]) / passage.bar_length - 1.2,
        "misstressed": _misstressed_words(notes, passage, lines),
    }
    return float(sum(_COSTS[flaw][bool(lines)] * max(amount, 0) for flaw, amount in flaws.items()))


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
