"""Talking to the daemon of a home, as the command line does."""

import socket
import uuid
from collections.abc import Generator, Iterator
from contextlib import suppress

from bridge.frames import Frames
from bridge.protocol import Code, JobId, Message, Value, read_message, unpack
from bridge.settings import HOST, Settings
from models.errors import InputError

_ANSWER_SECONDS = 3


class Client:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port), timeout=_ANSWER_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._frames = Frames()
        self._replies, self._abandoned = self._read(), set[JobId]()
        self.pong: dict[str, Value] = {}

    @classmethod
    def find(cls, settings: Settings) -> "Client | None":
        """The port file outlives a daemon that was killed, so whoever answers there has to name this home."""
        try:
            client = cls(int(settings.port_file.read_text(encoding="utf-8")))
        except (OSError, ValueError, OverflowError):
            return None
        with suppress(OSError, InputError):
            client._send(Message("ping"), "find")
            client.pong = next(client._replies).values
            if client.pong.get("home") == str(settings.home):
                client._socket.settimeout(None)
                return client
        client.close()
        return None

    def ask(self, request: Message) -> Generator[Message, None, None]:
        """The replies, up to the final one. A job that is abandoned before then is cancelled."""
        job, finished = uuid.uuid4().hex, False
        self._send(request, job)
        try:
            while not finished:
                reply = next(self._replies)
                finished = reply.is_final
                yield reply
        finally:
            if not finished:
                self._abandoned.add(job)
                with suppress(OSError):
                    self._send(Message("cancel"), job)

    def close(self) -> None:
        self._socket.close()

    def _send(self, message: Message, job: str) -> None:
        self._socket.sendall(self._frames.wrap(message.encode(job)))

    def _read(self) -> Iterator[Message]:
        with suppress(ConnectionError):
            while data := self._socket.recv(65536):
                for packet in self._frames.feed(data):
                    for address, job, arguments in unpack(packet):
                        if job not in self._abandoned:  # or its last replies would pass for the next job's
                            yield read_message(address, arguments)
        while True:
            yield Message.error(Code.FAILED, "The daemon went away; run the command again.")
