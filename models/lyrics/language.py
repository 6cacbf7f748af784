"""A pretrained language model, seen as a way to grow many texts from one prompt.

All the texts that are being weighed share one sequence and one cache. A mask lets each token see only
its own ancestors, so the prompt is stored once and nothing is copied when a search changes its mind.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol, TypeAlias, TypeVar
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from models.lyrics.tokens import Tokens
from models.music.grid import Floats, Ints

_MOST_UNUSED = 64  # cache entries; every row attends to them, but closing the gaps costs time too

Result = TypeVar("Result")


class Network(Protocol):
    def extend(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        """Add tokens to the cache and return their logits. `visible` is [new token, cached or new token]."""

    def keep(self, slots: Tensor) -> None:
        """Shrink the cache to these entries, in this order."""


@dataclass(eq=False)
class Branch:
    """One text that the model has read. It stays in the cache for as long as it is referred to."""

    slots: Ints  # where its tokens lie in the cache
    next_odds: Floats  # the log probability of each token that could follow
    added_odds: float = 0.0  # the log probability of the tokens that were last added


ROOT = Branch(np.zeros(0, dtype=np.int64), np.zeros(0))

Growth = tuple[Branch, Sequence[int]]
# Work that yields the growths that it needs, and is sent the branches that they make.
Search: TypeAlias = Generator[Sequence[Growth], list[Branch], Result]


class LanguageModel:
    def __init__(self, network: Network, tokens: Tokens) -> None:
        self.network, self.tokens = network, tokens
        self._cached, self._branches = 0, WeakSet[Branch]()

    def run(self, searches: Sequence[Search[Result]], trunk: Branch) -> list[Result]:
        """Side by side, since much of a pass is spent fetching the weights. All but `trunk` is forgotten first."""
        self._branches = WeakSet([trunk])
        self._close_gaps(0)  # the order of a sum, and so a seed's words, depend on what the cache holds
        results: dict[int, Result] = {}
        answers: dict[int, list[Branch] | None] = dict.fromkeys(range(len(searches)))
        while answers:
            asked = {}
            for number, answer in answers.items():
                try:
                    asked[number] = next(searches[number]) if answer is None else searches[number].send(answer)
                except StopIteration as end:
                    results[number] = end.value
            grown = iter(self.grow([growth for growths in asked.values() for growth in growths]))
            answers = {number: list(islice(grown, len(growths))) for number, growths in asked.items()}
        return [results[number] for number in range(len(searches))]

    @torch.inference_mode()
    def grow(self, growths: Sequence[Growth]) -> list[Branch]:
        """Add tokens to branches, all in one pass of the model."""
        if not growths:
            return []
        self._close_gaps(_MOST_UNUSED)
        tokens = [token for _, added in growths for token in added]
        visible = np.zeros((len(tokens), self._cached + len(tokens)), dtype=bool)
        positions: list[int] = []
        spans = []
        for branch, added in growths:
            rows = range(len(positions), len(positions) + len(added))
            slots = np.concatenate([branch.slots, np.array(rows) + self._cached])
            for row, depth in zip(rows, range(len(branch.slots), len(slots)), strict=True):
                visible[row, slots[: depth + 1]] = True
                positions.append(depth)
            spans.append((rows, slots))
        logits = self.network.extend(torch.tensor(tokens), torch.tensor(positions), torch.from_numpy(visible))
        odds = logits.log_softmax(dim=-1).numpy()
        self._cached += len(tokens)
        grown = []
        for (branch, added), (rows, slots) in zip(growths, spans, strict=True):
            opening = branch.next_odds[added[0]] if len(branch.slots) else 0.0
            grown.append(Branch(slots, odds[rows[-1]].copy(), float(opening + odds[rows[:-1], added[1:]].sum())))
        self._branches.update(grown)
        return grown

    @torch.inference_mode()
    def _close_gaps(self, allowed: int) -> None:
        branches, used = list(self._branches), np.zeros(self._cached, dtype=bool)
        for branch in branches:
            used[branch.slots] = True
        if self._cached - len(slots := np.flatnonzero(used)) > allowed:
            self.network.keep(torch.from_numpy(slots))
            self._cached = len(slots)
            for branch in branches:
                branch.slots = np.searchsorted(slots, branch.slots)
