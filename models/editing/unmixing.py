"""The vocal of a mix, from stems that came with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.errors import InputError
from models.music.grid import Floats
from models.recording import Recording
from models.signals import SILENT, frame_powers, power, with_channels

_FAINTEST = 0.02  # of the mix's power while the stem plays


@dataclass(frozen=True)
class Stems:
    mix: Recording
    vocal: Recording | None  # one of the two at least
    backing: Recording | None
    seconds: tuple[float, float]  # over which their gains are found

    def vocal_in(self, samples: Floats, first: int) -> Floats:
        """Of any samples of the mix, which start at `first`."""
        part = self._read(self._stems[0], first, first + len(samples)) * self._gains
        return part if self.vocal else samples - part

    @property
    def _stems(self) -> list[Recording]:
        return [stem for stem in (self.vocal, self.backing) if stem]

    @cached_property
    def _gains(self) -> Floats:
        """Of the first stem, in each channel. A stem is often exported without its fader, its pan or the master's."""
        first, stop = (round(second * self.mix.rate) for second in self.seconds)
        parts, hop = np.stack([self._read(stem, first, stop) for stem in self._stems], axis=-1), self.mix.rate // 10
        powers = frame_powers(parts[..., 0], hop)
        if not len(playing := np.flatnonzero(np.repeat(powers > max(powers.mean(), SILENT), hop))):
            return np.ones(self.mix.channels, dtype=np.float32)
        parts, mix = parts[playing], self.mix.read(first, stop)[playing]
        gains = np.array([np.linalg.lstsq(parts[:, side], mix[:, side])[0][0] for side in range(self.mix.channels)])
        if power(parts[..., 0] * gains) < _FAINTEST * power(mix):
            raise InputError(self._stems[0].option, "it is not heard in the mix; export both from the song's start")
        return gains.astype(np.float32)

    def _read(self, stem: Recording, first: int, stop: int) -> Floats:
        return with_channels(stem.at_rate(first, stop, self.mix.rate), self.mix.channels)
