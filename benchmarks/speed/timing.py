"""Stopwatches, and a daemon to point them at."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.speed.interfaces import songbridge
from bridge.client import Client
from bridge.launch import stop
from bridge.protocol import Message
from bridge.settings import Settings


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def report(name: str, times: Iterable[float]) -> float:
    ordered = sorted(times)
    print(f"{name:58} median {statistics.median(ordered):7.3f} s, slowest {ordered[-1]:7.3f} s", flush=True)
    return statistics.median(ordered)


@dataclass(frozen=True)
class Stages:
    """Seconds from sending the request until the last take reached each stage."""

    notes: float
    words: float
    voice: float
    take: dict[str, Path]

    @classmethod
    def of(cls, replies: Iterable[Message]) -> "Stages":
        started, reached, take = time.perf_counter(), {}, {}
        for reply in replies:
            if reply.kind == "error":
                raise RuntimeError(reply.values["text"])
            if reply.kind == "take":
                reached[reply.values["stage"]], take = time.perf_counter() - started, reply.values
        words = reached.get("words", reached["notes"])
        paths = {name: Path(str(take[name])) for name in ("midi", "text") if name in take}
        return cls(reached["notes"], words, reached.get("voice", words), paths)


@dataclass(frozen=True)
class Daemon:
    client: Client

    @property
    def processes(self) -> list[psutil.Process]:
        """The one that listens comes first."""
        own = psutil.Process(int(self.client.pong["process"]))
        return [own, *own.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def settle(self) -> None:
        """Until it has loaded what it loads by itself."""
        used = -1.0
        while (now := self.cpu_seconds()) - used > 0.05:
            used = now
            time.sleep(1)


@contextmanager
def started(settings: Settings) -> Iterator[Daemon]:
    songbridge(settings, "start")
    client = Client.find(settings)
    assert client
    try:
        with closing(client):
            yield Daemon(client)
    finally:
        stop(settings)


@contextmanager
def warm(settings: Settings) -> Iterator[Daemon]:
    with started(settings) as daemon:
        daemon.settle()
        yield daemon
