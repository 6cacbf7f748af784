"""A take as clips that a script can drop into its session, with no musical logic of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bridge.protocol import Value
from models.audio import copy_from, first_sound
from models.files import write_atomically
from models.lyrics.setting import LA, SetLine, notes_with_lyrics
from models.music.midi import clip_bytes
from models.music.notes import Note
from models.music.selection import Selection
from models.music.timeline import Timeline
from models.singer.phrasing import MOST_ROOM_AFTER, MOST_ROOM_BEFORE

HARMONY_TRACKS = {"midi_track": "Songbridge harmony", "audio_track": "Songbridge harmony guide"}
_SLACK = 1e-3  # beats


@dataclass(frozen=True)
class Placement:
    """It depends on the request alone, so that all the takes of a selection can share one item."""

    timeline: Timeline
    start: int  # beats
    end: int
    margin: int  # beats by which the clips of neighbouring selections may overlap
    tight: bool

    @classmethod
    def around(cls, selection: Selection, timeline: Timeline, first: float, last: float, pickup: float) -> "Placement":
        """Notes can start from `pickup` before the beat `first`, and last until `last`."""
        opening = timeline.beat(timeline.seconds(first - pickup) - MOST_ROOM_BEFORE)
        closing = timeline.beat(timeline.seconds(last) + MOST_ROOM_AFTER)
        start = max(math.floor(min(opening, selection.start) + _SLACK), 0)
        end = math.ceil(max(closing, selection.end) - _SLACK)
        return cls(timeline, start, end, math.ceil(first - opening) + math.ceil(closing - last), selection.tight)

    def clips(self, lines: Sequence[SetLine], with_notes: bool, audio: Path | None, stem: Path) -> dict[str, Value]:
        """Writes the files, named after `stem`. Times go as text, since OSC's floats have only seven digits."""
        start = self.start
        if self.tight:
            sound = self.timeline.beat(first_sound(audio, self.timeline.seconds(start))) if audio else math.inf
            start = math.floor(min(sound, lines[0][0].notes[0][0].start) + _SLACK)
        name = _words(lines[0]) or "Songbridge"
        values: dict[str, Value] = {"start": start, "end": self.end, "margin": self.margin, "name": name}
        if with_notes:
            values |= note_clip([(_words(line), notes_with_lyrics(line)) for line in lines], start, self.end, stem)
        if audio:
            cut = stem.with_name(f"{stem.name}.wav")
            values["audio"] = str(cut)
            values["audio_seconds"] = f"{copy_from(audio, self.timeline.seconds(start), cut):.6f}"
        return values


def note_clip(lines: Sequence[tuple[str, list[Note]]], start: float, end: float, stem: Path) -> dict[str, Value]:
    """From the words and the notes of each line. It writes the MIDI file."""
    notes = [replace(note, start=note.start - start, end=note.end - start) for _, own in lines for note in own]
    write_atomically(midi := stem.with_name(f"{stem.name}.mid"), clip_bytes(notes, end - start))
    return {
        "midi": str(midi),
        "notes": "".join(f"{n.start:.6f} {n.end:.6f} {n.pitch} {n.velocity} {n.lyric}\n" for n in notes),
        "lines": "".join(f"{len(own)} {words}\n" for words, own in lines),
    }


def _words(line: SetLine) -> str:
    return " ".join(word.text for word, _ in line if word is not LA)
