"""Rating sampled tunes: the critic's verdict, less what they cost a singer or miss of the brief."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.melody.brief import Brief
from models.melody.critic import shipped_critic
from models.melody.passage import Passage
from models.melody.sampling import Candidate
from models.melody.tune import Melody
from models.music.grid import EIGHTH, TICKS, Floats, to_ticks
from models.music.prosody import misstressed, sung_strengths

_CRITIC_BARS = 4  # it knows little of shorter tunes, and counts for less on them
_LONGEST_BREATH = 12.0  # seconds
_HOOK_SHARE = 0.3  # of its figures, that a chorus should repeat
_EASY_JOIN = 4  # semitones
# In the critic's nats, for each unit of a flaw.
_COSTS = {
    "strain": 0.15,
    "breathless": 0.3,
    "unresolved": 0.4,
    "misstressed": 2.0,
    "off register": 2.0,
    "no hook": 5.0,
    "awkward join": 0.6,
    "off the tune": 12.0,
}


def ratings(candidates: Sequence[Candidate], passage: Passage, brief: Brief) -> Floats:
    """Higher is better."""
    verdicts = shipped_critic().rate([c.melody for c in candidates], passage, to_ticks(brief.bars[0].start))
    trust = min((brief.end - brief.start) / passage.bar_length / _CRITIC_BARS, 1)
    found: Floats = trust * verdicts - [_cost(candidate, passage, brief) for candidate in candidates]
    return found


def _cost(candidate: Candidate, passage: Passage, brief: Brief) -> float:
    melody = candidate.melody
    neighbours = brief.before.pitches[-1] if brief.joins[0] else None, brief.after if brief.joins[1] else None
    leaps = [abs(pitch - own) for pitch, own in zip(neighbours, melody.pitches[[0, -1]], strict=True) if pitch]
    in_chord = passage.support[melody.starts[-1] - passage.origin, melody.pitches[-1] % 12, 0]
    flaws = {
        "strain": candidate.strain if brief.lines or brief.variation else 0,
        "breathless": _longest_breath(melody, passage) - _LONGEST_BREATH,
        "unresolved": not (in_chord or brief.joins[1]),
        "misstressed": _misstressed_words(melody, passage, brief) if brief.lines else 0,
        "off register": 0 if brief.register is None else abs(melody.pitches.mean() - brief.register) - 0.7,
        "no hook": _HOOK_SHARE - _repeated_figures(melody) if brief.is_hook else 0,
        "awkward join": sum(max(leap - _EASY_JOIN, 0) for leap in leaps),
        "off the tune": melody.difference(brief.like) if len(brief.like) else 0,
    }
    return float(sum(_COSTS[flaw] * max(amount, 0) for flaw, amount in flaws.items()))


def _longest_breath(melody: Melody, passage: Passage) -> float:
    """In seconds. A singer can breathe after a note that is a beat and a half from the next."""
    lasts = np.flatnonzero(np.diff(melody.starts, append=10**9) >= TICKS + EIGHTH)
    ticks = (melody.starts[lasts] - melody.starts[np.append(0, lasts[:-1] + 1)]).max()
    return float(ticks / TICKS * passage.accompaniment.timeline.seconds_per_beat(melody.starts[0] / TICKS))


def _repeated_figures(melody: Melody) -> float:
    """The share of four-note figures, in rhythm and intervals, that were heard before."""
    moves = list(zip(np.diff(melody.starts).tolist(), np.diff(melody.pitches).tolist(), strict=True))
    figures = list(zip(moves, moves[1:], moves[2:], strict=False))
    return 1 - len(set(figures)) / len(figures) if figures else 0.0


def _misstressed_words(melody: Melody, passage: Passage, brief: Brief) -> int:
    strengths = sung_strengths(melody.starts, melody.ends, passage.accompaniment.grid)[~melody.holds].tolist()
    syllables = [syllable for line in brief.lines for syllable in line]
    edges = [*(i for i, syllable in enumerate(syllables) if syllable.starts_word), len(syllables)]
    return sum(misstressed([s.stress for s in syllables[a:b]], strengths[a:b]) for a, b in pairwise(edges))
