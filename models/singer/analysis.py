"""Measuring a recording's pitch and spectral envelope with WORLD."""

import numpy as np
import pyworld

from models.music.grid import Floats
from models.singer.spectrum import CENTRES, FRAME, between

_FLOOR = 1e-14  # power per hertz


def analyse(samples: Floats, rate: int) -> tuple[Floats, Floats]:
    """For each frame, the pitch in hertz or 0, and the envelope."""
    samples = samples.astype(np.float64)
    pitches, times = pyworld.dio(samples, rate, f0_floor=60, frame_period=1000 * FRAME, speed=rate // 5000)
    pitches = pyworld.stonemask(samples, pitches, times, rate)
    return pitches, envelopes_at(times, pitches, samples, rate)


def envelopes_at(seconds: Floats, hertz: Floats, samples: Floats, rate: int) -> Floats:
    """[moment, band], given the pitch at each moment, or 0 where there is none."""
    power = pyworld.cheaptrick(samples.astype(np.float64), hertz, seconds, rate) / (rate / 2)
    bins = np.minimum(CENTRES / (rate / 2), 1) * (power.shape[1] - 1)
    return between(np.log(power.T + _FLOOR), bins).T
