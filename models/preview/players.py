"""Choosing what plays an accompaniment."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from models.preview.mix import Player
from models.preview.recorded import play_recording
from models.preview.soundfont import SoundFont
from models.recording import Piece


def player_of(soundfont: Path | str | None, rate: int, recorded: Sequence[Piece] = ()) -> Player | None:
    """A recording plays itself, and a SoundFont plays notes. With neither, it is left to the built-in sketch."""
    if recorded:
        return partial(play_recording, recorded, rate)
    return SoundFont(Path(soundfont), rate).play if soundfont else None
