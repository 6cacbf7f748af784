"""FFmpeg stamps the pages of an Opus file up to a sample wrong. Players do not mind, but libsndfile gives up."""

import mmap
import struct
import zlib
from pathlib import Path

_PAGE = struct.Struct("<4sxBq8xIB")  # its mark, flags, sample position, checksum and number of segments
_POSITION_AT, _CHECKSUM_AT = 6, 22
_LAST_PAGE = 4
_SHORTEST_PACKET = 120  # samples; every packet lasts a multiple of it
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def with_exact_stamps(path: Path) -> mmap.mmap:
    """The file's bytes, corrected in memory alone."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    start = 0
    while data[start : start + 4] == b"OggS" and start + _PAGE.size <= len(data):
        _, flags, position, _, segments = _PAGE.unpack_from(data, start)
        body = start + _PAGE.size + segments
        end = body + sum(data[body - segments : body])
        if position > 0 and position % _SHORTEST_PACKET and not flags & _LAST_PAGE:
            struct.pack_into("<q", data, start + _POSITION_AT, round(position / _SHORTEST_PACKET) * _SHORTEST_PACKET)
            struct.pack_into("<I", data, start + _CHECKSUM_AT, 0)
            data[start + _CHECKSUM_AT : start + _CHECKSUM_AT + 4] = checksum(data[start:end])
        start = end
    return data


def checksum(page: bytes) -> bytes:
    """Ogg's is zlib's with the bits of each byte the other way round, and nothing inverted."""
    return (zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4, "big").translate(_MIRRORED)
