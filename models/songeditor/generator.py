"""The diffusion transformer (Peebles and Xie, 2023), from tokens to mel spectrograms.

It is a rectified flow that predicts the clean spectrogram, since a patch has more numbers than a narrow network
could carry noise for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.music.grid import Floats
from models.songeditor.layers import Attention, FeedForward, normed, turns_of
from models.songeditor.mel import SILENCE, Mel
from models.songeditor.sound import HOP
from models.songeditor.tokenizer import SHIPPED
from models.weights import Storable

_COLOUR_BANDS = 16
_TIME_SIZE = 32
_OVERLAP = 16  # frames that neighbouring stretches share

Colour = Tensor | None


@dataclass(frozen=True)
class Shape:
    features: int  # that the tokens of a frame stand for
    stems: int  # 2 for the vocal and the backing; 1 for their mix, as in the paper
    width: int
    layers: int
    heads: int
    inner: int
    frames: int  # that it draws at once
    window: int = 1280
    hop: int = 320
    bands: int = 144
    patch: int = 3  # of the spectrogram's frames, to a position
    steps: int = 1  # more sharpen the sound, but in a small network they slur the words
    vocoder: str = ""


class Generator(Storable):
    kind, shipped, shape_type = "generator", SHIPPED / "generator.safetensors", Shape
    shape: Shape

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.mel, width, patch = Mel(shape.window, shape.hop, shape.bands), shape.width, shape.patch * shape.bands
        self.noisy, self.clean = nn.Linear(shape.stems * patch, width), nn.Linear(width, shape.stems * patch)
        self.tokens = nn.Linear(3 * shape.features, width)
        self.setting = nn.Sequential(nn.Linear(_TIME_SIZE + shape.stems * (_COLOUR_BANDS + 1), width // 2), nn.SiLU())
        self.blocks = nn.ModuleList(_Block(shape) for _ in range(shape.layers))
        self.steering = nn.Linear(width // 2, 4 * width)  # shared by the blocks, as in PixArt
        nn.init.normal_(self.tokens.weight, std=0.3)
        for layer in (self.clean, self.steering):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def spectrogram(self, stems: Floats) -> Tensor:
        """[..., stem, frame, band], of the stems or of their mix."""
        samples = torch.from_numpy(stems).to(self.clean.weight.device)
        return self.mel.of(samples if self.shape.stems == 2 else samples.sum(dim=-2, keepdim=True))

    def colour(self, stems: Floats) -> Tensor:
        """[stem, band]: the mean sound of each, which tokens are too coarse to carry. It is zeros for a silent one."""
        mels = self.spectrogram(stems)
        loud = (mels.amax(dim=-1, keepdim=True) > SILENCE + 2).float()
        means = functional.adaptive_avg_pool1d((mels * loud).sum(dim=-2) / loud.sum(dim=-2).clamp(min=1), _COLOUR_BANDS)
        return functional.pad(means, (0, 1), value=1) * (loud.mean(dim=-2) > 0.1)

    def denoised(self, noisy: Tensor, times: Tensor, features: Tensor, colours: Tensor) -> Tensor:
        """`noisy` is [example, stem, frame, band], and is all noise at time 0 and clean at 1."""
        patches = noisy.unflatten(2, (-1, self.shape.patch)).transpose(1, 2)
        around = functional.pad(features, (0, 0, 1, 1)).unfold(1, 3, 1).flatten(2)
        nearest = ((torch.arange(patches.shape[1]) + 0.5) * (features.shape[1] / patches.shape[1])).long()
        states = self.noisy(patches.flatten(2) * times[:, None, None]) + self.tokens(around[:, nearest])
        clock = turns_of(100 * times, _TIME_SIZE).movedim(2, 0).flatten(1)
        steering = self.steering(self.setting(torch.cat([clock, colours.flatten(1)], dim=1)))[:, None]
        turns = turns_of(torch.arange(states.shape[1], device=states.device), self.shape.width // self.shape.heads)
        for block in self.blocks:
            states = block(states, turns, steering)
        clean: Tensor = self.clean(normed(states)).float().view(patches.shape).transpose(1, 2).flatten(2, 3)
        return clean

    def forward(self, mels: Tensor, noise: Tensor, times: Tensor, features: Tensor, colours: Tensor) -> Tensor:
        """The squared error of each [example, stem]."""
        noisy = torch.lerp(noise, mels, times[:, None, None, None])
        return (self.denoised(noisy, times, features, colours) - mels).square().mean(dim=(2, 3))

    @torch.inference_mode()
    def draw(self, features: Tensor, colours: Sequence[Colour], chance: torch.Generator) -> Tensor:
        """[stem, frame, band] for any number of frames, in stretches that fade into each other."""
        shape, device, stride = self.shape, features.device, self.shape.frames - _OVERLAP
        count = max(-(-(len(features) - _OVERLAP) // stride), 1)
        last = features[-1:].expand(count * stride + _OVERLAP - len(features), -1)
        stretches = torch.cat([features, last]).unfold(0, shape.frames, stride).mT
        middles = (colours[min(index * stride + shape.frames // 2, len(colours) - 1)] for index in range(count))
        unknown = features.new_zeros(shape.stems, _COLOUR_BANDS + 1)
        tints = torch.stack([unknown if colour is None else colour for colour in middles])
        size = count, shape.stems, shape.frames * HOP // shape.hop, shape.bands
        mels = torch.randn(size, generator=chance, dtype=torch.float32).to(device)
        for time, later in pairwise(torch.linspace(0, 1, shape.steps + 1).tolist()):
            clean = self.denoised(mels, features.new_full((count,), time), stretches, tints)
            mels = torch.lerp(mels, clean, (later - time) / (1 - time))
        shared = _OVERLAP * HOP // shape.hop
        fade = torch.linspace(-1, 2, shared, dtype=torch.float32, device=device).clamp(0, 1)[:, None]
        mels[1:, :, :shared] = torch.lerp(mels[:-1, :, -shared:], mels[1:, :, :shared], fade)
        joined = torch.cat([*mels[:, :, :-shared], mels[-1, :, -shared:]], dim=1)
        return joined[:, : -(-len(features) * HOP // shape.hop)]


class _Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention, self.feed = Attention(shape.width, shape.heads), FeedForward(shape.width, shape.inner)
        self.bias = nn.Parameter(torch.zeros(4 * shape.width))

    def forward(self, states: Tensor, turns: Tensor, steering: Tensor) -> Tensor:
        scale, shift, second_scale, second_shift = (steering + self.bias.to(steering.dtype)).chunk(4, dim=-1)
        states = states + self.attention.among(torch.addcmul(shift, normed(states), 1 + scale), turns)
        fed: Tensor = self.feed(torch.addcmul(second_shift, normed(states), 1 + second_scale))
        return states + fed
