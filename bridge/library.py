"""The take library: a new folder for each job, whose files are written once and never replaced."""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any

from bridge import __version__
from bridge.requests.notes import SavingRequest
from bridge.requests.options import FORMATS
from models.errors import InputError
from models.files import ABANDONED_SECONDS, PARTIAL, atomically, is_disk_full, sweep, write_atomically
from models.versions import FORMAT, LaterFormat, check_format

# By the name that replies give each. The MIDI file is written after its text, so whoever sees it can rely on both.
SUFFIXES = {
    "text": ".txt", "picture": ".svg", **FORMATS, "midi": ".mid", "vocal": ".vocal.wav",
    "accompaniment": ".accompaniment.wav", "audio": ".wav", "preview": ".preview.wav",
}  # fmt: skip
STEMS = ("vocal", "accompaniment")
EARLY_NOTES, RECORD, CLIP_PREFIX = ".notes.mid", "request.json", "songbridge_"
_LEFT_OVER = rf"{PARTIAL}|\.(take|stems)-\d+\.claim"


@dataclass(frozen=True)
class StoredJob:
    """A job's folder, read back."""

    path: Path
    command: str
    request: dict[str, Any]  # with what the job settled

    @classmethod
    def read(cls, path: Path) -> "StoredJob":
        try:
            record = json.loads((path / RECORD).read_bytes())
            check_format(record["format"], path.name)
            return cls(path, record["command"], dict(record["request"]))
        except LaterFormat as error:
            raise InputError("take", str(error)) from None
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError("take", f"{path.name[:80]} is not in the take library; choose another") from None

    def file(self, number: int, kind: str) -> Path:
        return _file(self.path, number, kind)


class JobFolder:
    def __init__(self, library: Path, request: SavingRequest, choices: Mapping[str, object]) -> None:
        """`choices` are what the job settled that the request left open, such as the seed."""
        self.path = library / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{request.command}_{secrets.token_hex(3)}"
        self._out, self._media = request.out, request.media
        self._out_stems: dict[int, str] = {}
        for option, folder in (("out", self._out), ("media", self._media)):
            try:
                if folder:
                    folder.mkdir(parents=True, exist_ok=True)
                    sweep(folder, _LEFT_OVER)
            except (OSError, ValueError) as error:
                if isinstance(error, OSError) and is_disk_full(error):
                    raise
                raise InputError(option, f"{folder} cannot be made a folder; choose another") from error
        record = {
            "format": FORMAT,
            "songbridge": __version__,
            "command": request.command,
            "request": request.model_dump(mode="json", exclude_none=True) | dict(choices),
        }
        write_atomically(self.path / RECORD, json.dumps(record, indent=2).encode())
        _sweep_library(library, time.time() // ABANDONED_SECONDS)

    def file(self, number: int, kind: str) -> Path:
        return _file(self.path, number, kind)

    def stem(self, name: str) -> Path:
        return self.path / f"{name}.wav"

    def clip_stem(self, number: int) -> Path:
        return clip_stem(self.path, number, self._media)

    def save_notes(self, number: int, midi: bytes) -> dict[str, str]:
        """A take before its words. It has its own file because a DAW may already be playing it."""
        write_atomically(path := self.path / f"take-{number}{EARLY_NOTES}", midi)
        return {"midi": str(path)}

    def publish(self, number: int, build_audio: Callable[[Path], None] | None = None) -> dict[str, str]:
        """The paths of the take's files so far, in the folder that the user asked for if there is one.

        There, `build_audio` writes the audio, if it is to be more than a copy.
        """
        ready = {kind: path for kind in SUFFIXES if (path := self.file(number, kind)).exists()}
        if not self._out:
            return {kind: str(path) for kind, path in ready.items()}
        with self._out_stem(self._out, number) as stem:
            copies = {kind: self._out / f"{stem}{SUFFIXES[kind]}" for kind in ready}
            for kind, copy in copies.items():
                if kind == "audio" and build_audio:
                    build_audio(copy)
                elif not copy.exists():
                    _copy(ready[kind], copy)
        return {kind: str(path) for kind, path in copies.items()}

    def publish_stems(self, names: Sequence[str]) -> dict[str, str]:
        """As `publish`. Where one of the names is taken, all get the same number."""
        if not self._out:
            return {name: str(self.stem(name)) for name in names}
        number = 1
        while True:
            copies = {name: self._out / f"{name}{f'-{number}' * (number > 1)}.wav" for name in names}
            with _claiming(self._out, f"stems-{number}") as claimed:
                if claimed and not any(map(os.path.lexists, copies.values())):
                    return {name: str(_copy(self.stem(name), copy)) for name, copy in copies.items()}
            number += 1

    @contextmanager
    def _out_stem(self, folder: Path, number: int) -> Iterator[str]:
        """The number after the last take there, which is claimed until the take's first file is."""
        free = count(max(_numbers(folder), default=0) + 1) if number not in self._out_stems else ()
        for candidate in free:
            with _claiming(folder, stem := f"take-{candidate}") as claimed:
                if claimed and candidate not in _numbers(folder):
                    self._out_stems[number] = stem
                    yield stem
                    return
        yield self._out_stems[number]


def clip_stem(folder: Path, number: int, media: Path | None) -> Path:
    """A name that no other job uses, since a project gathers the clips of many."""
    return (media or folder) / f"{CLIP_PREFIX}{folder.name}_take-{number}"


def _file(folder: Path, number: int, kind: str) -> Path:
    return folder / f"take-{number}{SUFFIXES[kind]}"


@lru_cache(maxsize=8)
def _sweep_library(library: Path, period: float) -> None:
    """Once a period, and beside the job, since a library can have thousands of folders."""

    def sweep_all() -> None:
        with suppress(OSError):
            for folder in library.iterdir():
                sweep(folder)

    Thread(target=sweep_all, daemon=True).start()


@contextmanager
def _claiming(folder: Path, name: str) -> Iterator[bool]:
    """Whether the name is ours. The lock on a hidden file keeps other processes from it, and ends with this one."""
    from filelock import FileLock, Timeout  # it is slow to import, and only --out needs it

    claim = FileLock(path := folder / f".{name}.claim", blocking=False)
    try:
        claim.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        claim.release()
        with suppress(OSError):  # on Windows it has gone, or is another's by now
            path.unlink()


def _copy(source: Path, path: Path) -> Path:
    with atomically(path) as partial:
        shutil.copyfile(source, partial)
    return path


def _numbers(folder: Path) -> list[int]:
    matches = (re.match(r"take-(\d+)\.", path.name, re.IGNORECASE) for path in folder.iterdir())
    return [int(match[1]) for match in matches if match]
