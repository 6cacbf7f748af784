"""A voice: a small network that says how each phone sounds, and how long it takes, among its neighbours."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.files import write_atomically
from models.music.grid import Floats
from models.singer.phones import Phone, contexts
from models.singer.spectrum import BANDS
from models.versions import FORMAT, check_format

STATES = 3  # parts of a phone, such as the closure, burst and breath of a t
SHAPES = 12  # envelopes that describe a phone, evenly spread over its states


@dataclass(frozen=True, eq=False)
class Voice:
    layers: Sequence[tuple[Floats, Floats]]  # weights and biases, with a ReLU between layers

    @classmethod
    def load(cls, path: Path) -> "Voice":
        try:
            with safe_open(path, "numpy") as file:
                check_format(found := (file.metadata() or {}).get("songbridge_voice"), path)
                if found != str(FORMAT):
                    raise ValueError(f"{path.name} is not a voice; give one that Songbridge has learned")
                arrays = [file.get_tensor(str(i)).astype(np.float32) for i in range(len(file.keys()))]
        except (OSError, SafetensorError) as error:
            raise ValueError(f"{path} cannot be read as a voice ({error})") from error
        return cls(list(zip(arrays[::2], arrays[1::2], strict=True)))

    def save(self, path: Path) -> None:
        arrays = [np.ascontiguousarray(array, dtype=np.float16) for layer in self.layers for array in layer]
        metadata = {"songbridge_voice": str(FORMAT)}
        write_atomically(path, save({str(i): array for i, array in enumerate(arrays)}, metadata))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(array.tobytes() for layer in self.layers for array in layer)).hexdigest()

    def speak(self, phones: Sequence[Phone]) -> tuple[Floats, Floats]:
        """Envelopes as [phone, shape, band], and spoken seconds as [phone, state]."""
        values = contexts(phones)
        for weights, biases in self.layers[:-1]:
            values = np.maximum(values @ weights + biases, 0)
        values = values @ self.layers[-1][0] + self.layers[-1][1]
        return values[:, STATES:].reshape(-1, SHAPES, BANDS), np.exp(values[:, :STATES])
