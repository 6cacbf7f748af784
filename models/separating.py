"""Entry point: a recording as a vocal and an accompaniment that add up to it."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soundfile
import torch
from torch.nn import functional

from models.audio import read_samples, writing_wav
from models.errors import blaming
from models.music.grid import Floats
from models.separation import demucs
from models.separation.network import Separator
from models.separation.spectrum import heard_bins, mid_and_side, spectrum, waveform
from models.signals import rising

_PIECE, _OVERLAP = 6.0, 0.5  # seconds
_TAG = "Separated by Songbridge"

Split = Callable[[Floats, int], Floats]  # from a few seconds of [sample, channel] and their rate to their vocal


def find_split(name: str | None, device: torch.device) -> Split:
    """`name` is Demucs's, a file of our own weights, or None for the shipped ones."""
    path = Path(name or Separator.shipped)
    with blaming("separator"):
        return _split(str(path), path.stat().st_mtime if path.exists() else 0, device)


@lru_cache(maxsize=2)
def _split(name: str, modified: float, device: torch.device) -> Split:
    if name == demucs.NAME:
        return demucs.load(device)
    return partial(vocal_of, model=Separator.load(Path(name)).to(device))


@torch.inference_mode()
def vocal_of(samples: Floats, rate: int, model: Separator) -> Floats:
    channels = torch.from_numpy(samples.T).to(next(model.parameters()).device)
    # Padded to a whole frame, since the last samples would otherwise be divided by the tail of one window.
    spectra = mid_and_side(spectrum(functional.pad(channels, (0, rate // 16)), rate))
    shares = model(heard_bins(spectra)[None])[0]
    # What lies above the network's hearing goes with the highest that it hears.
    mid, side = spectra * functional.pad(shares, (0, spectra.shape[-1] - shares.shape[-1]), mode="replicate")
    vocal: Floats = waveform(torch.stack([mid + side, mid - side][: len(channels)]), rate, len(samples)).T.cpu().numpy()
    return vocal


def _pieces(blocks: Iterable[Floats], rate: int, channels: int, split: Split) -> Iterator[tuple[Floats, Floats]]:
    """Each stretch with its vocal. Neighbours are heard with an overlap, and fade into each other."""
    overlap = round(_OVERLAP * rate)
    mix = vocal = np.zeros((0, channels), dtype=np.float32)
    for more in blocks:
        mix, earlier = np.concatenate([mix, more]), vocal
        vocal = split(mix, rate)
        vocal[: len(earlier)] += (earlier - vocal[: len(earlier)]) * (1 - rising(overlap)[: len(earlier)])
        yield mix[:-overlap], vocal[:-overlap]
        mix, vocal = mix[-overlap:], vocal[-overlap:]
    yield mix, vocal


def separated(samples: Floats, rate: int, split: Split, working: Callable[[], None]) -> Floats:
    """The vocal of samples of any length. `working` is called for each piece, and may raise to give up."""
    vocals, count = [], math.ceil(len(samples) / (_PIECE * rate))
    for _, vocal in _pieces(np.array_split(samples, count), rate, samples.shape[1], split):
        working()
        vocals.append(vocal)
    return np.concatenate(vocals)


def separate(
    file: soundfile.SoundFile,
    split: Split,
    vocal_path: Path,
    accompaniment_path: Path,
    progress: Callable[[float], None] = lambda fraction: None,
) -> None:
    """The files hold floats, since a stem can peak above the mix that it came from."""

    def blocks() -> Iterator[Floats]:
        while len(block := read_samples(file, round(_PIECE * file.samplerate))):
            yield block

    layout = file.samplerate, file.channels, "FLOAT", _TAG, file.frames
    with writing_wav(vocal_path, *layout) as write_vocal, writing_wav(accompaniment_path, *layout) as write_rest:
        for mix, vocal in _pieces(blocks(), file.samplerate, file.channels, split):
            progress(file.tell() / file.frames)
            write_vocal(vocal)
            write_rest(mix - vocal)
