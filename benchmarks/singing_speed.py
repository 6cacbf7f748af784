"""Times `sing` through each interface, on short and long songs, beside Festival. Needs an idle Linux machine."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import festival
from benchmarks.speed import over_spool, over_udp
from bridge.launch import running_daemon
from bridge.protocol import Message
from bridge.settings import Settings
from models.drafting import draft_melody
from models.hearing import hear
from models.lyrics.sheet import read_sheet
from models.melody.model import MelodyModel
from models.music.midi import Score
from models.music.timeline import Tempo, Timeline
from models.songs.take import Take

BPM = 96
SONGS = {"8 bars": 8, "1 minute": 24, "10 minutes": 240}
RUNS = 3
# A child's peak memory starts from its parent's, so a small process has to stand between us and the command.
PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True, check=True); "
PEAK += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"


def song(lyrics: str, bars: int) -> Take:
    """Real lyrics, a line to two bars, on a melody that does not repeat."""
    heard = hear(Score(Timeline((Tempo(0, 60 / BPM),)), []), (1, bars), chords="C | G | Am | F | Dm | G | Em F | G")
    lines = list(islice(cycle(read_sheet(lyrics)), bars // 2))
    return draft_melody(MelodyModel.load(), heard, (45, 64), lines, np.random.default_rng(bars))


def seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    def once() -> float:
        before()
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(RUNS))


def finished(replies: Iterable[Message]) -> Message:
    final = next(reply for reply in replies if reply.is_final)
    assert final.kind == "done", final
    return final


def time_song(settings: Settings, take: Take, length: float) -> None:
    def show(name: str, taken: float) -> None:
        print(f"  {name:42} {taken:7.3f} s, {taken / length:.4f} of real time", flush=True)

    (midi := settings.home / "vocal.mid").write_bytes(take.midi())
    forget = partial(shutil.rmtree, settings.phrases, ignore_errors=True)
    command = [Path(sys.executable).with_name("songbridge"), "sing", midi]
    run = partial(subprocess.run, env=settings.as_environment(), check=True, capture_output=True)
    show("command without a daemon", seconds(lambda: run(command), forget))
    forget()
    print(f"  its peak memory: {int(run([sys.executable, '-c', PEAK, *command]).stdout) / 1000:.0f} MB")
    with running_daemon(settings) as client:
        finished(client.ask(Message("draft", {"chords": "C | G"})))  # waits until every model has loaded
        request = Message("sing", {"melody": str(midi)})
        for name, ask in (
            ("TCP", client.ask),
            ("UDP", partial(over_udp, settings)),
            ("spool", partial(over_spool, settings)),
        ):
            show(name, seconds(lambda ask=ask: finished(ask(request)), forget))
        show("command with a daemon", seconds(lambda: run(command), forget))
        at_16k = Message("sing", request.values | {"sample_rate": 16_000})
        show("TCP, at Festival's 16 kHz", seconds(lambda: finished(client.ask(at_16k)), forget))
        finished(client.ask(request))
        lines = iter(("all of the night", "some of the day", "half of the year"))

        def change_a_line() -> None:
            words = "\n".join([take.lines[0], next(lines), *take.lines[2:]])
            done = finished(client.ask(Message("sing", request.values | {"lyrics_text": words})))
            print(f"    {done.values['phrases_sung']} phrases sung, {done.values['phrases_kept']} kept")

        show("TCP, after changing one line", seconds(change_a_line))
    score, audio = settings.home / "song.xml", settings.home / "festival.wav"
    festival.write_song(take.setting(), take.timeline, score)
    show("Festival", seconds(lambda: festival.sing(score, audio)))
    print(f"  Festival sang {soundfile.info(audio).duration:.0f} s")
    festival.write_song([take.setting()[0][:1]], take.timeline, score)
    show("Festival's start-up, on one word", seconds(lambda: festival.sing(score, audio)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of unpacked corpora")
    paths = sorted(parser.parse_args().data.glob("jamendolyrics-cc/*.txt"))
    lyrics = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    for name, bars in SONGS.items():
        print(f"{name}:")
        with tempfile.TemporaryDirectory() as home:
            time_song(Settings(Path(home)), song(lyrics, bars), bars * 4 * 60 / BPM)


if __name__ == "__main__":
    main()
