"""A small network that rates a whole tune by how much more like a song than like the melody model's habits it is.

The melody model sees one note ahead. This sees the phrases side by side, and so it can tell when they ramble.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.melody.fields import Fields
from models.melody.passage import Passage, Style
from models.melody.tune import Melody
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, Floats, Ints
from models.music.prosody import breaths
from models.weights import Storable

NOTE_FIELDS = Fields(
    move=25, next_move=25, height=17, degree=12, support=8, gap=20, last_gap=20, in_beat=TICKS, strength=5, attack=2,
    rest=6, since_pause=14, place=10, to_end=18, edge=4, after_1=3, after_2=3, after_4=3, same_pitches=9, same_gaps=9,
    uses=5, style=len(Style), has_words=2,
)  # fmt: skip
_GAP_CLASSES = (1, 4, 5, 7, 9, 10, 13, 16, 19, 22, 25, 31, 37, 43, 49, 61, 73, 85, 97)  # ticks at which each begins
_PAUSE = TICKS + EIGHTH


@dataclass(frozen=True)
class Shape:
    width: int = 48
    dropout: float = 0.15
    field_dropout: float = 0.2


class Critic(Storable):
    kind, shipped, shape_type = "critic", Path(__file__).with_name("critic.safetensors"), Shape
    shape: Shape

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.table = nn.Parameter(0.05 * torch.randn(NOTE_FIELDS.size, shape.width))
        self.notes = nn.Linear(shape.width, shape.width)
        self.whole = nn.Linear(2 * shape.width + 1, shape.width)
        self.verdict = nn.Linear(shape.width, 1)

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """[tune], from the rows of all their notes end to end."""
        weights = functional.dropout(self.table.new_ones(rows.shape), self.shape.field_dropout, self.training)
        states = functional.embedding_bag(rows, self.table, mode="sum", per_sample_weights=weights)
        states = self.notes(states.relu()).relu()
        pooled = (torch.segment_reduce(states, how, lengths=counts) for how in ("mean", "max"))
        summary = torch.cat([*map(torch.mul, pooled, (4, 1)), counts[:, None].float().log() - 3.5], dim=1)
        hidden = self.whole(functional.dropout(summary, self.shape.dropout, self.training)).relu()
        ratings: Tensor = self.verdict(hidden)[:, 0]
        return ratings

    @torch.inference_mode()
    def rate(self, melodies: Sequence[Melody], passage: Passage, start: int) -> Floats:
        """In nats. `start` is the song tick of the tunes' first bar."""
        ratings: Floats = self(*as_batch([describe(melody, passage, start) for melody in melodies])).numpy()
        return ratings


shipped_critic = cache(Critic.load)


def as_batch(described: Sequence[Ints]) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(np.concatenate(described)), torch.tensor([len(rows) for rows in described])


def describe(melody: Melody, passage: Passage, start: int) -> Ints:
    """[note, field]"""
    starts, pitches, notes = melody.starts, melody.pitches, np.arange(len(melody))
    onsets, grid = starts - passage.origin, passage.accompaniment.grid
    moves, gaps = np.diff(pitches, prepend=pitches[0]), np.diff(starts, append=passage.end)
    gap_classes = np.searchsorted(_GAP_CLASSES, gaps, side="right")
    rests = breaths(np.append(starts, passage.end), np.append(melody.ends, passage.end))
    support = passage.support[onsets, pitches % 12] > 0
    sung = np.zeros(passage.length + 4 * passage.bar_length, dtype=np.int64)
    sung[onsets] = pitches
    earlier = {bars: sung[onsets - bars * passage.bar_length] for bars in (1, 2, 4)}
    return NOTE_FIELDS.rows(
        notes.shape,
        move=moves + 12,
        next_move=np.roll(moves, -1) + 12,
        height=np.rint(pitches - pitches.mean()) + 8,
        degree=(pitches - passage.do[onsets]) % 12,
        support=support[:, 0] + 2 * support[:, 1] + 4 * support[:, 4],
        gap=gap_classes,
        last_gap=np.append(0, gap_classes[:-1]),
        in_beat=grid.position[starts] % TICKS,
        strength=grid.strength[starts],
        attack=passage.accompaniment.texture.attacks[starts] > 0,
        rest=np.ceil(rests) * (passage.style != Style.ROCK),  # the rock songs have no lengths to learn from
        since_pause=(notes - np.maximum.accumulate(notes * (np.roll(gaps, 1) >= _PAUSE))) // 2,
        place=np.where(starts < start, starts >= start - SIXTEENTH * 3, 2 + 8 * (starts - start) // passage.length),
        to_end=(passage.end - starts) // TICKS,
        edge=(notes == 0) + 2 * (notes == notes[-1]),
        **{f"after_{bars}": (pitch > 0).astype(int) + (pitch == pitches) for bars, pitch in earlier.items()},
        same_pitches=_heard_before(pitches),
        same_gaps=_heard_before(gaps),
        uses=np.log2(np.bincount(pitches)[pitches]),
        style=passage.style,
        has_words=bool(passage.lines),
    )


def _heard_before(values: Ints) -> Ints:
    """For each place, the length of the longest run that ends there and has come before."""
    count = len(values)
    places = np.arange(count)
    back = places - np.arange(1, max(count, 2))[:, None]
    differs = (back < 0) | (values[back] != values)
    runs: Ints = (places - np.maximum.accumulate(np.where(differs, places, -1), axis=1)).max(axis=0)
    return runs
