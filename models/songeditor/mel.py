"""Mel spectrograms, and the ways back from one to sound."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from models.device import LOADING
from models.songeditor.sound import RATE

_FLOOR, _MIDDLE, _SPREAD = -8.0, -4.0, 2.5  # natural logs of amplitude
SILENCE = (_FLOOR - _MIDDLE) / _SPREAD
_ROUNDS, _MOMENTUM, _FITTING_ROUNDS = 32, 0.95, 12

# From [stem, frame, band] to [stem, sample]. What it is given last may be called, and raise to give up.
Vocoder = Callable[[Tensor, torch.Generator, Callable[[], None]], Tensor]


@dataclass(frozen=True)
class Mel:
    """Values are logs, scaled to lie around 0. A frame is centred on its hop, as vocoders expect."""

    window: int
    hop: int
    bands: int

    @cached_property
    def _filters(self) -> Tensor:
        """[bin, band]."""
        with LOADING:
            from transformers.audio_utils import mel_filter_bank  # slow to import

        bank = mel_filter_bank(self.window // 2 + 1, self.bands, 0, RATE / 2, RATE, "slaney", "slaney")
        return torch.from_numpy(bank).float()

    def of(self, samples: Tensor) -> Tensor:
        """[..., sample] to [..., frame, band]."""
        amplitudes = _powers(self._spectra(samples)).sqrt_() @ self._filters.to(samples.device)
        return (amplitudes.log().clamp(min=_FLOOR) - _MIDDLE) / _SPREAD

    def griffin_lim(self, mels: Tensor, chance: torch.Generator, working: Callable[[], None] = lambda: None) -> Tensor:
        """With momentum (Perraudin et al., 2013), on the spectrum that best explains the bands."""
        filters = self._filters.to(mels.device)
        wanted = (_logs(mels).exp() - 1.2 * torch.e**_FLOOR).clamp(min=0)
        spread = (filters / filters.sum(dim=1, keepdim=True).clamp(min=1e-9)).T
        amplitudes = (wanted / filters.sum(dim=0)) @ spread
        for _ in range(_FITTING_ROUNDS):
            working()
            amplitudes = amplitudes * ((wanted / (amplitudes @ filters + 1e-9)) @ spread)
        angles = 2 * torch.pi * torch.rand(amplitudes.shape, generator=chance, dtype=torch.float32).to(mels.device)
        spectra = previous = torch.polar(amplitudes, angles)
        for _ in range(_ROUNDS):
            working()
            consistent = self._spectra(self._samples(spectra))
            # In place, since fresh memory costs more than the arithmetic.
            torch.view_as_real(spectra := previous).lerp_(torch.view_as_real(consistent), 1 + _MOMENTUM)
            spectra *= _powers(spectra).add_(1e-20).rsqrt_().mul_(amplitudes)
            previous = consistent
        return self._samples(spectra)

    def _spectra(self, samples: Tensor) -> Tensor:
        padded = functional.pad(samples, ((self.window - self.hop) // 2,) * 2)
        spectra: Tensor = torch.fft.rfft(padded.unfold(-1, self.window, self.hop) * self._taper(samples.device))
        return spectra

    def _samples(self, spectra: Tensor) -> Tensor:
        taper, count = self._taper(spectra.device), spectra.shape[-2]
        grains = torch.fft.irfft(spectra).mul_(taper * self.hop / taper.square().sum()).unflatten(-1, (-1, self.hop))
        overlap = self.window // self.hop
        hops = grains.new_zeros(*grains.shape[:-3], count + overlap - 1, self.hop)
        for part in range(overlap):
            hops[..., part : part + count, :] += grains[..., part, :]
        samples: Tensor = hops.flatten(-2)[..., (self.window - self.hop) // 2 :][..., : count * self.hop]
        return samples

    def _taper(self, device: torch.device) -> Tensor:
        return torch.hann_window(self.window, dtype=torch.float32, device=device)


def _powers(spectra: Tensor) -> Tensor:
    """Several times faster than by `abs`."""
    return torch.addcmul(spectra.real.square(), spectra.imag, spectra.imag)


def _logs(mels: Tensor) -> Tensor:
    return mels * _SPREAD + _MIDDLE


def find_vocoder(name: str, mel: Mel, device: torch.device) -> Vocoder:
    """`name` is that of a UnivNet on the hub or in a folder. With none, it is Griffin-Lim."""
    if not name:
        return mel.griffin_lim
    with LOADING:
        from transformers import UnivNetModel

        from models.pretrained import pretrained

    model = pretrained("checkpoint", name, UnivNetModel.from_pretrained).to(device)

    def vocode(mels: Tensor, chance: torch.Generator, working: Callable[[], None]) -> Tensor:
        working()
        noise = torch.randn(*mels.shape[:2], model.config.model_in_channels, generator=chance, dtype=torch.float32)
        samples: Tensor = model(_logs(mels), noise.to(mels.device)).waveforms
        return samples

    return vocode
