"""Fitting the residual codebooks. The encoders are frozen, so k-means minimises the commitment loss directly."""

import torch
from torch import Tensor

from models.songeditor.tokenizer import Quantizer, nearest

_ROUNDS = 12
_AT_ONCE = 16_384  # frames


def fit(quantizer: Quantizer, features: Tensor, chance: torch.Generator) -> float:
    """Returns the share of the features' variance that the codes leave."""
    left = features
    for book in quantizer.books:
        book[:] = _means(left, len(book), chance).half()  # as they will be stored
        left = left - book[_assigned(left, book)]
    return float(left.square().mean() / features.var(dim=0).mean().clamp(min=1e-12))


def _assigned(features: Tensor, book: Tensor) -> Tensor:
    return torch.cat([nearest(piece, book) for piece in features.split(_AT_ONCE)])


def _means(features: Tensor, count: int, chance: torch.Generator) -> Tensor:
    """Codes are added a quarter at a time, where the error is, and so is any that nothing uses."""
    means, errors = features[:0], torch.ones(len(features))
    for done in range(_ROUNDS):
        if (lacking := min(-(-count * (done + 1) // 4), count) - len(means)) > 0:
            means = torch.cat([means, features[torch.multinomial(errors + 1e-12, lacking, True, generator=chance)]])
        codes = _assigned(features, means)
        uses = torch.bincount(codes, minlength=len(means))[:, None]
        means = torch.zeros_like(means).index_add(0, codes, features) / uses.clamp(min=1)
        errors = (features - means[codes]).square().sum(dim=1).cpu()
        means = means[uses[:, 0] > 0] if done < _ROUNDS - 1 else means
    return means
