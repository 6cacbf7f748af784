"""Times whole songs, and the work on a part of one, through a real daemon. Needs an idle machine."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.speed import command_seconds, over_spool, over_udp, report, timed
from benchmarks.windows import recordings
from bridge.launch import running_daemon
from bridge.protocol import Message, Value
from bridge.settings import Settings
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of unpacked corpora")
    songs = list(islice(recordings(parser.parse_args().data, "test"), 8))
    settings = Settings(folder := Path(tempfile.mkdtemp()))

    def draft(recording: Recording, minutes: float, **options: Value) -> Message:
        path = lasting(recording, minutes, folder)
        return Message("draft", {"accompaniment": str(path), "theme": "a road trip", "seed": 1, **options})

    with running_daemon(settings) as client:
        timed(client.ask(draft(songs[0], 0.5)))
        runs = [timed(client.ask(draft(song, 4, out=str(folder)))) for song in songs]
        report("4 minutes, TCP: notes", (run.notes for run in runs))
        report("4 minutes, TCP: words and voice", (run.words + run.voice for run in runs))
        print("lines that differ:", [len(set(run.text.splitlines())) for run in runs])
        quick: dict[str, Value] = {"theme": "", "no_lyrics": True, "no_sing": True}
        for name, transport in (("UDP", over_udp), ("spool", over_spool)):
            report(f"4 minutes, {name}: notes", (timed(transport(settings, draft(s, 4, **quick))).notes for s in songs))
        flags = "--no-lyrics", "--no-sing"
        report(
            "4 minutes, command: notes",
            (command_seconds(settings, "draft", lasting(s, 4, folder), *flags) for s in songs),
        )
        for command, options in _REWORKS.items():
            seconds = []
            for number in range(1, len(songs) + 1):
                started = time.perf_counter()
                *_, final = client.ask(Message(command, {"melody": str(folder / f"take-{number}.mid"), **options}))
                assert final.kind == "done", final
                seconds.append(time.perf_counter() - started)
            report(f"{command} on such a take, sung and mixed", seconds)
        for minutes in (10, 40):
            run = timed(client.ask(draft(songs[0], minutes)))
            print(
                f"{minutes} minutes: notes {run.notes:.1f} s, words {run.words:.0f} s, voice {run.voice:.0f} s",
                flush=True,
            )
        print(
            f"the same song at 4: notes {runs[0].notes:.1f} s, words {runs[0].words:.0f} s, voice {runs[0].voice:.0f} s"
        )
        print(f"memory: {sum(p.memory_info().rss for p in psutil.Process().children(recursive=True)) / 1e9:.2f} GB")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
