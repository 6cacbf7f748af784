"""Whole songs, and the work on a part of one."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.speed.interfaces import as_command, over_tcp
from benchmarks.speed.material import Material
from benchmarks.speed.timing import Stages, report, seconds, warm
from benchmarks.windows import recordings
from bridge.protocol import Message, Value
from models.music.midi import Score, Track, midi_bytes
from models.training.corpora.pop909 import Recording

_REWORKS: dict[str, dict[str, Value]] = {
    "redo": {"lines": "6", "change": "both"},
    "vary": {"amount": 0.3},
    "harmony": {},
    "export": {},
}


def lasting(recording: Recording, minutes: float, folder: Path) -> Path:
    """Its piano part, played again and again until then."""
    piano, bar = recording.performance()["PIANO"], recording.timeline.meters[0].bar_length
    first, end = piano[0].start // bar * bar, recording.timeline.beat(60 * minutes)
    length = (piano[-1].start // bar + 1) * bar - first
    shifts = (turn * length - first for turn in range(int(end / length) + 1))
    notes = [
        replace(n, start=n.start + by, end=min(n.end + by, end))
        for by in shifts
        for n in piano
        if n.start + by < end - 1
    ]
    path = folder / f"{recording.folder.name}-{minutes}.mid"
    path.write_bytes(midi_bytes(Score(recording.timeline, [Track("Piano", 0, notes=notes)])))
    return path


def measure(material: Material) -> None:
    songs, settings = list(islice(recordings(material.data, "test"), 8)), material.settings

    def draft(recording: Recording, minutes: float, **options: Value) -> Message:
        path = lasting(recording, minutes, material.scratch)
        return Message("draft", {"accompaniment": str(path), "seed": 1, **(options or {"theme": "a road trip"})})

    with warm(settings) as daemon:
        runs = [Stages.of(daemon.client.ask(draft(song, 4))) for song in songs]
        report("4 minutes: notes", (run.notes for run in runs))
        report("4 minutes: words and voice", (run.voice - run.notes for run in runs))
        print("lines that differ:", [len(set(run.take["text"].read_text("utf-8").splitlines())) for run in runs])
        quick = (draft(song, 4, no_lyrics=True, no_sing=True) for song in songs)
        report("4 minutes: notes, as a command", (seconds(as_command, settings, request) for request in quick))
        for command, options in _REWORKS.items():
            requests = (Message(command, {"melody": str(run.take["midi"]), **options}) for run in runs)
            report(f"{command} on such a take", (seconds(over_tcp, settings, request) for request in requests))
        for minutes in (4, 10, 40):
            run = runs[0] if minutes == 4 else Stages.of(daemon.client.ask(draft(songs[0], minutes)))
            stages = (
                f"notes {run.notes:.1f} s, words {run.words - run.notes:.0f} s, voice {run.voice - run.words:.0f} s"
            )
            print(f"one song looped to {minutes} minutes: {stages}", flush=True)
