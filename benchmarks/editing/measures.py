"""Likeness, pitch, seams and loudness, each measured with other tools than the product's."""

from functools import cache
from pathlib import Path

import librosa
import numpy as np
import pyloudnorm
import pyworld
import soxr
from resemblyzer import VoiceEncoder, preprocess_wav

from benchmarks import transcripts
from benchmarks.editing.material import RATE, read
from models.music.grid import Floats

_HOP = 512
_encoder = cache(lambda: VoiceEncoder("cpu", verbose=False))


def cut(samples: Floats, start: float, end: float) -> Floats:
    return samples[round(start * RATE) : round(end * RATE)]


def speech(samples: Floats) -> Floats:
    return soxr.resample(samples.mean(axis=1), RATE, transcripts.RATE)


def voice_print(samples: Floats) -> Floats:
    return _encoder().embed_utterance(preprocess_wav(speech(samples)))


@cache
def _print_of(path: Path) -> Floats:
    return voice_print(read(path))


def likeness(samples: Floats, recordings: list[Path]) -> float:
    """The cosine to the mean of eight of them."""
    centre = np.mean([_print_of(path) for path in recordings[:: len(recordings) // 8][:8]], axis=0)
    return float(voice_print(samples) @ centre / np.linalg.norm(centre))


def vocoded(samples: Floats) -> Floats:
    return pyworld.synthesize(*pyworld.wav2world(samples.mean(axis=1, dtype=float), RATE), RATE)[:, None]


def cents_apart(old: Floats, new: Floats) -> Floats:
    """For each 10 ms in which WORLD's Harvest finds a pitch in both."""
    a, b = (pyworld.harvest(speech(each).astype(float), transcripts.RATE, frame_period=10)[0] for each in (old, new))
    return np.abs(1200 * np.log2(b[a * b > 0] / a[a * b > 0]))


def seams(old: Floats, new: Floats, start: float, end: float) -> list[float]:
    """The spectral flux at each end of the edit, as a percentile of the song's own."""

    def flux(samples: Floats) -> Floats:
        return np.diff(np.abs(librosa.stft(samples.mean(axis=1), hop_length=_HOP)), prepend=0).clip(0).sum(axis=0)

    own, edited = flux(old), flux(new)
    frames = [round(second * RATE / _HOP) for second in (start, end)]
    return [float(np.mean(own < edited[frame])) for frame in frames if 0 < frame < len(edited) - 1]


def lufs(samples: Floats) -> float:
    return float(pyloudnorm.Meter(RATE).integrated_loudness(samples))


def chroma_likeness(old: Floats, new: Floats) -> float:
    a, b = (librosa.feature.chroma_cqt(y=speech(each), sr=transcripts.RATE, norm=2) for each in (old, new))
    return float((a * b).sum(axis=0).mean())


def beat_error(old: Floats, new: Floats, start: float, end: float, bpm: float) -> float:
    """The mean distance in seconds from each beat of the old region to the nearest of the new."""
    first = max(start - 6, 0)
    a, b = (
        first + librosa.beat.beat_track(y=cut(each, first, end + 6).mean(axis=1), sr=RATE, bpm=bpm, units="time")[1]
        for each in (old, new)
    )
    return float(np.abs(np.subtract.outer(a[(a > start) & (a < end)], b)).min(axis=1).mean())
