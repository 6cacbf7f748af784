"""OSC over TCP, framed as the caller's first byte shows."""

import asyncio
import re

from bridge.daemon.transports import Receiver
from bridge.frames import Frames
from bridge.protocol import MOST_PACKET_BYTES, Message
from models.errors import InputError

# A web page can send OSC to this port inside HTTP or STUN, which starts with a zero too, but it cannot start like OSC.
_OSC_OPENING = re.compile(rb"\xc0|(\x00...)?[/#]", re.DOTALL)


class TcpConnection(asyncio.Protocol):
    def __init__(self, receive: Receiver) -> None:
        self._receive = receive
        self._frames: Frames | None = None
        self._opening = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        if not self._frames:
            data = self._opening = self._opening + data
            if data[0] == 0 and len(data) < 5:
                return
            if not _OSC_OPENING.match(data):
                self._transport.abort()
                return
            self._frames = Frames(prefixed=data[0] == 0)
        try:
            for packet in self._frames.feed(data):
                self._receive(packet, self)
        except InputError as error:
            self.send(Message.refusal(error).encode(""))
            self._transport.close()

    def send(self, packet: bytes) -> None:
        assert self._frames
        if self._transport.get_write_buffer_size() > MOST_PACKET_BYTES:
            self._transport.abort()  # the caller has stopped reading
        if not self._transport.is_closing():
            self._transport.write(self._frames.wrap(packet))
