"""An edit as clips for a script: in the place of the region, or on a track of its own if it only adds a part."""

from dataclasses import replace
from pathlib import Path

from bridge.daws.clips import note_clip
from bridge.protocol import Value
from models.editing.context import Source
from models.editing.engine import Candidate, Change, Task
from models.editing.writing import write_region
from models.music.selection import Selection

_ADDED = {
    (Source.ACCOMPANIMENT, Change.VOCAL): "Songbridge guide",
    (Source.VOCAL, Change.ACCOMPANIMENT): "Songbridge backing",
}


def edit_clips(selection: Selection, task: Task, take: Candidate, stem: Path) -> dict[str, Value]:
    """Writes the files, named after `stem`. Times go as text, since OSC's floats have only seven digits."""
    context, region = task.context, task.context.region
    samples, subtype, audio = take.samples[region.inside], context.recording.subtype, stem.with_name(f"{stem.name}.wav")
    values: dict[str, Value] = {
        "start": f"{selection.start:.9f}",
        "end": f"{selection.end:.9f}",
        "margin": 0,
        "name": take.lines[0] if take.lines else "Songbridge",
        "audio": str(audio),
        "audio_start": f"{region.start / region.rate:.9f}",
        "audio_seconds": f"{len(samples) / region.rate:.6f}",
    }
    if track := _ADDED.get((context.source, task.wishes.change)):
        samples, subtype, values["audio_track"] = samples - context.samples[region.inside], "FLOAT", track
    else:
        values["in_place"] = 1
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
