"""A layer of a pretrained HuBERT or MERT model as an encoder. Its name is `MODEL:LAYER`."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch.nn import functional
from transformers import HubertConfig, HubertModel, Wav2Vec2FeatureExtractor

from models.device import fast_precision
from models.errors import InputError
from models.music.grid import Floats
from models.pretrained import pretrained
from models.signals import excerpt, resampled
from models.songeditor.script import FRAME_RATE
from models.songeditor.sound import HOP, RATE

_PIECE, _OVERLAP = 20 * FRAME_RATE, FRAME_RATE  # frames


def width_of(name: str) -> int:
    model, layer = _model_and_layer(name)
    config, _ = pretrained("encoder", model, HubertConfig.get_config_dict)
    if layer > config.get("num_hidden_layers", -1):
        raise InputError("encoder", f"{model} has no layer {layer}; check the name and the number")
    return int(config["hidden_size"])


def _model_and_layer(name: str) -> tuple[str, int]:
    model, _, layer = name.rpartition(":")
    if not (model and layer.isdecimal()):
        raise InputError("encoder", f"{name!r} names no layer; write it like facebook/hubert-large-ll60k:24")
    return model, int(layer)


class Hubert:
    """MERT has HuBERT's layers, so both load without running code from the hub."""

    def __init__(self, name: str, device: torch.device) -> None:
        def load(name: str, **options: Any) -> tuple[Any, Any]:
            model, found = cast(Any, HubertModel.from_pretrained(name, output_loading_info=True, **options))
            if missing := sorted(set(found["missing_keys"]) - {"masked_spec_embed"}):
                raise ValueError(f"it is not a HuBERT or MERT model, as it lacks {missing[0]}")
            return model, Wav2Vec2FeatureExtractor.from_pretrained(name, **options)

        source, self._layer = _model_and_layer(name)
        model, self._extractor = pretrained("checkpoint", source, load)
        self._model, self._device = model.to(device, torch.float32), device

    def __call__(self, samples: Floats, working: Callable[[], None]) -> Floats:
        count, pieces = len(samples) // HOP, []
        for first in range(0, count, _PIECE):
            working()
            stop = min(first + _PIECE, count)
            states = self._states(excerpt(samples, HOP * (first - _OVERLAP), HOP * (stop + _OVERLAP)))
            pooled = functional.adaptive_avg_pool1d(states.T, stop - first + 2 * _OVERLAP).T[_OVERLAP:-_OVERLAP]
            pieces.append(functional.normalize(pooled).cpu().numpy())
        return np.concatenate(pieces)

    @torch.inference_mode()
    def _states(self, samples: Floats) -> torch.Tensor:
        rate = self._extractor.sampling_rate
        values = self._extractor(resampled(samples, RATE, rate), sampling_rate=rate, return_tensors="pt").input_values
        with fast_precision(self._device):
            layers = self._model(values.to(self._device), output_hidden_states=True).hidden_states
        states: torch.Tensor = layers[self._layer][0].float()
        return states
