"""New notes for the region: a tune for its harmony, or a piano part for its tune."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arranging.harmonising import harmonise
from models.editing.context import Context, Source
from models.editing.engine import Wishes
from models.errors import InputError, blaming
from models.hearing import Heard, hear
from models.music.chart import opening_key, parse_chart
from models.music.grid import Floats
from models.music.midi import Score
from models.music.timeline import Bar, Timeline
from models.signals import SPEECH_RATE, as_speech, excerpt, mono, resampled
from models.transcribing import score_of_melody, score_of_music
from models.transcription.pitch import PitchTrack

_AROUND = 16.0  # seconds to each side that help to hear the beats and the key
_SLACK = 0.12  # beats by which a region may miss a beat and still hold it


@dataclass(frozen=True)
class Harmony:
    context: Context
    wishes: Wishes

    def of_backing(self, backing: Floats) -> Heard:
        """`backing` is the window's. A vocal that stands alone has that of its stem, or else chords are chosen."""
        self.context.working()
        if not (score := self._played(backing)):
            return self.for_melody()
        bars = self._bars(score.timeline)
        if not self.wishes.chords and not any(bars[0].start < note.end for t in score.tracks for note in t.notes):
            raise InputError("audio", "no harmony is heard in the region to write a tune on; give it with --chords")
        asked = (bars[0].number, bars[-1].number)
        score = score if score.tracks and score.last_bar_end >= bars[-1].end else _lasting(score, bars[-1].end)
        return replace(hear(score, asked, key=self.wishes.key, chords=self.wishes.chords, sections="none"), bars=bars)

    def _played(self, backing: Floats) -> Score | None:
        context = self.context
        start, end = context.reach(_AROUND)
        if context.source != Source.VOCAL:
            window = resampled(mono(backing), context.region.rate, SPEECH_RATE)
            first = round((context.region.origin - start) * SPEECH_RATE)
            speech = excerpt(self._around, 0, max(len(self._around), first + len(window)))
            speech[max(first, 0) : first + len(window)] = window[max(-first, 0) :]
        elif context.backing_stem:
            speech = context.backing_stem.speech(start, end + context.overhang)
        else:
            return self.wishes.played()
        return score_of_music(as_speech(speech[:, None], SPEECH_RATE), start, context.pulse)

    def for_melody(self, chance: np.random.Generator | None = None) -> Heard:
        """Chords that suit what is sung. With `chance`, they need not be the likeliest."""
        if not self._melody.tracks:
            raise InputError("audio", "no tune is heard near the region to choose chords for; check the start and end")
        timeline, notes = self._melody.timeline, self._melody.tracks[0].notes
        bars, wishes = self._bars(timeline), self.wishes
        key = opening_key(wishes.key)
        first = min(notes[0].start, bars[0].start)
        chords = harmonise(notes, timeline, first, max(bars[-1].end, notes[-1].end), key, chance)
        if wishes.chords:
            with blaming("chords"):
                chords = chords.with_chart(
                    parse_chart(wishes.chords), chords.bars[bars[0].number - 1 : bars[-1].number]
                )
        return Heard(chords, bars, self._melody.resolution, [], [])

    @cached_property
    def _around(self) -> Floats:
        return self.context.speech_within(_AROUND)

    @cached_property
    def _melody(self) -> Score:
        notes = PitchTrack.of(as_speech(self._around[:, None], SPEECH_RATE), self.context.working).notes
        return score_of_melody(notes, self.context.reach(_AROUND)[0], self.context.pulse)

    def _bars(self, timeline: Timeline) -> list[Bar]:
        """Those of the region, cut to the whole beats that lie inside it."""
        region = self.context.region
        start, end = (timeline.beat(sample / region.rate) for sample in (region.start, region.end))
        first, last = math.ceil(start - _SLACK), math.floor(end + _SLACK)
        if last <= first:
            raise InputError("end", "the region holds no whole beat to compose on; make it longer")
        bars: Sequence[Bar] = [bar for bar in timeline.bars(last) if bar.end > first]
        return [replace(bar, start=max(bar.start, first), end=min(bar.end, last)) for bar in bars]


def _lasting(score: Score, end: float) -> Score:
    """With its last notes held until then, for a region that outlasts them."""
    held = [[replace(n, end=end) if n.end >= score.end else n for n in track.notes] for track in score.tracks]
    return replace(score, tracks=[replace(track, notes=notes) for track, notes in zip(score.tracks, held, strict=True)])
