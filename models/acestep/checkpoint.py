"""What can be told of a checkpoint without loading it: whether it is here, and what it can do."""

import json
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from models.errors import InputError

DEFAULT = "ACE-Step/acestep-v15-xl-base-diffusers"
_INDEX = "model_index.json"
_NETWORKS = ("vae", "text_encoder", "condition_encoder", "transformer")


class Job(StrEnum):
    """The values are the pipeline's names for its tasks."""

    COMPOSE = "text2music"
    REPAINT = "repaint"
    ADD_VOCAL = "lego"
    ADD_BACKING = "complete"


def is_installed() -> bool:
    return find_spec("diffusers") is not None


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the Hugging Face hub, or a full path

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()

    @property
    def folder(self) -> Path | None:
        """None unless all of it is on this machine."""
        with suppress(ValueError, OSError):
            index = Path(self.name) / _INDEX if self.is_local else try_to_load_from_cache(self.name, _INDEX)
            if isinstance(index, str | Path) and _is_whole(Path(index)):
                return Path(index).parent
        return None

    @property
    def size(self) -> int:
        """Of its weights, in bytes."""
        return sum(path.stat().st_size for path in self.folder.glob("*/*.safetensors")) if self.folder else 0

    @property
    def variant(self) -> str:
        """base, sft or turbo. A conversion need not record that it is sft, so its name counts too."""
        config = json.loads((self.folder / "transformer" / "config.json").read_bytes()) if self.folder else {}
        said = f"{config.get('model_version')} {Path(self.name).name}".lower()
        return "turbo" if config.get("is_turbo") or "turbo" in said else "sft" if "sft" in said else "base"

    def check(self, job: Job) -> None:
        """The pipeline would run any task with any checkpoint, and return nonsense."""
        if job in (Job.ADD_VOCAL, Job.ADD_BACKING) and self.variant != "base":
            part = "a vocal" if job == Job.ADD_VOCAL else "a backing"
            raise InputError("checkpoint", f"{self.variant} checkpoints cannot add {part}; use {DEFAULT}")


def _is_whole(index: Path) -> bool:
    """A download that was stopped leaves some of the files."""
    folder = index.parent
    if json.loads(index.read_bytes()).get("_class_name") != "AceStepPipeline":
        return False
    shards = (
        listing.with_name(name)
        for listing in folder.glob("*/*.safetensors.index.json")
        for name in json.loads(listing.read_bytes())["weight_map"].values()
    )
    settings = (folder / name / "config.json" for name in _NETWORKS)
    others = folder / "tokenizer" / "tokenizer_config.json", folder / "scheduler" / "scheduler_config.json"
    has_weights = all(any((folder / name).glob("*.safetensors")) for name in _NETWORKS)
    return has_weights and all(path.is_file() for path in (*shards, *settings, *others))
