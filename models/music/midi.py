"""Standard MIDI files, in and out."""

import io
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import mido

from models.music import smf
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline

MAX_BEATS, MAX_BARS = 20_000, 10_000
MAX_NOTES, MAX_TRACKS = 200_000, 500  # only tracks that have notes count
SHORTEST_BAR = 1 / 8  # beats
_BANK, _SUSTAIN = 0, 64
_CLIP_RESOLUTION = 1920  # ticks a beat, as in Ardour
_MEMO = b"\x7dSongbridge"  # it opens our sequencer-specific event, with the id that is free for anyone's use

_Event = tuple[float, mido.Message | mido.MetaMessage]  # with its beat


@dataclass(frozen=True)
class Text:
    start: float  # beats
    text: str
    is_lyric: bool = True  # or a plain text event, which karaoke files also use for words


@dataclass(eq=False)
class Track:
    """One channel of one track of the file, so that a type 0 file has several too."""

    name: str
    channel: int  # from 0
    program: int = 0
    bank: int = 0
    notes: list[Note] = field(default_factory=list)  # as keyed, without the pedal
    pedal: list[tuple[float, float]] = field(default_factory=list)  # beats at which it goes down and up
    lyrics: list[list[Text]] = field(default_factory=list)  # those of `Score.lyrics` that share its track


@dataclass(frozen=True)
class Score:
    timeline: Timeline
    tracks: list[Track]  # only those with notes
    lyrics: list[list[Text]] = field(default_factory=list)  # a list for each track and kind of text event
    resolution: int = 480  # ticks a beat
    markers: list[Text] = field(default_factory=list)  # the names of sections, in order
    memo: bytes = b""  # a take's record of how it was drafted

    @property
    def end(self) -> float:
        return max(note.end for track in self.tracks for note in track.notes)

    @property
    def last_bar_end(self) -> float:
        """A note that rings a moment over adds no bar."""
        return self.timeline.bars(max(self.end - 0.25, 1e-3))[-1].end


def parse_midi(data: bytes) -> Score:
    """Raises ValueError, with the remedy, for anything that cannot be drafted on."""
    file = smf.MidiFile.parse(data)
    if file.kind == 2 or file.resolution <= 0:
        raise ValueError("has no single bar grid (type 2, or SMPTE time); export it as type 0 or 1 in beats")
    reader = _Reader(file.resolution)
    for track in file.tracks:
        reader.read_track(track)
    return within_limits(reader.score())


def within_limits(score: Score) -> Score:
    if not score.tracks:
        raise ValueError("has no notes; export the tracks that play")
    if len(score.tracks) > MAX_TRACKS:
        raise ValueError(f"has over {MAX_TRACKS} tracks that play; export those that carry the harmony")
    check_note_count(sum(len(track.notes) for track in score.tracks))
    check_extent(score.timeline, score.end)
    return score


def check_note_count(count: float) -> None:
    if count > MAX_NOTES:
        raise ValueError(f"holds over {MAX_NOTES:,} notes; use fewer tracks, or a part of the song")


def check_extent(timeline: Timeline, end: float) -> None:
    """Time and memory grow with the distance from the song's start, however little is played."""
    if min(meter.bar_length for meter in timeline.meters) < SHORTEST_BAR:
        raise ValueError("has bars shorter than the limit of 1/32; set the meter that the music is felt in")
    if end > MAX_BEATS or len(timeline.bars(end)) > MAX_BARS:
        raise ValueError(f"is past the limit of {MAX_BEATS:,} beats or {MAX_BARS:,} bars; use an earlier part of it")


class _Reader:
    def __init__(self, resolution: int) -> None:
        self.resolution = resolution
        # Keyed by beat, so that the last of several events on one tick wins.
        self.tempos = {0.0: Tempo()}
        self.meters = {0.0: Meter()}
        self.tracks: list[Track] = []
        self.lyrics: list[list[Text]] = []
        self.markers: list[Text] = []
        self.memo = b""
        self._note_count = 0

    def read_track(self, chunk: bytes) -> None:
        channels: dict[int, Track] = defaultdict(lambda: Track("", 0))
        texts: dict[int, list[Text]] = defaultdict(list)
        held: dict[tuple[int, int], deque[tuple[float, int]]] = defaultdict(deque)
        pedal_down: dict[int, float] = {}
        names, beat = [], 0.0
        for tick, status, kind, data in smf.events_of(chunk):
            beat = tick / self.resolution
            match status:
                case smf.NOTE_ON if data[1]:
                    held[kind, data[0]].append((beat, data[1]))
                    self._note_count += 1
                    check_note_count(self._note_count)
                case smf.NOTE_ON | smf.NOTE_OFF if waiting := held[kind, data[0]]:
                    start, velocity = waiting.popleft()
                    channels[kind].notes.append(Note(start, beat, data[0], velocity))
                case smf.CONTROL if data[0] == _SUSTAIN and data[1] >= 64:
                    pedal_down.setdefault(kind, beat)
                case smf.CONTROL if data[0] == _SUSTAIN and kind in pedal_down:
                    channels[kind].pedal.append((pedal_down.pop(kind), beat))
                case smf.CONTROL if data[0] == _BANK:
                    channels[kind].bank = data[1]
                case smf.PROGRAM:
                    channels[kind].program = data[0]
                case smf.META if kind == smf.TRACK_NAME:
                    names.append(_name(data))
                case smf.META if kind in (smf.LYRIC, smf.TEXT):
                    texts[kind].append(Text(beat, data.decode(errors="replace").replace("\0", ""), kind == smf.LYRIC))
                case smf.META:
                    self._read_for_the_song(beat, kind, data)
        for (channel, pitch), unreleased in held.items():
            channels[channel].notes += [Note(start, beat, pitch, velocity) for start, velocity in unreleased]
        for channel, down in pedal_down.items():
            channels[channel].pedal.append((down, beat))
        for channel, track in sorted(channels.items()):
            if track.notes:
                track.notes.sort(key=lambda note: (note.start, note.pitch))
                name = names[0] if names else ""
                self.tracks.append(replace(track, name=name, channel=channel, lyrics=list(texts.values())))
        self.lyrics += texts.values()

    def _read_for_the_song(self, beat: float, kind: int, data: bytes) -> None:
        match kind:
            case smf.TEMPO | smf.METER if len(data) < 3:
                raise ValueError(smf.DAMAGED)
            case smf.TEMPO if microseconds := int.from_bytes(data[:3]):
                self.tempos[beat] = Tempo(beat, microseconds / 1e6)
            case smf.METER if data[0]:
                # A meter written a tick late must not leave a sliver of a bar before it.
                barline = round(beat * 8) / 8
                self.meters[barline] = Meter(barline, data[0], 2 ** data[1])
            case smf.MARKER if name := _name(data):
                self.markers.append(Text(beat, name))
            case smf.PRIVATE if beat == 0 and data.startswith(_MEMO):
                self.memo = data.removeprefix(_MEMO)

    def score(self) -> Score:
        timeline = Timeline(
            tuple(self.tempos[beat] for beat in sorted(self.tempos)),
            tuple(self.meters[beat] for beat in sorted(self.meters)),
        )
        markers = sorted(self.markers, key=lambda marker: marker.start)
        return Score(timeline, self.tracks, self.lyrics, self.resolution, markers, self.memo)


def _name(data: bytes) -> str:
    return data.decode(errors="replace").strip("\0 ")


def midi_bytes(score: Score) -> bytes:
    """A type 1 file: the tempo map and meters, then each track with its notes' lyrics."""
    memo = [(0, mido.MetaMessage("sequencer_specific", data=tuple(_MEMO + score.memo)))] if score.memo else []
    markers = [(marker.start, mido.MetaMessage("marker", text=marker.text)) for marker in score.markers]
    tracks = [*_conductor_events(score.timeline), *markers, *memo], *map(_track_events, score.tracks)
    return _file_bytes(tracks, _finer_resolution(score.resolution))


def clip_bytes(notes: list[Note], length: float) -> bytes:
    """One track with no tempo, for a DAW to import. Ardour reads lyrics only from a file's first track."""
    events = [*_track_events(Track("Vocal", 0, notes=notes)), (length, mido.MetaMessage("end_of_track"))]
    return _file_bytes([events], _CLIP_RESOLUTION)


def _file_bytes(tracks: Sequence[Iterable[_Event]], resolution: int) -> bytes:
    file = mido.MidiFile(type=int(len(tracks) > 1), ticks_per_beat=resolution, charset="utf-8")
    for events in tracks:
        track, previous = file.add_track(), 0
        # The sort is stable, so a note ends before the next one starts on the same tick.
        for beat, message in sorted(events, key=lambda event: round(event[0] * file.ticks_per_beat)):
            tick = round(beat * file.ticks_per_beat)
            message.time, previous = tick - previous, tick
            track.append(message)
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def _conductor_events(timeline: Timeline) -> Iterator[_Event]:
    for meter in timeline.meters:
        yield (
            meter.start,
            mido.MetaMessage("time_signature", numerator=meter.numerator, denominator=meter.denominator),
        )
    for tempo in timeline.tempos:
        yield tempo.start, mido.MetaMessage("set_tempo", tempo=round(tempo.seconds_per_beat * 1e6))


def _track_events(track: Track) -> Iterator[_Event]:
    yield 0, mido.MetaMessage("track_name", name=track.name)
    if track.program:
        yield 0, mido.Message("program_change", channel=track.channel, program=track.program)
    for note in track.notes:
        if note.lyric:
            yield note.start, mido.MetaMessage("lyrics", text=note.lyric)
        yield (note.start, mido.Message("note_on", channel=track.channel, note=note.pitch, velocity=note.velocity))
        yield note.end, mido.Message("note_off", channel=track.channel, note=note.pitch)


def _finer_resolution(source: int) -> int:
    """One that holds every tick of the source as well as exact triplets and sixteenths."""
    exact = math.lcm(source, 12)
    return exact * math.ceil(480 / exact) if exact < 2**15 else source
