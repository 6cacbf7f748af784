"""A guest's job. Its files get names of our own, in a folder that goes when it ends."""

import asyncio
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import soundfile
from aiohttp import StreamReader, web
from aiohttp.http_exceptions import LineTooLong
from pydantic import ValidationError

from bridge.daemon.jobs import Inbox, Jobs
from bridge.library import SUFFIXES
from bridge.protocol import Message
from bridge.requests.commands import REQUESTS
from bridge.requests.notes import Request
from bridge.requests.plain import check_plain
from bridge.settings import Settings
from bridge.studio.parcels import CHUNK, HEARTBEAT, MOST_BYTES, MOST_LINE_BYTES, Order, Part, Reply
from models.errors import InputError, blaming
from models.music.selection import Selection, Sound

_BEAT, _STALL = 0.2, 30  # seconds between signs of life; and that an upload may pause
_ROLES = {
    "edit": ("audio", "vocal", "accompaniment", "melody", "beside"),
    "compose": ("reference",),
    "separate": ("audio",),
}


@dataclass(frozen=True)
class _Visit(Settings):
    """The host's own models, but neither its library, its cache nor its partner."""

    folder: Path = field(kw_only=True)

    @property
    def takes(self) -> Path:
        return self.folder

    @property
    def phrases(self) -> Path:
        return self.folder / "phrases"

    @property
    def partner(self) -> Path:
        return self.folder / "none"


class Visits:
    def __init__(self, settings: Settings, jobs: Jobs) -> None:
        self._settings, self._jobs, self._folder = settings, jobs, settings.home / "cache" / "visits"
        shutil.rmtree(self._folder, ignore_errors=True)  # of a daemon that was killed

    async def serve(self, request: web.Request, pass_file: Path) -> web.StreamResponse:
        """It ends early if the guest's `pass_file` goes, or the guest does."""
        job, inbox, response = f"guest-{uuid.uuid4().hex}", Inbox(), web.StreamResponse()
        visit = _Visit(**asdict(self._settings), folder=self._folder / job)
        try:
            try:
                order, paths = await _received(request.content, visit.folder, pass_file)
                self._jobs.submit(job, _request_of(order, paths), inbox, visit)
            except InputError as error:
                inbox.put_nowait(Message.refusal(error))
            await response.prepare(request)
            while pass_file.exists() and not await _pass_on(inbox, response):
                pass
            return response
        except ConnectionError:
            return response
        finally:
            await asyncio.shield(self._end(job, visit.folder))

    async def _end(self, job: str, folder: Path) -> None:
        if self._jobs.knows(job):
            self._jobs.cancel(job, Inbox())
        while self._jobs.is_running(job):
            await asyncio.sleep(_BEAT)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


async def _received(stream: StreamReader, folder: Path, pass_file: Path) -> tuple[Order, list[Path]]:
    try:
        async with asyncio.timeout(_STALL):
            order = Order.model_validate_json(await stream.readuntil(max_size=MOST_LINE_BYTES))
    except (ValidationError, LineTooLong):
        raise InputError("job", "it cannot be read; give both machines the same Songbridge") from None
    if sum(part.size for part in order.parts) > MOST_BYTES:
        raise InputError("job", f"its files are over {MOST_BYTES / 1e9:g} GB; use a part of the audio")
    paths = [part.place_in(folder, number) for number, part in enumerate(order.parts)]
    for part, path in zip(order.parts, paths, strict=True):
        with path.open("wb") as file:
            for first in range(0, part.size, CHUNK):
                if not pass_file.exists():
                    raise web.HTTPUnauthorized(text="it is no longer paired with this machine")
                file.write(await asyncio.wait_for(stream.readexactly(min(CHUNK, part.size - first)), _STALL))
    return order, paths


def _request_of(order: Order, paths: Sequence[Path]) -> Request:
    check_plain(order.options)
    if unknown := next((part.role for part in order.parts if part.role not in _ROLES[order.command]), None):
        raise InputError("job", f"{order.command} takes no file as {unknown}")
    kind, parts = REQUESTS[order.command], list(zip(order.parts, paths, strict=True))
    if order.command == "compose":  # a section's name is not let near the reading of paths
        references = {part.section: str(path) for part, path in parts}
        return kind.parse(order.options).model_copy(update={"reference": references} if references else {})
    named: dict[str, object] = {part.role: path for part, path in parts}
    named.pop("beside", None)
    if order.command == "edit":
        named |= {"offset": order.offset, "no_clips": True}
    if order.selection:
        named |= {"audio": None, "selection": _with_sounds(order, parts)}
    return kind.parse(order.options | named)


def _with_sounds(order: Order, parts: Sequence[tuple[Part, Path]]) -> str:
    """The files that came take the place of any that the selection names."""
    try:
        sounds = [
            Sound(track=p.role, files=[str(path)], start=order.offset, length=_seconds(path), chosen=p.role == "audio")
            for p, path in parts
            if p.role in ("audio", "beside")
        ]
    except (soundfile.LibsndfileError, ValidationError, TypeError):
        raise InputError("job", "its audio cannot be read; send it again") from None
    with blaming("selection", "it"):
        return Selection.parse(order.selection).model_copy(update={"sounds": sounds}).model_dump_json()


def _seconds(path: Path) -> float:
    return float(soundfile.info(path).duration)


async def _pass_on(inbox: Inbox, response: web.StreamResponse) -> bool:
    """Whether that was the last reply. Its files go as bytes, in place of their paths."""
    try:
        message = await asyncio.wait_for(inbox.get(), _BEAT)
    except TimeoutError:
        await response.write(HEARTBEAT)
        return False
    values = {name: value for name, value in message.values.items() if name != "folder"}
    names = [name for name in SUFFIXES if name in values and message.kind in ("take", "done")]
    paths = [Path(str(values.pop(name))) for name in names]
    for chunk in Reply(kind=message.kind, values=values, parts=list(map(Part.of, names, paths))).chunks(paths):
        await response.write(chunk)
    return message.is_final
