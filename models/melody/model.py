"""The melody model: an accompaniment encoder, a causal transformer over notes, and a head for each choice.

Nothing here may rely on torch's default dtype: transformers changes it while the lyric model loads beside us.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.melody.passage import FRAME_SIZE, SETTING_FIELDS, TICK_FIELDS
from models.melody.steps import GAP_ECHO_SIZE, LENGTHS, MAX_GAP, PITCH_ECHO_SIZE, PITCH_FIELDS, PITCHES, STEP_FIELDS
from models.music.grid import EIGHTH, TICKS
from models.weights import Storable

_TICK_WIDTH = 32
_ECHO_WIDTH = 24
_ECHO_HEADS = 4  # two for each kind of proposal


@dataclass(frozen=True)
class Shape:
    width: int = 192
    layers: int = 4
    heads: int = 4
    encoder_width: int = 96
    dropout: float = 0.25


TINY = Shape(width=32, layers=1, heads=2, encoder_width=16)


class Backing(NamedTuple):
    """An encoded passage. A batch of one serves any number of tunes."""

    ticks: Tensor  # [passage, tick, width]: the meter and the harmony around each tick
    onset_keys: Tensor  # [passage, _TICK_WIDTH, tick]: what makes each tick a place to start a note
    setting: Tensor  # [passage, 1, width]


class MelodyModel(Storable):
    kind, shipped, shape_type = "melody", Path(__file__).with_name("melody.safetensors"), Shape
    shape: Shape

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        width = shape.width
        self.encoder = _Encoder(shape)
        self.steps = _FieldEmbedding(STEP_FIELDS.size, width)
        self.blocks = nn.ModuleList(_Block(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width)
        self.holds = _FieldEmbedding(2, width)
        self.gaps = _FieldEmbedding(MAX_GAP + 1, width)
        self.hold_head = nn.Linear(width, 1)
        self.gap_head = _Head(shape, MAX_GAP + 1 + _TICK_WIDTH + _Echo.INPUTS)
        self.gap_echo = _Echo(GAP_ECHO_SIZE, MAX_GAP + 1)
        self.pitch_head = _Head(shape, PITCH_FIELDS.size + 6 + _Echo.INPUTS)
        self.pitch_echo = _Echo(PITCH_ECHO_SIZE, PITCHES)
        self.length_head = _Head(shape, LENGTHS)
        # Half of each attention head turns with musical time, at periods of beats and bars, half with note order.
        pairs = torch.arange(width // shape.heads // 4).float()
        self.time_rates: Tensor
        self.order_rates: Tensor
        self.signs: Tensor
        self.register_buffer("time_rates", 2 * math.pi / TICKS / 2 ** (pairs % 9), persistent=False)
        self.register_buffer("order_rates", 0.6**pairs, persistent=False)
        self.register_buffer("signs", torch.tensor([-1, 1]).float().repeat(2 * len(pairs)), persistent=False)

    def forward(
        self, ticks: Tensor, setting: Tensor, rows: Tensor, onsets: Tensor, past: Sequence[Tensor] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """The state after each step, and each block's keys and values. With those as its `past`, it takes one step."""
        order = torch.arange(onsets.shape[1], device=onsets.device) + (past[0].shape[2] if past else 0)
        angles = torch.cat(
            [onsets[..., None] * self.time_rates, order.expand_as(onsets)[..., None] * self.order_rates], -1
        )
        angles = angles.repeat_interleave(2, dim=-1)[:, None]
        turn = angles.cos(), angles.sin() * self.signs
        states = _dropout(self.steps(rows) + _at(ticks, onsets) + setting, self.shape.dropout, self.training)
        present = []
        for layer, block in enumerate(self.blocks):
            states, keys, values = block(states, turn, past[2 * layer : 2 * layer + 2])
            present += [keys, values]
        return self.norm(states), present

    def no_past(self) -> list[Tensor]:
        shape = self.shape
        return [self.signs.new_empty(1, shape.heads, 0, shape.width // shape.heads) for _ in range(2 * shape.layers)]

    def gap_logits(
        self,
        onset_keys: Tensor,
        states: Tensor,
        onsets: Tensor,
        holds: Tensor,
        evidence: Tensor,
        proposals: Tensor,
        echo_gain: Tensor | float = 1.0,
    ) -> Tensor:
        outputs = self.gap_head(states + self.holds(holds[..., None]))
        by_gap, query, echo = outputs.split([MAX_GAP + 1, _TICK_WIDTH, _Echo.INPUTS], dim=-1)
        by_tick = query @ onset_keys
        ticks = onsets[..., None] + torch.arange(MAX_GAP + 1, device=onsets.device)
        by_place = by_tick.gather(-1, ticks.clamp(max=by_tick.shape[-1] - 1))
        logits: Tensor = by_gap + by_place + echo_gain * self.gap_echo(echo, evidence, proposals)
        return logits

    def toward_next(self, ticks: Tensor, states: Tensor, onsets: Tensor, holds: Tensor, gaps: Tensor) -> Tensor:
        """States that also know where the next note starts and what is played there."""
        known: Tensor = states + self.holds(holds[..., None]) + self.gaps(gaps[..., None])
        return known + _at(ticks, onsets + gaps)

    def pitch_logits(
        self, states: Tensor, rows: Tensor, support: Tensor, evidence: Tensor, proposals: Tensor
    ) -> Tensor:
        by_field, weights, echo = self.pitch_head(states).split([PITCH_FIELDS.size, 6, _Echo.INPUTS], dim=-1)
        by_trait = by_field.gather(-1, rows.flatten(-2)).view(rows.shape).sum(dim=-1)
        by_harmony = (support * weights[..., None, :]).sum(dim=-1)
        logits: Tensor = by_trait + by_harmony + self.pitch_echo(echo, evidence, proposals)
        return logits


def _at(ticks: Tensor, onsets: Tensor) -> Tensor:
    passages, length, width = ticks.shape
    if passages > 1:
        onsets = onsets + length * torch.arange(passages, device=onsets.device)[:, None]
    return functional.embedding(onsets, ticks.view(-1, width))


def _dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    return functional.dropout(values, rate) if training else values


class _FieldEmbedding(nn.Module):
    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.15 * torch.randn(rows, width))

    def forward(self, rows: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # a bag would become a loop
            return functional.embedding(rows, self.table).sum(dim=-2)
        sums = functional.embedding_bag(rows.reshape(-1, rows.shape[-1]), self.table, mode="sum")
        return sums.view(*rows.shape[:-1], -1)


class _Encoder(nn.Module):
    """Reads about a bar and a half of accompaniment either side of each eighth note."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.dropout = shape.dropout
        width = shape.encoder_width
        self.frames = nn.Linear(FRAME_SIZE, width)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(3))
        self.harmony = nn.Linear(width, shape.width + _TICK_WIDTH)
        self.ticks = _FieldEmbedding(TICK_FIELDS.size, _TICK_WIDTH)
        self.meter = nn.Linear(_TICK_WIDTH, shape.width, bias=False)
        self.setting = _FieldEmbedding(SETTING_FIELDS.size, shape.width)

    def forward(self, frames: Tensor, tick_rows: Tensor, setting_rows: Tensor) -> Backing:
        states = self.frames(frames)
        for layer, reach in zip(self.layers, (1, 3, 8), strict=True):
            padded = functional.pad(states, (0, 0, reach, reach))
            around = torch.cat([padded[:, : -2 * reach], states, padded[:, 2 * reach :]], dim=-1)
            states = states + _dropout(functional.gelu(layer(around)), self.dropout, self.training)
        harmony = self.harmony(states).repeat_interleave(EIGHTH, dim=1)
        ticks = self.ticks(tick_rows)
        return Backing(
            ticks=harmony[..., _TICK_WIDTH:] + self.meter(ticks),
            onset_keys=(harmony[..., :_TICK_WIDTH] + ticks).mT,
            setting=self.setting(setting_rows)[:, None],
        )


class _Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.attention_norm = nn.LayerNorm(shape.width)
        self.projections = nn.Linear(shape.width, 3 * shape.width)
        self.output = nn.Linear(shape.width, shape.width)
        self.mixer_norm = nn.LayerNorm(shape.width)
        self.widen = nn.Linear(shape.width, 2 * shape.width)
        self.narrow = nn.Linear(2 * shape.width, shape.width)

    def forward(self, states: Tensor, turn: tuple[Tensor, Tensor], past: Sequence[Tensor]) -> tuple[Tensor, ...]:
        tunes, steps, width = states.shape
        projected = self.projections(self.attention_norm(states)).float()
        projected = projected.view(tunes, steps, 3 * self.shape.heads, -1).transpose(1, 2)
        plain, values = projected.split(2 * self.shape.heads, dim=1)
        swapped = plain.unflatten(-1, (-1, 2)).flip(-1).flatten(-2)
        queries, keys = (plain * turn[0] + swapped * turn[1]).split(self.shape.heads, dim=1)
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=not past)
        attended = self.output(attended.transpose(1, 2).reshape(tunes, steps, width))
        states = states + _dropout(attended, self.shape.dropout, self.training)
        mixed = self.narrow(functional.gelu(self.widen(self.mixer_norm(states))))
        return states + _dropout(mixed, self.shape.dropout, self.training), keys, values


class _Head(nn.Module):
    def __init__(self, shape: Shape, outputs: int) -> None:
        super().__init__()
        self.dropout = shape.dropout
        self.hidden = nn.Linear(shape.width, 3 * shape.width // 2)
        self.output = nn.Linear(3 * shape.width // 2, outputs)

    def forward(self, states: Tensor) -> Tensor:
        outputs: Tensor = self.output(_dropout(functional.gelu(self.hidden(states)), self.dropout, self.training))
        return outputs.float()


class _Echo(nn.Module):
    """Motif reuse: attends to earlier notes by how much this moment resembles theirs, and votes to repeat them.

    A transformer can learn to copy by itself, but only from far more songs than there are to train on.
    """

    INPUTS = _ECHO_HEADS * (_ECHO_WIDTH + 2)

    def __init__(self, evidence_size: int, choices: int) -> None:
        super().__init__()
        self.choices = choices
        self.keys = nn.Linear(evidence_size, _ECHO_WIDTH)
        self.habit = nn.Parameter(0.3 * torch.randn(_ECHO_HEADS, _ECHO_WIDTH + 2))

    def forward(self, inputs: Tensor, evidence: Tensor, proposals: Tensor) -> Tensor:
        steps, notes = evidence.shape[1:3]
        queries, abstain, strength = (inputs.unflatten(-1, self.habit.shape) + self.habit).split(
            [_ECHO_WIDTH, 1, 1], -1
        )
        scores = (queries @ self.keys(evidence).relu().mT).float()
        # Source j stands for note j + 1, so a step may only use the sources before it.
        unwritten = scores.new_full((steps, notes), -1e4).triu(notes - steps)
        attention = torch.cat([scores + unwritten[:, None], abstain], dim=-1).softmax(dim=-1)[..., :-1]
        votes: Tensor = (attention * (3 * strength + 2)).unflatten(2, (2, -1)).sum(dim=3)
        return votes.new_zeros(*votes.shape[:2], self.choices).scatter_add(
            -1, proposals.mT.flatten(-2), votes.flatten(-2)
        )
