"""The language model: a Llama decoder over rearranged tokens, which attends to the multi-source encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.music.grid import Ints
from models.songeditor.layers import Attention, Cache, FeedForward, normed, turns_of
from models.songeditor.layout import ABSENT, EMPTY, END, FIELD_SIZES, Field, Habits, Prompt, prefix, source_rows, taught
from models.songeditor.tokenizer import CODEBOOKS, SHIPPED
from models.weights import Storable

_SPECIAL = -EMPTY  # rows at the end of each table
_STEEPEST, _GENTLEST = 1.0, 1 / 64  # nats a frame by which a head prefers the source's nearer frames


@dataclass(frozen=True)
class Shape:
    codes: int
    width: int
    layers: int
    source_layers: int
    heads: int
    inner: int
    context: int
    longest: int
    style_step: int
    follows: bool
    top_k: int
    vocal_guidance: float = 1.5
    music_guidance: float = 1.5
    vocal_temperature: float = 1.0
    overrun: int = 15  # frames past the span that force-smoothing teaches and candidates are scored on

    @property
    def habits(self) -> Habits:
        return Habits(self.context, self.longest, self.style_step, self.follows)


@dataclass(frozen=True)
class Known:
    """A span whose tokens are given."""

    prompt: Prompt
    frames: Ints
    starts: Ints  # the frame at which each of the prompt's entries starts


@dataclass(frozen=True)
class Source:
    pairs: list[Tensor]  # for each layer to attend to
    present: Tensor  # [example, place]


class Decoder(Storable):
    kind, shipped, shape_type = "decoder", SHIPPED / "decoder.safetensors", Shape
    shape: Shape
    sizes: Tensor
    offsets: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        sizes = [size + _SPECIAL for size in (*[shape.codes] * CODEBOOKS, *FIELD_SIZES)]
        self.register_buffer("sizes", torch.tensor(sizes), persistent=False)
        self.register_buffer("offsets", torch.tensor([0, *accumulate(sizes[:-1])]), persistent=False)
        self.table = nn.Parameter(0.3 * torch.randn(sum(sizes), shape.width))
        self.source_blocks = nn.ModuleList(_Block(shape, crosses=False) for _ in range(shape.source_layers))
        self.blocks = nn.ModuleList(_Block(shape, crosses=True) for _ in range(shape.layers))
        self.tokens, self.move = nn.Linear(shape.width, CODEBOOKS * (shape.codes + 1)), nn.Linear(shape.width, 1)

    def padded(self, arrays: Sequence[Ints], fill: int = ABSENT, side: str = "right") -> Tensor:
        tensors = [torch.as_tensor(array, dtype=torch.int64) for array in arrays]
        return nn.utils.rnn.pad_sequence(tensors, True, fill, side).to(self.table.device)

    def listen(self, prompts: Sequence[Prompt]) -> Source:
        rows = self.padded([source_rows(prompt) for prompt in prompts])
        states, present = self._embedded(rows), rows[..., Field.PART] != ABSENT
        turns = self._turns(torch.arange(rows.shape[1], device=rows.device))
        for block in self.source_blocks:
            states = block(states, turns, present[:, None, None])
        heard = normed(states)
        return Source([block.cross.pairs(heard, turns) for block in self.blocks], present)  # type: ignore[union-attr,operator]

    def read(
        self, rows: Tensor, places: Tensor, source: Source, seen: Tensor | None = None, caches: Sequence[Cache] = ()
    ) -> Tensor:
        """Each row sees those before it, or those that `seen` marks among the cached and the new."""
        states, turns = self._embedded(rows), self._turns(places)
        slopes = torch.logspace(np.log10(_STEEPEST), np.log10(_GENTLEST), self.shape.heads, device=rows.device)
        distances = (places.clamp(min=0)[..., None] - torch.arange(source.present.shape[1], device=rows.device)).abs()
        distances = torch.where(source.present[:, None], distances, torch.inf)
        nearness = -(slopes[:, None, None] * distances[:, None]).to(source.pairs[0].dtype)
        for index, block in enumerate(self.blocks):
            heard = source.pairs[index], nearness
            states = block(states, turns, seen, seen is None, caches[index] if caches else None, heard)
        return normed(states)

    def logits(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Of [..., codebook, code or end], and of moving on to the next entry."""
        return self.tokens(states).float().unflatten(-1, (CODEBOOKS, -1)), self.move(states).float()[..., 0]

    def forward(self, spans: Sequence[Known]) -> tuple[Tensor, Tensor]:
        """The surprise, in nats, of each [step, codebook] and each step's move. Only the spans have steps."""
        habits = self.shape.habits
        prefixes = [prefix(span.prompt, habits) for span in spans]
        own, columns, moves = zip(*(taught(s.prompt, habits, s.frames, s.starts) for s in spans), strict=True)
        rows = self.padded([np.vstack([first, last]) for (first, _), last in zip(prefixes, own, strict=True)])
        places = self.padded([np.append(p, np.arange(len(r))) for (_, p), r in zip(prefixes, own, strict=True)], 0)
        states = self.read(rows, places, self.listen([span.prompt for span in spans]))
        firsts = (number * rows.shape[1] + len(first) for number, (first, _) in enumerate(prefixes))
        steps = np.concatenate([first + np.arange(len(each)) for first, each in zip(firsts, own, strict=True)])
        tokens, move = self.logits(states.flatten(0, 1).index_select(0, torch.from_numpy(steps).to(rows.device)))
        wanted, moved = (torch.from_numpy(np.concatenate(each)).to(rows.device) for each in (columns, moves))
        wanted[:, 1:][wanted[:, 1:] == END] = EMPTY  # the first codebook's end settles the others'
        wanted[wanted == END] = self.shape.codes
        surprise = functional.cross_entropy(
            tokens.flatten(0, 1), wanted.flatten(), ignore_index=EMPTY, reduction="none"
        )
        stray = functional.binary_cross_entropy_with_logits(move, moved.clamp(min=0).float(), reduction="none")
        return surprise.view(wanted.shape), stray * (moved != ABSENT) * self.shape.follows

    def _embedded(self, rows: Tensor) -> Tensor:
        """The sum of a vector for each field that is present."""
        flat = rows.flatten(0, 1)
        indices, weights = flat % self.sizes + self.offsets, (flat != ABSENT).to(self.table.dtype)
        states = functional.embedding_bag(indices, self.table, mode="sum", per_sample_weights=weights)
        kind = rows.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else states.dtype
        return states.view(*rows.shape[:2], -1).to(dtype)

    def _turns(self, places: Tensor) -> Tensor:
        return turns_of(places, self.shape.width // self.shape.heads)


class _Block(nn.Module):
    def __init__(self, shape: Shape, crosses: bool) -> None:
        super().__init__()
        self.attention, self.feed = Attention(shape.width, shape.heads), FeedForward(shape.width, shape.inner)
        self.cross = Attention(shape.width, shape.heads) if crosses else None

    def forward(
        self,
        states: Tensor,
        turns: Tensor,
        seen: Tensor | None,
        causal: bool = False,
        cache: Cache | None = None,
        source: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        states = states + self.attention.among(normed(states), turns, seen, causal, cache)
        if self.cross and source:
            states = states + self.cross(normed(states), turns, *source)
        fed: Tensor = self.feed(normed(states))
        return states + fed
