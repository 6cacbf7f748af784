"""Packets in a TCP stream, by SLIP (OSC 1.1) or after a length prefix (OSC 1.0).

python-osc's own framing cannot refuse a packet by the size that it announces.
"""

from collections.abc import Iterator

from pythonosc.parsing import slip

from bridge.protocol import check_packet_size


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
