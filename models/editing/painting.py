"""The `acestep` engine: it paints the region in a clip of the song around it, and only the window is kept."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from models.acestep.checkpoint import Job
from models.acestep.order import LONGEST_SPAN, NO_WORDS, SHORTEST_SPAN, Hints, Order, tagged
from models.arranging.harmonising import harmonise
from models.editing import mixing
from models.editing.context import Source, has_words
from models.editing.engine import Candidate, Change, Task, Tools
from models.editing.neural import change_of, lyrics_for, notices_of
from models.errors import InputError
from models.lyrics.sheet import Stanza, TypedLine
from models.music.accompaniment import Accompaniment
from models.music.chart import opening_key
from models.music.grid import Floats
from models.music.timeline import Timeline
from models.separating import separated
from models.signals import SILENT, as_speech, excerpt, loudness, power, with_channels
from models.transcribing import score_of_melody, score_of_music
from models.transcription.pitch import PitchTrack

_AROUND = 15  # seconds of the song that it hears on each side
_MOST_GAIN = 16.0  # as a power; a stem that needs more is only hiss


def jobs_for(task: Task) -> list[Job]:
    """In the order that they are done. Raises InputError for a task that ACE-Step cannot do."""
    (start, end), source, change = task.context.region.seconds, task.context.source, change_of(task)
    if not SHORTEST_SPAN <= round(end - start, 3) <= LONGEST_SPAN:
        raise InputError("end", f"ACE-Step paints regions of {SHORTEST_SPAN} to {LONGEST_SPAN} seconds")
    if source == Source.VOCAL:
        return [Job.REPAINT] * (change != Change.ACCOMPANIMENT) + [Job.ADD_BACKING] * (change != Change.VOCAL)
    return [Job.ADD_VOCAL if change == Change.VOCAL else Job.REPAINT]


class AceStepEngine:
    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools, self._context = task, tools, task.context
        self._change, self._jobs, region = change_of(task), jobs_for(task), task.context.region
        self._painter = tools.painter(self._jobs)
        self._first = max(region.start - _AROUND * region.rate, 0)
        stop = min(region.end + _AROUND * region.rate, max(task.context.recording.length, region.end))
        self._clip = task.context.recording.read(self._first, stop)
        self._span = region.start - self._first, region.end - self._first
        self._paintings = self._done = 0  # for this take

    def candidates(self, count: int, chance: np.random.Generator) -> list[Candidate]:
        lyrics = lyrics_for(self._task, self._tools, chance)
        self._paintings, self._done = count * len(self._jobs), 0
        lines, notices = [line.text for line in lyrics], notices_of(self._task)
        return [Candidate(self._window(lyrics, chance), lines, notices=notices) for _ in range(count)]

    def _window(self, lyrics: Sequence[TypedLine], chance: np.random.Generator) -> Floats:
        context, inside = self._context, self._context.region.inside
        if self._jobs == [Job.ADD_VOCAL]:
            stem = self._painted(Job.ADD_VOCAL, self._clip - self._vocal, tagged([Stanza(lines=tuple(lyrics))]), chance)
            sung = self._in_window(stem)[inside]
            return context.backing + mixing.with_new_vocal(context, self._change, sung, context.backing, _MOST_GAIN)
        if self._change == Change.ACCOMPANIMENT and context.source != Source.VOCAL:
            return context.vocal + self._in_window(self._repainted(self._clip - self._vocal, NO_WORDS, chance))
        song = self._repainted(self._clip, self._among_old_words(lyrics), chance) if lyrics else self._clip
        if Job.ADD_BACKING not in self._jobs:
            return self._in_window(song)
        # What it returns may hold its own copy of the voice, which would double the real one.
        band = self._in_window(self._painted(Job.ADD_BACKING, song, NO_WORDS, chance))
        band -= separated(band, context.region.rate, context.split, context.working)
        return self._in_window(song) + mixing.as_backing(context, band, _MOST_GAIN)

    def _repainted(self, source: Floats, lyrics: str, chance: np.random.Generator) -> Floats:
        """With the gain that brings what it kept back to the song's own level."""
        painted, rate = self._painted(Job.REPAINT, source, lyrics, chance), self._context.region.rate
        old, new = (loudness(np.delete(each, slice(*self._span), axis=0), rate) for each in (source, painted))
        return painted * np.float32(min(old / new, _MOST_GAIN) ** 0.5 if old * new else 1)

    def _painted(self, job: Job, source: Floats, lyrics: str, chance: np.random.Generator) -> Floats:
        context, done, self._done = self._context, self._done, self._done + 1
        sound = self._task.wishes.sound or self._description(job, lyrics)
        order = Order(job, sound, lyrics, self._hints, context.region.rate, len(source), source, self._span)
        if job == Job.ADD_VOCAL and context.singer:
            order = replace(order, reference=np.concatenate([each.samples for each in context.singer]))
        seed = int(chance.integers(2**32))
        stereo = self._painter.paint(order, seed, lambda share: self._tools.progress((done + share) / self._paintings))
        return with_channels(stereo, context.recording.channels)

    def _description(self, job: Job, lyrics: str) -> str:
        if job == Job.ADD_VOCAL or (job == Job.REPAINT and self._context.source == Source.VOCAL):
            return "a clear lead vocal, a cappella"
        return "an instrumental backing for a song" if lyrics == NO_WORDS else "a song with a clear lead vocal"

    def _in_window(self, clip: Floats) -> Floats:
        return excerpt(clip, *(sample - self._first for sample in self._context.region.window))

    @cached_property
    def _vocal(self) -> Floats:
        return self._context.vocal_in(self._clip, self._first)

    def _among_old_words(self, lyrics: Sequence[TypedLine]) -> str:
        """Lyrics have no times, so it must be given those of the whole clip."""
        before, after = self._old_words
        return tagged([Stanza(lines=(*before, *lyrics, *after))])

    @cached_property
    def _old_words(self) -> list[list[TypedLine]]:
        context, rate, sides = self._context, self._context.region.rate, []
        for side in (slice(self._span[0]), slice(self._span[1], None)):
            samples = self._clip[side]
            is_sung = len(samples) > rate and has_words(samples, context.singing_in(self._vocal[side]))
            text = context.ear.words(as_speech(samples, rate), context.working) if is_sung else ""
            sides.append([TypedLine(text.strip(), [])] * bool(text.strip()))
        return sides

    @cached_property
    def _hints(self) -> Hints:
        context, rate = self._context, self._context.region.rate
        key = opening_key(self._task.wishes.key)
        if power(self._clip) < SILENT:
            return Hints(key=key)
        speech, start, is_vocal = as_speech(self._clip, rate), self._first / rate, context.source == Source.VOCAL
        if is_vocal:
            score = score_of_melody(PitchTrack.of(speech, context.working).notes, start, context.pulse)
        else:
            score = score_of_music(speech, start, context.pulse)
        if not (score.tracks or isinstance(context.pulse, Timeline)):
            return Hints(key=key)
        timeline, beat = score.timeline, score.timeline.beat(context.region.start / rate)
        if score.tracks and not key:
            notes = score.tracks[0].notes
            if is_vocal:
                heard = harmonise(notes, timeline, notes[0].start, score.end)
            else:
                heard = Accompaniment.played(notes, timeline, score.last_bar_end)
            nearest = min(max(beat, notes[0].start), notes[-1].start)
            key = next(change.key for change in reversed(heard.changes) if change.start <= nearest)
        return Hints.at(beat, timeline, key)
