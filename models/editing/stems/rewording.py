"""New words on the tune and timing that are there. Times are seconds of the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage

from models.editing.context import Context, Source
from models.editing.stems.laying import REST, eased, laid_on
from models.editing.stems.passages import Passage, passages
from models.editing.stems.voicing import Manner, Voicing
from models.errors import InputError
from models.lyrics.sheet import TypedLine
from models.music.grid import Floats
from models.music.notes import Note
from models.music.prosody import HOLD
from models.signals import at_loudness, frame_powers, rising, runs
from models.transcription.alignment import TimedWord
from models.transcription.phones import FRAME
from models.transcription.whisper import HOP

_NEAR = 0.14  # seconds between a note and the vowel that starts it
_OWN_NOTE = 0.4  # seconds of a note that make it the region's, however far it goes outside
_JOIN, _EARLY = 0.02, 0.06  # seconds of a fade, and by which a word may start before it is heard to
# Decibels from the singer's usual. Where a separated voice dips further, it is the separator that has lost it.
_LEVELS, _LEVELS_IF_SEPARATED = (-24.0, 9.0), (-3.0, 2.0)
_EASES, _EASES_OVER_A_BAND = (0.8, 0.0, 1.1), (1.1, 1.1, 1.4, 0.8)


@dataclass(frozen=True)
class Rewording:
    context: Context
    voicing: Voicing
    old: Sequence[TimedWord]
    removed: Floats  # the old voice, as it is to be taken out

    def notes(self, passage: Passage | None = None) -> list[Note]:
        """One for each old syllable, and one marked as a hold for each further pitch that it is sung on."""
        passage = passage or Passage(self.old, (), *self._span)
        singing = self.context.singing
        lyrics = {max(start, passage.start): "" for word in passage.old for start in word.vowel_starts}
        sounds = [(word.start, word.end) for word in passage.old]
        for note in self._sung_notes:
            start = max(note.start, passage.start)
            if min(note.end, passage.end) - start > min(note.length / 2, _OWN_NOTE):
                if all(abs(start - other) > _NEAR for other in lyrics) and start < passage.end - _NEAR:
                    is_held = any(a < start < b for a, b in sounds[: len(passage.old)]) and start > min(lyrics)
                    lyrics[start] = HOLD if is_held else ""
                sounds.append((start, note.end))
        notes = []
        for start, following in pairwise([*sorted(lyrics), passage.end]):
            end = start + FRAME
            for begins, ends in sorted(sounds):
                end = max(end, ends) if begins < end + REST else end
            if (end := min(end, following)) > start:
                pitch = np.median(singing.pitch.pitches(np.linspace(start, end, 9)))
                notes.append(Note(start, end, round(pitch), lyric=lyrics[start]))
        return notes

    def sing(self, lines: Sequence[TypedLine], manner: Manner) -> tuple[Floats, list[str]]:
        """What to add to the window to change its words, and notices."""
        context, rate, room = self.context, self.context.region.rate, self.context.room
        changed = passages(self.old, [line.words for line in lines], *self._span)
        if not changed:
            remedy = "give other words, or correct those that were heard with --heard"
            raise InputError("lyrics", f"these are the words that are already sung there; {remedy}")
        eases = _EASES if context.source == Source.VOCAL else _EASES_OVER_A_BAND
        difference = np.zeros_like(context.samples)
        notices: list[str] = []
        for passage in changed:
            context.working()
            notes, edges = self.notes(passage), (passage.start, passage.end)
            span = slice(round(passage.start * rate), round(passage.end * rate))
            sounds = [(word.start, word.end) for word in passage.old] + [(note.start, note.end) for note in notes]
            sounds = [(start - _EARLY, end + room.ring) for start, end in sounds]
            difference[span] -= self.removed[span] * _gate(sounds, span, rate, _JOIN)
            if passage.new:
                line = eased(laid_on(notes, passage.new, notices), eases[manner.number % len(eases)])
                new = room.placed(self.voicing.sing([line], edges, manner, self._curves), rate, manner.chance)
                new *= _gate([edges], span, rate, _JOIN / 4)
                difference[span] += at_loudness(new, context.vocal_loudness(span), rate)
        return difference, notices

    @cached_property
    def _sung_notes(self) -> list[Note]:
        """Not those of instruments that were left in the vocal."""
        singing = self.context.singing
        shares = (
            singing.sounding[round(n.start / FRAME) : round(n.end / FRAME) + 1].mean() for n in singing.pitch.notes
        )
        return [note for note, share in zip(singing.pitch.notes, shares, strict=True) if share > 0.6]

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The region, less the ends of notes that belong to the words outside it."""
        start, end = self.context.region.seconds
        first, last = (self.old[0].start, self.old[-1].end) if self.old else (start + _OWN_NOTE, end - _OWN_NOTE)
        for note in self._sung_notes:
            if note.start + _EARLY < start < note.end and (self.old or note.end < first):
                start = max(min(note.end, first), start)
            if note.start < end < note.end - _EARLY and (self.old or note.start > last):
                end = min(max(note.start, last), end)
        return (start, end) if start < end else self.context.region.seconds

    @cached_property
    def _levels(self) -> Floats:
        """Decibels for each frame: those of the vowels, carried across the consonants."""
        singing = self.context.singing
        measured = singing.on_vowel if singing.on_vowel.sum() > singing.sung.sum() / 4 else singing.sung
        decibels = 10 * np.log10(frame_powers(singing.speech, HOP)[measured] + 1e-12)
        levels = np.interp(singing.times, singing.times[measured], decibels - np.median(decibels))
        levels = levels.clip(*_LEVELS_IF_SEPARATED if self.context.is_separated else _LEVELS)
        smooth: Floats = ndimage.gaussian_filter1d(ndimage.maximum_filter1d(levels, 3), 1)
        return smooth

    def _curves(self, times: Floats) -> tuple[Floats, Floats]:
        singing = self.context.singing
        return singing.pitch.pitches(times), np.interp(times, singing.times, self._levels)


def _gate(sounds: Sequence[tuple[float, float]], span: slice, rate: int, fade: float) -> Floats:
    """[sample of the span, 1]: 1 during the sounds, with fades that stay inside both."""
    during = np.zeros(span.stop - span.start, dtype=bool)
    for start, end in sounds:
        during[max(round(start * rate) - span.start, 0) : max(round(end * rate) - span.start, 0)] = True
    gate = during.astype(np.float32)[:, None]
    for first, stop in runs(during):
        ramp = rising(min(round(fade * rate), (stop - first) // 2))
        gate[first : first + len(ramp)], gate[stop - len(ramp) : stop] = ramp, ramp[::-1]
    return gate
