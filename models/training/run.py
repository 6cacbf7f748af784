"""The state of a training run, which `checkpoint.pt` holds between sittings."""

import io
import math
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar, cast

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from models.device import fast_precision
from models.errors import InputError, blaming
from models.files import sweep, write_atomically
from models.training.files import save_weights
from models.versions import FORMAT, check_format
from models.weights import Storable, check_weights_format

Model = TypeVar("Model", bound=Storable)


class Run(Generic[Model]):
    """`identity` is the plan and the data, since only the same run may be resumed."""

    def __init__(
        self,
        model: Model,
        identity: Mapping[str, object],
        steps: int,
        weight_decay: float,
        out: Path,
        checkpoint: str = "checkpoint.pt",
    ) -> None:
        self.model, self._identity, self._steps = model, dict(identity), steps
        self.device = next(model.parameters()).device
        self.weights, self._checkpoint = out / f"{model.kind}.safetensors", out / checkpoint
        self._average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - min(20 / steps, 1))).eval()
        self._optimizers = self._make_optimizers(list(model.parameters()), weight_decay)
        self.step, self._best = 0, math.inf
        with blaming("out"):
            check_weights_format(self.weights)
        sweep(out)
        if self._checkpoint.exists():
            self._resume()

    def _make_optimizers(self, parameters: Sequence[Tensor], weight_decay: float) -> dict[str, Optimizer]:
        """By their names in the checkpoint."""
        matrices, others = ([p for p in parameters if (p.ndim > 1) == wide] for wide in (True, False))
        groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0}]
        return {"optimizer": torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)}

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
            raise InputError("out", f"{self._checkpoint} cannot be read; choose another folder") from error
        with blaming("out"):
            check_format(state.get("format"), self._checkpoint)
        if state["identity"] != self._identity:
            raise InputError("out", f"{self._checkpoint} is from other songs or settings; choose another folder")
        self.model.load_state_dict(state["model"])
        self._average.load_state_dict(state["average"])
        for name, optimizer in self._optimizers.items():
            optimizer.load_state_dict(state[name])
        self.step, self._best = state["step"], state["best"]

    @property
    def averaged(self) -> Model:
        return cast(Model, self._average.module)

    def fast_precision(self) -> torch.autocast:
        return fast_precision(self.device)

    def learn(self, loss: Tensor, peak_rate: float) -> None:
        loss.backward()
        self.follow_gradients(peak_rate)

    def follow_gradients(self, peak_rate: float) -> None:
        share = min((self.step + 1) / 150, 0.05 + 0.95 * math.cos(math.pi / 2 * self.step / self._steps) ** 2)
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.5)
        for optimizer in self._optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = peak_rate * share
            optimizer.step()
            optimizer.zero_grad()
        self._average.update_parameters(self.model)
        self.step += 1

    def save(self, loss: float) -> None:
        """The weights file keeps the average that has done best."""
        if loss < self._best:
            self._best = loss
            save_weights(self.averaged, self.weights, self.averaged.metadata())
        state = {
            "format": FORMAT,
            "identity": self._identity,
            "model": self.model.state_dict(),
            "average": self._average.state_dict(),
            **{name: optimizer.state_dict() for name, optimizer in self._optimizers.items()},
            "step": self.step,
            "best": self._best,
        }
        data = io.BytesIO()
        torch.save(state, data)
        write_atomically(self._checkpoint, data.getvalue())
