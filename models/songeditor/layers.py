"""Llama's parts, which the decoder, the source encoder and the generator are all built of."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

_LONGEST_WAVE = 10_000


def turns_of(places: Tensor, size: int) -> Tensor:
    """Rotary positions, from [..., place] to [cosine or sine, ..., 1, place, size / 2]."""
    speeds = _LONGEST_WAVE ** -torch.arange(0, 1, 2 / size, dtype=torch.float32, device=places.device)
    angles = places[..., None, :, None] * speeds
    return torch.stack([angles.cos(), angles.sin()])


def _turned(vectors: Tensor, turns: Tensor) -> Tensor:
    (first, second), (cosine, sine) = vectors.chunk(2, dim=-1), turns.to(vectors.dtype)
    return torch.cat([first * cosine - second * sine, second * cosine + first * sine], dim=-1)


@dataclass
class Cache:
    """One layer's keys and values, as [key or value, example, head, place, size]."""

    room: int  # places
    filled: int = 0
    pairs: Tensor | None = None

    def extended(self, new: Tensor) -> Tensor:
        if self.pairs is None:
            self.pairs = new.new_empty(*new.shape[:3], self.room, new.shape[4])
        self.pairs[:, :, :, self.filled : self.filled + new.shape[3]] = new
        self.filled += new.shape[3]
        return self.pairs[:, :, :, : self.filled]


def _spelled_out(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor:
    """On a CPU, it trains over twice as fast as torch's fused attention."""
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
    if is_causal:
        mask = scores.new_full(scores.shape[-2:], -torch.inf).triu(1)
    elif mask is not None and mask.dtype == torch.bool:
        mask = mask.to(scores.dtype).log()
    return torch.softmax(scores if mask is None else scores.add_(mask), dim=-1) @ values


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.out = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)
        self.key_and_value = nn.Linear(width, 2 * width, bias=False)
        nn.init.zeros_(self.out.weight)

    def pairs(self, states: Tensor, turns: Tensor) -> Tensor:
        """What there is to attend to, as `Cache` holds it."""
        keys, values = self.key_and_value(states).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return torch.stack([_turned(keys, turns), values])

    def forward(
        self, states: Tensor, turns: Tensor, pairs: Tensor, mask: Tensor | None, causal: bool = False
    ) -> Tensor:
        queries = _turned(self.query(states).unflatten(-1, (self.heads, -1)).transpose(1, 2), turns)
        attend = _spelled_out if queries.is_cpu and queries.requires_grad else functional.scaled_dot_product_attention
        keys, values = pairs.unbind()
        mixed = attend(queries, keys, values, mask, is_causal=causal)
        attended: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return attended

    def among(
        self,
        states: Tensor,
        turns: Tensor,
        mask: Tensor | None = None,
        causal: bool = False,
        cache: Cache | None = None,
    ) -> Tensor:
        pairs = self.pairs(states, turns)
        return self.forward(states, turns, cache.extended(pairs) if cache else pairs, mask, causal)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.widen, self.out = nn.Linear(width, 2 * inner, bias=False), nn.Linear(inner, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, states: Tensor) -> Tensor:
        gates, values = self.widen(states).chunk(2, dim=-1)
        fed: Tensor = self.out(functional.silu(gates) * values)
        return fed


def normed(states: Tensor) -> Tensor:
    """It has no gain of its own, since a linear layer always follows."""
    return functional.rms_norm(states, states.shape[-1:], eps=1e-5)
