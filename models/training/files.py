"""Saving what training makes, so that an interrupted run never leaves half a file."""

from pathlib import Path

from safetensors.torch import save
from torch import nn

from models.errors import blaming
from models.files import write_atomically
from models.weights import check_weights_format


def save_weights(model: nn.Module, path: Path, metadata: dict[str, str]) -> Path:
    """Half precision halves the package; the weights are widened again on loading."""
    with blaming("out"):
        check_weights_format(path)
    write_atomically(path, save({name: value.half().cpu() for name, value in model.state_dict().items()}, metadata))
    return path
