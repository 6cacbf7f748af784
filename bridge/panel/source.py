"""The music that the page shows."""

from dataclasses import dataclass
from pathlib import Path

DROPPED = "dropped"  # the library's folder for files that were dropped on the page


@dataclass(frozen=True)
class Source:
    """With none of the three, there are only typed chords."""

    selection: str = ""
    file: Path | None = None
    job: Path | None = None  # it stands for what that job was made from
