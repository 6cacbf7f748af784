"""Which scripts go with this daemon."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from bridge import __version__

SOURCES = Path(str(files("daw_scripts")))


@cache
def scripts_version() -> str:
    """The digest tells apart two copies of the repository that have one version number."""
    paths = sorted([*SOURCES.glob("*/*.lua"), *SOURCES.glob("*/*.py")])
    return f"{__version__}+{hashlib.sha256(b''.join(path.read_bytes() for path in paths)).hexdigest()[:8]}"


def mismatch(script: object, daemon: str) -> str:
    """The rest of a sentence about a script of another version."""
    remedy = "run `songbridge stop` and `songbridge install` for this DAW, then restart the DAW"
    return "" if script == daemon else f"is version {script}, but the daemon is {daemon}; {remedy}"
