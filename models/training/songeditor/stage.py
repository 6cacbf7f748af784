"""One stage's loop. Processes share out each batch, so their number does not change the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.optim import Optimizer

from models.training.muon import Muon
from models.training.run import Model, Run
from models.training.songeditor.recipes import Plan
from models.weights import Storable

_VALIDATION_BATCHES = 12


class Teacher(Protocol):
    def losses(self, model: Callable[..., Any], seed: Sequence[int], numbers: Sequence[int], held_out: bool) -> Tensor:
        """The mean of each part of the loss over these examples of the batch that `seed` draws."""


class _MuonRun(Run[Model]):
    def _make_optimizers(self, parameters: Sequence[Tensor], weight_decay: float) -> dict[str, Optimizer]:
        inner = {p for name, p in self.model.named_parameters() if "blocks." in name and p.ndim == 2}
        muon = Muon([p for p in parameters if p in inner], weight_decay)
        return super()._make_optimizers([p for p in parameters if p not in inner], weight_decay) | {"muon": muon}


def train_stage(
    model: Storable,
    teacher: Teacher,
    plan: Plan,
    identity: Mapping[str, object],
    seed: int,
    out: Path,
    team: Accelerator,
    report: Callable[[str], None],
) -> None:
    """Resumes from its checkpoint, and leaves the weights that did best on the held-out songs."""
    identity = {**identity, **asdict(plan), **vars(model.shape), "seed": seed, "at_once": 0}
    kind: type[Run[Storable]] = _MuonRun if plan.muon else Run
    run = kind(model.to(team.device), identity, plan.steps, plan.weight_decay, out, f"{model.kind}.checkpoint.pt")
    shared, own = team.prepare(model), range(team.process_index, plan.batch, team.num_processes)
    size = sum(parameter.numel() for parameter in model.parameters())
    report(f"{model.kind}: {size:,} weights, on {team.num_processes} processes, from step {run.step}")
    while run.step < plan.steps:
        for first in range(0, len(own), plan.at_once):
            numbers = own[first : first + plan.at_once]
            with run.fast_precision():
                loss = teacher.losses(shared, [seed, run.step], numbers, held_out=False).sum()
            team.backward(loss * len(numbers) / len(own))
        run.follow_gradients(plan.learning_rate)
        if (run.step % plan.save_every == 0 or run.step == plan.steps) and team.is_main_process:
            with torch.no_grad(), run.fast_precision():
                batches = range(min(_VALIDATION_BATCHES, plan.steps))
                parts = [teacher.losses(run.averaged, [n], range(plan.at_once), held_out=True) for n in batches]
            losses = torch.stack(parts).mean(dim=0).cpu().numpy()
            run.save(float(losses.sum()))
            report(f"{model.kind}: step {run.step} of {plan.steps}, held-out losses {np.round(losses, 3)}")
    team.wait_for_everyone()
    team.free_memory()
