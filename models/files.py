"""Writing files that are either whole or absent."""

import errno
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = r"\.[0-9a-f]{32}\.partial"
ABANDONED_SECONDS = 3600  # without a write; until then, its writer may only be slow


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A name to write under, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if is_disk_full(error):  # a failed write names no file, and a failed copy its source
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def sweep(folder: Path, pattern: str = PARTIAL, seconds: float = ABANDONED_SECONDS) -> None:
    """Removes the old files whose whole names match: by default, those that a killed writer left."""
    with suppress(OSError):
        for name in filter(re.compile(pattern).fullmatch, os.listdir(folder)):  # noqa: PTH208 (ten times as quick)
            with suppress(OSError):
                if time.time() - (folder / name).stat().st_mtime > seconds:
                    (folder / name).unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with atomically(path) as partial:
        partial.write_bytes(data)


def write_privately(path: Path, data: bytes) -> None:
    """For a key, which no other user may read."""
    with atomically(path) as partial:
        partial.touch(mode=0o600)
        partial.write_bytes(data)
