"""Setting a new part into the window, as loud as the old one was."""

import numpy as np

from models.editing.context import Context
from models.editing.engine import Change
from models.errors import InputError
from models.music.grid import Floats
from models.signals import SILENT, at_loudness, loudness

# As powers: an added vocal against the music, so that the song grows by under 1.5 LU; an added backing against it.
_ADDED_VOCAL, ADDED_BACKING = 0.39, 0.3
_AROUND = 6  # seconds
_BLANK = 0.005  # of the power around it; a blank still has dither, or what the separator spills into it


def removed(context: Context, change: Change) -> Floats:
    """What a new vocal takes the place of."""
    return context.removal if change == Change.VOCAL else context.vocal


def with_new_vocal(
    context: Context, change: Change, sung: Floats, backing: Floats, most_gain: float = np.inf
) -> Floats:
    """The window's vocal, with `sung` in the region. `backing` is the window's."""
    region = context.region
    level = context.voice_level or _ADDED_VOCAL * loudness(backing[region.inside], region.rate)
    if not level:
        raise InputError("start", "nothing sounds in or near the region to sing with; check the start and the end")
    context.working()
    samples = context.vocal.copy()
    samples[region.inside] += at_loudness(sung, level, region.rate, most_gain=most_gain)
    samples[region.inside] -= removed(context, change)[region.inside]
    return samples


def as_backing(context: Context, played: Floats, most_gain: float = np.inf) -> Floats:
    """A window of new music, at the level of the old, or of that around a blank, or else under the voice."""
    context.working()
    region, first = context.region, context.region.start - _AROUND * context.region.rate
    around = context.recording.read(first, region.end + _AROUND * region.rate)
    level = loudness(context.backing[region.inside], region.rate)
    if level < max(_BLANK * loudness(around, region.rate), SILENT):
        level = loudness(around - context.vocal_in(around, first), region.rate) or ADDED_BACKING * context.voice_level
    return at_loudness(played, level, region.rate, region.inside, most_gain)
