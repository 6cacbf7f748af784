"""Which phone is being sung, every 20 ms, read from the states of Whisper's encoder.

Those states differ little from singer to singer, so a reader that has met only a few voices understands the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.music.grid import Floats
from models.signals import SPEECH_RATE, excerpt
from models.singer.phones import NAMES
from models.transcription.whisper import HOP, Whisper
from models.weights import Storable

FRAME = HOP / SPEECH_RATE  # seconds
_LAYERS, _STATE = (2, 3), 512
_PIECE, _MARGIN = 500, 25  # frames


@dataclass(frozen=True)
class Shape:
    width: int = 192


class PhoneReader(Storable):
    kind, shipped, shape_type = "phones", Path(__file__).with_name("phones.safetensors"), Shape

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.narrow = nn.Sequential(nn.Dropout(0.3), nn.Linear(len(_LAYERS) * _STATE, shape.width), nn.GELU())
        self.name = nn.Conv1d(shape.width, len(NAMES), 3, padding=1)

    def forward(self, states: Tensor) -> Tensor:
        """From [example, frame, state] to logits of [example, name, frame]."""
        logits: Tensor = self.name(self.narrow(states).mT)
        return logits


def states_of(speech: Floats, whisper: Whisper, working: Callable[[], None]) -> Tensor:
    layers = whisper.layers(speech, working, max(_LAYERS) + 1)
    return torch.cat([functional.layer_norm(layers[index], (_STATE,)) for index in _LAYERS], dim=1).cpu()


@torch.inference_mode()
def phone_odds(speech: Floats, whisper: Whisper, reader: PhoneReader, working: Callable[[], None]) -> Floats:
    """[frame, name]: log probabilities, in the order of `NAMES`. Music with no voice counts as silence."""
    frames, pieces = max(len(speech) // HOP, 1), []
    for first in range(0, frames, _PIECE):
        heard = excerpt(speech, HOP * (first - _MARGIN), HOP * (min(first + _PIECE, frames) + _MARGIN))
        logits = reader(states_of(heard, whisper, working)[None])[0].T.float()
        pieces.append(logits.log_softmax(dim=1)[_MARGIN:-_MARGIN].numpy())
    return np.concatenate(pieces)
