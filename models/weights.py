"""Networks whose file says what they are, so that a wrong file gets a clear error."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from safetensors import SafetensorError, safe_open
from torch import nn

from models.versions import FORMAT, check_format


def check_weights_format(path: Path) -> None:
    """For a file that is about to be read or replaced. It need not exist."""
    with suppress(OSError, SafetensorError), safe_open(path, "numpy") as file:
        for name, value in (file.metadata() or {}).items():
            if name.endswith("_format"):
                check_format(value, path)


class Storable(nn.Module):
    kind: ClassVar[str]
    shipped: ClassVar[Path]
    shape_type: ClassVar[type]  # a dataclass

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def metadata(self) -> dict[str, str]:
        return {f"{self.kind}_format": str(FORMAT), "shape": json.dumps(vars(self.shape))}

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """Raises ValueError if the file is not a model of this kind that this version can read."""
        path = path or cls.shipped
        check_weights_format(path)
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get(f"{cls.kind}_format") != str(FORMAT):
                    raise ValueError(f"{path} is not a {cls.kind} model")
                model = cls(cls.shape_type(**json.loads(metadata["shape"]))).float()
                model.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (OSError, SafetensorError, LookupError, TypeError, RuntimeError) as error:
            raise ValueError(f"{path} cannot be read as a {cls.kind} model") from error
        return model.eval()
