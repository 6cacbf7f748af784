"""A thousand mixed jobs from eight clients at once. Each must get exactly one final reply, and memory must not grow."""

import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from queue import SimpleQueue
from threading import Event, Thread

import numpy as np

from benchmarks.speed.interfaces import address_of, decoded
from benchmarks.speed.material import Material
from benchmarks.speed.timing import warm
from bridge.frames import Frames
from bridge.protocol import JobId, Message, unpack
from bridge.settings import Settings
from models.files import write_atomically

_JOBS, _CLIENTS, _VARIANTS = 1000, ("TCP", "TCP", "TCP", "UDP", "UDP", "UDP", "spool", "spool"), 12
_CANCELLED, _SENT_TWICE = 0.08, 0.05  # shares of the jobs
_PATIENCE = 600  # seconds


class _Client:
    """It listens for as long as the run lasts, so that a second final reply would be counted however late."""

    def __init__(self, settings: Settings, transport: str) -> None:
        self.finals: list[tuple[JobId, str]] = []
        self.is_spool, self._arrived = transport == "spool", SimpleQueue[None]()
        self._settings, self._frames, self._closed = settings, Frames(), Event()
        self._names, self._next_replies = count(), dict[str, int]()
        self._socket = socket.socket(type=socket.SOCK_STREAM if transport == "TCP" else socket.SOCK_DGRAM)
        self._socket.connect(address_of(settings))
        Thread(target=self._listen, daemon=True).start()

    def send(self, message: Message, job: str) -> None:
        packet = message.encode(job)
        if self.is_spool:
            name = f"{id(self)}-{next(self._names):05}"
            self._next_replies[name] = 1
            write_atomically(self._settings.spool / "requests" / f"{name}.osc", packet)
        else:
            self._socket.sendall(self._frames.wrap(packet) if self._socket.type == socket.SOCK_STREAM else packet)

    def wait(self) -> None:
        self._arrived.get(timeout=_PATIENCE)

    def close(self) -> None:
        self._closed.set()

    def _packets(self) -> Iterator[bytes]:
        if not self.is_spool:
            data = self._socket.recv(65535)
            yield from self._frames.feed(data) if self._socket.type == socket.SOCK_STREAM else [data]
            return
        time.sleep(0.05)
        for name in list(self._next_replies):
            while (path := self._settings.spool / "replies" / f"{name}.{self._next_replies[name]}.osc").exists():
                self._next_replies[name] += 1
                yield path.read_bytes()
                path.unlink()

    def _listen(self) -> None:
        while not self._closed.is_set():
            for packet in self._packets():
                if (reply := decoded(packet)).is_final:
                    self.finals.append((unpack(packet)[0][1], str(reply.values.get("code", "done"))))
                    self._arrived.put(None)


def _mix(material: Material) -> list[tuple[int, Callable[[int], Message]]]:
    """Each kind of job, after its percentage."""

    def like(operation: str, kind: str = "", **more: str | int) -> Callable[[int], Message]:
        return lambda variant: Message(kind or operation, material.request(operation, 1, variant).values | more)

    return [
        (25, like("draft", no_lyrics=1)),
        (4, like("draft")),
        (3, like("words")),
        (18, like("sing")),
        (8, like("sing", "vary")),
        (4, like("sing", "harmony")),
        (12, like("export")),
        (2, like("edit")),
        (4, like("separate")),
        (3, like("compose")),
        (9, lambda variant: Message("chords", {"accompaniment": str(material.files_of(16)[variant])})),
        (4, like("draft", takes=99)),
        (4, like("sing", melody=str(material.scratch / "missing.mid"))),
    ]


def _play(client: _Client, jobs: list[tuple[str, Message]], chance: np.random.Generator) -> None:
    for job, request in jobs:
        client.send(request, job)
        # A refused request is no job, so it cannot be cancelled; and each spool file is a caller of its own.
        if "takes" not in request.values and not client.is_spool:
            if chance.random() < _SENT_TWICE:
                client.send(request, job)
            if chance.random() < _CANCELLED:
                time.sleep(chance.uniform(0, 2))
                client.send(Message("cancel"), job)
        client.wait()


def measure(material: Material) -> None:
    chance, mix = np.random.default_rng(0), _mix(material)
    kinds = chance.permutation([kind for share, kind in mix for _ in range(share * _JOBS // 100)])
    jobs = [(f"job-{number}", kind(int(chance.integers(_VARIANTS)))) for number, kind in enumerate(kinds)]
    with warm(material.settings) as daemon, ThreadPoolExecutor(len(_CLIENTS)) as pool:
        clients, began = [_Client(material.settings, transport) for transport in _CLIENTS], time.perf_counter()
        shares = (jobs[first :: len(clients)] for first in range(len(clients)))
        runs = [pool.submit(_play, *each) for each in zip(clients, shares, chance.spawn(len(clients)), strict=True)]
        for mark in range(100, _JOBS + 1, 100):
            sizes = []
            while sum(len(client.finals) for client in clients) < mark and not all(run.done() for run in runs):
                sizes.append([process.memory_info().rss / 1e6 for process in daemon.processes])
                time.sleep(0.2)
            listener, *others = np.median(sizes, axis=0)
            files = sum(process.num_fds() for process in daemon.processes)
            print(
                f"to job {mark}: listener {listener:.0f} MB, worker {max(others):.0f} MB, {files} open files",
                flush=True,
            )
        for run, client in zip(runs, clients, strict=True):
            with closing(client):
                run.result()
                time.sleep(0.5)
    finals = [final for client in clients for final in client.finals]
    replies = Counter(job for job, _ in finals)
    print(f"{time.perf_counter() - began:.0f} s; outcomes: {dict(Counter(code for _, code in finals))}")
    print(f"jobs by their number of final replies: {dict(Counter(replies[job] for job, _ in jobs))}")
    assert all(replies[job] == 1 for job, _ in jobs)
