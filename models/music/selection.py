"""What a DAW script captured, turned into the notes that the composer hears. Times are beats."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from models.music.midi import MAX_BEATS, Score, Text, Track, check_note_count, within_limits
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline
from models.music.tracks import is_unpitched

MOST_SOUNDS = 2000
RESOLUTION = 960  # ticks a beat
_CONTEXT = 64  # beats to each side, which help to hear the key
_PICKUP, _REST = 2, 0.5  # beats
_SLACK = 1e-3  # beats; hosts that keep time in seconds miss the barline by a little
_QUICKEST, _SLOWEST = 0.03, 15.1  # seconds a beat; a MIDI file cannot hold much longer ones
_STEADY = 6e-5  # seconds by which a step may differ within one tempo, since hosts round to samples

Beat = Annotated[float, Field(ge=-1e6, le=1e6)]
Byte = Annotated[int, Field(ge=0, le=127)]
Channel = Annotated[int, Field(ge=0, le=15)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Clip(_Strict):
    """`start` and `end` are its edges in the song. Other times are its own, and `shift` makes them the song's."""

    track: str = ""
    track_number: int = 0
    start: Beat
    end: Beat
    shift: Beat = 0
    loop: tuple[Beat, Beat] | None = None  # what lies before it plays once, and what lies after it never
    transpose: int = 0
    opaque: bool = False  # it silences the clips of its track that are listed before it
    notes: list[tuple[Beat, Beat, Byte, Byte, Channel]] = []  # start, end, pitch, velocity, channel
    pedal: list[tuple[Beat, Byte, Channel]] = []
    lyrics: list[tuple[Beat, str]] = []
    words: str = ""  # for a host that has no lyric events
    chosen: bool = False  # it holds the melody that is to be worked on, and the others its accompaniment

    def moments(self, time: float, first: float, last: float) -> Iterator[float]:
        """The song's beats, from `first` to before `last`, at which this time of the clip comes round."""
        if not self.loop or time < self.loop[0] - _SLACK:
            if first <= time + self.shift < last:
                yield time + self.shift
        elif time < self.loop[1] - _SLACK:
            period, once = self.loop[1] - self.loop[0], time + self.shift
            for turn in range(max(math.ceil((first - once) / period), 0), math.ceil((last - once) / period)):
                yield once + turn * period

    def heard(self, first: float, last: float) -> Iterator[tuple[int, Note]]:
        """Each note with its channel, cut to the clip's edges."""
        first, last, cut = max(first, self.start), min(last, self.end), self.loop[1] if self.loop else math.inf
        for start, end, pitch, velocity, channel in self.notes:
            length, pitch = min(end, cut) - start, pitch + self.transpose
            if length > 0 and 0 <= pitch <= 127:
                for beat in self.moments(start, first - length + _SLACK, last - _SLACK):
                    span = round(max(beat, self.start, 0), 6), round(min(beat + length, self.end), 6)
                    yield channel, Note(*span, pitch, max(velocity, 1))

    @property
    def events(self) -> float:
        """How many it holds once played out, at most."""
        turns = (self.end - self.start) / max(self.loop[1] - self.loop[0], 1e-9) if self.loop else 1
        return max(turns, 0) * (len(self.notes) + len(self.pedal) + len(self.lyrics))


class Sound(_Strict):
    """An audio clip. Its times are seconds."""

    track: str = ""
    files: Annotated[list[str], Field(min_length=1)]  # one, or one for each channel
    start: Annotated[float, Field(ge=-1e5, le=1e5)]  # in the song
    length: Annotated[float, Field(ge=0, le=1e5)]
    offset: Annotated[float, Field(ge=-1e5, le=1e5)] = 0  # in the file
    gain: Annotated[float, Field(ge=-1e6, le=1e6)] = 1
    opaque: bool = False  # as for a MIDI clip
    plain: bool = True  # it plays its file as that is: not stretched, transposed, looped or reversed
    chosen: bool = False  # it lies on the track that is to be edited


class Selection(_Strict):
    start: Annotated[float, Field(ge=0, le=MAX_BEATS)]
    end: Annotated[float, Field(gt=0, le=MAX_BEATS)]
    seconds: Annotated[list[tuple[Beat, float]], Field(min_length=2)]  # when some beats fall, from beat 0 on
    meters: list[tuple[Beat, Annotated[int, Field(ge=1, le=255)], Literal[1, 2, 4, 8, 16, 32, 64]]] = [(0, 4, 4)]
    markers: list[tuple[Beat, str]] = []
    clips: list[Clip]
    sounds: Annotated[list[Sound], Field(max_length=MOST_SOUNDS)] = []
    tight: bool = False  # results should be no longer than their sound, since they would cut into their neighbours

    @classmethod
    def parse(cls, text: str) -> "Selection":
        try:
            selection = cls.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(
                f"cannot be read at {'.'.join(map(str, fault['loc']))!r}: {fault['msg'].lower()}"
            ) from None
        if selection.end <= selection.start:
            raise ValueError("is empty; select some bars or a MIDI clip")
        check_note_count(sum(clip.events for clip in selection.clips))
        _check_maps(selection.seconds, selection.meters)
        return selection

    @property
    def timeline(self) -> Timeline:
        return Timeline(_tempos(self.seconds), _meters(self.meters))

    @property
    def seconds_selected(self) -> tuple[float, float]:
        timeline = self.timeline
        return timeline.seconds(self.start), timeline.seconds(self.end)

    def score(self, as_melody: bool) -> Score:
        """A melody is the notes that start in the selection. An accompaniment keeps what is played around it.

        It has no tracks if there is only audio to be heard.
        """
        reach = _PICKUP + _REST if as_melody else _CONTEXT
        tracks: list[Track] = []
        lyrics: list[list[Text]] = []
        in_order = sorted(self.clips, key=lambda clip: clip.track_number)
        for _, clips in groupby(in_order, lambda clip: clip.track_number):
            channels, texts = _play(list(clips), self.start - reach, self.end + reach * (not as_melody))
            for track in channels if as_melody else ():
                track.notes = _with_pickup(track.notes, self.start)
            channels = [track for track in channels if track.notes]
            if as_melody and channels:
                opening = min(track.notes[0].start for track in channels)
                if sung := [text for text in texts if text.start >= opening - _REST / 4]:
                    lyrics.append(sung)
                    for track in channels:
                        track.lyrics = [sung]
            tracks += channels
        markers = [Text(beat, name) for beat, name in sorted(self.markers) if name.strip()]
        playing = [t for t in tracks if any(note.start < self.end and note.end > self.start for note in t.notes)]
        if self.sounds and all(map(is_unpitched, playing)):
            return Score(self.timeline, [], [], RESOLUTION, markers)
        if not playing:
            raise ValueError("has no notes that can be heard; select MIDI that is not muted")
        return within_limits(Score(self.timeline, tracks, lyrics, RESOLUTION, markers))

    def bars(self, score: Score) -> tuple[int, int]:
        """Those that are at least half selected, as far as the music goes, so that a pickup adds none."""
        return self.bars_until(score.timeline, min(self.end, score.last_bar_end))

    def bars_until(self, timeline: Timeline, end: float) -> tuple[int, int]:
        bars = timeline.bars(end)
        shares = {b.number: (min(b.end, self.end) - max(b.start, self.start)) / (b.end - b.start) for b in bars}
        enough = min(max(shares.values()), 0.5 + _SLACK)
        numbers = [number for number, share in shares.items() if share >= enough]
        return numbers[0], numbers[-1]

    def parted(self) -> tuple["Selection", "Selection"]:
        """The chosen clips, whole, and what plays with them. If none is chosen, all of them are the melody."""
        own, others = ([clip for clip in self.clips if clip.chosen == chosen] for chosen in (True, False))
        if not own:
            return self, self.model_copy(update={"clips": [], "sounds": []})
        start, end = max(min(clip.start for clip in own), 0), max(clip.end for clip in own)
        melody = {"clips": own, "sounds": [], "start": start, "end": end}
        sounds = [sound for sound in self.sounds if sound.plain]
        backing = {"clips": others, "sounds": sounds, "start": min(start, self.start), "end": max(end, self.end)}
        return self.model_copy(update=melody), self.model_copy(update=backing)

    @property
    def is_of_whole_clips(self) -> bool:
        """Whether it starts and ends with chosen ones."""
        own = [clip for clip in self.clips if clip.chosen]
        starts, ends = (abs(clip.start - self.start) for clip in own), (abs(clip.end - self.end) for clip in own)
        return max(min(starts, default=1), min(ends, default=1)) < _SLACK

    @property
    def is_sounding(self) -> bool:
        return bool(self.sounds) or any(next(clip.heard(self.start, self.end), None) for clip in self.clips)

    @property
    def words(self) -> str:
        return "\n".join(clip.words for clip in sorted(self.clips, key=lambda clip: clip.start) if clip.words)


def _play(clips: Sequence[Clip], first: float, last: float) -> tuple[list[Track], list[Text]]:
    """The clips of one track, as a track for each channel and the lyrics that they share."""
    channels = [Track(clips[0].track, channel) for channel in range(16)]
    notes: list[tuple[int, Note]] = []
    texts: list[Text] = []
    covered: list[float] = []  # the beats at which the later opaque clips start and end, in turn
    for clip in reversed(clips):
        inside = max(first, clip.start) - _SLACK, min(last, clip.end) - _SLACK
        notes[:0] = (pair for pair in clip.heard(first, last) if not bisect_right(covered, pair[1].start) % 2)
        lyrics = (Text(beat, text) for time, text in clip.lyrics for beat in clip.moments(time, *inside))
        texts[:0] = (text for text in lyrics if not bisect_right(covered, text.start) % 2)
        if clip.opaque and clip.start < clip.end:
            before, after = bisect_left(covered, clip.start), bisect_right(covered, clip.end)
            covered[before:after] = [clip.start] * (before % 2 == 0) + [clip.end] * (after % 2 == 0)
        presses = ((own, beat, value) for time, value, own in clip.pedal for beat in clip.moments(time, *inside))
        for channel, moves in groupby(sorted(presses), lambda press: press[0]):
            turns = [next(run) for _, run in groupby(moves, lambda press: press[2] >= 64)]
            for (_, down, value), (_, up, _) in pairwise([*turns, (channel, clip.end, 0)]):
                channels[channel].pedal += [(down, up)] * (value >= 64)
    for channel, note in sorted(notes, key=lambda pair: (pair[1].start, pair[1].pitch)):
        channels[channel].notes.append(note)
    for track in channels:
        track.pedal.sort()
    return channels, sorted(texts, key=lambda text: text.start)


def _with_pickup(notes: Sequence[Note], start: float) -> list[Note]:
    """The notes from `start` on, and any just before them that follow a rest and lead straight in."""
    inside = first = sum(note.start < start - _SLACK for note in notes)
    while 0 < first < len(notes) and notes[first].start - notes[first - 1].end < _REST:
        first -= 1
    is_pickup = first < inside and notes[first].start >= start - _PICKUP - _SLACK
    return list(notes[first if is_pickup else inside :])


def _check_maps(seconds: Sequence[tuple[float, float]], meters: Sequence[tuple[float, int, int]]) -> None:
    steps = ((b - a, t - s) for (a, s), (b, t) in pairwise(seconds))
    if seconds[0] != (0, 0) or not all(0 < _QUICKEST * beats < time < _SLOWEST * beats for beats, time in steps):
        raise ValueError("needs seconds that start with [0, 0] and rise, at 4 to 2000 beats a minute")
    if not meters or meters[0][0] != 0 or any(after[0] <= row[0] for row, after in pairwise(meters)):
        raise ValueError("needs meters that start at beat 0 and are in order")


def _tempos(seconds: Sequence[tuple[float, float]]) -> tuple[Tempo, ...]:
    """A ramp becomes steps. Each is exact at both of its ends, so no error builds up."""
    tempos: list[Tempo] = []
    began = 0.0
    for (beat, second), (next_beat, next_second) in pairwise(seconds):
        if not tempos or abs(next_second - second - tempos[-1].seconds_per_beat * (next_beat - beat)) > _STEADY:
            tempos.append(Tempo(beat))
            began = second
        tempos[-1] = replace(tempos[-1], seconds_per_beat=(next_second - began) / (next_beat - tempos[-1].start))
    return tuple(tempos)


def _meters(rows: Sequence[tuple[float, int, int]]) -> tuple[Meter, ...]:
    """Scripts may list every bar. Only a new meter, or a bar that was cut short, is a change."""
    meters = [Meter(*rows[0])]
    for beat, numerator, denominator in rows[1:]:
        last = meters[-1]
        off_the_bar = abs(math.remainder(beat - last.start, last.bar_length)) > _SLACK
        if off_the_bar or (numerator, denominator) != (last.numerator, last.denominator):
            meters.append(Meter(round(beat * 48) / 48, numerator, denominator))
    return tuple(meters)
