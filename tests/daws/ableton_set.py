"""The part of Live's object model that the script may use, by version, from the API stubs of 11.0 to 12.3.

Any other name is an AttributeError. So is a call that this version lacks. What would damage a real Set raises too.
"""

import os
from collections import namedtuple

WarpMarker = namedtuple("WarpMarker", "beat_time sample_time")
MidiNote = namedtuple("MidiNote", "pitch start_time duration velocity mute")


def specify_note(*, pitch, start_time, duration, velocity, mute):
    assert isinstance(pitch, int) and isinstance(mute, bool) and duration > 0
    return MidiNote(pitch, start_time, duration, float(velocity), mute)


class Thing:
    """`facts` are what a script can read. Tests change them there; a script can set only `settable`, and only in a
    tick and an undo step."""

    settable = ()
    since = {}  # noqa: RUF012

    def __init__(self, song, **facts):
        vars(self).update(song=song or self, facts=facts, deleted=False)

    def __getattr__(self, name):
        if self.deleted:
            raise RuntimeError("Python argument types did not match C++ signature")
        if self.song.version < self.since.get(name, ()):
            raise AttributeError(name)
        if name in self.facts:
            value = self.facts[name]
            return tuple(value) if isinstance(value, list) else value
        return object.__getattribute__(self, "_" + name)

    def __setattr__(self, name, value):
        assert name in self.settable and type(value) is type(self.facts[name]), name
        old = self.facts[name]
        self.song.record(lambda: self.facts.update({name: old}))
        self.facts[name] = value

    def __eq__(self, other):
        return self is other or (other is None and self.deleted)

    __hash__ = None

    def delete(self, siblings):
        siblings[:] = [thing for thing in siblings if thing is not self]
        vars(self)["deleted"] = True

    def joining(self, siblings):
        self.song.record(lambda: self.delete(siblings))
        siblings.append(self)
        return self


class Clip(Thing):
    settable = ("name", "warping", "gain")

    def __init__(self, song, length, start=None, path=None, **facts):
        own = {"name": "", "muted": False, "looping": True, "start_marker": 0, "loop_start": 0, "loop_end": length}
        own.update(is_midi_clip=not path, is_audio_clip=bool(path), is_arrangement_clip=start is not None)
        own.update(start_time=start or 0, end_time=(start or 0) + length)
        audio = {
            "file_path": path,
            "warping": True,
            "warp_markers": [],
            "gain": 0.4,
            "pitch_coarse": 0,
            "pitch_fine": 0,
        }
        own.update(audio if path else {})
        super().__init__(song, **{**own, **facts})
        vars(self)["notes"] = []

    def _get_notes_extended(self, from_pitch, pitch_span, from_time, time_span):
        assert self.is_midi_clip and isinstance(from_pitch, int) and isinstance(pitch_span, int)
        pitches, end = range(from_pitch, from_pitch + pitch_span), from_time + time_span
        return tuple(note for note in self.notes if note.pitch in pitches and from_time <= note.start_time < end)

    def _add_new_notes(self, notes):
        assert self.is_midi_clip and isinstance(notes, tuple) and all(isinstance(note, MidiNote) for note in notes)
        self.song.record(self.notes.clear)
        self.notes.extend(notes)


def _audio_clip(song, path, start=None):
    assert isinstance(path, str) and os.path.isabs(path)  # noqa: PTH117
    seconds = os.stat(path).st_size / 3 / 48_000  # noqa: PTH116
    return Clip(song, seconds * song.tempo / 60 - 0.01, start, path)


class ClipSlot(Thing):
    since = {"create_audio_clip": (11, 3, 25)}  # noqa: RUF012

    def __init__(self, track):
        super().__init__(track.song, clip=None, has_clip=False)
        vars(self)["track"] = track

    def fill(self, clip):
        if self.has_clip or clip.is_midi_clip != self.track.has_midi_input:
            raise RuntimeError("This clip cannot go here")
        self.facts.update(clip=clip, has_clip=True)
        return clip

    def empty(self):
        if self.has_clip:
            self.clip.delete([])
        self.facts.update(clip=None, has_clip=False)

    def _create_clip(self, length):
        self.song.record(self.empty)
        clip = self.fill(Clip(self.song, length))
        return clip if self.song.version >= (11, 1) else None

    def _create_audio_clip(self, path):
        self.song.record(self.empty)
        return self.fill(_audio_clip(self.song, path))

    def _delete_clip(self):
        self.song.record(lambda: None)
        self.empty()


class TakeLane(Thing):
    def place(self, clip):
        if self.song.frozen or clip.is_midi_clip != self.holds_midi:
            raise RuntimeError("Clips cannot be created on frozen tracks")
        for other in self.arrangement_clips:
            assert not (other.start_time < clip.end_time - 1e-4 and clip.start_time < other.end_time - 1e-4), "it cuts"
        return clip.joining(self.facts["arrangement_clips"])

    def _create_midi_clip(self, start, length):
        return self.place(Clip(self.song, length, start))

    def _create_audio_clip(self, path, start):
        clip = self.place(_audio_clip(self.song, path, start))
        return clip if self.song.version >= (12, 2) else None


class Track(TakeLane):
    settable = ("name",)
    since = {  # noqa: RUF012
        "create_audio_clip": (11, 3, 25),
        "create_midi_clip": (12, 1, 10),
        "create_take_lane": (12, 2),
        "take_lanes": (12, 2),
    }

    def __init__(self, song, name, is_midi=True, **facts):
        own = {"mute": False, "solo": False, "is_foldable": False, "group_track": None, "has_midi_input": is_midi}
        super().__init__(song, name=name, arrangement_clips=[], **{**own, **facts})
        self.facts["clip_slots"] = [ClipSlot(self) for _ in song.scenes]
        vars(self).update(holds_midi=is_midi, lanes=[])
        self.facts["take_lanes"] = self.lanes

    def _create_take_lane(self):
        lane = TakeLane(self.song, arrangement_clips=[])
        vars(lane)["holds_midi"] = self.holds_midi
        return lane.joining(self.lanes)

    def _duplicate_clip_to_arrangement(self, clip, beat):
        copy = Clip(self.song, clip.loop_end, beat, name=clip.name)
        copy.notes.extend(clip.notes)
        return self.place(copy)


class Song(Thing):
    since = {"file_path": (11, 3, 25)}  # noqa: RUF012

    def __init__(self, version, path):
        vars(self).update(version=version, history=[], step=None, may_change=False, frozen=False, most_tracks=16)
        super().__init__(None, file_path=path, tempo=100.0, signature_numerator=4, signature_denominator=4)
        self.facts.update(loop=False, loop_start=0.0, loop_length=16.0, is_playing=False, tracks=[], cue_points=[])
        self.facts.update(scenes=[Thing(self)], view=Thing(self, detail_clip=None, selected_track=None))

    def record(self, undo):
        assert self.may_change, "Changes cannot be triggered by notifications"
        if self.step is None:
            self.history.append([undo])
        else:
            self.step.append(undo)

    def _begin_undo_step(self):
        assert self.step is None
        vars(self)["step"] = []

    def _end_undo_step(self):
        self.history.extend([self.step] if self.step else [])
        vars(self)["step"] = None

    def _undo(self):
        for undo in reversed(self.history.pop()):
            undo()

    def add_track(self, index, is_midi):
        assert index == -1, "the user's tracks would move"
        if len(self.tracks) >= self.most_tracks:
            raise RuntimeError("Couldn't create track")
        return Track(self, "", is_midi).joining(self.facts["tracks"])

    def _create_midi_track(self, index):
        return self.add_track(index, True)

    def _create_audio_track(self, index):
        return self.add_track(index, False)

    def _create_scene(self, index):
        assert index == -1
        for track in self.tracks:
            ClipSlot(track).joining(track.facts["clip_slots"])
        return Thing(self).joining(self.facts["scenes"])
