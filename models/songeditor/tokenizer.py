"""The semantic tokenizer: a branch for the voice and one for the music, each with two residual codebooks."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from models.music.grid import Floats, Ints
from models.songeditor.encoders import find_encoder
from models.songeditor.sound import BACKING, VOCAL
from models.transcription.ear import Ear
from models.weights import Storable

SHIPPED = Path(__file__).with_name("small")
LAYERS = 2
CODEBOOKS = 2 * LAYERS  # the vocal branch's come first
_NOISE = 0.01  # it hides the music that a separator leaves in a vocal


class Track(IntEnum):
    """What of a song is tokenized. As a source, the whole song stands for none."""

    SONG, VOCAL, BACKING = range(3)


@dataclass(frozen=True)
class Shape:
    vocal_encoder: str
    music_encoder: str
    vocal_width: int
    music_width: int
    codes: int
    by_stem: bool  # each branch hears its own stem; in the paper both hear the mix


class Quantizer(nn.Module):
    books: Tensor  # [layer, code, feature]

    def __init__(self, codes: int, width: int) -> None:
        super().__init__()
        self.register_buffer("books", torch.zeros(LAYERS, codes, width))

    def forward(self, features: Tensor) -> Tensor:
        """[frame, layer]. Each layer takes the code nearest to what the one before it left."""
        codes = []
        for book in self.books:
            codes.append(nearest(features, book))
            features = features - book[codes[-1]]
        return torch.stack(codes, dim=1)

    def vectors(self, codes: Tensor) -> Tensor:
        return torch.stack([book[codes[..., layer]] for layer, book in enumerate(self.books)]).sum(dim=0)


def nearest(features: Tensor, book: Tensor) -> Tensor:
    return torch.addmm(book.square().sum(dim=1), features, book.T, alpha=-2).argmin(dim=1)


class Codebooks(Storable):
    kind, shipped, shape_type = "tokenizer", SHIPPED / "tokenizer.safetensors", Shape
    shape: Shape

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.vocal, self.music = Quantizer(shape.codes, shape.vocal_width), Quantizer(shape.codes, shape.music_width)

    @property
    def branches(self) -> tuple[Quantizer, Quantizer]:
        return self.vocal, self.music

    def vectors(self, tokens: Ints) -> Tensor:
        """From [..., codebook] to the features that they stand for."""
        codes = torch.as_tensor(tokens, dtype=torch.int64, device=self.vocal.books.device).split(LAYERS, dim=-1)
        return torch.cat([branch.vectors(own) for branch, own in zip(self.branches, codes, strict=True)], dim=-1)


class Tokenizer:
    def __init__(self, codebooks: Codebooks, ear: Callable[[], Ear]) -> None:
        self.codebooks, self._device, shape = codebooks, codebooks.vocal.books.device, codebooks.shape
        self._encoders = [find_encoder(name, ear, self._device) for name in (shape.vocal_encoder, shape.music_encoder)]

    def features(self, stems: Floats) -> list[Tensor]:
        """For each branch."""
        return [self._encode(branch, heard, lambda: None) for branch, heard in enumerate(self._heard(stems))]

    def tokens(
        self, stems: Floats, tracks: list[Track], is_separated: bool = False, working: Callable[[], None] = lambda: None
    ) -> Ints:
        """[track, frame, codebook]. A branch that hears the same in two tracks listens once."""
        known: dict[tuple[int, bytes], Tensor] = {}

        def codes(branch: int, heard: Floats) -> Tensor:
            if (key := (branch, heard.tobytes())) not in known:
                known[key] = self.codebooks.branches[branch](self._encode(branch, heard, working))
            return known[key]

        heard = (self._heard(_only(track, stems, is_separated)) for track in tracks)
        return np.stack([torch.cat([codes(*pair) for pair in enumerate(own)], dim=1).cpu().numpy() for own in heard])

    def _heard(self, stems: Floats) -> list[Floats]:
        return list(stems) if self.codebooks.shape.by_stem else [stems.sum(axis=0)] * 2

    def _encode(self, branch: int, heard: Floats, working: Callable[[], None]) -> Tensor:
        return torch.from_numpy(self._encoders[branch](heard, working)).to(self._device)


def _only(track: Track, stems: Floats, is_separated: bool) -> Floats:
    kept = stems.copy()
    if track != Track.SONG:
        kept[BACKING if track == Track.VOCAL else VOCAL] = 0
    if track == Track.VOCAL and is_separated:
        kept[VOCAL] += _NOISE * np.random.default_rng(0).standard_normal(stems.shape[1], dtype=np.float32)
    return kept
