"""How soon the daemon answers, starting, busy or cancelled, and what it costs the DAW."""

import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress

import numpy as np

from benchmarks.speed.interfaces import SONGBRIDGE, address_of, decoded, over_tcp, songbridge
from benchmarks.speed.material import OPERATIONS, Material
from benchmarks.speed.timing import report, seconds, warm
from bridge.protocol import Message
from bridge.settings import Settings
from tests.waiting import started

_CANCELS = 5
_LONGEST_WAIT = 8  # seconds before a cancel
_IDLE = 30  # seconds


class _Caller:
    """On a socket of its own, so that no job's replies come before a pong."""

    def __init__(self, settings: Settings) -> None:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.connect(address_of(settings))

    def send(self, message: Message, job: str) -> None:
        self._socket.send(message.encode(job))

    def ping(self) -> tuple[float, int]:
        """Its delay, and how many jobs are unfinished."""
        began = time.perf_counter()
        self.send(Message("ping"), "")
        jobs = int(decoded(self._socket.recv(65535)).values["jobs"])
        return time.perf_counter() - began, jobs

    def pings_while_busy(self, pause: float) -> list[float]:
        delays, jobs = [], 1
        while jobs:
            time.sleep(pause)
            delay, jobs = self.ping()
            delays.append(delay)
        return delays

    def close(self) -> None:
        self._socket.close()


def _first_pong(settings: Settings) -> float:
    began = time.perf_counter()
    command = [SONGBRIDGE, "serve", "--port", "0"]
    with subprocess.Popen(command, env=settings.as_environment(), stdout=subprocess.DEVNULL) as process:
        while True:
            time.sleep(0.005)
            with suppress(FileNotFoundError), closing(_Caller(settings)) as caller:
                caller.ping()
                process.terminate()
                return time.perf_counter() - began


def _during(settings: Settings, request: Message, name: str) -> None:
    with closing(_Caller(settings)) as asker, closing(_Caller(settings)) as pinger:
        asker.send(request, uuid.uuid4().hex)
        length = len(delays := 1000 * np.array(pinger.pings_while_busy(0.01))) * 0.01
        waits = []
        for moment in np.linspace(0.05, 0.85, _CANCELS) * min(length, _LONGEST_WAIT):
            asker.send(request, job := uuid.uuid4().hex)
            time.sleep(moment)
            asker.send(Message("cancel"), job)
            waits.append(seconds(pinger.pings_while_busy, 0.002))
    print(
        f"{name}: {len(delays)} pings, median {np.median(delays):.2f} ms, 99% {np.percentile(delays, 99):.1f} ms, "
        f"slowest {delays.max():.1f} ms; the worker is free at most {max(waits):.2f} s after a cancel",
        flush=True,
    )


def _beside_a_busy_core(settings: Settings, request: Message) -> None:
    alone = seconds(over_tcp, settings, request)
    with started([sys.executable, "-c", "while True: pass"]):
        print(f"{request.kind}: {alone:.1f} s, and beside a busy core {seconds(over_tcp, settings, request):.1f} s")


def measure(material: Material) -> None:
    settings = material.settings
    for arguments in (["--help"], ["draft", "--help"]):
        report(" ".join(arguments), (seconds(songbridge, settings, *arguments) for _ in range(9)))
    report("from starting to a pong", (_first_pong(settings) for _ in range(5)))
    with warm(settings) as daemon:
        for operation in OPERATIONS:
            over_tcp(settings, material.request(operation))
            _during(settings, material.request(operation, 10, 1), operation)
        neural = Message("compose", material.request("compose").values | {"engine": "songeditor"})
        over_tcp(settings, neural)
        _during(settings, neural, "compose by SongEditor")
        for operation in ("draft", "edit", "separate"):
            _beside_a_busy_core(settings, material.request(operation, 1, 2))
        daemon.settle()
        used = daemon.cpu_seconds()
        time.sleep(_IDLE)
        print(f"idle: {(daemon.cpu_seconds() - used) / _IDLE:.2%} of a core")
        worker = max(daemon.processes, key=lambda process: process.memory_info().rss)
        print(f"the worker's niceness is {worker.nice()}; it computes on {worker.environ()['OMP_NUM_THREADS']} threads")
