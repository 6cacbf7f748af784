"""Times `compose` with each engine that runs on a CPU, through each interface. Needs an idle Linux machine."""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import soundfile

from benchmarks.singing_speed import PEAK, finished
from benchmarks.speed import over_spool, over_udp
from bridge.launch import running_daemon
from bridge.protocol import Message
from bridge.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", type=Path, help="a whole song's")
    whole = parser.parse_args().lyrics.read_text(encoding="utf-8")
    sheets = {"four lines": "\n".join([row for row in whole.splitlines() if row.strip()][:4]), "a song": whole}
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(Path(home))
        run = partial(subprocess.run, env=settings.as_environment(), check=True, capture_output=True)

        def command(engine: str, text: str) -> list[str]:
            program = Path(sys.executable).with_name("songbridge")
            return [str(program), "compose", f"--lyrics-text={text}", f"--engine={engine}"]

        for engine in ("auto", "songeditor"):
            began = time.perf_counter()
            peak = int(run([sys.executable, "-c", PEAK, *command(engine, whole)]).stdout) / 1000
            print(f"{engine}, a song, no daemon: {time.perf_counter() - began:.1f} s, {peak:.0f} MB", flush=True)
        with running_daemon(settings) as client:
            finished(client.ask(Message("draft", {"chords": "C | G"})))  # waits until every model has loaded
            for engine in ("auto", "songeditor"):
                finished(client.ask(Message("compose", {"lyrics_text": sheets["four lines"], "engine": engine})))
                for size, text in sheets.items():
                    message = Message("compose", {"lyrics_text": text, "engine": engine})
                    ways = {"TCP": lambda m=message: finished(client.ask(m))}
                    if engine == "auto" or text != whole:
                        ways["UDP"] = lambda m=message: finished(over_udp(settings, m))
                        ways["spool"] = lambda m=message: finished(over_spool(settings, m))
                        ways["command"] = partial(run, command(engine, text))
                    for name, ask in ways.items():
                        began = time.perf_counter()
                        ask()
                        taken = time.perf_counter() - began
                        song = soundfile.info(max(settings.takes.glob("*/take-1.wav"), key=lambda p: p.stat().st_mtime))
                        print(f"{engine}, {size}, {name}: {taken:.1f} s for {song.duration:.0f} s", flush=True)


if __name__ == "__main__":
    main()
