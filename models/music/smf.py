"""The bytes of a Standard MIDI File, as plain events.

mido makes a checked object of every event, which takes most of a draft's time for a large accompaniment, and it gives
up on a whole file for one malformed event of a kind that we never read, such as a key signature.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, META = 0x80, 0x90, 0xB0, 0xC0, 0xFF
TEXT, TRACK_NAME, LYRIC, MARKER, TEMPO, METER, PRIVATE = 0x01, 0x03, 0x05, 0x06, 0x51, 0x58, 0x7F
DAMAGED = "is not a MIDI file, or is damaged; export it again as a .mid file"
_PRESSURE, _SYSTEM, _ESCAPE = 0xD0, 0xF0, 0xF7
_SYSTEM_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}  # of messages that belong on a cable, but that some recorders keep
_LONGEST_QUANTITY = 5  # bytes; the standard has four
_SEVEN_BITS = bytes(min(value, 127) for value in range(256))  # some programs write velocities above 127

Event = tuple[int, int, int, bytes]  # its tick, its status, its channel or kind of meta event, and its data


@dataclass(frozen=True)
class MidiFile:
    kind: int
    resolution: int  # ticks a beat, or below 0 for SMPTE time
    tracks: list[bytes]

    @classmethod
    def parse(cls, data: bytes) -> "MidiFile":
        """Chunks of other kinds are passed over, as the standard asks, and so is whatever follows the last track."""
        if not data.startswith(b"MThd") or len(data) < 14:
            raise ValueError(DAMAGED)
        kind, count, resolution = struct.unpack_from(">HHh", data, 8)
        tracks, start = list[bytes](), 0
        while len(tracks) < count:
            stop = start + 8 + int.from_bytes(data[start + 4 : start + 8])
            if stop > len(data):
                raise ValueError(DAMAGED)
            if data.startswith(b"MTrk", start):
                tracks.append(data[start + 8 : stop])
            start = stop
        return cls(kind, resolution, tracks)


def events_of(track: bytes) -> Iterator[Event]:
    """Raises ValueError."""
    at = tick = running = 0
    try:
        while at < len(track):
            delta, at = _quantity(track, at)
            tick += delta
            status = track[at] if track[at] > 127 else running
            at += track[at] > 127
            if 0 < status < _SYSTEM:
                running, status, kind = status, status & 0xF0, status & 0x0F
                size = 1 if status in (PROGRAM, _PRESSURE) else 2
            elif status == META:
                kind, (size, at) = track[at], _quantity(track, at + 1)
            elif status in (_SYSTEM, _ESCAPE):
                kind, (size, at) = 0, _quantity(track, at)
            else:
                kind, size = 0, _SYSTEM_BYTES.get(status, 0)
            data, at = track[at : at + size], at + size
            if not status or at > len(track):
                raise ValueError(DAMAGED)
            yield tick, status, kind, data if status >= _SYSTEM else data.translate(_SEVEN_BITS)
    except IndexError:
        raise ValueError(DAMAGED) from None


def _quantity(track: bytes, first: int) -> tuple[int, int]:
    """A number of variable length, and the place after it."""
    number, at = 0, first
    while track[at] > 127:
        number, at = (number | track[at] & 127) << 7, at + 1
        if at - first == _LONGEST_QUANTITY:
            raise ValueError(DAMAGED)
    return number | track[at], at + 1
