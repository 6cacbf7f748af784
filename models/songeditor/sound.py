"""Sound as SongEditor hears and makes it: mono stems as [vocal or backing, sample], at one rate and one peak."""

import numpy as np

from models.audio import CEILING
from models.music.grid import Floats
from models.signals import excerpt, mono, resampled
from models.songeditor.script import FRAME_RATE

RATE = 24_000
HOP = RATE // FRAME_RATE  # samples a token
VOCAL, BACKING = range(2)
STYLE_SECONDS = 10


def level_of(stems: Floats) -> float:
    """What to divide by before the model hears them."""
    return max(float(np.abs(stems).max(initial=0)), 1e-6) / CEILING


def as_stems(vocal: Floats, backing: Floats, rate: int) -> Floats:
    """From [sample, channel] at any rate, padded to whole frames."""
    stems = resampled(np.column_stack([mono(vocal), mono(backing)]), rate, RATE)
    return np.ascontiguousarray(excerpt(stems, 0, -(-len(stems) // HOP) * HOP).T)
