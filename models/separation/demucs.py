"""Demucs, for those who install it and ask for it by name."""

from collections.abc import Callable

import numpy as np
import torch

from models.device import LOADING
from models.music.grid import Floats
from models.signals import excerpt, resampled, with_channels

NAME = "demucs"
TERMS = "Demucs's weights are for research only, says their author; check that this allows your use."
_MODEL = "htdemucs"


def load(device: torch.device, model: str = _MODEL) -> Callable[[Floats, int], Floats]:
    """Raises ValueError if the package or its weights cannot be had."""
    try:
        from demucs.api import Separator
    except ImportError as error:
        raise ValueError(f"Demucs is not installed; add it with `pip install demucs`. {TERMS}") from error
    try:
        with LOADING:
            separator = Separator(model, device=device.type, shifts=0)  # its shifts are random
    except Exception as error:  # the hub's errors have no common base
        raise ValueError(f"Demucs's weights cannot be fetched ({error!s:.200}); check the network") from error

    def vocal_of(samples: Floats, rate: int) -> Floats:
        if not samples.any():
            return np.zeros_like(samples)
        stereo = resampled(samples[:, [0, -1]], rate, separator.samplerate)
        vocal = separator.separate_tensor(torch.tensor(stereo.T))[1]["vocals"].T.cpu().numpy()
        vocal = excerpt(resampled(vocal, separator.samplerate, rate), 0, len(samples))
        return with_channels(vocal, samples.shape[1])

    return vocal_of
