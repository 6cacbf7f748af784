"""A backing for a stretch of a song, from the other places where the song does the same.

A place is a shift in time. It is good if the audio before and after the stretch sounds the same when shifted, and so
does the harmony inside. A patch enters by one shift and leaves by another, which takes up any drift in the tempo.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from scipy import ndimage, signal

from models.editing.context import MARGIN, REACH, Context
from models.music.grid import Bools, Floats, Ints
from models.music.timeline import Timeline
from models.signals import SILENT, SPEECH_RATE, excerpt, frame_powers, loudness, mono, power, rising, runs
from models.transcription.features import FRAME, Features, unit

_STEP = 2  # frames of the features in one of ours
_SECONDS = _STEP * FRAME
_AROUND, _CROSSING = round(5 / _SECONDS), round(1.5 / _SECONDS)
_SHORTEST_SHIFT = round(1.5 / _SECONDS)
_BEST, _SAME_PLACE = 6, 4  # shifts that are tried by each measure, and the frames that must lie between them
_INSIDE_WEIGHT, _CROSSING_WEIGHT, _LOOP_COST = 2.0, 1.0, 0.03
_FADE, _TUNING = 0.04, 0.015  # seconds of a join, and by which it may move to be in phase


@dataclass(frozen=True)
class Patching:
    context: Context
    start: int  # samples of the recording
    end: int

    def patches(self) -> Iterator[tuple[Floats, float]]:
        """The window's backing with each patch, best first, and the second of the song that the patch opens with."""
        offered: list[Ints] = []
        for sources in self._plans():
            if all(np.mean(np.abs(sources - other) <= _SAME_PLACE) < 0.5 for other in offered):
                offered.append(sources)
                yield self._rendered(sources), self._origin + _SECONDS * float(sources[0])

    @cached_property
    def _origin(self) -> float:
        return self.context.reach(REACH)[0]

    @cached_property
    def _speech(self) -> Floats:
        recording = self.context.recording
        return recording.speech(self._origin, min(self.context.reach(REACH)[1], recording.length / recording.rate))

    @cached_property
    def _span(self) -> tuple[int, int]:
        first, stop = (
            (sample / self.context.region.rate - self._origin) / _SECONDS for sample in (self.start, self.end)
        )
        return int(first), int(stop) + 1

    @cached_property
    def _traits(self) -> tuple[Floats, Floats]:
        """[frame, trait] for the whole sound, and for the harmony and rhythm alone. A product of rows is a likeness."""
        features = Features(self._speech)
        attacks = ndimage.gaussian_filter1d(np.add.reduceat(features.attacks, [0, 3, 8, 16], axis=1), 1.5, axis=0)
        sounding = frame_powers(np.pad(self._speech, (0, _STEP * SPEECH_RATE // 100)), round(_SECONDS * SPEECH_RATE))
        heard = sounding[: len(attacks[::_STEP]), None] > SILENT
        attacks, chroma, colour = (rows[::_STEP][: len(heard)] for rows in (attacks, features.chroma, features.colour))
        attacks, chroma, colour = (
            rows - (rows * heard).sum(0) / (heard.sum() + 1e-9) for rows in (attacks, chroma, colour)
        )
        parts = [
            0.7 * unit(chroma),
            0.55 * attacks / (power(attacks) * attacks.shape[1] + 1e-9) ** 0.5,
            0.45 * unit(colour),
        ]
        return np.hstack(parts) * heard, np.hstack(parts[:2]) * heard

    def _plans(self) -> Iterator[Ints]:
        """For each frame of the span, the frame that it is taken from."""
        (first, stop), (sound, music) = self._span, self._traits
        outside = sound.copy()
        outside[max(first - 2, 0) : stop + 2] = 0  # with the frames that hear the edges of a blank
        shifts = self._shifts(len(sound))
        nearness = np.linspace(0.5, 1.5, _AROUND)[:, None]
        leading = _echoes(outside, excerpt(outside, first - _AROUND, first) * nearness, first - _AROUND)
        following = _echoes(outside, excerpt(outside, stop, stop + _AROUND) * nearness[::-1], stop)
        within = _echoes(outside[:, : music.shape[1]], excerpt(music, first, stop), first)
        # A shift that is shorter than the span goes round as a loop, and meets the far edge after whole turns.
        turns = -(-(stop - first) // np.abs(shifts))
        reach = shifts * turns
        inside = _INSIDE_WEIGHT * within(reach) / 2 - _LOOP_COST * turns
        entering = leading(np.where(shifts < 0, shifts, reach)) + inside
        leaving = following(np.where(shifts < 0, reach, shifts)) + inside
        plans = []
        tried = [
            _peaks(score + weight * other, shifts)
            for score, other in ((entering, leaving), (leaving, entering))
            for weight in (0, 1)
        ]
        for a, b in product(np.union1d(*tried[:2]), np.union1d(*tried[2:])):
            one, other = self._sources(shifts[a]), self._sources(shifts[b])
            agreement = ndimage.uniform_filter1d((unit(sound[one]) * unit(sound[other])).sum(axis=1), _CROSSING)
            crossing = int(agreement.argmax())
            sources = np.append(one[:crossing], other[crossing:])
            gaps = 1 - sound[sources].any(axis=1).mean()
            plans.append((entering[a] + leaving[b] + _CROSSING_WEIGHT * agreement[crossing] - 2 * gaps, sources))
        return (sources for _, sources in sorted(plans, key=lambda plan: -plan[0]))

    def _shifts(self, frames: int) -> Ints:
        """Those that stay inside the song, and on its barlines if they are known."""
        first, stop = self._span
        shifts = np.append(np.arange(-first, 1 - _SHORTEST_SHIFT), np.arange(_SHORTEST_SHIFT, frames - stop))
        if isinstance(timeline := self.context.pulse, Timeline):
            start = self._origin + first * _SECONDS
            bars = timeline.bars(timeline.beat(self._origin + frames * _SECONDS) + 1)
            place = timeline.beat(start) - timeline.bars(timeline.beat(start) + 1e-3)[-1].start
            alike = [round((timeline.seconds(bar.start + place) - start) / _SECONDS) for bar in bars]
            shifts = shifts[np.isin(shifts, alike)]
        return shifts

    def _sources(self, shift: int) -> Ints:
        first, stop = self._span
        frames = np.arange(first, stop)
        return frames + shift * ((frames - first if shift < 0 else stop - 1 - frames) // abs(shift) + 1)

    def _rendered(self, sources: Ints) -> Floats:
        context, rate = self.context, self.context.region.rate
        window, fade, origin = context.backing.copy(), round(_FADE * rate), context.region.window[0]
        shifts = sources - np.arange(*self._span)
        cuts = [self.start - origin + round(c * _SECONDS * rate) for c in np.flatnonzero(np.diff(shifts)) + 1]
        edges = [self.start - origin - 3 * fade, *cuts, len(window)]
        for (first, stop), shift in zip(pairwise(edges), shifts[np.append(True, np.diff(shifts) != 0)], strict=True):
            slack, stop = round(_TUNING * rate), min(stop + fade, len(window))
            begin = origin + first + round(shift * _SECONDS * rate) - slack - round(MARGIN * rate / 2)
            samples = context.recording.read(begin, begin + stop - first + 2 * slack + round(MARGIN * rate))
            piece = (samples - context.vocal_in(samples, begin))[round(MARGIN * rate / 2) :]
            # Where it meets what is already there, it moves a little to be in phase with that.
            overlap = mono(window[first:][: 3 * fade if first == edges[0] else fade])
            fits = signal.correlate(mono(piece[: len(overlap) + 2 * slack]), overlap, "valid")
            piece = piece[int(fits.argmax()) if overlap.any() else slack :][: stop - first]
            blend = rising(fade)[: stop - first]
            piece[: len(blend)] = blend**0.7 * piece[: len(blend)] + (1 - blend) ** 0.7 * window[first:][: len(blend)]
            window[first:stop] = piece
        return self._at_level(window, edges[0])

    def _at_level(self, window: Floats, first: int) -> Floats:
        rate, origin = self.context.region.rate, self.context.region.window[0]
        span = slice(self.start - origin, self.end - origin)
        had, has = (loudness(samples[span], rate) for samples in (self.context.backing, window))
        sounding: Bools = frame_powers(self.context.samples[span], rate // 50) > SILENT
        if has and sum(stop - start for start, stop in runs(sounding)) > len(sounding) / 2:
            window[first:] *= np.float32(np.clip(had / has, 0.1, 10) ** 0.5)
        return window


def _echoes(rows: Floats, pattern: Floats, first: int) -> Callable[[Ints], Floats]:
    """How like `rows` the pattern is at any shift from `first`, where it lies. 1 is the same."""
    padded = np.pad(rows, ((len(pattern), len(pattern)), (0, 0)))
    likeness = signal.fftconvolve(padded, pattern[::-1], "valid", axes=0).sum(axis=1)
    likeness /= len(pattern)
    return lambda shifts: np.interp(shifts + first + len(pattern), np.arange(len(likeness)), likeness, 0, 0)


def _peaks(scores: Floats, shifts: Ints) -> Ints:
    """The indices of the best few, no two of them the same place."""
    found: list[int] = []
    for index in np.argsort(-scores).tolist():
        if len(found) == _BEST:
            break
        if all(abs(shifts[index] - shifts[other]) > _SAME_PLACE for other in found):
            found.append(index)
    return np.array(found, dtype=np.int64)
