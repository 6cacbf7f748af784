"""Models from the Hugging Face hub, which is only asked for what is not on disk."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from transformers.utils import logging

from models.device import LOADING
from models.errors import InputError

Loaded = TypeVar("Loaded")


def pretrained(option: str, name: str, load: Callable[..., Loaded]) -> Loaded:
    """`load` is given the name and the keywords for `from_pretrained`."""
    try:
        with LOADING:
            with suppress(OSError, ValueError):
                logging.disable_progress_bar()  # a download deserves one; reading from disk does not
                return load(name, local_files_only=True, trust_remote_code=False)
            logging.enable_progress_bar()
            return load(name, local_files_only=False, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        remedy = "check the name or folder, and that the network is up for a first download"
        raise InputError(option, f"cannot load {name!r} ({cause}); {remedy}") from error
