"""A language model as transformers runs it, on any device."""

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel

from models.device import has_fast_bfloat16
from models.lyrics.language import ROOT, LanguageModel
from models.lyrics.tokens import Tokens


def stock_model(model: PreTrainedModel, tokens: Tokens, device: torch.device) -> LanguageModel:
    """Raises ValueError for a model that would mix branches up, being recurrent or counting its own positions."""
    model = model.to(device, torch.bfloat16 if has_fast_bfloat16(device) else torch.float32)

    def fresh() -> LanguageModel:
        return LanguageModel(StockNetwork(model), tokens)

    first, second, third = tokens.of("the night is long")[:3]
    try:
        (alone,) = fresh().grow([(ROOT, [first, second])])
        _, beside = fresh().grow([(ROOT, [third] * 8), (ROOT, [first, second])])
        separate = np.abs(np.exp(alone.next_odds) - np.exp(beside.next_odds)).sum() < 0.2
    except (TypeError, ValueError, RuntimeError, AttributeError):
        separate = False
    if not separate:
        raise ValueError("does not follow an attention mask; choose a transformer that does")
    return fresh()


class StockNetwork:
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
