"""An edit as clips for a script: in the place of the region, or on a track of its own if it only adds a part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile

from bridge.daws.clips import note_clip
from bridge.protocol import Value
from models.editing.region import Region
from models.editing.writing import write_region
from models.music.grid import Floats
from models.music.midi import Score, parse_midi
from models.music.selection import Selection
from models.recording import Recording

_ADDED = {("accompaniment", "vocal"): "Songbridge guide", ("vocal", "accompaniment"): "Songbridge backing"}
WHOLE_TRACK = "Songbridge edit"  # for an edit of audio that the project does not hold


@dataclass(frozen=True)
class Edited:
    samples: Floats  # of the region
    lines: Sequence[str]
    score: Score | None

    @classmethod
    def read(cls, file_of: Callable[[str], Path]) -> "Edited":
        """From a take's files, by their kind."""
        text, midi = file_of("text"), file_of("midi")
        score = parse_midi(midi.read_bytes()) if midi.exists() else None
        for track in score.tracks if score else ():
            lyrics = {lyric.start: lyric.text for own in track.lyrics for lyric in own}
            track.notes = [replace(note, lyric=lyrics.get(note.start, "")) for note in track.notes]
        samples, _ = soundfile.read(file_of("audio"), dtype="float32", always_2d=True)
        return cls(samples, text.read_text(encoding="utf-8").splitlines() if text.exists() else [], score)


def track_for(source: str, change: str) -> str | None:
    """None is the place of the old audio."""
    return _ADDED.get((source, change))


def edit_clips(
    selection: Selection, old: Recording, region: Region, take: Edited, track: str | None, stem: Path
) -> dict[str, Value]:
    """Writes the files, named after `stem`. Times go as text, since OSC's floats have only seven digits."""
    samples, subtype, audio = take.samples, old.subtype, stem.with_name(f"{stem.name}.wav")
    values: dict[str, Value] = {
        "start": f"{selection.start:.9f}",
        "end": f"{selection.end:.9f}",
        "margin": 0,
        "name": take.lines[0] if take.lines else "Songbridge",
        "audio": str(audio),
        "audio_start": f"{region.start / region.rate:.9f}",
        "audio_seconds": f"{len(samples) / region.rate:.6f}",
    }
    if track:
        values["audio_track"] = track
    else:
        values["in_place"] = 1
    if track in _ADDED.values():
        samples, subtype = samples - old.read(region.start, region.end), "FLOAT"
    write_region(samples, region, subtype, audio)
    if take.score:
        part = take.score.tracks[0]
        seconds, beat = take.score.timeline.seconds, selection.timeline.beat
        notes = [
            replace(n, start=max(beat(seconds(n.start)), selection.start), end=beat(seconds(n.end))) for n in part.notes
        ]
        values |= note_clip([(" / ".join(take.lines), notes)], selection.start, selection.end, stem)
        values["midi_track"] = part.name
    return values
