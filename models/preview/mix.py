"""Entry point: the guide vocal over its accompaniment, for the drafted bars."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from models.audio import BLOCK, CEILING, writing_wav
from models.hearing import Heard
from models.music.grid import Floats
from models.preview.band import Excerpt
from models.preview.sketch import sketch
from models.singer.performance import LEVEL

UNDER_THE_VOICE = 4.0  # decibels from the power of a vowel down to that of the accompaniment
_FADE = 0.02  # seconds

Player = Callable[[Excerpt], Iterator[Floats]]  # it gives blocks of [sample, 2]


class Backing:
    """The accompaniment, rendered once for all the takes of a job. It waits on disk, since a song can be long."""

    def __init__(self, heard: Heard, rate: int, play: Player | None, progress: Callable[[float], None]) -> None:
        excerpt = Excerpt.of(heard)
        self._rate, self._first = rate, round(excerpt.start * rate)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._length, energy, sounding, peak = 0, 0.0, 0, 0.0
        for block in play(excerpt) if play else sketch(excerpt, rate):
            progress(self._length / rate / excerpt.length)
            self._file.write(block.tobytes())
            self._length += len(block)
            energy, peak = energy + float(np.square(block).sum()), max(peak, float(np.abs(block).max()))
            sounding += int(np.count_nonzero(np.abs(block) > 1e-4))
        self._gain = 10 ** ((LEVEL - UNDER_THE_VOICE) / 20) * (sounding / energy) ** 0.5 if sounding else 0.0
        self._peak = self._gain * peak

    def mix(self, vocals: Sequence[Path], path: Path, progress: Callable[[float], None]) -> None:
        with writing_wav(path, self._rate, 2, "PCM_16") as write:
            for vocal, backing in self.blocks(vocals, progress):
                write(vocal + backing)

    def blocks(self, vocals: Sequence[Path], progress: Callable[[float], None]) -> Iterator[tuple[Floats, Floats]]:
        """The voices together, mono, and the backing. Both are turned down so that their sum cannot clip."""
        with ExitStack() as files:
            voices, peak = [files.enter_context(soundfile.SoundFile(vocal)) for vocal in vocals], self._peak
            for voice in voices:
                voice.seek(start := min(self._first, voice.frames))
                peak += max((float(np.abs(block).max()) for block in voice.blocks(BLOCK, dtype="float32")), default=0)
                voice.seek(start)
            trim = min(CEILING / max(peak, 1e-9), 1)
            self._file.seek(0)
            for first in range(0, self._length, BLOCK):
                progress(first / self._length)
                backing = np.frombuffer(self._file.read(8 * BLOCK), dtype=np.float32).reshape(-1, 2)
                sung = (voice.read(len(backing), "float32", always_2d=True, fill_value=0) for voice in voices)
                left = self._length - first - np.arange(len(backing), dtype=np.float32)
                gains = (trim * np.minimum(left / (_FADE * self._rate), 1))[:, None]
                yield gains * sum(sung), gains * self._gain * backing

    def close(self) -> None:
        self._file.close()
