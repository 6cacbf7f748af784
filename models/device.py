"""Choosing where the large models run."""

import torch

from models.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, present in available.items() if present]
    if name != "auto" and name not in usable:
        raise InputError("device", f"this machine has no {name!r}; choose from auto, {', '.join(usable)}")
    return torch.device(usable[0] if name == "auto" else name)


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
