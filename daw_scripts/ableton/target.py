"""What a job is for. Live shows a script neither the time selection nor more than one selected clip."""

from __future__ import annotations

import json
from typing import Any, Generator, NamedTuple

from .home import Problem

VOCAL, GUIDE = "Songbridge vocal", "Songbridge guide"
SINGING = (VOCAL, GUIDE, "Songbridge harmony")  # how the names of our sung tracks begin
REWORKS = ("redo", "continue", "vary", "harmony", "export")
WORDLESS = "Songbridge"  # the name of a clip that has no words
_PITCHES_A_CALL, _NOTES_A_STEP = 4, 200
_FAR = 1e6  # beats
_FURTHER = 64  # beats for which a melody may be continued
_STEADY = 5e-5  # seconds by which warp markers may stray from the tempo and change nothing


def exists(thing: Any) -> bool:
    """A deleted object equals None without being None."""
    return bool(thing != None)  # noqa: E711


class Source(NamedTuple):
    track: Any
    clip: Any
    start: float  # beats
    end: float


class Target:
    edited: Any = None  # the track whose audio is to be edited
    melody: Any = None  # the track whose notes are to be reworked

    def __init__(self, song: Any, start: float, end: float, sources: list[Source], scene: Any = None) -> None:
        """`scene` is the row of a Session clip, which has no place in the song and is taken to start at beat 0."""
        self.song, self.start, self.end, self.sources, self.scene = song, start, end, sources, scene
        self.in_session = scene is not None

    @classmethod
    def selected(cls, song: Any, command: str) -> Target:
        target = cls._selected(song, command)
        if not target.sources:
            raise Problem("Nothing can be heard there. Select a clip, or put the loop brace around some.")
        return target

    @classmethod
    def to_place(cls, song: Any, reach: float, label: str, in_session: bool) -> Target:
        """For a take from the panel, in the view that it was made in. `label` is an edit's track, as "NUMBER: NAME"."""
        if in_session:
            if not exists(song.view.detail_clip) or song.view.detail_clip.is_arrangement_clip:
                raise Problem("That take was made for a Session clip. Select one in the row that it should join.")
            return cls.selected(song, "edit" if label else "draft")
        target, (number, _, name) = cls(song, 0, reach, []), label.partition(": ")
        named = [(str(i) != number, track) for i, track in enumerate(song.tracks) if label and track.name == name]
        if named:
            target.edited = min(named, key=lambda pair: pair[0])[1]
            target.sources = target._whole(target.edited)
        return target

    @classmethod
    def _selected(cls, song: Any, command: str) -> Target:
        """For a draft, all that plays with the selected clip; for a melody, the selected track alone."""
        if command == "edit":
            return cls._to_edit(song)
        if command in REWORKS:
            return cls._to_rework(song, goes_on=command == "continue")
        clip, selected = song.view.detail_clip, song.view.selected_track
        tracks = [track for track in song.tracks if not track.is_foldable]
        if command == "draft":
            tracks = [track for track in tracks if not (track.name.startswith(SINGING) or _inherits(track, "mute"))]
            tracks = [track for track in tracks if _inherits(track, "solo")] or tracks
        else:
            tracks = [track for track in tracks if track == selected]
        clip = clip if exists(clip) else None
        if clip is not None and not clip.is_arrangement_clip:
            row = next(i for track in song.tracks for i, slot in enumerate(track.clip_slots) if slot.clip == clip)
            length = _one_pass(song, clip)
            placed = [(track, track.clip_slots[row].clip) for track in tracks if track.clip_slots[row].has_clip]
            sources = [Source(t, c, 0, length if c.looping else _one_pass(song, c)) for t, c in placed if not c.muted]
            return cls(song, 0, length, sources, song.scenes[row])
        start, end = song.loop_start, song.loop_start + song.loop_length
        if clip is not None and not (song.loop and clip.start_time < end and clip.end_time > start):
            start, end = clip.start_time, clip.end_time
            if command != "draft":  # it may lie in a take lane
                return cls(song, start, end, [Source(selected, clip, start, end)] * (not clip.muted))
        every = (Source(track, c, c.start_time, c.end_time) for track in tracks for c in track.arrangement_clips)
        return cls(song, start, end, [s for s in every if s.start < end and s.end > start and not s.clip.muted])

    @classmethod
    def _to_edit(cls, song: Any) -> Target:
        """All the selected track's audio, for the sound of its singer, and what plays with it, for its harmony."""
        track = song.view.selected_track
        if track.has_midi_input:
            raise Problem("Select an audio clip to edit, and put the loop brace around the part.")
        target = cls.selected(song, "sing")
        if not target.in_session:
            target.sources = target._whole(track) + _beside(song, track, target.start, target.end)
        target.edited = track
        return target

    @classmethod
    def _to_rework(cls, song: Any, goes_on: bool) -> Target:
        """All the selected track's notes, since a take has a clip for each line, and what plays with them."""
        track = song.view.selected_track
        if not track.has_midi_input:
            raise Problem("Select a clip of the melody, and put the loop brace around the bars if there are several.")
        target = cls.selected(song, "sing")
        if target.in_session:
            row = list(song.scenes).index(target.scene)
            slots = ((t, t.clip_slots[row]) for t in _others(song, track))
            end = target.end + _FURTHER * goes_on
            clips = ((t, slot.clip) for t, slot in slots if slot.has_clip and not slot.clip.muted)
            target.sources += [Source(t, c, 0, end if c.looping else _one_pass(song, c)) for t, c in clips]
        else:
            own = target._whole(track)
            start, end = min(target.start, own[0].start), max(target.end, own[-1].end)
            target.sources = own + _beside(song, track, start, end + _FURTHER * goes_on)
        target.melody = track
        return target

    def _whole(self, track: Any) -> list[Source]:
        """Its clips, or those of the take lane that the selected one lies in."""
        for lane in (track, *getattr(track, "take_lanes", ())):
            own = [Source(track, c, c.start_time, c.end_time) for c in lane.arrangement_clips if not c.muted]
            if all(source in own for source in self.sources):
                return own
        return self.sources

    @property
    def is_in_place(self) -> bool:
        return all(
            exists(clip) and (self.in_session or (clip.start_time, clip.end_time) == (start, end))
            for _, clip, start, end in self.sources
        )

    @property
    def outline(self) -> tuple[object, ...]:
        """It changes whenever a capture would, but for notes that are edited."""
        return self.start, self.end, self.song.tempo, self.sources

    def capture(self) -> Generator[None, None, str]:
        """The JSON that the daemon reads. It yields wherever the work may wait for the next tick."""
        song, clips, tracks = self.song, [], list(self.song.tracks)
        selection = {
            "start": self.start,
            "end": self.end,
            "seconds": [(0, 0), (1, 60 / song.tempo)],
            "meters": [(0, song.signature_numerator, song.signature_denominator)],
            "markers": [] if self.in_session else [(cue.time, cue.name) for cue in song.cue_points],
            "tight": not self.in_session,
            "sounds": [self._sound(source) for source in self.sources if source.clip.is_audio_clip],
        }
        for track, clip, start, end in (source for source in self.sources if source.clip.is_midi_clip):
            has_words = track.name.startswith(SINGING) and clip.name != WORDLESS
            facts = {
                "track": track.name,
                "track_number": tracks.index(track),
                "chosen": bool(track == self.melody),
                "start": start,
                "end": end,
                "shift": start - _first_beat(clip),
                "loop": (clip.loop_start, clip.loop_end) if clip.looping else None,
                "words": clip.name.replace("/", "\n") if has_words else "",
            }
            rows = []
            for pitch in range(0, 128, _PITCHES_A_CALL):
                yield
                for count, note in enumerate(clip.get_notes_extended(pitch, _PITCHES_A_CALL, -_FAR, 2 * _FAR)):
                    if not note.mute:
                        begins = note.start_time
                        rows.append(f"[{begins},{begins + note.duration},{note.pitch},{round(note.velocity)},0]")
                    if count % _NOTES_A_STEP == 0:
                        yield
            clips.append(_with_list(facts, "notes", rows))
        return _with_list(selection, "clips", clips)

    def _sound(self, source: Source) -> dict[str, Any]:
        """An audio clip's markers are beats if it is warped, and otherwise seconds."""
        (track, clip, start, end), beat = source, 60 / self.song.tempo
        offset, is_steady = _first_beat(clip), True
        if clip.warping:
            origins = [marker.sample_time - marker.beat_time * beat for marker in clip.warp_markers]
            offset, is_steady = origins[0] + offset * beat, max(origins) - min(origins) < _STEADY
        repeats = clip.looping and end - start > _one_pass(self.song, clip) + 1e-3
        return {
            "track": f"{list(self.song.tracks).index(track)}: {track.name}",
            "files": [clip.file_path],
            "start": start * beat,
            "length": (end - start) * beat,
            "offset": offset,
            "plain": is_steady and not (repeats or clip.pitch_coarse or clip.pitch_fine),
            "chosen": bool(track == self.edited),
        }


def _others(song: Any, track: Any) -> list[Any]:
    heard = (other for other in song.tracks if other != track and not (other.is_foldable or _inherits(other, "mute")))
    return [other for other in heard if not other.name.startswith("Songbridge ")]


def _beside(song: Any, track: Any, start: float, end: float) -> list[Source]:
    clips = ((other, clip) for other in _others(song, track) for clip in other.arrangement_clips if not clip.muted)
    return [Source(t, c, c.start_time, c.end_time) for t, c in clips if c.start_time < end and c.end_time > start]


def _with_list(fields: dict[str, Any], name: str, rows: list[str]) -> str:
    """Encoding a long list in one call would hold Live up."""
    return f'{json.dumps(fields)[:-1]}, "{name}": [{",".join(rows)}]}}'


def _inherits(track: Any, switch: str) -> bool:
    return exists(track) and (getattr(track, switch) or _inherits(track.group_track, switch))


def _first_beat(clip: Any) -> float:
    """With looping off, the loop points are the clip's own start and end."""
    return float(clip.start_marker if clip.looping else clip.loop_start)


def _one_pass(song: Any, clip: Any) -> float:
    """In beats."""
    length = float(clip.loop_end) - _first_beat(clip)
    return length if clip.is_midi_clip or clip.warping else length * float(song.tempo) / 60
