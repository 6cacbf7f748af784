"""Prepared songs on disk. Each is a WAV file with the vocal on the left and the backing on the right, and a script."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
from safetensors import safe_open
from safetensors.numpy import load_file, save

from models.audio import writing_wav
from models.files import atomically, write_atomically
from models.music.grid import Floats, Ints
from models.songeditor.script import TimedLine, spell_in_time
from models.songeditor.sound import HOP, RATE, level_of


@dataclass(frozen=True)
class Shelved:
    """The script is written last, so a song that has one is whole."""

    folder: Path
    name: str

    def file(self, kind: str) -> Path:
        return self.folder / f"{self.name}.{kind}"

    @property
    def is_ready(self) -> bool:
        return self.file("script").exists()

    def save(self, vocal: Floats, backing: Floats, lines: Sequence[TimedLine], is_separated: bool = False) -> None:
        """Both are mono, at `RATE`."""
        stems = np.column_stack([vocal, backing])[: len(vocal) // HOP * HOP]
        with writing_wav(self.file("wav"), RATE, 2, "PCM_16") as write:
            write(stems / level_of(stems))
        entries, starts = spell_in_time(lines, len(stems) / RATE)
        edges = np.append(starts, max(len(stems) // HOP, starts[-1] + 1))
        arrays = {"entries": np.ascontiguousarray(entries), "edges": edges}
        write_atomically(self.file("script"), save(arrays, {"stems": "separated" if is_separated else "exact"}))

    @property
    def is_separated(self) -> bool:
        with safe_open(self.file("script"), "numpy") as file:
            return (file.metadata() or {}).get("stems") == "separated"

    @cached_property
    def tokens(self) -> Ints:
        """[whole song or vocal or backing, frame, codebook]."""
        tokens: Ints = np.load(self.file("tokens.npy"))
        return tokens

    def save_tokens(self, tokens: Ints) -> None:
        with atomically(self.file("tokens.npy")) as partial, partial.open("wb") as file:
            np.save(file, tokens.astype(np.int16))

    @cached_property
    def frames(self) -> int:
        return int(soundfile.info(self.file("wav")).frames // HOP)

    @cached_property
    def script(self) -> tuple[Ints, Ints]:
        """Its entries, and the frame at which each starts and the last ends."""
        arrays = load_file(self.file("script"))
        return arrays["entries"], arrays["edges"]

    def stems(self, first: int = 0, count: int | None = None) -> Floats:
        """[vocal or backing, sample], for some frames."""
        length = HOP * (self.frames - first if count is None else count)
        samples, _ = soundfile.read(self.file("wav"), length, HOP * first, dtype="float32", fill_value=0)
        return np.ascontiguousarray(samples.T)
