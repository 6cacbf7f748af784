"""Hearing the tempo, the beats and the barlines of a recording that begins `start` seconds into its song."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage, signal

from models.music.grid import Floats, Ints
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline
from models.transcription.features import FRAME, Features, unit

_PERIODS = 60 / FRAME / np.geomspace(55, 190, 600)  # frames
_USUAL_PERIOD, _USUAL_SPREAD = 60 / FRAME / 100, 0.7  # frames, and octaves
_TIGHTNESS = 300  # the cost of a beat that comes early or late
_CLICK_TIGHT = 0.025  # seconds within which beats count as played to a click
_WALTZ_MARGIN = 1.25  # how much plainer bars of three must be than bars of four
_HARMONY_REACH = 40  # frames


def timeline_of_music(features: Features, start: float, meter: Meter | None) -> Timeline:
    chroma = ndimage.uniform_filter1d(features.chroma, _HARMONY_REACH, axis=0)
    padded = unit(np.pad(chroma, ((_HARMONY_REACH // 2,) * 2, (0, 0))))
    changes = 1 - (padded[:-_HARMONY_REACH] * padded[_HARMONY_REACH:]).sum(axis=1)
    changes *= chroma.sum(axis=1) > 0.05 * chroma.sum(axis=1).mean()
    # Hi-hats and strums are as sharp between beats as on them. The bass and the harmony seldom are.
    bass, attacks = _scaled(features.attacks[:, :3].sum(axis=1)), _scaled(features.attacks.sum(axis=1))
    weights = ndimage.maximum_filter1d(_scaled(changes) + 0.25 * bass, 9)
    return _timeline(attacks + 0.7 * bass + 0.4 * _scaled(changes), weights, start, meter)


def timeline_of_melody(notes: Sequence[Note], start: float, meter: Meter | None) -> Timeline:
    """From notes in seconds. Long notes tend to fall on beats, and the longest on barlines."""
    starts, strength = np.array([note.start for note in notes]), np.zeros(round(notes[-1].end / FRAME) + 1)
    strength[np.rint(starts / FRAME).astype(int)] = np.diff(starts, append=notes[-1].end).clip(0, 1.2)
    blurred = ndimage.gaussian_filter1d(strength, 3.5)
    return _timeline(_scaled(blurred), ndimage.maximum_filter1d(strength, 21) ** 2, start, meter or Meter())


def _scaled(values: Floats) -> Floats:
    scaled: Floats = values / (values.std() + 1e-9)
    return scaled


def _timeline(strength: Floats, weights: Floats, start: float, meter: Meter | None) -> Timeline:
    """`strength` is the evidence for a beat in each frame, and `weights` that for a barline."""
    strength = _scaled(strength - ndimage.uniform_filter1d(strength, 100))
    period = _period(strength)
    frames = _beat_frames(strength, period)
    counts = [max(round(meter.bar_length / meter.pulse), 1)] if meter else [4, 3]
    count, phase = max(
        ((count, phase) for count in counts for phase in range(min(count, len(frames)))),
        key=lambda bars: (
            (weights[frames[bars[1] :: bars[0]]].mean() - weights[frames].mean()) / _WALTZ_MARGIN ** (bars[0] == 3)
        ),
    )
    return _through(start + frames * FRAME, period * FRAME, phase, meter or Meter(0, count, 4))


def _period(strength: Floats) -> float:
    """The one whose half and multiples repeat best, among tempos that people tap."""
    echoes = signal.correlate(strength, strength, method="fft")[len(strength) - 1 :]
    multiples = np.array([0.5, 1, 2, 3, 4, 6, 8])
    repeats = np.interp(np.outer(_PERIODS, multiples), np.arange(len(echoes)), echoes, right=0)
    fit = repeats @ np.array([0.7, 1, 1, 0.5, 1, 0.5, 0.7]) + 1e-6
    return float(_PERIODS[np.argmax(fit * np.exp(-0.5 * (np.log2(_PERIODS / _USUAL_PERIOD) / _USUAL_SPREAD) ** 2))])


def _beat_frames(strength: Floats, period: float) -> Ints:
    """Ellis's dynamic programme: strong moments that keep near the period. It walks on through silence."""
    steps = np.arange(round(0.7 * period), round(1.4 * period) + 1)
    costs, reach = _TIGHTNESS * np.log(steps / period) ** 2, steps[-1]
    totals, before = np.append(np.zeros(reach), strength), np.zeros(len(strength), dtype=np.int64)
    for first in range(0, len(strength), steps[0]):  # no frame of a block can follow another of it
        frames = np.arange(first, min(first + steps[0], len(strength)))
        options = totals[reach + frames[:, None] - steps] - costs
        totals[reach + frames] += options.max(axis=1)
        before[frames] = frames - steps[options.argmax(axis=1)]
    last = max(len(strength) - round(period), 0)
    beats = [last + int(totals[reach + last :].argmax())]
    while before[beats[-1]] >= 0:
        beats.append(int(before[beats[-1]]))
    return np.array(beats[::-1])


def _through(seconds: Floats, period: float, downbeat: int, meter: Meter) -> Timeline:
    """The tempo map that meets these pulses. What comes before the first whole bar is a pickup."""
    numbers = np.arange(len(seconds), dtype=float)
    if len(seconds) > 4:
        # Refitted without the strays, such as those in a silent ending.
        line: Floats = np.polyval(np.polyfit(numbers, seconds, 1), numbers)
        near = np.abs(seconds - line) <= np.quantile(np.abs(seconds - line), 0.8)
        line = np.polyval(np.polyfit(numbers[near], seconds[near], 1), numbers)
        is_steady = np.quantile(np.abs(seconds - line), 0.8) < _CLICK_TIGHT
        seconds = line if is_steady else signal.savgol_filter(seconds, 5, 1)
    seconds = np.append(seconds, seconds[-1] + (seconds[-1] - seconds[-2] if len(seconds) > 1 else period))
    # Beat 0 must be at second 0, so the pulses go back to there, and the first is stretched or squeezed.
    earlier = max(math.ceil(seconds[0] / period - 0.25), 0)
    seconds, downbeat = np.append(seconds[0] - period * np.arange(earlier, 0.0, -1), seconds), downbeat + earlier
    seconds[0] = 0
    lengths = (np.diff(seconds) / meter.pulse).round(6).tolist()
    changes = [i for i, length in enumerate(lengths) if i == 0 or abs(length - lengths[i - 1]) > 2e-6]
    pickup = downbeat * meter.pulse % meter.bar_length
    opening = [Meter(0, round(pickup * meter.denominator / 4), meter.denominator)] if pickup else []
    meters = (*opening, Meter(pickup, meter.numerator, meter.denominator))
    return Timeline(tuple(Tempo(i * meter.pulse, lengths[i]) for i in changes), meters)
