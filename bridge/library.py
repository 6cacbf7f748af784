"""The take library: a new folder for each job, whose files are written once and never replaced."""

import json
import re
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

from bridge import __version__
from bridge.requests import TakesRequest
from models.errors import InputError
from models.files import write_atomically

FORMAT_VERSION = 1


class JobFolder:
    def __init__(self, library: Path, request: TakesRequest, choices: Mapping[str, object]) -> None:
        """`choices` are what the job settled that the request left open, such as the seed."""
        self.path = library / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{request.command}_{secrets.token_hex(3)}"
        self._out = request.out
        if self._out:
            try:
                self._out.mkdir(parents=True, exist_ok=True)
            except (OSError, ValueError) as error:
                raise InputError("out", f"{self._out} cannot be made a folder; choose another") from error
        record = {
            "format": FORMAT_VERSION,
            "songbridge": __version__,
            "command": request.command,
            "request": request.model_dump(mode="json", exclude_none=True) | dict(choices),
        }
        write_atomically(self.path / "request.json", json.dumps(record, indent=2).encode())

    def save_notes(self, number: int, midi: bytes) -> dict[str, str]:
        """A take before its words. It has its own file because a DAW may already be playing it."""
        return _write(self.path, f"take-{number}.notes", midi, None)

    def save(self, number: int, midi: bytes, text: str | None) -> dict[str, str]:
        """A finished take. Returns its paths, in the folder that the user asked for if there is one."""
        paths = _write(self.path, f"take-{number}", midi, text)
        return _write_next(self._out, midi, text) if self._out else paths


def _write(folder: Path, stem: str, midi: bytes, text: str | None) -> dict[str, str]:
    """The MIDI file comes last, so whoever sees it can rely on the rest."""
    paths = {"midi": folder / f"{stem}.mid"}
    if text:
        paths["text"] = folder / f"{stem}.txt"
        write_atomically(paths["text"], text.encode())
    write_atomically(paths["midi"], midi)
    return {kind: str(path) for kind, path in paths.items()}


def _write_next(folder: Path, midi: bytes, text: str | None) -> dict[str, str]:
    """Use the number after the last take there. A hidden file claims it against another running command."""
    while True:
        numbers = (re.match(r"\.?take-(\d+)\.", path.name, re.IGNORECASE) for path in folder.iterdir())
        stem = f"take-{max((int(match[1]) for match in numbers if match), default=0) + 1}"
        claim = folder / f".{stem}.claim"
        try:
            claim.touch(exist_ok=False)
        except FileExistsError:
            continue
        try:
            if not (folder / f"{stem}.mid").exists():
                return _write(folder, stem, midi, text)
        finally:
            claim.unlink()
