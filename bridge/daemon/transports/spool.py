"""OSC as files, for hosts whose scripts have no sockets.

`requests/NAME.osc` is answered by `replies/NAME.1.osc`, `replies/NAME.2.osc` and so on, so that a script
can poll for one known name.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bridge.daemon.transports import Receiver
from bridge.protocol import MOST_PACKET_BYTES, JobId, Message, check_packet_size, unpack
from models.errors import InputError
from models.files import write_atomically

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.02
_WRITING_SECONDS = 2  # a broken file younger than this may still be growing
_STALE_SECONDS = 120  # left while no daemon ran; the session has moved on
_KEPT_SECONDS = 24 * 3600  # for replies that nobody collected


@dataclass
class _SpoolCaller:
    folder: Path
    name: str
    sent: int = field(default=0, compare=False)

    def send(self, packet: bytes) -> None:
        try:
            write_atomically(self.folder / f"{self.name}.{self.sent + 1}.osc", packet)
            self.sent += 1
        except OSError as error:
            log.error("A reply could not be written to the spool: %s", error)


class Spool:
    def __init__(self, folder: Path, receive: Receiver) -> None:
        self._requests, self._replies, self._receive = folder / "requests", folder / "replies", receive
        for made in (self._requests, self._replies):
            made.mkdir(parents=True, exist_ok=True)
        for reply in self._replies.glob("*.osc"):
            if _age(reply) > _KEPT_SECONDS:
                reply.unlink()

    async def watch(self) -> None:
        while True:
            for path in sorted(self._requests.glob("*.osc")):
                # On Windows a file that is still open cannot be read; the next poll gets it.
                with suppress(OSError):
                    self._collect(path)
            await asyncio.sleep(_POLL_SECONDS)

    def _collect(self, path: Path) -> None:
        if not path.is_file():
            return
        caller, age = _SpoolCaller(self._replies, path.stem), _age(path)
        with path.open("rb") as file:
            packet = file.read(MOST_PACKET_BYTES + 1)
        job: JobId = ""
        try:
            check_packet_size(len(packet))
            messages = unpack(packet)
            job = messages[0][1] if messages else ""
            if age > _STALE_SECONDS:
                raise InputError(
                    "packet", f"it waited {age:.0f} seconds for a daemon, so it was not run; send it again"
                )
        except InputError as error:
            if age > _WRITING_SECONDS or len(packet) > MOST_PACKET_BYTES:
                path.unlink()
                caller.send(Message.refusal(error).encode(job))
            return
        path.unlink()
        self._receive(packet, caller)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
