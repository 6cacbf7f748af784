"""Judging candidates: by how well they lead into the audio that follows, and by whether their words are heard."""

import numpy as np

from models.editing.context import Context
from models.editing.engine import Candidate
from models.editing.region import MARGIN
from models.music.grid import Floats
from models.signals import as_speech, power
from models.transcription.features import FRAME, Features, unit

_LEAST_CHANGE = 0.01  # seconds
_SEAM_WEIGHT, _WORDS_WEIGHT = 0.3, 2.0
_HEARD_SECONDS = 20  # of a long region


def is_a_copy(context: Context, window: Floats) -> bool:
    old, new = context.samples[context.region.inside], window[context.region.inside]
    changed = (np.abs(new - old) > 0.1 * power(old) ** 0.5).any(axis=1)
    return bool(changed.sum() < _LEAST_CHANGE * context.region.rate)


def flaw(context: Context, candidate: Candidate, window: Floats) -> float:
    """Less is better. `window` is the candidate once it is spliced."""
    context.working()
    rate, margin = context.region.rate, context.region.margin
    # As in SongEditor, a candidate runs on past the region, and is judged by how like the real sequel that is.
    real, imagined = (Features(as_speech(samples[-margin:], rate)) for samples in (context.samples, candidate.samples))
    sequel = sum(1 - _likeness(getattr(real, trait), getattr(imagined, trait)) for trait in ("chroma", "attacks"))
    seams = sum(_abruptness(edge, rate) for edge in (window[: 2 * margin], window[-2 * margin :]))
    total = candidate.doubt + sequel * context.samples[-margin:].any() + _SEAM_WEIGHT * seams
    if words := " ".join(candidate.lines).split():
        if (share := _HEARD_SECONDS * rate / (len(window) - 2 * margin)) < 1:
            words = words[: max(int(0.8 * share * len(words)), 1)]  # those that are surely sung by then
        heard = as_speech(window[context.region.inside][: _HEARD_SECONDS * rate], rate)
        total += _WORDS_WEIGHT * context.ear.whisper.surprise(heard, words, context.working)
    return float(total)


def _likeness(rows: Floats, others: Floats) -> float:
    return float(unit(rows.ravel()) @ unit(others.ravel()))


def _abruptness(samples: Floats, rate: int) -> float:
    """The share of moments that change less than the middle one does."""
    flux = Features(as_speech(samples, rate)).attacks.sum(axis=1)
    return float(np.mean(flux < flux[round(MARGIN / FRAME)]))
