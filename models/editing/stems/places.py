"""The other places where a song does what it does in some stretch of it.

A place is a shift in time. It is good if the audio before and after the stretch sounds the same when shifted, and so
does the harmony inside. A route enters by one shift and leaves by another, which takes up any drift in the tempo.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage, signal

from models.music.grid import Floats, Ints
from models.music.timeline import Pulse, Timeline
from models.signals import SILENT, SPEECH_RATE, excerpt, frame_powers, power
from models.transcription import features
from models.transcription.features import Features, unit

_STEP = 2  # frames of the features in one of ours
FRAME = _STEP * features.FRAME  # seconds
_AROUND, _CROSSING, _SHORTEST_SHIFT = (round(seconds / FRAME) for seconds in (5, 1.5, 1.5))
_BEST, _SAME_PLACE = 6, 4  # shifts that are tried by each measure, and the frames that must lie between them
_BASS, _HARMONY, _RHYTHM, _COLOUR = 0.52, 0.55, 0.52, 0.39  # their squares add up to 1
_LOOP_COST, _SILENCE_COST = 0.03, 2.0


@dataclass(frozen=True)
class Route:
    shifts: Ints  # for each frame of the stretch, how many frames later its sound is taken from
    fit: float


@dataclass(frozen=True)
class Places:
    speech: Floats  # the song around the stretch
    origin: float  # the second at which that starts
    first: int  # frames of it
    stop: int
    pulse: Pulse
    working: Callable[[], None] = lambda: None  # called now and then, and may raise to give up

    def routes(self) -> Iterator[Route]:
        """The best first, and none much like one before it."""
        offered: list[Route] = []
        for route in sorted(self._routes(), key=lambda route: -route.fit):
            if all(np.mean(np.abs(route.shifts - other.shifts) <= _SAME_PLACE) < 0.5 for other in offered):
                offered.append(route)
                yield route

    def _routes(self) -> Iterator[Route]:
        first, stop, sound, shifts = self.first, self.stop, self._sound, self._shifts()
        self.working()
        outside, nearness = sound.copy(), np.linspace(0.5, 1.5, _AROUND)[:, None]
        outside[max(first - 2, 0) : stop + 2] = 0  # with the frames that hear the edges of a blank
        leading = _echoes(outside, excerpt(outside, first - _AROUND, first) * nearness, first - _AROUND)
        following = _echoes(outside, excerpt(outside, stop, stop + _AROUND) * nearness[::-1], stop)
        music = slice(-features.BANDS)  # inside, another colour is welcome
        within = _echoes(outside[:, music], excerpt(sound[:, music], first, stop), first)
        # A shift that is shorter than the stretch goes round as a loop, and meets the far edge after whole turns.
        turns = -(-(stop - first) // np.abs(shifts))
        inside = within(shifts * turns) - _LOOP_COST * turns
        entering = leading(np.where(shifts < 0, shifts, shifts * turns)) + inside
        leaving = following(np.where(shifts < 0, shifts * turns, shifts)) + inside
        throughout, frames = _peaks(entering + leaving, shifts), np.arange(first, stop)
        for a, b in product(*(np.union1d(_peaks(scores, shifts), throughout) for scores in (entering, leaving))):
            self.working()
            one, other = self._looped(shifts[a]), self._looped(shifts[b])
            alike = (unit(sound[frames + one]) * unit(sound[frames + other])).sum(axis=1)
            agreement = ndimage.uniform_filter1d(alike, _CROSSING)
            own = np.append(one[: agreement.argmax()], other[agreement.argmax() :])
            silence = 1 - sound[frames + own].any(axis=1).mean()
            yield Route(own, float(entering[a] + leaving[b] + agreement.max() - _SILENCE_COST * silence))

    @cached_property
    def _sound(self) -> Floats:
        """[frame, trait], such that the product of two rows is how alike they are. Silence is like nothing."""
        self.working()
        found = Features(self.speech)
        attacks = ndimage.gaussian_filter1d(np.add.reduceat(found.attacks, [0, 3, 8, 16], axis=1), 1.5, axis=0)
        self.working()
        heard = frame_powers(self.speech, round(FRAME * SPEECH_RATE))[:, None] > SILENT
        # A voice changes the chroma from verse to verse, but seldom reaches the bass.
        traits = [rows[::_STEP][: len(heard)] for rows in (found.salience[:, :24], found.chroma, attacks, found.colour)]
        bass, chroma, attacks, colour = (rows - (rows * heard).sum(axis=0) / (heard.sum() + 1e-9) for rows in traits)
        attacks = attacks / (power(attacks) * attacks.shape[1] + 1e-9) ** 0.5
        return (
            np.hstack([_BASS * unit(bass), _HARMONY * unit(chroma), _RHYTHM * attacks, _COLOUR * unit(colour)]) * heard
        )

    def _shifts(self) -> Ints:
        """Those that stay inside the song, and keep to its barlines if they are known."""
        frames = len(self._sound)
        earlier = np.arange(-self.first, min(1 - _SHORTEST_SHIFT, frames - self.first))
        shifts = np.append(earlier, np.arange(_SHORTEST_SHIFT, frames - self.stop))
        if not isinstance(timeline := self.pulse, Timeline):
            return shifts
        start = self.origin + self.first * FRAME
        into_bar = timeline.beat(start) - timeline.bars(timeline.beat(start) + 1e-3)[-1].start
        bars = timeline.bars(timeline.beat(self.origin + frames * FRAME) + 1)
        on_bars: Ints = np.intersect1d(
            shifts, [round((timeline.seconds(b.start + into_bar) - start) / FRAME) for b in bars]
        )
        return on_bars

    def _looped(self, shift: int) -> Ints:
        from_edge = np.arange(self.stop - self.first)[:: 1 if shift < 0 else -1]
        return shift * (from_edge // abs(shift) + 1)


def _echoes(rows: Floats, pattern: Floats, first: int) -> Callable[[Ints], Floats]:
    """How like `rows` the pattern is at any shift from `first`, where it lies. 1 is the same."""
    padded = np.pad(rows, ((len(pattern), len(pattern)), (0, 0)))
    likeness = signal.fftconvolve(padded, pattern[::-1], "valid", axes=0).sum(axis=1) / len(pattern)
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
