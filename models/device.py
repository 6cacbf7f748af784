"""Choosing where and how the models run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch

from models.errors import InputError

# Two threads cannot import transformers at once, and while it loads a model it changes torch's default type for all.
LOADING = Lock()


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, present in available.items() if present]
    if name != "auto" and name not in usable:
        raise InputError("device", f"this machine has no {name!r}; choose from auto, {', '.join(usable)}")
    return torch.device(usable[0] if name == "auto" else name)


@contextmanager
def one_thread() -> Iterator[None]:
    """For runs of tiny operations, where waking a second thread costs more than it saves."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def free_memory() -> None:
    """Hands back to the GPU whatever is no longer used."""
    gc.unfreeze()
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
