"""How often a melody shares a long run of notes with a song that the model was trained on."""

from collections.abc import Iterable, Sequence

import numpy as np

from models.melody.tune import Melody
from models.music.grid import Ints
from models.training.song import Song

RUN = 16  # notes


def _runs(starts: Ints, pitches: Ints, length: int) -> set[bytes]:
    """Intervals and rhythm together, so in any key and at any place in the bar."""
    moves = np.column_stack([np.diff(starts), np.diff(pitches)])
    return {moves[first : first + length - 1].tobytes() for first in range(len(starts) - length + 1)}


class Known:
    def __init__(self, songs: Iterable[Song], length: int = RUN) -> None:
        self.length = length
        self._runs = set().union(*(_runs(song.starts, song.pitches, length) for song in songs if song.split == "train"))

    def copying(self, melodies: Sequence[Melody]) -> int:
        """How many of them have such a run."""
        return sum(bool(_runs(melody.starts, melody.pitches, self.length) & self._runs) for melody in melodies)
