"""New words on the tune and timing that are there. Times are seconds of the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage

from models.editing.context import Context
from models.editing.stems.passages import Passage, passages
from models.editing.stems.voicing import Voicing
from models.errors import InputError
from models.lyrics.matching import Matcher
from models.lyrics.setting import SetLine, set_words
from models.lyrics.sheet import TypedLine
from models.lyrics.words import syllable_count
from models.music.grid import TICKS, Bools, Floats
from models.music.notes import Note
from models.music.prosody import HOLD, stress_costs
from models.signals import frame_powers, loudness, rising, runs
from models.transcription.alignment import TimedWord
from models.transcription.phones import FRAME
from models.transcription.whisper import HOP

_NEAR, _REST = 0.14, 0.17  # seconds between a note and the vowel that starts it, and in a rest
_QUICKEST = 0.085  # seconds a syllable, over a whole passage
_JOIN = 0.02  # seconds
_LEVELS = -14.0, 6.0  # decibels from the singer's usual
_HOLD_COST, _BREATH_COST, _SYLLABLE_ON_HOLD_COST = 2.5, 8.0, 1.0


@dataclass(frozen=True)
class Rewording:
    context: Context
    voicing: Voicing
    old: Sequence[TimedWord]

    def notes(self, passage: Passage | None = None) -> list[Note]:
        """One for each old syllable, and one marked as a hold for each further pitch that it is sung on."""
        passage = passage or Passage(self.old, (), *self._span)
        singing = self.context.singing
        lyrics = {max(start, passage.start): "" for word in passage.old for start in word.vowel_starts}
        sounds = [(word.start, word.end) for word in passage.old]
        for note in self._sung_notes:
            if passage.start < (note.start + note.end) / 2 < passage.end:
                start = max(note.start, passage.start)
                if all(abs(start - other) > _NEAR for other in lyrics) and start < passage.end - _NEAR:
                    is_held = any(a < start < b for a, b in sounds[: len(passage.old)]) and start > min(lyrics)
                    lyrics[start] = HOLD if is_held else ""
                sounds.append((start, note.end))
        notes = []
        for start, following in pairwise([*sorted(lyrics), passage.end]):
            end = start + FRAME
            for begins, ends in sorted(sounds):
                end = max(end, ends) if begins < end + _REST else end
            # A rest before the next word's consonants is a rest, however soon its vowel comes.
            if (end := min(end, following)) > start:
                pitch = np.median(singing.pitch.pitches(np.linspace(start, end, 9)))
                notes.append(Note(start, end, round(pitch), lyric=lyrics[start]))
        return notes

    def sing(self, lines: Sequence[TypedLine], chance: np.random.Generator) -> tuple[Floats, list[str]]:
        """What to add to the window to change its words, and notices."""
        context, rate, room = self.context, self.context.region.rate, self.voicing.room
        changed = passages(self.old, [word for line in lines for word in line.words], *self._span)
        if not changed:
            remedy = "give other words, or correct those that were heard with --heard"
            raise InputError("lyrics", f"these are the words that are already sung there; {remedy}")
        difference, notices = np.zeros_like(context.samples), []
        for passage in changed:
            notes = self.notes(passage)
            sounds = [(own.start - _JOIN * 3, own.end + room.ring) for own in (*passage.old, *notes)]
            removed = context.vocal * self._gate(sounds, passage)
            difference -= removed
            if passage.new:
                line = self._set(passage, notes, notices)
                dry = self.voicing.sing([line], (passage.start, passage.end), chance, self._curves)
                new = room.placed(dry, rate, chance) * self._gate([(passage.start, passage.end)], passage, 0.002)
                span = slice(round(passage.start * rate), round(passage.end * rate))
                difference += new * np.float32((loudness(removed[span], rate) / loudness(new[span], rate)) ** 0.5)
        return difference, notices

    def _set(self, passage: Passage, notes: list[Note], notices: list[str]) -> SetLine:
        syllables, had = syllable_count(passage.new), sum(note.lyric != HOLD for note in notes)
        text = " ".join(word.text for word in passage.new)
        if syllables == had:
            return set_words(passage.new, notes, [int(note.lyric != HOLD) for note in notes])
        try:
            if syllables > min(sum(note.length for note in notes) / _QUICKEST, 3 * len(notes) + 1):
                raise ValueError
            counts = _matcher(notes).counts([passage.new], range(len(notes)))
        except ValueError:
            problem = f'"{text[:80]}" has {syllables} syllables where {had} are sung, which is too many to fit'
            raise InputError("lyrics", f"{problem}; use fewer words, a longer region, or --new-tune") from None
        notices.append(f'"{text[:80]}" has {syllables} syllable{"s" * (syllables > 1)} where there were {had}.')
        return set_words(passage.new, notes, counts)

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
        first, last = (self.old[0].start, self.old[-1].end) if self.old else (end, start)
        for note in self._sung_notes:
            if note.start < start - _NEAR and note.end > start:
                start = max(min(note.end, first), start)
            if note.start < end < note.end - _NEAR:
                end = min(max(note.start, last), end)
        return (start, end) if start < end else self.context.region.seconds

    def _gate(self, sounds: Sequence[tuple[float, float]], passage: Passage, fade: float = _JOIN) -> Floats:
        """[sample, 1]: 1 during the sounds, with fades that stay inside the passage."""
        rate = self.context.region.rate
        during: Bools = np.zeros(len(self.context.samples), dtype=bool)
        for start, end in sounds:
            during[round(max(start, passage.start) * rate) : round(min(end, passage.end) * rate)] = True
        gate = during.astype(np.float32)[:, None]
        for first, stop in runs(during):
            ramp = rising(min(round(fade * rate), (stop - first) // 2))
            gate[first : first + len(ramp)], gate[stop - len(ramp) : stop] = ramp, ramp[::-1]
        return gate

    @cached_property
    def _levels(self) -> Floats:
        """Decibels for each frame: those of the vowels, carried across the consonants."""
        singing = self.context.singing
        measured = singing.on_vowel if singing.on_vowel.sum() > singing.sung.sum() / 4 else singing.sung
        decibels = 10 * np.log10(frame_powers(singing.speech, HOP)[measured] + 1e-12)
        levels = np.interp(singing.times, singing.times[measured], decibels - np.median(decibels)).clip(*_LEVELS)
        smooth: Floats = ndimage.gaussian_filter1d(ndimage.maximum_filter1d(levels, 5), 2)
        return smooth

    def _curves(self, times: Floats) -> tuple[Floats, Floats]:
        singing = self.context.singing
        return singing.pitch.pitches(times), np.interp(times, singing.times, self._levels)


def _matcher(notes: Sequence[Note]) -> Matcher:
    seconds, is_hold = np.array([note.length for note in notes]), np.array([note.lyric == HOLD for note in notes])
    after_breath = np.array([0, *(after.start - note.end >= _REST for note, after in pairwise(notes))], dtype=float)
    # With no barlines to go by, a long note is a strong one.
    starting = stress_costs(np.zeros(len(notes), dtype=np.int64), (2 * TICKS * seconds).astype(np.int64))
    holding = _HOLD_COST * ~is_hold * (0.5 + 2 * np.minimum(seconds, 0.5)) + _BREATH_COST * after_breath
    return Matcher(seconds, starting + _SYLLABLE_ON_HOLD_COST * is_hold, holding, np.zeros(len(notes)), after_breath)
