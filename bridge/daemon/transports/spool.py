"""OSC as files, for hosts whose scripts have no sockets.

`requests/NAME.osc` is answered by `replies/NAME.1.osc`, `replies/NAME.2.osc` and so on, so that a script
can poll for one known name.
"""

import asyncio
import logging
import math
import os
import re
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from pythonosc.osc_bundle import OscBundle

from bridge.daemon.transports import Receiver
from bridge.protocol import MOST_PACKET_BYTES, PREFIX, Code, JobId, Message, check_packet_size, unpack
from models.errors import InputError
from models.files import is_disk_full, sweep, write_atomically

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.02
_WRITING_SECONDS = 2  # a broken file younger than this may still be growing; also the coarsest clock of a disk
_BUNDLE_SECONDS = 0.25  # without a write, since nothing in a bundle says that it is whole
_STALE_SECONDS = 120  # left while no daemon ran; the session has moved on
_KEPT_SECONDS = 24 * 3600  # for files that nobody collected
_SWEEP_SECONDS = 600

_LAST_REPLIES = tuple(f"{PREFIX}{kind}\0".encode() for kind in ("done", "error", "pong"))
_KILLED = Message.error(Code.FAILED, "The daemon stopped in the middle of the job; send it again.")


class _SpoolCaller:
    """While its job runs, an error waits in `unfinished` under the next reply's name, for the next daemon to send."""

    def __init__(self, spool: Path, name: str, job: JobId) -> None:
        self._spool, self._name, self.job = spool, name, job
        self._sent = 0
        self._farewell: Path | None = None
        self._unsent = deque[bytes]()
        self._is_replaced = False
        self.is_under_way = False  # some replies have been written, but not the last

    @property
    def is_behind(self) -> bool:
        return bool(self._unsent)

    def send(self, packet: bytes) -> None:
        if not self._is_replaced:
            self._unsent.append(packet)
            self.flush()

    def flush(self) -> None:
        """What does not fit on the disk waits, in order."""
        while self._unsent:
            try:
                write_atomically(self._next("replies"), self._unsent[0])
                self._sent += 1
            except OSError as error:
                if is_disk_full(error):
                    return
                log.error("A reply could not be written to the spool: %s", error)
            self.is_under_way = not self._unsent.popleft().startswith(_LAST_REPLIES)
            self._move_farewell()

    def give_way(self) -> None:
        """To a new request that has its name."""
        self._is_replaced, self.is_under_way = True, False
        self._unsent.clear()
        self._move_farewell()

    def _next(self, folder: str) -> Path:
        return self._spool / folder / f"{self._name}.{self._sent + 1}.osc"

    def _move_farewell(self) -> None:
        old, self._farewell = self._farewell, self._next("unfinished") if self.is_under_way else None
        with suppress(OSError):  # a ping still tells the caller
            if old and not self._farewell:
                old.unlink()
            elif old and self._farewell and old.exists():
                old.replace(self._farewell)
            elif self._farewell:
                write_atomically(self._farewell, _KILLED.encode(self.job))


class Spool:
    def __init__(self, folder: Path, receive: Receiver) -> None:
        self._folder, self._receive = folder, receive
        self._requests, self._replies = folder / "requests", folder / "replies"
        self._callers: dict[str, _SpoolCaller] = {}  # by name, until they are answered
        self._is_closed = False
        self._make_folders()
        for farewell in folder.glob("unfinished/*.osc"):
            farewell.replace(self._replies / farewell.name)

    def _make_folders(self) -> None:
        for made in (self._folder, self._requests, self._replies):
            made.mkdir(mode=0o700, parents=True, exist_ok=True)

    async def watch(self) -> None:
        await asyncio.gather(self._answer(), self._sweep())

    async def _answer(self) -> None:
        try:
            while True:
                for name in await asyncio.to_thread(self._wait):
                    # On Windows a file that is still open cannot be read; the next poll gets it.
                    with suppress(OSError):
                        self._collect(self._requests / name)
                for caller in self._callers.values():
                    caller.flush()
                self._callers = {name: c for name, c in self._callers.items() if c.is_under_way or c.is_behind}
        finally:
            self._is_closed = True

    def _wait(self) -> list[str]:
        """The names of the requests, once there is work. It has a thread, since waking the loop costs far more."""
        folder, quiet_since = str(self._requests), None
        while not self._is_closed:
            time.sleep(_POLL_SECONDS)
            try:
                if (changed := os.stat(folder).st_mtime) != quiet_since:  # noqa: PTH116
                    if names := [name for name in os.listdir(folder) if name.endswith(".osc")]:  # noqa: PTH208
                        return sorted(names)
                    quiet_since = changed if time.time() - changed > _WRITING_SECONDS else None
            except OSError:
                with suppress(OSError):
                    self._make_folders()
            if self._callers and any(caller.is_behind for caller in self._callers.values()):
                break
        return []

    async def _sweep(self) -> None:
        while True:
            for folder, names in (("replies", ".*"), ("requests", r".*\.partial"), ("unfinished", r".*\.partial")):
                await asyncio.to_thread(sweep, self._folder / folder, names, _KEPT_SECONDS)
            await asyncio.sleep(_SWEEP_SECONDS)

    def _collect(self, path: Path) -> None:
        if not path.is_file():
            return
        age = time.time() - path.stat().st_mtime
        with path.open("rb") as file:
            packet = file.read(MOST_PACKET_BYTES + 1)
        if OscBundle.dgram_is_bundle(packet) and abs(age) < _BUNDLE_SECONDS:
            return
        address: str = ""
        job: JobId = ""
        refusal = None
        try:
            check_packet_size(len(packet))
            address, job, arguments = next(iter(unpack(packet)), ("", "", []))
            _check_whole(packet, arguments)
            if age > _STALE_SECONDS:
                raise InputError(
                    "packet", f"it waited {age:.0f} seconds for a daemon, so it was not run; send it again"
                )
        except InputError as error:
            if abs(age) < _WRITING_SECONDS and len(packet) <= MOST_PACKET_BYTES:
                return
            refusal = Message.refusal(error)
        caller = self._caller(path.stem, job, is_cancel=address == f"{PREFIX}cancel")
        path.unlink()
        if refusal:
            caller.send(refusal.encode(job))
        else:
            self._receive(packet, caller)

    def _caller(self, name: str, job: JobId, is_cancel: bool) -> _SpoolCaller:
        """A new request takes its name over, so that no reply to an earlier one can pass for its own."""
        if earlier := self._callers.get(name):
            if earlier.job == job and (earlier.is_under_way or earlier.is_behind):
                return earlier
            earlier.give_way()
        if not is_cancel:  # whose sender may still be reading the replies of the job
            sweep(self._replies, rf"{re.escape(name)}\.\d+\.osc", -math.inf)
        caller = self._callers[name] = _SpoolCaller(self._folder, name, job)
        return caller


def _check_whole(packet: bytes, arguments: list[object]) -> None:
    """python-osc lets a message end after its address, or within its last float. Then more bytes would change it."""
    if OscBundle.dgram_is_bundle(packet) or (arguments and not isinstance(arguments[-1], float)):
        return
    if repr(unpack(packet + b"\x7f" * 4)) != repr(unpack(packet)):
        raise InputError("packet", "it is cut short; write it under another name, and then rename it")
