"""The frozen encoders under the tokenizer. Each turns mono sound into [frame, feature]."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch.nn import functional
from transformers import HubertConfig, HubertModel, Wav2Vec2FeatureExtractor

from models.device import fast_precision
from models.errors import InputError
from models.music.grid import Floats
from models.pretrained import pretrained
from models.signals import SPEECH_RATE, as_speech, excerpt, frame_powers, resampled
from models.singer.phones import NAMES
from models.songeditor.script import FRAME_RATE
from models.songeditor.sound import HOP, RATE
from models.transcription import features
from models.transcription.ear import Ear
from models.transcription.phones import phone_odds
from models.transcription.pitch import PitchTrack

Encoder = Callable[[Floats], Floats]

PHONES, SPECTRUM = "phones", "spectrum"
_SUNG_PITCHES = np.arange(38, 85)
# Against a phone's 1, so that the first codebook is spent on phones and the second on the rest.
_PITCH_WEIGHT, _LEVEL_WEIGHT, _COLOUR_WEIGHT = 0.55, 0.6, 0.25
_SEMITONE_WEIGHTS = np.interp(features.PITCHES, (36, 55), (0.07, 0.14)).astype(
    np.float32
)  # or the bass takes the codes
_FAINTEST, _LOUDEST = -55.0, -10.0  # decibels
_PIECE, _OVERLAP = 20 * FRAME_RATE, FRAME_RATE  # frames


def find_encoder(name: str, ear: Callable[[], Ear], device: torch.device) -> Encoder:
    """`name` is one of ours, or `NAME:LAYER` for a HuBERT or MERT model on the hub or in a folder."""
    if name == PHONES:
        return partial(_sung, ear=ear())
    if name == SPECTRUM:
        return _played
    return _Hubert(*_model_and_layer(name), device)


def width_of(name: str) -> int:
    """The number of its features."""
    if name in (PHONES, SPECTRUM):
        return 2 * len(NAMES) + len(_SUNG_PITCHES) + 1 if name == PHONES else len(features.PITCHES) + features.BANDS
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


def _sung(samples: Floats, ear: Ear) -> Floats:
    """The odds of each phone in both halves of the frame, the pitch and the level."""
    count = len(samples) // HOP
    levels = np.interp(10 * np.log10(frame_powers(samples, HOP) + 1e-12), (_FAINTEST, _LOUDEST), (0, 1))[:, None]
    phones, pitches = np.tile(np.eye(len(NAMES))[0], (count, 2)), np.zeros((count, len(_SUNG_PITCHES)))
    if levels.any():
        speech, times = as_speech(samples[:, None], RATE), (np.arange(count) + 0.5) / FRAME_RATE
        with fast_precision(ear.whisper.device):
            odds = phone_odds(speech, ear.whisper, ear.reader)
        phones = np.where(levels > 0, np.exp(odds).reshape(count, -1), phones)
        track = PitchTrack.of(speech)
        if (voiced := track.voiced(times)[:, None] & (levels > 0)).any():
            pitches = voiced * np.exp(-((track.pitches(times)[:, None] - _SUNG_PITCHES) ** 2))
    return np.hstack([phones, _PITCH_WEIGHT * pitches, _LEVEL_WEIGHT * levels]).astype(np.float32)


def _played(samples: Floats) -> Floats:
    """How strongly each semitone sounds, and the level of broad bands, in which the drums show."""
    count, step = len(samples) // HOP, round(1 / FRAME_RATE / features.FRAME)
    if not samples.any():
        return np.zeros((count, width_of(SPECTRUM)), dtype=np.float32)
    heard = features.Features(resampled(samples, RATE, SPEECH_RATE))
    frames = np.hstack([heard.salience * _SEMITONE_WEIGHTS, _COLOUR_WEIGHT * heard.colour])[: count * step]
    pooled: Floats = frames.reshape(count, step, -1).mean(axis=1)
    return pooled


class _Hubert:
    """MERT has HuBERT's layers, so both load without running code from the hub."""

    def __init__(self, name: str, layer: int, device: torch.device) -> None:
        def load(name: str, **options: Any) -> tuple[Any, Any]:
            model, found = cast(Any, HubertModel.from_pretrained(name, output_loading_info=True, **options))
            if missing := sorted(set(found["missing_keys"]) - {"masked_spec_embed"}):
                raise ValueError(f"it is not a HuBERT or MERT model, as it lacks {missing[0]}")
            return model, Wav2Vec2FeatureExtractor.from_pretrained(name, **options)

        model, self._extractor = pretrained("checkpoint", name, load)
        self._model, self._layer, self._device = model.to(device, torch.float32), layer, device

    def __call__(self, samples: Floats) -> Floats:
        count, pieces = len(samples) // HOP, []
        for first in range(0, count, _PIECE):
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
