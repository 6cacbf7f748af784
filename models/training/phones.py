"""Training the phone reader on singing whose phones are known: our own singer's, and labelled recordings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import torch
from torch import Tensor
from torch.nn import functional

from models.errors import blaming
from models.music.grid import Floats, Ints
from models.separating import vocal_of
from models.separation.network import Separator
from models.signals import SPEECH_RATE, as_speech, excerpt, mono, power, resampled, reverberation
from models.singer import spectrum
from models.singer.performance import perform
from models.singer.phones import NAMES
from models.singer.timing import phone_edges
from models.training.files import save_weights
from models.training.recordings import labelled_audio, read_phrases
from models.training.stems import Stem, random_phrases, recorded, rendered
from models.transcription.phones import FRAME, PhoneReader, Shape, states_of
from models.transcription.whisper import HOP, Whisper

_FRAMES, _BATCH, _PASSES = 400, 4, 12
_UNKNOWN = -100
# The nearest English phone to each Japanese one that has a near one.
_FROM_JAPANESE = {name: name.upper() for name in "b ch d f g k m n p s sh t w y z".split()}
_FROM_JAPANESE |= {"a": "AA", "e": "EH", "i": "IY", "o": "OW", "u": "UW", "h": "HH", "j": "JH", "N": "N"}


@dataclass(frozen=True)
class _Labelled:
    samples: Floats  # mono, at `SPEECH_RATE`
    edges: Floats  # seconds at which each name starts; silence comes before the first
    names: Ints


def train_phone_reader(
    data: Path, out: Path, examples: int, seed: int, device: torch.device, report: Callable[[str], None]
) -> Path:
    chance, whisper, separator = np.random.default_rng(seed), Whisper(device), Separator.load()
    with blaming("data", str(data)):
        real = [_read(*paths) for paths in labelled_audio(data / "voices")]
        music = [*recorded(data / "music", report), *rendered(data / "music", chance, report)]
        if not (real and music):
            raise ValueError("needs labelled singing in voices/ and recordings in music/; see docs/training.md")
    own, states, labels = _sung(chance), [], []
    for number in range(examples):
        voice, names = _singing(own if number % 4 else (real[i] for i in chance.integers(len(real), size=99)), chance)
        if chance.random() < 0.15:
            voice, names = 0 * voice, 0 * names
        states.append(states_of(_recorded(voice, music, separator, chance), whisper, lambda: None).half())
        labels.append(torch.from_numpy(names))
        if (number + 1) % 100 == 0:
            report(f"heard {number + 1} of {examples} examples")
    torch.manual_seed(seed)
    reader = _fitted(torch.stack(states), torch.stack(labels), report)
    return save_weights(reader, out / f"{reader.kind}.safetensors", reader.metadata())


def _read(audio: Path, labels: Path) -> _Labelled:
    samples, rate = soundfile.read(audio, dtype="float32", always_2d=True)
    rows = []
    for phrase in read_phrases(labels):
        known = [NAMES.index(_FROM_JAPANESE[p.name]) if p.name in _FROM_JAPANESE else _UNKNOWN for p in phrase]
        rows += [*zip((label.start for label in phrase), known, strict=True), (phrase[-1].end, 0)]
    starts, names = np.array(rows).T
    return _Labelled(as_speech(samples, rate), starts * spectrum.FRAME, names)


def _sung(chance: np.random.Generator) -> Iterator[_Labelled]:
    for phrase, delivery in random_phrases(chance):
        edges = phone_edges(phrase, delivery.voice.speak(phrase.phones)[1].sum(axis=1))[:-1] + phrase.room_before
        names = np.array([NAMES.index(phone.name) for phone in phrase.phones])
        yield _Labelled(perform(phrase, replace(delivery, rate=SPEECH_RATE)), edges, names)


def _singing(sources: Iterator[_Labelled], chance: np.random.Generator) -> tuple[Floats, Ints]:
    """One example's worth. Each piece is played at another speed, which makes it another singer."""
    samples, names = np.zeros(0, dtype=np.float32), np.zeros(0, dtype=np.int64)
    while len(names) < _FRAMES:
        source, speed = next(sources), int(chance.integers(17, 25))  # twentieths
        piece = resampled(source.samples, speed, 20)
        skipped = int(chance.integers(max(len(piece) // HOP - _FRAMES, 40)))
        frames = np.arange(skipped, len(piece) // HOP)
        found = np.append(0, source.names)[np.searchsorted(source.edges, (frames + 0.5) * FRAME * speed / 20)]
        samples, names = np.append(samples, piece[skipped * HOP :][: len(frames) * HOP]), np.append(names, found)
    return samples[: _FRAMES * HOP], names[:_FRAMES]


def _recorded(voice: Floats, music: Sequence[Stem], separator: Separator, chance: np.random.Generator) -> Floats:
    """The voice as it may reach the reader: dry or in a room, alone, over music, or separated from it."""
    level, stem = power(voice) ** 0.5 or 0.1, music[int(chance.integers(len(music)))]
    heard: Floats = voice[:, None] + chance.normal(0, level * 10 ** chance.uniform(-3.5, -1.7), (len(voice), 1))
    if chance.random() < 0.6:
        wet = reverberation(voice, SPEECH_RATE, chance.uniform(0.02, 0.15), 1, chance)
        heard += wet * 10 ** (chance.uniform(-22, -5) / 20)
    if chance.random() < 0.6 or not voice.any():
        first = int(chance.integers(max(len(stem.samples) - 9 * stem.rate, 1)))
        piece = mono(stem.samples[first:][: 9 * stem.rate].astype(np.float32))
        backing = excerpt(resampled(piece, stem.rate, SPEECH_RATE), 0, len(voice))[:, None]
        heard += backing * (level / (power(backing) + 1e-9) ** 0.5 * 10 ** (chance.uniform(-12, 4) / 20))
        if chance.random() < 0.7:
            heard = vocal_of(heard.astype(np.float32), SPEECH_RATE, separator)
    return as_speech(heard, SPEECH_RATE)


def _fitted(states: Tensor, labels: Tensor, report: Callable[[str], None]) -> PhoneReader:
    reader, held_out = PhoneReader(Shape()), max(len(states) // 20, 1)
    optimizer = torch.optim.AdamW(reader.parameters(), weight_decay=0.1, fused=True)
    passes = [(held_out + torch.randperm(len(states) - held_out)).split(_BATCH) for _ in range(_PASSES)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=sum(map(len, passes)))
    for batch in (batch for batches in passes for batch in batches):
        optimizer.zero_grad()
        functional.cross_entropy(reader(states[batch].float()), labels[batch], label_smoothing=0.05).backward()
        optimizer.step()
        schedule.step()
    guesses, truth = reader.eval()(states[:held_out].float()).argmax(dim=1), labels[:held_out]
    report(f"{(guesses == truth)[truth > 0].float().mean():.0%} of held-out sung frames are named rightly")
    return reader
