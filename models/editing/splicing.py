"""Joining a candidate to what stays. Both fades lie inside the region, so that no sample outside it changes."""

import numpy as np
from scipy import ndimage

from models.editing.context import Context
from models.music.grid import Floats
from models.signals import SILENT, power, rising

_FADE, _BLIND_FADE, _LAST_FADE = 0.03, 0.004, 0.15  # seconds
_LIMITER = 0.005  # seconds
_FULL_SCALE = 0.999


def spliced(context: Context, new: Floats) -> Floats:
    """The window, with the region taken from `new`."""
    region, old = context.region, context.samples
    window = old.copy()
    window[region.inside] = _limited(new[region.inside], old[region.inside], region.rate)
    if region.start > 0:
        _fade_from(old, window, region.margin, region.rate)
    if region.end < context.recording.length:
        _fade_from(old[::-1], window[::-1], region.margin, region.rate)
    elif context.overhang:
        ending = window[region.inside][-round(_LAST_FADE * region.rate) :]
        ending *= rising(len(ending))[::-1]
    return window


def _fade_from(old: Floats, window: Floats, edge: int, rate: int) -> None:
    leaving = old[edge:][: round(_FADE * rate)]
    if power(leaving) < SILENT:  # a blank has nothing to fade from, so the wave before it is mirrored
        leaving = (2 * old[edge - 1] - old[edge - 2 :: -1][: round(_BLIND_FADE * rate)]).clip(-1, _FULL_SCALE)
    joined = window[edge:][: len(leaving)]
    joined += (leaving - joined) * (1 - rising(len(leaving)))


def _limited(new: Floats, old: Floats, rate: int) -> Floats:
    """Turned down around any peak that would clip. What was already as loud is left as it is."""
    gains = np.maximum(np.abs(old), _FULL_SCALE) / np.maximum(np.abs(new), _FULL_SCALE)
    if gains.min() >= 1:
        return new
    span = round(_LIMITER * rate)
    lowest = ndimage.minimum_filter1d(np.minimum(gains.min(axis=1), 1), 2 * span + 1)
    limited: Floats = new * ndimage.uniform_filter1d(lowest, span)[:, None]
    return limited
