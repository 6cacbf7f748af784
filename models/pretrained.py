"""Models from the Hugging Face hub, which is only asked for what is not on disk."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from huggingface_hub import constants, snapshot_download
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
from transformers.utils import logging

from models.device import LOADING
from models.errors import InputError
from models.files import is_disk_full, sweep

Loaded = TypeVar("Loaded")

# transformers takes most of these as optional, and would load a wrong model without a word if one had not arrived.
# So they are fetched ahead of the weights, which it cannot do without.
_SETTINGS = ["config.json", "generation_config.json", "tokenizer_config.json", "special_tokens_map.json"]
_SETTINGS += ["added_tokens.json", "tokenizer.json", "preprocessor_config.json"]
_VOCABULARIES = ["vocab.json", "merges.txt", "tokenizer.model", "normalizer.json"]
_READERS = ("tokenizer.json", "vocab.json", "tokenizer.model", "preprocessor_config.json")  # every model has one


def pretrained(option: str, name: str, load: Callable[..., Loaded]) -> Loaded:
    """`load` is given the name and the keywords for `from_pretrained`."""
    try:
        with LOADING:
            logging.disable_progress_bar()  # a download deserves one; reading from disk does not
            if Path(name).is_dir():
                return load(name, local_files_only=True, trust_remote_code=False)
            blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "blobs")
            sweep(blobs, r".*\.incomplete")  # the hub's client never resumes those of a process that was killed
            with suppress(OSError, ValueError):
                _cached(name)
                return load(name, local_files_only=True, trust_remote_code=False)
            snapshot_download(name, allow_patterns=_SETTINGS + _VOCABULARIES)
            logging.enable_progress_bar()
            return load(name, local_files_only=False, trust_remote_code=False)
    except (OSError, ValueError, httpx.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        remedy = "check the name or folder, and that the network is up for a first download"
        if isinstance(error, OSError) and is_disk_full(error):
            remedy = f"free some space on the disk that holds {constants.HF_HUB_CACHE}"
        raise InputError(option, f"cannot load {name!r} ({cause}); {remedy}") from error


def is_on_disk(name: str) -> bool:
    """Whether a model, in a folder or from the hub, has all its files. Raises ValueError if the name is neither."""
    with suppress(OSError):
        folder = Path(name) if Path(name).is_dir() else _cached(name)
        weights = {path.name for pattern in ("*.safetensors", "pytorch_model*.bin") for path in folder.glob(pattern)}
        shards = [json.loads(index.read_bytes())["weight_map"].values() for index in folder.glob("*.index.json")]
        return (folder / "config.json").exists() and bool(weights) and all(map(weights.issuperset, shards))
    return False


def _cached(name: str) -> Path:
    """Raises OSError unless all but the weights are known to have arrived."""
    folder = Path(snapshot_download(name, allow_patterns=_SETTINGS, local_files_only=True))
    if not any((folder / reader).exists() for reader in _READERS):
        raise FileNotFoundError(f"{name} has no tokenizer")
    return folder
