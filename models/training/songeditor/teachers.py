"""The examples and the loss of each stage."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from models.songeditor.decoder import Decoder
from models.songeditor.generator import Generator
from models.songeditor.script import FRAME_RATE
from models.songeditor.sound import STYLE_SECONDS
from models.songeditor.tokenizer import CODEBOOKS, LAYERS, Codebooks, Track
from models.training.songeditor.shelf import Shelved
from models.training.songeditor.spans import Lesson, span_of

_HELD_OUT = 30  # one song in so many
_NO_COLOUR = 0.2
_STEM_WEIGHTS = (2.0, 1.0)  # words need more exactness than a backing


class Songs:
    """A song is drawn in proportion to its length."""

    def __init__(self, songs: Sequence[Shelved]) -> None:
        self._parts = [[song for i, song in enumerate(songs) if (i % _HELD_OUT == 1) == held] for held in (False, True)]
        self._ends = [np.cumsum([song.frames for song in part]) for part in self._parts]

    def drawn(self, held_out: bool, chance: np.random.Generator) -> Shelved:
        ends = self._ends[held_out]
        return self._parts[held_out][int(np.searchsorted(ends, chance.integers(ends[-1]), "right"))]


class GeneratorTeacher:
    def __init__(self, songs: Songs, codebooks: Codebooks, generator: Generator) -> None:
        self._songs, self._codebooks, self._generator = songs, codebooks, generator
        self._colour = cache(self._colour_of)

    def losses(self, model: Callable[..., Any], seed: Sequence[int], numbers: Sequence[int], held_out: bool) -> Tensor:
        """For each stem."""
        examples = (self._example(held_out, np.random.default_rng([*seed, number])) for number in numbers)
        stems, tokens, colours, times, seeds = zip(*examples, strict=True)
        with torch.autocast(self._codebooks.vocal.books.device.type, enabled=False):
            mels, features = self._generator.spectrogram(np.stack(stems)), self._codebooks.vectors(np.stack(tokens))
        noise, chance = torch.empty_like(mels), torch.Generator(mels.device)
        for own, own_seed in zip(noise, seeds, strict=True):
            own.normal_(generator=chance.manual_seed(own_seed))
        errors: Tensor = model(mels, noise, mels.new_tensor(times), features, torch.stack(colours))
        return errors.mean(dim=0) * errors.new_tensor(_STEM_WEIGHTS[: errors.shape[1]])

    def _example(self, held_out: bool, chance: np.random.Generator) -> tuple[Any, ...]:
        song, count = self._songs.drawn(held_out, chance), self._generator.shape.frames
        first = int(chance.integers(max(song.frames - count, 0) + 1))
        tokens = song.tokens[Track.SONG, first : first + count]
        tokens = np.pad(tokens, ((0, count - len(tokens)), (0, 0)), "edge")
        colour = self._colour(song, int(chance.integers(2)))
        colour = colour * colour.new_tensor(chance.random((len(colour), 1)) > _NO_COLOUR)
        time = chance.random() ** 2  # the words are settled while nearly all is noise
        return song.stems(first, count), tokens, colour, time, int(chance.integers(2**32))

    def _colour_of(self, song: Shelved, which: int) -> Tensor:
        count = min(STYLE_SECONDS * FRAME_RATE, song.frames)
        with torch.autocast(self._codebooks.vocal.books.device.type, enabled=False):
            return self._generator.colour(song.stems((song.frames - count) * (which + 1) // 3, count))


class DecoderTeacher:
    def __init__(self, songs: Songs, decoder: Decoder, smoothing: float) -> None:
        self._songs, self._shape, self._smoothing = songs, decoder.shape, smoothing

    def losses(self, model: Callable[..., Any], seed: Sequence[int], numbers: Sequence[int], held_out: bool) -> Tensor:
        """For each codebook, and for the cursor, in nats a frame."""
        lesson = Lesson.drawn(self._shape, np.random.default_rng([*seed, 0, 1]))
        chances = (np.random.default_rng([*seed, number]) for number in numbers)
        spans = [span_of(self._songs.drawn(held_out, c), lesson, self._shape, self._smoothing, c) for c in chances]
        tokens, moves = model(spans)
        return torch.cat([tokens.sum(dim=0), moves.sum()[None]]) / (len(spans) * lesson.frames)


@torch.no_grad()
def start_from_codebooks(decoder: Decoder, codebooks: Codebooks) -> None:
    """Codes that sound alike start alike, in what the decoder reads and in what it predicts."""
    codes, width = decoder.shape.codes, decoder.shape.width
    heads = decoder.tokens.weight.view(CODEBOOKS, codes + 1, width)
    for index, book in enumerate(book.cpu() for branch in codebooks.branches for book in branch.books):
        centred = book - book.mean(dim=0)
        scaled = centred / (centred.square().sum(dim=1).mean().sqrt() + 1e-9)
        table = decoder.table[int(decoder.offsets[index]) :][:codes]
        table[:] = 0.3 * table + (0.5, 0.3)[index % LAYERS] * scaled @ torch.randn(book.shape[1], width)
        heads[index, :codes] = 0.2 * heads[index, :codes] + scaled @ torch.randn(book.shape[1], width) / width**0.5
