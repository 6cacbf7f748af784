"""An accompaniment that is a recording plays itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from models.music.grid import Floats
from models.preview.band import Excerpt
from models.recording import Piece, playing

_BLOCK, _MARGIN = 10, 1  # seconds; whole ones, so that blocks meet exactly at any pair of rates


def play_recording(pieces: Sequence[Piece], rate: int, excerpt: Excerpt) -> Iterator[Floats]:
    """Blocks of [sample, 2]."""
    moved = [replace(piece, start=piece.start - excerpt.start) for piece in pieces]
    with playing("accompaniment", moved) as recording:
        length = round(excerpt.length * rate)
        for first in range(0, length, _BLOCK * rate):
            block = recording.at_rate(first - _MARGIN * rate, first + (_BLOCK + _MARGIN) * rate, rate)
            yield np.ascontiguousarray(block[_MARGIN * rate : -_MARGIN * rate, [0, -1]][: length - first])
