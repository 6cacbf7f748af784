"""The three calls of the melody model that each note needs, on arrays.

Each is hundreds of tiny operations, which ONNX Runtime gets through three times as fast as torch. `graphs/` holds
them as exported for the shipped model's shape, without weights, so they serve any model that was trained at that size.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.melody.model import MelodyModel, Shape
from models.sessions import open_session

GRAPHS = Path(__file__).with_name("graphs")

Call = Callable[..., Sequence[np.ndarray]]


def think(
    model: MelodyModel, ticks: Tensor, setting: Tensor, rows: Tensor, onsets: Tensor, *past: Tensor
) -> list[Tensor]:
    """The states, the logits of a hold, and the `past` of the next step."""
    states, present = model(ticks, setting, rows, onsets, past)
    return [states, model.hold_head(states), *present]


def gaps(model: MelodyModel, onset_keys: Tensor, *others: Tensor) -> list[Tensor]:
    return [model.gap_logits(onset_keys, *others)]


def pitches(model: MelodyModel, ticks: Tensor, *others: Tensor) -> list[Tensor]:
    """The states that know the gap, and the logits."""
    informed = model.toward_next(ticks, *others[:4])
    return [informed, model.pitch_logits(informed, *others[4:])]


class Calls(NamedTuple):
    think: Call
    gaps: Call
    pitches: Call


STEPS: list[Callable[..., list[Tensor]]] = [think, gaps, pitches]


def in_torch(model: MelodyModel) -> Calls:
    def call(step: Callable[..., list[Tensor]], *arrays: np.ndarray) -> list[np.ndarray]:
        return [result.numpy() for result in step(model, *map(torch.from_numpy, arrays))]

    return Calls(*(partial(call, step) for step in STEPS))


@lru_cache(maxsize=2)
def calls_of(model: MelodyModel) -> Calls:
    if model.shape != Shape():
        return in_torch(model)
    weights = {f"model.{name}": values.numpy() for name, values in model.state_dict().items()}
    return Calls(*(_in_graph(GRAPHS / f"{step.__name__}.onnx", weights) for step in STEPS))


def _in_graph(path: Path, weights: dict[str, np.ndarray]) -> Call:
    content = path.read_bytes()  # ONNX Runtime refuses a weight that the graph does not name
    session = open_session(path, 1, {name: array for name, array in weights.items() if name.encode() in content})
    names = [given.name for given in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))
