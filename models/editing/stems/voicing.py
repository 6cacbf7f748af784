"""Singing into the window as the recording's own singer, in their place and at their level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from models.editing.context import Context, Source
from models.lyrics.setting import SetLine
from models.music.grid import Floats
from models.music.timeline import Tempo, Timeline
from models.signals import mono, resampled
from models.singer.analysis import envelopes_at
from models.singer.performance import Delivery, Imitation, perform
from models.singer.phrasing import phrases
from models.singer.spectrum import DECIBEL, hertz_of, log_power
from models.singer.timbre import Frames, Timbre
from models.singer.voice import Voice
from models.singer.voices import SHIPPED, shipped_voice, suited_to
from models.transcription.ear import Singing

SECONDS = Timeline((Tempo(0, 1.0),))  # on which a beat is a second
_ANALYSIS_RATE = 24_000
_FEWEST_FRAMES = 20
_QUIETEST = 18.0  # decibels under the singer's usual level; below that a frame is more room than voice
_DOUBT, _DOUBT_IF_SEPARATED = 0.7, 8.0
_PROJECTIONS = 0.6, 0.5, 0.6, 0.7

Curves = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Manner:
    """Candidates are sung in turn in a few ways, since which is plainest depends on the words and the band."""

    number: int
    chance: np.random.Generator


@dataclass(frozen=True)
class Voicing:
    context: Context
    asked: Voice | None  # in place of the recording's own

    @cached_property
    def pitches(self) -> Floats:
        """Of every frame that the singer is heard on."""
        return np.concatenate([[], *(each.pitch.pitches(each.times[each.sung]) for each in self.context.singer)])

    @cached_property
    def timbres(self) -> list[Timbre]:
        """A separated voice is too doubtful to tell which stock voice will carry it better."""
        if self.asked or len(self.pitches) < _FEWEST_FRAMES:
            return []
        envelopes = np.concatenate([_envelopes(each) for each in self.context.singer])
        self.context.working()
        chances = np.exp(np.concatenate([each.odds[each.sung] for each in self.context.singer]))
        levels, voices = log_power(envelopes), [shipped_voice(name) for name in SHIPPED]
        clear = levels > np.median(levels) - _QUIETEST * DECIBEL
        frames = Frames(envelopes[clear], chances[clear], self.pitches[clear])
        if self.context.is_separated:
            return [Timbre.learn(frames, [voice], _DOUBT_IF_SEPARATED) for voice in voices]
        return [Timbre.learn(frames, voices, _DOUBT)]

    def sing(
        self,
        lines: Sequence[SetLine],
        span: tuple[float, float],
        manner: Manner,
        curves: Curves | None = None,
    ) -> Floats:
        """The samples of `span`, mono and dry. Times are seconds of the window, those of the notes too."""
        rate, timbre = (
            self.context.region.rate,
            self.timbres[manner.number % len(self.timbres)] if self.timbres else None,
        )
        projection = 0 if self.context.source == Source.VOCAL else _PROJECTIONS[manner.number % len(_PROJECTIONS)]
        pitches = [note.pitch for line in lines for word in line for notes in word.notes for note in notes]
        voice = self.asked or (timbre.voice if timbre else shipped_voice(suited_to(pitches)))
        delivery = Delivery(voice, rate, seed=int(manner.chance.integers(2**31)))
        origin = round(span[0] * rate)
        dry = np.zeros(round(span[1] * rate) - origin, dtype=np.float32)
        for start, phrase in phrases(lines, SECONDS):
            self.context.working()
            before = float(np.clip(start - span[0], 0, phrase.room_before))
            after = float(np.clip(span[1] - start - phrase.tones[-1].end, 0, phrase.room_after))
            # On the old tune, the singer's own breaths are still there.
            phrase = replace(phrase, room_before=before, room_after=after, breathes=phrase.breathes and not curves)
            sung = perform(phrase, delivery, Imitation(timbre, curves and partial(_from, start, curves), projection))
            first = round((start - before) * rate) - origin
            place = dry[max(first, 0) : max(first + len(sung), 0)]
            place += sung[max(-first, 0) :][: len(place)]
        return dry


def _from(start: float, curves: Curves, times: Floats) -> tuple[Floats, Floats]:
    return curves(start + times)


def _envelopes(singing: Singing) -> Floats:
    singing.working()
    times = singing.times[singing.sung]
    hertz = hertz_of(singing.pitch.pitches(times))
    return envelopes_at(times, hertz, resampled(mono(singing.samples), singing.rate, _ANALYSIS_RATE), _ANALYSIS_RATE)
