"""Mending what a separator does: it leaves harmonics that still spell the old words, and takes some backing."""

import numpy as np
import torch
from scipy import ndimage

from models.music.grid import Floats
from models.separation.spectrum import hop_at, spectrum, waveform
from models.signals import frame_powers, mono
from models.singer.spectrum import hertz_of
from models.transcription.ear import Singing

_HIGHEST = 6000.0  # hertz
_WIDTH, _WIDENING = 20.0, 0.006  # hertz to each side of a harmonic, and more by this share of its frequency
_NEIGHBOURS = 19  # bins
_STEP, _STEPS = 0.05, 4.0  # seconds, and how many of them a gain is smoothed over
_MOST_GAIN = 1.4


def leftover(backing: Floats, singing: Singing) -> Floats:
    """[sample, 1]: what stands above its surroundings at the harmonics of the sung pitch, in the middle."""
    if not singing.sung.any():
        return np.zeros_like(backing[:, :1])
    rate, hop = singing.rate, hop_at(singing.rate)
    spectra = spectrum(torch.from_numpy(np.pad(mono(backing), (0, 2 * hop))[None]), rate)[0]
    hertz = np.arange(min(round(_HIGHEST * 2 * hop / rate), hop)) * rate / (2 * hop)
    times, heights = np.arange(len(spectra)) * hop / rate, spectra[:, : len(hertz)].abs().numpy()
    pitch = hertz_of(singing.pitch.pitches(times))[:, None]
    near = np.abs(hertz - pitch * np.maximum(np.rint(hertz / pitch), 1)) < _WIDTH + _WIDENING * hertz
    near &= np.interp(times, singing.times, singing.sung)[:, None] > 0.3
    singing.working()
    shares = np.zeros(spectra.shape, dtype=np.float32)
    shares[:, : len(hertz)] = near * (1 - ndimage.median_filter(heights, (1, _NEIGHBOURS)) / (heights + 1e-20)).clip(0)
    singing.working()
    samples: Floats = waveform((spectra * torch.from_numpy(shares))[None], rate, len(backing)).T.numpy()
    return samples


def restored(backing: Floats, vocal: Floats, rate: int) -> Floats:
    """At its old level. The stems lack power by what they have in common, and half of that was the backing's."""
    hop = round(_STEP * rate)
    mix, own, other = (
        ndimage.gaussian_filter1d(frame_powers(part, hop), _STEPS) for part in (backing + vocal, backing, vocal)
    )
    gains = np.sqrt(np.clip(1 + (mix - own - other) / (2 * own + 1e-20), 1, _MOST_GAIN**2))
    curve = np.interp(np.arange(len(backing)), hop * (np.arange(len(gains)) + 0.5), gains).astype(np.float32)
    louder: Floats = backing * curve[:, None]
    return louder
