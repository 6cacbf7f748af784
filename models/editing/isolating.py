"""The rest of a vocal, which a separator leaves in the backing as faint harmonics that still spell the old words."""

import numpy as np
import torch
from scipy import ndimage

from models.music.grid import Floats
from models.separation.spectrum import hop_at, spectrum, waveform
from models.signals import mono
from models.transcription.ear import Singing

_HIGHEST = 6000.0  # hertz
_WIDTH, _WIDENING = 20.0, 0.006  # hertz to each side of a harmonic, and more by this share of its frequency
_NEIGHBOURS = 19  # bins


def leftover(backing: Floats, singing: Singing) -> Floats:
    """[sample, 1]: what stands above its surroundings at the harmonics of the sung pitch, in the middle."""
    if not singing.sung.any():
        return np.zeros_like(backing[:, :1])
    rate, hop = singing.rate, hop_at(singing.rate)
    spectra = spectrum(torch.from_numpy(np.pad(mono(backing), (0, 2 * hop))[None]), rate)[0]
    hertz = np.arange(min(round(_HIGHEST * 2 * hop / rate), hop)) * rate / (2 * hop)
    times, heights = np.arange(len(spectra)) * hop / rate, spectra[:, : len(hertz)].abs().numpy()
    pitch = 440 * 2 ** ((singing.pitch.pitches(times)[:, None] - 69) / 12)
    near = np.abs(hertz - pitch * np.maximum(np.rint(hertz / pitch), 1)) < _WIDTH + _WIDENING * hertz
    near &= np.interp(times, singing.times, singing.sung)[:, None] > 0.3
    shares = np.zeros(spectra.shape, dtype=np.float32)
    shares[:, : len(hertz)] = near * (1 - ndimage.median_filter(heights, (1, _NEIGHBOURS)) / (heights + 1e-20)).clip(0)
    samples: Floats = waveform((spectra * torch.from_numpy(shares))[None], rate, len(backing)).T.numpy()
    return samples
