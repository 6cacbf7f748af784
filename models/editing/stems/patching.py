"""A backing for the region, from the other places where the song does the same."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import signal

from models.editing.context import Context
from models.editing.engine import Candidate
from models.editing.region import REACH
from models.editing.stems.places import FRAME, Places, Route
from models.music.grid import Floats
from models.signals import SILENT, frame_powers, loudness, mono, rising

_FADE, _TUNING, _LEAD = 0.04, 0.015, 0.7  # seconds of a join, by which it may move, and that the separator hears more
_MOST_GAIN = 10.0  # as a power
_FIT_WORTH = 6.0  # so that plainer words cannot make up for the wrong chords


def patches(context: Context, start: int) -> Iterator[Candidate]:
    """The window's backing with another from the sample `start` on, the best first."""
    (origin, _), rate = context.reach(REACH), context.region.rate
    first, stop = (int((sample / rate - origin) / FRAME) for sample in (start, context.region.end))
    speech = context.speech_within(REACH)
    for route in Places(speech, origin, first, stop + 1, context.pulse, context.working).routes():
        context.working()
        minutes, seconds = divmod(round(start / rate + FRAME * float(np.median(route.shifts[:5])), 1), 60)
        notice = f"The backing comes from {minutes:.0f}:{seconds:04.1f}."
        yield Candidate(
            _patched(context, start - context.region.window[0], route), notices=[notice], doubt=-_FIT_WORTH * route.fit
        )


def _patched(context: Context, start: int, route: Route) -> Floats:
    """`start` is a sample of the window. The patch begins a little sooner, so that the splice has it whole."""
    window, rate = context.backing.copy(), context.region.rate
    fade, slack, lead = (round(seconds * rate) for seconds in (_FADE, _TUNING, _LEAD))
    jumps = np.flatnonzero(np.diff(route.shifts)) + 1
    edges = [start - 3 * fade, *(start + round(jump * FRAME * rate) for jump in jumps), len(window)]
    for (first, stop), shift in zip(pairwise(edges), route.shifts[[0, *jumps]], strict=True):
        count = min(stop + fade, len(window)) - first
        begin = context.region.window[0] + first + round(shift * FRAME * rate) - slack - lead
        samples = context.recording.read(begin, begin + count + 2 * (slack + lead))
        piece = (samples - context.vocal_in(samples, begin))[lead:]
        # Where it meets what is already there, it moves a little to be in phase with that.
        overlap = mono(window[first:][: 3 * fade if first == edges[0] else fade])
        fits = signal.correlate(mono(piece[: len(overlap) + 2 * slack]), overlap, "valid")
        piece = piece[int(fits.argmax()) if overlap.any() else slack :][:count]
        piece[:fade] = rising(fade) ** 0.7 * piece[:fade] + rising(fade)[::-1] ** 0.7 * window[first:][:fade]
        window[first : first + count] = piece
    span = slice(start, -context.region.margin)
    had, has = (loudness(samples[span], rate) for samples in (context.backing, window))
    if has and np.mean(np.append(frame_powers(context.samples[span], fade), 0) > SILENT) > 0.5:
        gain = np.clip(had / has, 1 / _MOST_GAIN, _MOST_GAIN) ** 0.5
        window[edges[0] :] *= np.interp(np.arange(len(window) - edges[0]), (0, 3 * fade), (1, gain))[:, None]
    return window
