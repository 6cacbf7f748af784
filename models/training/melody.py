"""The melody model's training loop. A run is a pure function of its songs and its plan, so it resumes exactly."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.errors import InputError
from models.melody.model import MelodyModel, Shape
from models.training.examples import IGNORED, Examples
from models.training.run import Run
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


def losses(model: MelodyModel, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Nats for each kind of choice, summed over the batch."""
    ticks, onset_keys, setting = model.encoder(batch["frames"], batch["tick_rows"], batch["setting_rows"])
    onsets, holds = batch["onsets"], batch["holds"]
    states, _ = model(ticks, setting, batch["rows"], onsets)
    informed = model.toward_next(ticks, states, onsets, holds, batch["gaps"])
    logits = {
        "hold": functional.pad(model.hold_head(states).float(), (1, 0)),
        "gap": model.gap_logits(onset_keys, states, onsets, holds, batch["gap_evidence"], batch["gap_proposals"]),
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


def held_out(songs: Sequence[Song]) -> tuple[list[Song], list[Song]]:
    """Those to train on, and those to validate on."""
    training, validation = ([song for song in songs if song.split == split] for split in ("train", "validation"))
    if not validation:
        training, validation = training[:-1], training[-1:]  # a small folder may have no song in that split
    if not training:
        raise InputError("data", f"{len(songs)} usable songs are too few to train on and hold some out; add more")
    return training, validation


def train_melody(
    songs: Sequence[Song], out: Path, plan: Plan, device: torch.device, report: Callable[[str], None]
) -> Path:
    """Train on the songs of the train split. Returns the weights that did best on the validation split."""
    training, validation = held_out(songs)
    examples = Examples(training)
    checks = Examples(validation).batches(_VALIDATION_BATCHES, plan.batch_size, np.random.default_rng(0))
    identity = {**asdict(plan), "songs": zlib.crc32(" ".join(song.name for song in songs).encode())}
    torch.manual_seed(plan.seed)
    run = Run(MelodyModel(plan.shape).to(device), identity, plan.steps, plan.weight_decay, out)
    report(f"{len(training)} songs to train on, {len(validation)} to validate; starting at step {run.step}")

    while run.step < plan.steps:
        chance = np.random.default_rng([plan.seed, run.step])
        torch.manual_seed(chance.integers(2**31))
        for batch in examples.batches(min(_ROUND, plan.steps - run.step), plan.batch_size, chance):
            loss = torch.stack(list(_losses(run, run.model, batch).values())).sum()
            run.learn(loss / (50 * plan.batch_size), plan.learning_rate)
        if run.step % plan.save_every == 0 or run.step == plan.steps:
            scores = _validate(run, checks)
            run.save(sum(scores.values()))
            report(f"step {run.step} of {plan.steps}: " + ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))
    return run.weights


def _losses(run: Run[MelodyModel], model: MelodyModel, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    with run.fast_precision():
        return losses(model, {name: values.to(run.device) for name, values in batch.items()})


@torch.no_grad()
def _validate(run: Run[MelodyModel], batches: Sequence[dict[str, Tensor]]) -> dict[str, float]:
    """Nats a choice."""
    sums = [_losses(run, run.averaged, batch) for batch in batches]
    return {
        name: sum(float(row[name]) for row in sums)
        / max(sum(int((batch[f"{name}_targets"] != IGNORED).sum()) for batch in batches), 1)
        for name in sums[0]
    }
