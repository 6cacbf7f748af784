"""The take library as threads: all the takes that go back to one selection or file."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bridge.library import CLIP_PREFIX, EARLY_NOTES, RECORD, StoredJob
from bridge.panel.source import DROPPED
from bridge.settings import Settings
from bridge.work.stored import parent_of
from models.errors import InputError

_SHOWN = ("draft", "words", "redo", "continue", "vary", "harmony", "compose", "edit")
_FILES = ("audio", "accompaniment", "melody", "lyrics")


class _Summary(NamedTuple):
    command: str
    thread: str
    title: str
    time: float


def thread_of(request: Mapping[str, Any]) -> str:
    music = next(filter(None, map(request.get, ("selection", *_FILES, "notes", "chords", "lyrics_text"))), "")
    return hashlib.sha256(str(music).encode(errors="replace")).hexdigest()[:16]


def title_of(request: Mapping[str, Any]) -> str:
    if "selection" in request:
        selection = json.loads(request["selection"])
        sounds = selection.get("sounds", [])
        chosen = [sound for sound in sounds if sound.get("chosen")]
        tracks = (clip.get("track", "") for clip in chosen or (*selection["clips"], *sounds))
        return ", ".join(dict.fromkeys(re.sub(r"^\d+: ", "", track) for track in tracks))[:200] or "A selection"
    path = next(filter(None, map(request.get, _FILES)), None)
    return Path(path).name if path else str(request.get("chords") or "Typed music")[:200]


def threads(settings: Settings, with_size: bool) -> dict[str, object]:
    """The one that was worked on last comes first."""
    summaries: dict[Path, _Summary] = {}
    for folder in _folders(settings):
        with suppress(InputError, OSError):  # it is damaged, or from a later version
            summaries[folder] = _summary(folder)
    found: dict[str, dict[str, Any]] = {}
    for folder, job in sorted(summaries.items(), key=lambda item: item[1].time):
        if job.command in _SHOWN and (takes := _takes(folder, job.command)):
            earlier = found.pop(job.thread, {"takes": []})["takes"]
            found[job.thread] = {"id": job.thread, "title": job.title, "time": job.time, "takes": earlier + takes}
    size = sum(path.stat().st_size for path in _removable(settings) if path.is_file()) if with_size else None
    return {"threads": list(reversed(found.values())), "bytes": size, "folder": str(settings.takes)}


def clear(settings: Settings) -> None:
    folders = _folders(settings)
    for path in list(_removable(settings)):
        if not path.is_dir() or path.is_symlink():
            path.unlink()
    shutil.rmtree(settings.takes / DROPPED, ignore_errors=True)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _folders(settings: Settings) -> list[Path]:
    return sorted(path.parent for path in settings.takes.glob(f"*/{RECORD}") if not path.parent.is_symlink())


def _removable(settings: Settings) -> Iterator[Path]:
    """A DAW may still be playing the audio that it was given from here, so that stays."""
    yield from settings.takes.glob(f"{DROPPED}/*/*")
    for folder in _folders(settings):
        yield from (path for path in folder.iterdir() if not path.match(f"{CLIP_PREFIX}*.wav"))


@cache
def _summary(folder: Path) -> _Summary:
    """A record never changes, and can hold megabytes."""
    job, time = StoredJob.read(folder), (folder / RECORD).stat().st_mtime
    if (parent := parent_of(job)) and (parent / RECORD).exists():
        return _summary(parent)._replace(command=job.command, time=time)
    return _Summary(job.command, thread_of(job.request), title_of(job.request), time)


def _takes(folder: Path, command: str) -> list[dict[str, object]]:
    """A take's stage rises as its notes, its words and its sound arrive."""
    names = {path.name for path in folder.iterdir()}
    takes: list[dict[str, object]] = []
    while stages := [s for s in (EARLY_NOTES, ".mid", ".wav") if f"take-{len(takes) + 1}{s}" in names]:
        if command == "compose" and ".mid" not in stages:
            break
        text = folder / f"take-{len(takes) + 1}.txt"
        words = text.read_text(encoding="utf-8").partition("\n")[0] if text.name in names else ""
        takes.append(
            {"job": folder.name, "number": len(takes) + 1, "command": command, "stage": stages[-1], "words": words}
        )
    return takes
