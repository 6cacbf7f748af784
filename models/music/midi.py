"""Standard MIDI files, in and out."""

import io
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import mido
from mido.midifiles import meta

from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline

MAX_BEATS = 20_000
MAX_BARS = 10_000
_BANK, _SUSTAIN = 0, 64
_CLIP_RESOLUTION = 1920  # ticks a beat, as in Ardour
_MEMO = b"\x7dSongbridge"  # it opens our sequencer-specific event, with the id that is free for anyone's use

_Event = tuple[float, mido.Message | mido.MetaMessage]  # with its beat


class MetaSpec_key_signature(meta.MetaSpec_key_signature):  # type: ignore[misc]
    """mido gives up on a whole file for one malformed key signature, and we hear the key ourselves."""

    def decode(self, message: mido.MetaMessage, data: list[int]) -> None:
        try:
            super().decode(message, data)
        except meta.KeySignatureError:
            message.key = "C"


meta.add_meta_spec(MetaSpec_key_signature)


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
    try:
        file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    except (OSError, EOFError, ValueError, LookupError) as error:
        raise ValueError("is not a MIDI file, or is damaged; export it again as a .mid file") from error
    if file.type == 2 or file.ticks_per_beat <= 0:
        raise ValueError("has no single bar grid (type 2, or SMPTE time); export it as type 0 or 1 in beats")
    reader = _Reader(file.ticks_per_beat)
    for events in file.tracks:
        reader.read_track(events)
    return within_limits(reader.score())


def within_limits(score: Score) -> Score:
    if not score.tracks:
        raise ValueError("has no notes; export the tracks that play")
    shortest_bar = min(meter.bar_length for meter in score.timeline.meters)
    if score.end > MAX_BEATS or shortest_bar < 1 / 8 or len(score.timeline.bars(score.end)) > MAX_BARS:
        raise ValueError(f"is past the limit of {MAX_BEATS:,} beats or {MAX_BARS:,} bars; export a part of it")
    return score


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

    def read_track(self, events: mido.MidiTrack) -> None:
        name = _utf8(events.name).strip("\0 ")
        channels = [Track(name, channel) for channel in range(16)]
        texts: dict[str, list[Text]] = defaultdict(list)
        held: dict[tuple[int, int], deque[tuple[float, int]]] = defaultdict(deque)
        pedal_down: dict[int, float] = {}
        tick, beat = 0, 0.0
        for event in events:
            tick += event.time
            beat = tick / self.resolution
            match event.type:
                case "note_on" if event.velocity:
                    held[event.channel, event.note].append((beat, event.velocity))
                case "note_on" | "note_off" if held[event.channel, event.note]:
                    start, velocity = held[event.channel, event.note].popleft()
                    channels[event.channel].notes.append(Note(start, beat, event.note, velocity))
                case "control_change" if event.control == _SUSTAIN and event.value >= 64:
                    pedal_down.setdefault(event.channel, beat)
                case "control_change" if event.control == _SUSTAIN and event.channel in pedal_down:
                    channels[event.channel].pedal.append((pedal_down.pop(event.channel), beat))
                case "control_change" if event.control == _BANK:
                    channels[event.channel].bank = event.value
                case "program_change":
                    channels[event.channel].program = event.program
                case "set_tempo" if event.tempo:
                    self.tempos[beat] = Tempo(beat, event.tempo / 1e6)
                case "time_signature" if event.numerator:
                    # A meter written a tick late must not leave a sliver of a bar before it.
                    barline = round(beat * 8) / 8
                    self.meters[barline] = Meter(barline, event.numerator, event.denominator)
                case "marker" if name_of_section := _utf8(event.text).strip("\0 "):
                    self.markers.append(Text(beat, name_of_section))
                case "sequencer_specific" if tick == 0 and bytes(event.data).startswith(_MEMO):
                    self.memo = bytes(event.data).removeprefix(_MEMO)
                case "lyrics" | "text":
                    texts[event.type].append(Text(beat, _utf8(event.text).replace("\0", ""), event.type == "lyrics"))
        for (channel, pitch), unreleased in held.items():
            channels[channel].notes += [Note(start, beat, pitch, velocity) for start, velocity in unreleased]
        for channel, down in pedal_down.items():
            channels[channel].pedal.append((down, beat))
        for track in channels:
            track.notes.sort(key=lambda note: (note.start, note.pitch))
            track.lyrics = list(texts.values())
        self.tracks += [track for track in channels if track.notes]
        self.lyrics += texts.values()

    def score(self) -> Score:
        timeline = Timeline(
            tuple(self.tempos[beat] for beat in sorted(self.tempos)),
            tuple(self.meters[beat] for beat in sorted(self.meters)),
        )
        markers = sorted(self.markers, key=lambda marker: marker.start)
        return Score(timeline, self.tracks, self.lyrics, self.resolution, markers, self.memo)


def _utf8(text: str) -> str:
    """mido hands over the file's bytes as Latin-1."""
    return text.encode("latin-1").decode(errors="replace")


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
