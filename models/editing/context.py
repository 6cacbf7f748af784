"""The audio in and around the region to edit. Nothing further than `REACH` from the region is ever read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import zip_longest

import numpy as np

from models.editing.isolating import leftover, restored
from models.editing.region import REACH, Region
from models.editing.room import Room
from models.editing.unmixing import Stems
from models.music.grid import Floats
from models.music.timeline import Pulse
from models.recording import Recording
from models.separating import Split, separated
from models.signals import SILENT, loudness, power
from models.transcription.ear import Ear, Singing
from models.transcription.phones import FRAME

SLIGHT = 1.0  # seconds past the end that do not make an edit an extension
_PIECE = 6.0  # seconds
_ENOUGH_SINGING, _MOST_PIECES = 10.0, 8  # seconds of it; and pieces with sound that are listened to
_MOST_RESTORED = 1.5  # as a power
_SPILL = 0.02  # of a mix's power; a separated vocal that is fainter is only what the instruments left in it


class Source(StrEnum):
    VOCAL = "vocal"
    ACCOMPANIMENT = "accompaniment"
    MIX = "mix"


@dataclass(frozen=True)
class Context:
    """Its samples are those of the window."""

    recording: Recording
    region: Region
    source: Source
    find_ear: Callable[[], Ear]  # only an edit that must listen waits for it to load
    split: Split
    working: Callable[[], None]  # called now and then, and may raise to give up
    pulse: Pulse = None
    vocal_stem: Recording | None = None
    backing_stem: Recording | None = None

    @property
    def ear(self) -> Ear:
        return self.find_ear()

    @cached_property
    def samples(self) -> Floats:
        return self.recording.read(*self.region.window)

    @cached_property
    def vocal(self) -> Floats:
        return self.vocal_in(self.samples, self.region.window[0])

    @cached_property
    def backing(self) -> Floats:
        return self.samples - self.vocal

    @property
    def is_separated(self) -> bool:
        return self.source == Source.MIX and not (self.vocal_stem or self.backing_stem)

    @cached_property
    def whole_vocal(self) -> Floats:
        """With all that may be the voice, where `vocal` has only what surely is."""
        return self.vocal + leftover(self.backing, self.singing) if self.is_separated else self.vocal

    @cached_property
    def removal(self) -> Floats:
        """What to take from the window to leave its backing, with none of the voice and none the quieter."""
        if not self.is_separated:
            return self.vocal
        vocal = self.whole_vocal
        self.working()
        return self.samples - restored(self.samples - vocal, vocal, self.region.rate)

    def vocal_loudness(self, part: slice) -> float:
        """A separator's stems are each too quiet by what they share, so the vocal gets some of that back."""
        rate, vocal = self.region.rate, self.whole_vocal[part]
        self.working()
        own = loudness(vocal, rate)
        if not self.is_separated:
            return own
        lost = loudness(self.samples[part], rate) - loudness(self.samples[part] - vocal, rate)
        return float(np.clip(lost, own, _MOST_RESTORED * own))

    @cached_property
    def singing(self) -> Singing:
        return self.singing_in(self.vocal)

    def singing_in(self, vocal: Floats) -> Singing:
        return Singing(vocal, self.region.rate, self.ear, self.working)

    @property
    def overhang(self) -> float:
        """The seconds by which the region runs past the end."""
        return max(self.region.end - self.recording.length, 0) / self.region.rate

    @cached_property
    def has_voice(self) -> bool:
        """In the region itself."""
        inside, (start, end) = self.region.inside, self.region.seconds
        if not _is_audible(self.vocal[inside], self.samples[inside]):
            return False
        times = self.singing.times[self.singing.sung]
        return bool(FRAME * np.count_nonzero((times > start) & (times < end)) > min(0.03 * (end - start) + 0.1, 0.5))

    def reach(self, seconds: float) -> tuple[float, float]:
        """The seconds of the song that lie this near to the region."""
        rate = self.region.rate
        return max(self.region.start / rate - seconds, 0), min(self.region.end, self.recording.length) / rate + seconds

    def speech_within(self, seconds: float) -> Floats:
        """What is recorded of `reach`."""
        start, end = self.reach(seconds)
        return self.recording.speech(start, min(end, self.recording.length / self.region.rate))

    def vocal_in(self, samples: Floats, first: int) -> Floats:
        """Of any samples of the recording, which start at `first`."""
        if self.source != Source.MIX or not samples.any():
            return samples * (self.source == Source.VOCAL)
        if self.is_separated:
            return separated(samples, self.region.rate, self.split, self.working)
        return self._stems.vocal_in(samples, first)

    @cached_property
    def _stems(self) -> Stems:
        return Stems(self.recording, self.vocal_stem, self.backing_stem, self.reach(3 * _PIECE))

    def neighbours(self) -> Iterator[tuple[int, int]]:
        """The first sample and the stop of each piece around the window, from the nearest outward."""
        (first, stop), rate = self.region.window, self.region.rate
        step, reach = round(_PIECE * rate), round(REACH * rate)
        before = range(first - step, max(first - reach, 0) - step, -step)
        after = range(stop, min(stop + reach, self.recording.length), step)
        return ((start, start + step) for pair in zip_longest(before, after) for start in pair if start is not None)

    @cached_property
    def singer(self) -> list[Singing]:
        """Enough of the voice to learn its sound from, if there is any: the window's first."""
        stem = self.vocal_stem if self.source == Source.ACCOMPANIMENT else None
        if self.source == Source.ACCOMPANIMENT and not stem:
            return []
        found, listened = [self.singing] * _is_audible(self.vocal, self.samples), 0
        for first, stop in [self.region.window] * bool(stem) + list(self.neighbours()):
            if listened == _MOST_PIECES or FRAME * sum(each.sung.sum() for each in found) > _ENOUGH_SINGING:
                break
            self.working()
            samples = stem.at_rate(first, stop, self.region.rate) if stem else self.recording.read(first, stop)
            vocal = samples if stem else self.vocal_in(samples, first)
            listened += _is_audible(vocal, samples) or self.is_separated
            found += [self.singing_in(vocal)] * _is_audible(vocal, samples)
        return [each for each in found if each.sung.mean() > 0.05]

    @cached_property
    def room(self) -> Room:
        return Room.of([each.samples for each in self.singer], self.region.rate, self.recording.channels)

    @cached_property
    def voice_level(self) -> float:
        """The loudness of the voice in the region, or else of the nearest that is in the recording."""
        if self.has_voice:
            return self.vocal_loudness(self.region.inside)
        nearest = self.singer[:2] if self.source != Source.ACCOMPANIMENT else []
        return loudness(np.concatenate([each.samples for each in nearest]), self.region.rate) if nearest else 0.0


def has_words(samples: Floats, singing: Singing) -> bool:
    """`singing` is the vocal of these samples."""
    return power(singing.samples) > max(0.03 * power(samples), SILENT) and FRAME * singing.on_vowel.sum() > 0.4


def _is_audible(vocal: Floats, samples: Floats) -> bool:
    return power(vocal) > max(SILENT, _SPILL * power(samples))
