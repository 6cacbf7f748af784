"""Songbridge's home, as the installer recorded it: the spool, tickets from outside, and what is remembered."""

from __future__ import annotations

import json
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Mapping

from . import osc

_STALE = 5  # seconds after which a ticket is no longer what the user wants
_FORMAT = 1


class Problem(Exception):
    """Its text is for the user."""


def take(path: Path) -> bytes | None:
    with suppress(OSError):
        data = path.read_bytes()
        path.unlink()
        return data
    return None


def write(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError:
        raise Problem(f"{path} cannot be written; check the disk, or run `songbridge install` again.") from None


class Home:
    def __init__(self) -> None:
        installed = json.loads(Path(__file__).with_name("installed.json").read_text(encoding="utf-8"))
        folder = Path(installed["home"])
        self.version: str = installed["version"]
        self.requests, self.replies = folder / "spool" / "requests", folder / "spool" / "replies"
        self._own = folder / "daws" / "ableton"

    def ticket(self) -> tuple[str, dict[str, Any]] | None:
        packet = take(self._own / "ticket.osc")
        if not packet:
            return None
        action, options = osc.decode(packet)
        return (action, options) if time.time() - float(options.pop("sent")) <= _STALE else None

    def look(self) -> tuple[str, str] | None:
        """While the panel is open: the command whose selection it wants, and a mark that changes to ask again."""
        with suppress(OSError):
            command, values = osc.decode((self._own / "look.osc").read_bytes())
            if time.time() - float(values["sent"]) <= _STALE:
                return command, values["mark"]
        return None

    def beat(self) -> None:
        write(self._own / "listening", str(int(time.time())).encode())

    def remember(self, name: str, kind: str, options: Mapping[str, object]) -> None:
        self.recall(name)  # which refuses a later file
        write(self._own / f"{name}.osc", osc.encode(kind, "", {**options, "file_format": _FORMAT}))

    def recall(self, name: str) -> tuple[str, dict[str, Any]]:
        path = self._own / f"{name}.osc"
        try:
            kind, options = osc.decode(path.read_bytes())
            is_later = int(options.pop("file_format", _FORMAT)) > _FORMAT
        except (OSError, ValueError, struct.error):
            return "draft", {}
        if is_later:
            raise Problem(f"{path} is from a later Songbridge; upgrade this one, and run `songbridge install` again.")
        return kind, options
