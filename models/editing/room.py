"""Where a voice stands and how its room rings, so that a new one can stand in the same place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import signal

from models.music.grid import Floats
from models.signals import SPEECH_RATE, frame_powers, mono, resampled, reverberation

_STEP = 0.02  # seconds
_DECAYS = np.geomspace(0.03, 0.3, 12)  # seconds for the power to fall by a factor of e; 0.4 to 4 s by 60 dB
_DRY, _WETTEST = 0.002, 0.4  # the room's power against the voice's
_BAND = signal.butter(2, (300, 3000), "bandpass", fs=SPEECH_RATE, output="sos")


@dataclass(frozen=True)
class Room:
    gains: Floats  # [channel], of the direct sound
    wet: float = 0  # the room's power against the voice's
    decay: float = 0.1  # seconds
    width: float = 1  # the share of the room's power that differs between the channels

    @classmethod
    def of(cls, vocals: Sequence[Floats], rate: int, channels: int) -> "Room":
        """From stretches of one voice. With none, it stands dry in the middle."""
        if not vocals:
            return cls(np.ones(channels, dtype=np.float32))
        spreads, directions = np.linalg.eigh(sum(vocal.T.astype(np.float64) @ vocal for vocal in vocals))
        wet, decay = _tails([signal.sosfilt(_BAND, resampled(mono(vocal), rate, SPEECH_RATE)) for vocal in vocals])
        # What does not come from the voice's own direction is its room, and as much again lies in that direction.
        diffuse = min(2 * spreads[0] / (spreads[-1] - spreads[0] + 1e-20), _WETTEST) if len(spreads) > 1 else 0.0
        wet, gains = max(wet, diffuse), directions[:, -1] * np.sign(directions[:, -1].sum()) * len(spreads) ** 0.5
        gains = gains if len(gains) == channels else np.ones(channels)
        return cls(gains.astype(np.float32), wet * (wet > _DRY), decay, diffuse / (wet + 1e-20))

    @property
    def ring(self) -> float:
        """Seconds after a note until it is 30 dB down."""
        return float(0.06 + self.decay * np.log(max(1000 * self.wet, 1)))

    def placed(self, dry: Floats, rate: int, chance: np.random.Generator) -> Floats:
        """From mono."""
        samples: Floats = dry[:, None] * self.gains
        if self.wet:
            wet = reverberation(dry, rate, self.decay, 1 + len(self.gains), chance) * np.float32(self.wet**0.5)
            samples += np.float32((1 - self.width) ** 0.5) * wet[:, :1] * self.gains
            samples += np.float32(self.width**0.5) * wet[:, 1:]
        return samples


def _tails(vocals: Sequence[Floats]) -> tuple[float, float]:
    """The wetness and the decay. A voice can never be quieter than the ringing of what it has just sung, so this is
    the ringing that stays under nearly every moment and leaves the least unexplained."""
    powers = [frame_powers(vocal, round(_STEP * SPEECH_RATE)) for vocal in vocals]
    heard = np.concatenate(powers)
    floor, fits = 3e-5 * np.quantile(heard, 0.9) + 1e-20, []
    wets = np.geomspace(_DRY, _WETTEST, 24)
    for decay in _DECAYS.tolist():
        kept = np.exp(-_STEP / decay)
        ringing = np.concatenate([signal.lfilter([0, 1 - kept], [1, -kept], own) for own in powers])
        # The room rings with the direct sound alone, so its own tail must not be counted in again.
        errors = np.log((heard + floor) / (np.outer(wets / (1 + wets), ringing) + floor))
        in_gap = heard < _WETTEST * ringing + floor
        misfits = (np.where(in_gap, np.minimum(np.abs(errors), 1), 1) + 2 * np.maximum(-errors - 1, 0)).sum(axis=1)
        wet = float(wets[misfits.argmin()])
        fits.append((float(misfits.min()), wet, decay * (1 + wet)))
    return min(fits)[1:]
