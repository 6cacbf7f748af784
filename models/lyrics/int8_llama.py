"""Llama-shaped models in 8-bit integers, for x86 processors.

A search step multiplies a few dozen rows by every weight. At that size transformers spends as long between
its operations as in them, so this runs the same weights as one graph in ONNX Runtime, which packs them once.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.sessions import open_session
from models.threads import thread_count

BLOCK = 64
_LEAST_ROOM = 512  # tokens in the cache
_HIDDEN = np.float32(-np.inf)


def _hadamard() -> Tensor:
    matrix = torch.ones(1, 1, dtype=torch.float32)
    while len(matrix) < BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1, 1], [1, -1]]))
    return matrix / math.sqrt(BLOCK)


ROTATION = _hadamard()


def rotated(rows: Tensor) -> Tensor:
    """Spreads a few huge activations over their neighbours, so that 8 bits do not round the rest to nothing.

    Inputs and weights turn alike, which leaves their product as it was.
    """
    return (rows.reshape(-1, BLOCK) @ ROTATION).view(rows.shape)


@dataclass(frozen=True)
class Surroundings:
    """The parts of a model that lie outside its graph."""

    embeddings: Tensor
    rates: Tensor  # of its rotary positions, in radians a token
    rotary_gain: float
    layers: int
    groups: int  # of heads that share their keys


class Int8Llama:
    def __init__(self, graph: Path, surroundings: Surroundings) -> None:
        self._session, self._around = open_session(graph, thread_count()), surroundings
        self._binding = self._session.io_binding()
        self._logits, *self._presents = (output.name for output in self._session.get_outputs())
        self._binding.bind_output(self._logits)
        shape = 2 * surroundings.layers, surroundings.groups, 0, 2 * len(surroundings.rates)
        self._cache = np.zeros(shape, dtype=np.float32)
        self._make_room(_LEAST_ROOM)

    def extend(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        total = visible.shape[1]
        if total > self._cache.shape[2]:
            self._make_room(2 * total)
        inputs = {
            "states": rotated(self._around.embeddings[tokens].float())[None].numpy(),
            "positions": positions[None].numpy(),
            "mask": np.where(visible.numpy(), 0, _HIDDEN)[None, None],
            "last": np.array([total - 1], dtype=np.int32),
            "total": np.array([total], dtype=np.int32),
        }
        for name, values in (inputs | self._rotary).items():
            self._binding.bind_cpu_input(name, values)
        logits = np.empty((1, len(tokens), len(self._around.embeddings)), dtype=np.float32)
        self._write_into(self._logits, logits)
        self._session.run_with_iobinding(self._binding)
        return torch.from_numpy(logits[0])

    def keep(self, slots: Tensor) -> None:
        in_place = int((slots == torch.arange(len(slots))).sum())
        self._cache[:, :, in_place : len(slots)] = self._cache.take(slots[in_place:].numpy(), axis=2)

    def _make_room(self, tokens: int) -> None:
        """The graph adds to the cache where it lies, since the same memory is its input and its output."""
        self._cache = np.pad(self._cache, [(0, 0), (0, 0), (0, tokens - self._cache.shape[2]), (0, 0)])
        for number, (entries, present) in enumerate(zip(self._cache[:, None], self._presents, strict=True)):
            self._binding.bind_cpu_input(f"past{number}", entries)
            self._write_into(present, entries)
        angles, gain = torch.arange(tokens)[:, None] * self._around.rates, self._around.rotary_gain
        self._rotary = {"cos": (gain * angles.cos()).numpy(), "sin": (gain * angles.sin()).numpy()}

    def _write_into(self, output: str, array: np.ndarray) -> None:
        self._binding.bind_output(output, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
