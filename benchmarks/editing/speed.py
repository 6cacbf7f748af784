"""Times an 8-second edit through each interface, in a song and in a one-hour file. Needs an idle Linux machine."""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.editing.material import RATE, read
from benchmarks.singing_speed import PEAK, finished, seconds
from benchmarks.speed import over_spool, over_udp
from bridge.launch import running_daemon
from bridge.protocol import Message
from bridge.settings import Settings

WORDS = "Birds are flying to the sea\nWaves will wash away our names"
TASKS = {
    "new words, stem": ("stem", {"lyrics_text": WORDS}),
    "new words, mix": ("mix", {"lyrics_text": WORDS}),
    "new tune, stem": ("stem", {"lyrics_text": WORDS, "new_tune": 1}),
    "piano, stem": ("stem", {"change": "accompaniment"}),
    "new backing, mix": ("mix", {"change": "accompaniment"}),
    "both, mix, SongEditor": ("mix", {"lyrics_text": WORDS, "change": "both", "engine": "songeditor"}),
    "both, mix": ("mix", {"lyrics_text": WORDS, "new_tune": 1, "change": "both"}),
}


def write_files(samples: np.ndarray, stem: Path) -> list[tuple[Path, float]]:
    """As it is, and repeated for an hour. Each comes with the second at which the same music starts in it."""
    short, long, turns = stem.with_suffix(".wav"), stem.with_suffix(".hour.wav"), -(-3600 * RATE // len(samples))
    soundfile.write(short, samples, RATE, "PCM_16")
    with soundfile.SoundFile(long, "w", RATE, samples.shape[1], "PCM_16") as file:
        for _ in range(turns):
            file.write(samples)
    return [(short, 0), (long, (turns - 2) * len(samples) / RATE)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("singer", type=Path, help="one folder of RAVDESS")
    parser.add_argument("song", type=Path, help="a finished song")
    parser.add_argument("--start", type=float, default=40, help="a second at which the song is sung")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        settings, voice = (
            Settings(Path(home)),
            np.concatenate([read(path) for path in sorted(options.singer.iterdir())]),
        )
        files = {
            "stem": write_files(voice, settings.home / "s"),
            "mix": write_files(read(options.song), settings.home / "m"),
        }

        def request(task: str, size: int = 0, **more: str) -> Message:
            kind, values = TASKS[task]
            path, start = files[kind][size][0], files[kind][size][1] + options.start
            return Message("edit", {"audio": str(path), "start": str(start), "end": str(start + 8), **values, **more})

        def command(message: Message) -> list[str]:
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in message.values.items() if name != "audio"]
            return [str(Path(sys.executable).with_name("songbridge")), "edit", str(message.values["audio"]), *flags]

        run = partial(subprocess.run, env=settings.as_environment(), check=True, capture_output=True)
        for task in list(TASKS)[:2]:
            for size, name in enumerate(("a song", "an hour")):
                began = time.perf_counter()
                peak = int(run([sys.executable, "-c", PEAK, *command(request(task, size))]).stdout) / 1000
                print(f"{task}, {name}, no daemon: {time.perf_counter() - began:.1f} s, {peak:.0f} MB", flush=True)
        with running_daemon(settings) as client:
            finished(client.ask(Message("draft", {"chords": "C | G"})))  # waits until every model has loaded
            finished(client.ask(request("new words, mix")))
            for number, task in enumerate(TASKS):
                ways = {
                    "TCP": partial(client.ask, request(task)),
                    "TCP, an hour": partial(client.ask, request(task, 1)),
                }
                if number < 2:
                    ways["UDP"] = partial(over_udp, settings, request(task))
                    ways["spool"] = partial(over_spool, settings, request(task))
                    ways["an hour, with --out"] = partial(client.ask, request(task, 1, out=f"{home}/out"))
                times = {name: seconds(lambda ask=ask: finished(ask())) for name, ask in ways.items()}
                times |= {"command": seconds(partial(run, command(request(task))))} if number < 2 else {}
                print(f"{task}:", ", ".join(f"{name} {taken:.1f} s" for name, taken in times.items()), flush=True)


if __name__ == "__main__":
    main()
