"""How punctual live play is at 180 BPM, through real JACK ports, while the daemon writes words."""

import subprocess
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Thread

import numpy as np

from benchmarks.speed.interfaces import SONGBRIDGE
from benchmarks.speed.material import Material
from benchmarks.speed.timing import seconds
from bridge.client import Client
from bridge.protocol import Message
from bridge.settings import Settings
from models.files import write_atomically
from tests.daws.jack import Player, connected_player, jack_server
from tests.waiting import eventually, started

BPM, PERIOD, RATE = 180, 64, 48_000
PROGRESSIONS = ("C Am F G", "Dm G C Am Dm G E Am")
NEW_TAKES = 16


@contextmanager
def busy(settings: Settings) -> Iterator[None]:
    client = Client.find(settings)
    assert client
    job = Message("draft", {"chords": "C G Am F", "bars": "1-200", "theme": "rain", "takes": 16})
    with closing(client), closing(client.ask(job)) as replies:
        next(reply for reply in replies if "words of" in str(reply.values.get("text")))
        yield


def _play(symbols: str, lines_at: list[float]) -> None:
    with connected_player(BPM) as player:
        player.send("start")
        for _ in range(2):
            player.play(symbols)
        player.heard.clear()
        bars, asked_at = symbols.split() * NEW_TAKES, []
        for first in range(0, 2 * NEW_TAKES, 2):
            asked_at.append(time.perf_counter())
            player.send("control_change", control=102, value=127)
            player.play(" ".join(bars[first : first + 2]))
        player.send("stop")
    # Straight notes fall on every second pulse at most, so a delay of up to 28 ms cannot pass for a shorter one.
    first_pulse = len(player.sent) - 2 * NEW_TAKES * 96
    pulses = player.sent[first_pulse::2]
    trips = [1000 * (at - pulses[bisect(pulses, at) - 1]) for at, _ in player.notes() if at > pulses[0]]
    waits = [1000 * (lines_at[bisect(lines_at, at)] - at) for at in asked_at]
    print(
        f"{len(symbols.split())} bars: from a pulse out to its note back, median {np.median(trips):.1f} ms, "
        f"95th percentile {np.percentile(trips, 95):.1f} ms, of {len(trips)} notes; "
        f"a new line in {np.median(waits):.0f} ms, at most {max(waits):.0f}",
        flush=True,
    )


def _cold(settings: Settings, began: float, lines_at: list[float]) -> None:
    """The composer starts with the first note, so the line is asked for after one bar."""
    with connected_player(BPM) as player:
        player.send("start")
        player.play("C")
        player.send("control_change", control=102, value=127)
        player.send("stop")
        print(f"from starting the daemon to a first line: {eventually(lambda: lines_at)[0] - began:.1f} s")
        print(f"and to its words and voice: {_keep(settings, player) - began:.1f} s", flush=True)


def _keep(settings: Settings, player: Player) -> float:
    """When the kept take had been sung."""
    before = set(settings.takes.glob("*/take-1.wav"))
    player.send("control_change", control=106, value=127)
    eventually(lambda: set(settings.takes.glob("*/take-1.wav")) - before)
    return time.perf_counter()


def measure(material: Material) -> None:
    print(f"A JACK period is {1000 * PERIOD / RATE:.1f} ms, and a beat {60_000 / BPM:.0f} ms")
    with jack_server(PERIOD):
        settings, began = material.settings, time.perf_counter()
        write_atomically(settings.live, b'{"format": 1, "options": {"system": "jack"}}')
        serve = [SONGBRIDGE, "serve", "--port", "0"]
        with started(serve, env=settings.as_environment(), stdout=subprocess.PIPE, text=True) as daemon:
            lines_at: list[float] = []
            next(row for row in daemon.stdout if row.startswith("MIDI"))
            announced = (time.perf_counter() for row in daemon.stdout if row.startswith("Take"))
            Thread(target=lines_at.extend, args=(announced,), daemon=True).start()
            _cold(settings, began, lines_at)
            for symbols in PROGRESSIONS:
                with busy(settings):
                    _play(symbols, lines_at)
                with connected_player(BPM) as player:
                    print(f"keeping that line, with words and voice: {seconds(_keep, settings, player):.1f} s")
