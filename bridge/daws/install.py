"""Putting the scripts into a DAW's folder and taking them out. A list of what was written protects all else there."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from bridge.daws.hosts import DAWS, Daw, Files
from bridge.settings import Settings
from models.errors import InputError, blaming
from models.files import write_atomically
from models.versions import FORMAT, check_format, refuse_later

_HEADING = "format "  # of the list of folders


class Receipt(BaseModel):
    format: int = FORMAT
    digests: dict[str, str] = {}  # by path within the DAW's folder

    @staticmethod
    def path(daw: Daw, folder: Path) -> Path:
        return folder / daw.own / "receipt.json"

    @classmethod
    def read(cls, daw: Daw, folder: Path) -> "Receipt":
        refuse_later(cls.path(daw, folder), "folder")
        with suppress(OSError, ValidationError):
            return cls.model_validate_json(cls.path(daw, folder).read_bytes())
        return cls()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _chosen_folders(name: str, settings: Settings) -> list[Path]:
    """Those that were given with --folder before."""
    record = settings.daws / name / "folders.txt"
    rows = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
    if rows and rows[0].startswith(_HEADING):
        with blaming("folder"):
            check_format(rows.pop(0).removeprefix(_HEADING), record)
    return list(map(Path, rows))


def known_folders(name: str, settings: Settings) -> list[Path]:
    return [path for path in dict.fromkeys([*DAWS[name].folders(), *_chosen_folders(name, settings)]) if path.is_dir()]


def install(name: str, settings: Settings, folder: Path | None = None, remove: bool = False) -> Iterator[str]:
    """Yields what was done, for the user."""
    daw = DAWS[name]
    folders = [folder.absolute()] if folder else known_folders(name, settings)
    if not folders or not folders[0].is_dir():
        missing = folder or " or ".join(map(str, daw.folders()))
        raise InputError("folder", f"{missing} is not there; run {daw.title} once, or give --folder ({daw.where})")
    if not remove:
        for made in (settings.home, settings.daws / name, settings.spool / "requests", settings.spool / "replies"):
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder:
            rows = dict.fromkeys([f"{_HEADING}{FORMAT}", *_chosen_folders(name, settings), *folders])
            write_atomically(settings.daws / name / "folders.txt", "".join(f"{row}\n" for row in rows).encode())
    for place in folders:
        was_there = bool(Receipt.read(daw, place).digests)
        yield from _replace(daw, place, {} if remove else daw.files(settings, place))
        if remove:
            yield f"Removed the scripts from {place}" if was_there else f"There were no scripts in {place}"
        else:
            yield f"{'Updated' if was_there else 'Installed'} the scripts in {place}"
    if not remove:
        yield daw.next_steps


def _replace(daw: Daw, folder: Path, files: Files) -> Iterator[str]:
    written = Receipt.read(daw, folder).digests
    for name in written.keys() | files.keys():
        path = folder / name
        if not path.is_file() or ".." in Path(name).parts or Path(name).is_absolute():  # the receipt can be edited
            continue
        if (data := path.read_bytes()) != files.get(name) and _digest(data) != written.get(name):
            kept = next(copy for n in count(1) if not (copy := path.with_name(f"{path.name}.kept-{n}")).exists())
            path.rename(kept)
            yield f"Your own {path.name} is kept as {kept}"
        elif name not in files:
            path.unlink()
    for name, data in files.items():
        write_atomically(folder / name, data)
    receipt = Receipt(digests={name: _digest(data) for name, data in files.items()})
    if files:
        write_atomically(Receipt.path(daw, folder), receipt.model_dump_json(indent=1).encode())
    elif written:
        Receipt.path(daw, folder).unlink()
        shutil.rmtree(folder / daw.own / "__pycache__", ignore_errors=True)
        for emptied in (folder / daw.own / "library", folder / daw.own):
            with suppress(OSError):
                emptied.rmdir()


def is_current(name: str, settings: Settings, folder: Path) -> bool:
    """Whether installing again would change nothing."""
    files = DAWS[name].files(settings, folder)
    return all((folder / path).is_file() and (folder / path).read_bytes() == data for path, data in files.items())
