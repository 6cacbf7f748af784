"""Putting a take into the Set, as one undo step. A new clip would cut into those it overlaps, so none ever does."""

from __future__ import annotations

import math
from typing import Any, Generator, NamedTuple

import Live

from .home import Problem
from .target import GUIDE, VOCAL, WORDLESS, Target, exists

_NEAR = 1e-4  # beats


class Line(NamedTuple):
    """One clip."""

    words: str
    start: float  # beats
    length: float
    notes: list[Any]


class Writer:
    def __init__(self, target: Target, clips: dict[str, Any]) -> None:
        self._song, self._target, self._clips = target.song, target, clips
        start, end = float(clips["start"]), float(clips["end"])
        self.lines: list[Line] = []  # for the Arrangement, where a clip's name is the only place for its words
        self._whole = Line(WORDLESS, start, end - start, [])  # for a Session slot
        self.written: list[Any] = []
        self.remarks: list[str] = []

    def prepare(self) -> Generator[None, None, None]:
        """Yields wherever the work may wait for the next tick."""
        rows = iter(self._clips.get("notes", "").splitlines())
        for count, _, words in (line.partition(" ") for line in self._clips.get("lines", "").splitlines()):
            notes = [tuple(map(float, next(rows).split()[:4])) for _ in range(int(count))]
            start, end = notes[0][0], max(note[1] for note in notes)
            self.lines.append(Line(words, self._whole.start + start, end - start, _specified(notes, start)))
            self._whole.notes.extend(_specified(notes, 0))
            yield
        self._whole = self._whole._replace(words=" / ".join(line.words for line in self.lines if line.words))
        if self._target.in_session:  # it has to loop in step with its source
            last = max((line.start + line.length for line in self.lines), default=self._target.end)
            turns = math.ceil(last / self._target.end - _NEAR)
            self._whole = self._whole._replace(length=turns * self._target.end)

    def write(self, with_guide: bool) -> None:
        self._song.begin_undo_step()
        try:
            if self.lines:
                self._write_notes(self._track(self._clips.get("midi_track", VOCAL), is_midi=True))
            if with_guide and "audio" in self._clips:
                own = self._target.edited if "in_place" in self._clips else None
                self._write_guide(own or self._track(self._clips.get("audio_track", GUIDE), is_midi=False))
        finally:
            self._song.end_undo_step()

    def _track(self, name: str, is_midi: bool) -> Any:
        for track in self._song.tracks:
            if track.name == name and track.has_midi_input == is_midi:
                return track
        try:
            track = self._song.create_midi_track(-1) if is_midi else self._song.create_audio_track(-1)
        except RuntimeError:
            raise Problem(f'Live cannot add another track. Name an empty one "{name}", and try again.') from None
        track.name = name
        return track

    def _place(self, track: Any, start: float, end: float) -> Any:
        """The track if it is free there, else a new take lane, else None for a Session slot."""
        if self._target.in_session:
            return None
        if not any(c.start_time < end - _NEAR and c.end_time > start + _NEAR for c in track.arrangement_clips):
            return track
        if hasattr(track, "create_take_lane"):
            self.remarks.append(f"{track.name} has it in a new take lane.")
            return track.create_take_lane()
        self.remarks.append(f"{track.name} has it in a Session slot, which belongs at {self._position}.")
        return None

    @property
    def _position(self) -> str:
        """As Live's ruler shows it."""
        bar, beat = divmod(self._whole.start * self._song.signature_denominator / 4, self._song.signature_numerator)
        return f"{bar + 1:g}.{beat + 1:g}"

    def _free_slot(self, track: Any) -> Any:
        scenes = list(self._song.scenes)
        first = scenes.index(self._target.scene) if exists(self._target.scene) else 0
        if all(slot.has_clip for slot in list(track.clip_slots)[first:]):
            self._song.create_scene(-1)
        return next(slot for slot in list(track.clip_slots)[first:] if not slot.has_clip)

    def _slot_with(self, track: Any, line: Line) -> Any:
        slot = self._free_slot(track)
        slot.create_clip(line.length)
        _fill(slot.clip, line)
        return slot

    def _write_notes(self, track: Any) -> None:
        place = self._place(track, self.lines[0].start, self.lines[-1].start + self.lines[-1].length)
        if place is None:
            self.written.append(self._slot_with(track, self._whole).clip)
            return
        for line in self.lines:
            if hasattr(place, "create_midi_clip"):
                self.written.append(_fill(place.create_midi_clip(line.start, line.length), line))
            else:
                slot = self._slot_with(track, line)
                self.written.append(track.duplicate_clip_to_arrangement(slot.clip, line.start))
                slot.delete_clip()

    def _write_guide(self, track: Any) -> None:
        path, start = self._clips["audio"], self._whole.start
        if not adds_audio(track):
            self.remarks.append(f"This version of Live cannot add audio. Drag {path} to {self._position}.")
            return
        place = self._place(track, start, start + float(self._clips["audio_seconds"]) * self._song.tempo / 60)
        clip = self._free_slot(track).create_audio_clip(path) if place is None else place.create_audio_clip(path, start)
        if clip is None:  # before Live 12.2
            clip = min(track.arrangement_clips, key=lambda clip: abs(clip.start_time - start))
        clip.warping = False  # it is already in time, whatever tempo Live hears in it
        clip.name = self._clips["name"]
        if "in_place" in self._clips:  # Live's scale of gain is its own, so the daemon heard the audio without it
            clip.gain = min(self._target.sources, key=lambda s: (s.track != track, s.end <= start, s.start)).clip.gain
        self.written.append(clip)


def adds_audio(track: Any) -> bool:
    return hasattr(track, "create_audio_clip")


def _specified(notes: list[tuple[float, ...]], origin: float) -> list[Any]:
    specify = Live.Clip.MidiNoteSpecification
    return [
        specify(pitch=int(pitch), start_time=start - origin, duration=end - start, velocity=velocity, mute=False)
        for start, end, pitch, velocity in notes
    ]


def _fill(clip: Any, line: Line) -> Any:
    clip.add_new_notes(tuple(line.notes))
    clip.name = line.words or WORDLESS
    return clip
