"""Running a causal language model over a tree of continuations.

All the lines that a search is weighing share one sequence and one cache. A mask lets each token see only
its own ancestors, so the prompt is stored once and nothing is copied when the search changes its mind.
"""

from typing import Protocol

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel


class Network(Protocol):
    def extend(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        """Add tokens to the cache and return their logits. `visible` is [new token, cached or new token]."""

    def keep(self, slots: Tensor) -> None:
        """Shrink the cache to these entries, in this order."""


class StockNetwork:
    """The model as transformers runs it, on any device."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self.cache = DynamicCache()

    def extend(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        device, dtype = self.model.device, self.model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        logits: Tensor = self.model(
            input_ids=tokens[None].to(device),
            position_ids=positions[None].to(device),
            attention_mask=mask[None, None].to(device),
            cache=self.cache,
            use_cache=True,
        ).logits
        return logits[0].float().cpu()

    def keep(self, slots: Tensor) -> None:
        slots = slots.to(self.model.device)
        kept = DynamicCache()
        for layer, (keys, values, *_) in enumerate(self.cache):
            kept.update(keys[:, :, slots], values[:, :, slots], layer)
        self.cache = kept
