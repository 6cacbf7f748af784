"""OSC over TCP, framed as the caller's first byte shows: by SLIP (OSC 1.1) or a length prefix (OSC 1.0).

python-osc's own TCP server takes one framing, and cannot refuse a packet by the size that it announces.
"""

import asyncio
import re
from collections.abc import Iterator

from pythonosc.parsing import slip

from bridge.daemon.transports import Receiver
from bridge.protocol import MOST_PACKET_BYTES, Message, check_packet_size
from models.errors import InputError

# A web page can send OSC to this port inside HTTP or STUN, which starts with a zero too, but it cannot start like OSC.
_OSC_OPENING = re.compile(rb"\xc0|(\x00...)?[/#]", re.DOTALL)


class Frames:
    """Cuts a byte stream into packets, and frames packets to match."""

    def __init__(self, prefixed: bool = False) -> None:
        self._prefixed = prefixed
        self._buffer = bytearray()

    def wrap(self, packet: bytes) -> bytes:
        return len(packet).to_bytes(4, "big") + packet if self._prefixed else slip.encode(packet)

    def feed(self, data: bytes) -> Iterator[bytes]:
        buffer = self._buffer
        buffer += data
        while buffer:
            if self._prefixed:
                start, size = 4, int.from_bytes(buffer[:4].ljust(4, b"\0"), "big")
                stop = start + size
            else:
                start, end = 0, buffer.find(slip.END)
                size = len(buffer) if end < 0 else end
                stop = size + 1
            check_packet_size(size)
            if len(buffer) < stop:
                return
            frame = bytes(buffer[start : start + size])
            del buffer[:stop]
            if frame:
                yield frame if self._prefixed else _unescaped(frame)


def _unescaped(frame: bytes) -> bytes:
    return frame.replace(slip.ESC + slip.ESC_END, slip.END).replace(slip.ESC + slip.ESC_ESC, slip.ESC)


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
