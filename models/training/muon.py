"""Muon (Jordan et al., 2024), which makes each matrix's update orthogonal.

torch's own always works in bfloat16, which most CPUs only emulate, and takes the matrices one at a time.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from models.device import has_fast_bfloat16

_MOMENTUM, _ROUNDS = 0.95, 4
_QUINTIC = 3.4445, -4.775, 2.0315
_ADAM_RMS = 0.2  # of an update, so that one learning rate suits both


class Muon(Optimizer):
    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        shapes = dict.fromkeys(matrix.shape for matrix in matrices)
        groups = [{"params": [matrix for matrix in matrices if matrix.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients, state = torch.stack([matrix.grad for matrix in matrices]), self.state[matrices[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients)).lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp_(momentum, _MOMENTUM))
            scale = rate * _ADAM_RMS * max(matrices[0].shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"]).sub_(update, alpha=scale)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Nearly so, by Newton and Schulz's iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    matrices = matrices.bfloat16() if has_fast_bfloat16(matrices.device) else matrices
    first, third, fifth = _QUINTIC
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=third, alpha=fifth), matrices, beta=first)
    return matrices
