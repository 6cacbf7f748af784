"""Writing files that are either whole or absent."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A name to write under, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with atomically(path) as partial:
        partial.write_bytes(data)


def write_privately(path: Path, data: bytes) -> None:
    """For a key, which no other user may read."""
    with atomically(path) as partial:
        partial.touch(mode=0o600)
        partial.write_bytes(data)
