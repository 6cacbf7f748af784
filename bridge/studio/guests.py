"""The machines that may send jobs here. Each has a file, so revoking one takes effect in a daemon that is running."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from bridge.settings import Settings
from bridge.studio.secret import Name, digest
from models.files import write_atomically


class Guest(BaseModel):
    format: Literal[1] = 1
    name: Name
    since: date = Field(default_factory=date.today)


class Guests:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.studio / "guests"

    def file_of(self, token: str) -> Path:
        """Only a token's digest is kept."""
        return self._folder / f"{digest(token.encode(errors='replace'))}.json"

    def admit(self, token: str, guest: Guest) -> None:
        write_atomically(self.file_of(token), guest.model_dump_json().encode())

    def all(self) -> list[Guest]:
        return [guest for _, guest in self._read()]

    def revoke_named(self, name: str) -> bool:
        paths = [path for path, guest in self._read() if guest.name.casefold() == name.casefold()]
        for path in paths:
            path.unlink()
        return bool(paths)

    def _read(self) -> Iterator[tuple[Path, Guest]]:
        for path in sorted(self._folder.glob("*.json")):
            guest = Guest(name="unreadable")  # it may still let its guest in, so it must be there to revoke
            with suppress(ValidationError):
                guest = Guest.model_validate_json(path.read_bytes())
            yield path, guest
