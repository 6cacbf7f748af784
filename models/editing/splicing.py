"""Joining a candidate to what stays. Both fades lie inside the region, so that no sample outside it changes."""

import numpy as np
from scipy import ndimage

from models.editing.context import Context
from models.music.grid import Floats
from models.signals import SILENT, power, rising

_FADE, _LAST_FADE = 0.045, 0.15  # seconds
_STEP = 0.001  # seconds over which a jump in the wave is smoothed away
_LIMITER = 0.005  # seconds
_FULL_SCALE = 0.999


def spliced(context: Context, new: Floats) -> Floats:
    """The window, with the region taken from `new`."""
    region, old = context.region, context.samples
    window = old.copy()
    window[region.inside] = new[region.inside]
    if region.start > 0:
        _fade_from(old, window, region.margin, region.rate)
    if region.end < context.recording.length:
        _fade_from(old[::-1], window[::-1], region.margin, region.rate)
    elif context.overhang:
        ending = window[region.inside][-round(_LAST_FADE * region.rate) :]
        ending *= rising(len(ending))[::-1]
    window[region.inside] = _limited(window[region.inside], old[region.inside], region.rate)
    return window


def _fade_from(old: Floats, window: Floats, edge: int, rate: int) -> None:
    count = round(_FADE * rate)
    leaving, joined, fade = old[edge:][:count], window[edge:][:count], rising(count)
    if np.array_equal(leaving, joined):
        return
    if power(leaving) < SILENT:  # a blank has nothing to fade from, so the wave before it is turned round
        step = np.exp(-np.arange(1, count + 1, dtype=np.float32) / (_STEP * rate))[:, None]
        leaving = 2 * old[edge - 1] * step - old[edge - 2 :: -1][:count]
    # Unlike sounds would dip halfway through a plain fade.
    likeness = max(float((leaving * joined).mean()) / (power(leaving) * power(joined) + 1e-30) ** 0.5, 0)
    lift = (1 - 2 * fade * (1 - fade) * (1 - likeness)) ** -0.5
    joined[:] = lift * (leaving + (joined - leaving) * fade)


def _limited(new: Floats, old: Floats, rate: int) -> Floats:
    """Turned down around any peak that would clip. What was already as loud is left as it is."""
    gains = np.maximum(np.abs(old), _FULL_SCALE) / np.maximum(np.abs(new), _FULL_SCALE)
    if gains.min() >= 1:
        return new
    span = round(_LIMITER * rate)
    lowest = ndimage.minimum_filter1d(np.minimum(gains.min(axis=1), 1), 2 * span + 1)
    limited: Floats = new * ndimage.uniform_filter1d(lowest, span)[:, None]
    return limited
