"""The frozen encoders under the tokenizer. Each turns mono sound into [frame, feature]."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from models.device import LOADING, fast_precision
from models.music.grid import Floats
from models.signals import SPEECH_RATE, as_speech, frame_powers, resampled
from models.singer.phones import NAMES
from models.songeditor.script import FRAME_RATE
from models.songeditor.sound import HOP, RATE
from models.transcription import features
from models.transcription.ear import Ear
from models.transcription.phones import phone_odds
from models.transcription.pitch import PitchTrack

Encoder = Callable[[Floats, Callable[[], None]], Floats]  # it calls the second now and then

PHONES, SPECTRUM = "phones", "spectrum"
_SUNG_PITCHES = np.arange(38, 85)
# Against a phone's 1, so that the first codebook is spent on phones and the second on the rest.
_PITCH_WEIGHT, _LEVEL_WEIGHT, _COLOUR_WEIGHT = 0.55, 0.6, 0.25
_SEMITONE_WEIGHTS = np.interp(features.PITCHES, (36, 55), (0.07, 0.14)).astype(
    np.float32
)  # or the bass takes the codes
_FAINTEST, _LOUDEST = -55.0, -10.0  # decibels


def find_encoder(name: str, ear: Callable[[], Ear], device: torch.device) -> Encoder:
    """`name` is one of ours, or `NAME:LAYER` for a HuBERT or MERT model on the hub or in a folder."""
    if name == PHONES:
        return partial(_sung, ear=ear())
    if name == SPECTRUM:
        return _played
    with LOADING:
        from models.songeditor.hubert import Hubert  # it imports transformers

    return Hubert(name, device)


def width_of(name: str) -> int:
    """The number of its features."""
    if name in (PHONES, SPECTRUM):
        return 2 * len(NAMES) + len(_SUNG_PITCHES) + 1 if name == PHONES else len(features.PITCHES) + features.BANDS
    from models.songeditor import hubert

    return hubert.width_of(name)


def _sung(samples: Floats, working: Callable[[], None], ear: Ear) -> Floats:
    """The odds of each phone in both halves of the frame, the pitch and the level."""
    count = len(samples) // HOP
    levels = np.interp(10 * np.log10(frame_powers(samples, HOP) + 1e-12), (_FAINTEST, _LOUDEST), (0, 1))[:, None]
    phones, pitches = np.tile(np.eye(len(NAMES))[0], (count, 2)), np.zeros((count, len(_SUNG_PITCHES)))
    if levels.any():
        speech, times = as_speech(samples[:, None], RATE), (np.arange(count) + 0.5) / FRAME_RATE
        with fast_precision(ear.whisper.device):
            odds = phone_odds(speech, ear.whisper, ear.reader, working)
        phones = np.where(levels > 0, np.exp(odds).reshape(count, -1), phones)
        track = PitchTrack.of(speech, working)
        if (voiced := track.voiced(times)[:, None] & (levels > 0)).any():
            pitches = voiced * np.exp(-((track.pitches(times)[:, None] - _SUNG_PITCHES) ** 2))
    return np.hstack([phones, _PITCH_WEIGHT * pitches, _LEVEL_WEIGHT * levels]).astype(np.float32)


def _played(samples: Floats, working: Callable[[], None]) -> Floats:
    """How strongly each semitone sounds, and the level of broad bands, in which the drums show."""
    count, step = len(samples) // HOP, round(1 / FRAME_RATE / features.FRAME)
    if not samples.any():
        return np.zeros((count, width_of(SPECTRUM)), dtype=np.float32)
    working()
    heard = features.Features(resampled(samples, RATE, SPEECH_RATE))
    frames = np.hstack([heard.salience * _SEMITONE_WEIGHTS, _COLOUR_WEIGHT * heard.colour])[: count * step]
    pooled: Floats = frames.reshape(count, step, -1).mean(axis=1)
    return pooled
