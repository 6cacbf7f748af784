"""What is slow to work out from a pretrained model, kept beside the hub's own cache. It can always be deleted."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from huggingface_hub import cached_assets_path

_KEPT = 3  # the default model's takes 450 MB

Opened = TypeVar("Opened")


def prepared(identity: Callable[[], object], prepare: Callable[[Path], None], read: Callable[[Path], Opened]) -> Opened:
    """`prepare` fills a folder, once for each identity. That is asked again afterwards, as a download changes it."""
    root = cached_assets_path("songbridge", "prepared")

    def place() -> Path:
        return root / hashlib.sha256(repr(identity()).encode()).hexdigest()[:32]

    def found() -> Opened | None:
        with suppress(Exception):  # it is missing, or a cleaner or a power cut has spoiled it
            os.utime(folder := place())
            return read(folder)
        return None

    if opened := found():
        return opened
    partial = root / "partial"  # one name, so that the next run clears what a killed one left
    with FileLock(root.parent / "lock"):
        if opened := found():  # another process had the lock
            return opened
        shutil.rmtree(partial, ignore_errors=True)
        for old in sorted(root.iterdir(), key=lambda path: -path.stat().st_mtime)[_KEPT - 1 :]:
            shutil.rmtree(old, ignore_errors=True)
        partial.mkdir()
        try:
            prepare(partial)
            shutil.rmtree(folder := place(), ignore_errors=True)
            return read(partial.rename(folder))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
