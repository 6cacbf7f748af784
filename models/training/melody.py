"""The melody model's training loop. A run is a pure function of its songs and its plan, so it resumes exactly."""

import io
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from models.device import has_fast_bfloat16
from models.errors import InputError
from models.files import write_atomically
from models.melody.model import MelodyModel, Shape
from models.training.examples import IGNORED, Examples
from models.training.files import save_weights
from models.training.song import Song

_ROUND = 10  # steps whose examples are drawn, and seeded, together
_VALIDATION_BATCHES = 24


@dataclass(frozen=True)
class Plan:
    steps: int = 3500
    seed: int = 0
    batch_size: int = 24
    learning_rate: float = 2e-3
    weight_decay: float = 0.4
    save_every: int = 500  # a multiple of _ROUND
    shape: Shape = field(default_factory=Shape)

    def rate_at(self, step: int) -> float:
        return self.learning_rate * min((step + 1) / 150, 0.05 + 0.95 * math.cos(math.pi / 2 * step / self.steps) ** 2)


def losses(model: MelodyModel, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Nats for each kind of choice, summed over the batch."""
    backing = model.encoder(batch["frames"], batch["tick_rows"], batch["setting_rows"])
    onsets, holds = batch["onsets"], batch["holds"]
    states = model(backing, batch["rows"], onsets)
    informed = model.toward_next(backing, states, onsets, holds, batch["gaps"])
    logits = {
        "hold": functional.pad(model.hold_head(states).float(), (1, 0)),
        "gap": model.gap_logits(backing, states, onsets, holds, batch["gap_evidence"], batch["gap_proposals"]),
        "pitch": model.pitch_logits(
            informed, batch["pitch_rows"], batch["pitch_support"], batch["pitch_evidence"], batch["pitch_proposals"]
        ),
        "length": model.length_head(informed),
    }
    return {
        name: functional.cross_entropy(
            scores.flatten(0, 1).float(), batch[f"{name}_targets"].flatten(), reduction="sum"
        )
        for name, scores in logits.items()
    }


def train_melody(
    songs: Sequence[Song], out: Path, plan: Plan, device: torch.device, report: Callable[[str], None]
) -> Path:
    """Train on the songs of the train split. Returns the weights that did best on the validation split."""
    training, validation = ([song for song in songs if song.split == split] for split in ("train", "validation"))
    if not validation:
        training, validation = training[:-1], training[-1:]  # a small folder may have no song in that split
    if not training:
        raise InputError("data", f"{len(songs)} usable songs are too few to train on and hold some out; add more")
    examples = Examples(training)
    held_out = Examples(validation).batches(_VALIDATION_BATCHES, plan.batch_size, np.random.default_rng(0))
    run = _Run(plan, songs, out, device)
    report(f"{len(training)} songs to train on, {len(validation)} to validate; starting at step {run.step}")

    while run.step < plan.steps:
        chance = np.random.default_rng([plan.seed, run.step])
        torch.manual_seed(chance.integers(2**31))
        for batch in examples.batches(min(_ROUND, plan.steps - run.step), plan.batch_size, chance):
            run.learn(batch)
        if run.step % plan.save_every == 0 or run.step == plan.steps:
            scores = run.validate(held_out)
            run.save(sum(scores.values()))
            report(f"step {run.step} of {plan.steps}: " + ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))
    return run.weights


class _Run:
    """The state of training, which `checkpoint.pt` holds between sittings."""

    def __init__(self, plan: Plan, songs: Sequence[Song], out: Path, device: torch.device) -> None:
        self.plan, self.device = plan, device
        self.weights, self.checkpoint = out / "melody.safetensors", out / "checkpoint.pt"
        self.identity = {**asdict(plan), "songs": zlib.crc32(" ".join(song.name for song in songs).encode())}
        torch.manual_seed(plan.seed)
        self.model = MelodyModel(plan.shape).to(device)
        self.average = AveragedModel(self.model, multi_avg_fn=get_ema_multi_avg_fn(1 - min(20 / plan.steps, 1))).eval()
        matrices, others = ([p for p in self.model.parameters() if (p.ndim > 1) == wide] for wide in (True, False))
        groups = [{"params": matrices, "weight_decay": plan.weight_decay}, {"params": others, "weight_decay": 0}]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step, self.best = 0, math.inf
        if self.checkpoint.exists():
            self._resume()

    def _resume(self) -> None:
        state = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        if state["identity"] != self.identity:
            raise InputError("out", f"{self.checkpoint} is from other songs or settings; choose another folder")
        self.model.load_state_dict(state["model"])
        self.average.load_state_dict(state["average"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.step, self.best = state["step"], state["best"]

    def _losses(self, model: MelodyModel, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bfloat16(self.device)):
            return losses(model, {name: values.to(self.device) for name, values in batch.items()})

    def learn(self, batch: dict[str, Tensor]) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.plan.rate_at(self.step)
        self.optimizer.zero_grad()
        torch.stack(list(self._losses(self.model, batch).values())).sum().div(50 * self.plan.batch_size).backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.5)
        self.optimizer.step()
        self.average.update_parameters(self.model)
        self.step += 1

    @property
    def averaged(self) -> MelodyModel:
        assert isinstance(self.average.module, MelodyModel)
        return self.average.module

    @torch.no_grad()
    def validate(self, batches: Sequence[dict[str, Tensor]]) -> dict[str, float]:
        """Nats a choice."""
        sums = [self._losses(self.averaged, batch) for batch in batches]
        return {
            name: sum(float(row[name]) for row in sums)
            / max(sum(int((batch[f"{name}_targets"] != IGNORED).sum()) for batch in batches), 1)
            for name in sums[0]
        }

    def save(self, loss: float) -> None:
        if loss < self.best:
            self.best = loss
            save_weights(self.averaged, self.weights, self.averaged.metadata())
        state = {
            "identity": self.identity,
            "model": self.model.state_dict(),
            "average": self.average.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "step": self.step,
            "best": self.best,
        }
        data = io.BytesIO()
        torch.save(state, data)
        write_atomically(self.checkpoint, data.getvalue())
