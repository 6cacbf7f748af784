"""What the page can ask for. It names files only by their place in the take library."""

import asyncio
import hashlib
import re
import uuid
from pathlib import Path
from typing import Literal

from aiohttp import web
from pydantic import BaseModel

from bridge.daemon.jobs import Inbox, Jobs
from bridge.daws.link import Link
from bridge.panel.source import DROPPED, Source
from bridge.panel.viewer import Viewer
from bridge.protocol import JobId, Value
from bridge.requests.commands import REQUESTS
from bridge.requests.options import is_audio
from bridge.requests.plain import check_plain
from bridge.settings import Settings
from models.errors import InputError
from models.files import atomically

MOST_DROPPED_BYTES = 2_000_000_000
_MIDI = (".mid", ".midi", ".kar", ".smf")
_TAKE = r"/{key}/takes/{job:[\w-]+}/{number:\d{1,2}}"


class _Ask(BaseModel):
    """It is about one of the DAW's selection, a dropped file, and a job or one of its takes."""

    command: Literal["draft", "words", "redo", "continue", "vary", "edit", "listen"] = "draft"
    daw: bool = False
    file: str = ""
    job: str = ""
    take: int = 0
    options: dict[str, Value] = {}


class _Text(BaseModel):
    text: str


class _Id(BaseModel):
    id: JobId


class Desk:
    def __init__(self, settings: Settings, jobs: Jobs, link: Link, viewer: Viewer) -> None:
        self._library, self._jobs, self._link, self._view = settings.takes, jobs, link, viewer

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/{key}/files", self._receive_file),
            web.post("/{key}/source", self._describe),
            web.post("/{key}/source/sound", self._source_sound),
            web.post("/{key}/jobs", self._start),
            web.post("/{key}/cancel", self._cancel),
            web.post("/{key}/syllables", self._syllables),
            web.get("/{key}/history", self._history),
            web.delete("/{key}/history", self._clear),
            web.get(_TAKE, self._take),
            web.get(_TAKE + "/{side:before|after}", self._edit_sound),
            web.get(_TAKE + r"/files/{kind:\w+}", self._file),
            web.post(_TAKE + "/send", self._send),
        ]

    async def _receive_file(self, request: web.Request) -> web.Response:
        name = re.sub(r"[^\w ,.'()-]", "_", request.query.get("name", ""))[-60:].lstrip(" .")
        if not (is_audio(Path(name)) or name.lower().endswith(_MIDI)):
            raise InputError("file", f"{name} is neither MIDI nor audio; drop a .mid, WAV, AIFF, FLAC, MP3 or Ogg file")
        if not 0 < (request.content_length or 0) <= MOST_DROPPED_BYTES:
            raise InputError(
                "file", f"{name} is empty, or over {MOST_DROPPED_BYTES / 1e9:g} GB; drop a part of the song"
            )
        digest, arrived = hashlib.sha256(), self._library / DROPPED / uuid.uuid4().hex
        with atomically(arrived) as partial, partial.open("wb") as file:
            async for chunk in request.content.iter_any():
                digest.update(chunk)
                await asyncio.to_thread(file.write, chunk)
        folder = arrived.with_name(digest.hexdigest()[:16])  # so that a file dropped again finds its takes
        folder.mkdir(exist_ok=True)
        arrived.replace(folder / name)
        return web.json_response({"file": f"{folder.name}/{name}", "audio": is_audio(Path(name))})

    async def _asked(self, request: web.Request, afresh: bool = False) -> tuple[_Ask, Source]:
        ask = _Ask.model_validate(await request.json())
        check_plain(ask.options)
        if ask.daw:
            command = "edit" if ask.command == "listen" else ask.command
            return ask, Source(await self._link.selection(command) if afresh else self._link.shown.selection)
        file, job = (self._within(name) if name else None for name in (ask.file and f"{DROPPED}/{ask.file}", ask.job))
        return ask, Source("", file, job)

    def _within(self, name: str | Path) -> Path:
        """Links are followed first, so that none leads out."""
        path = self._library / name
        if "\0" in str(name) or not (path.resolve().is_relative_to(self._library.resolve()) and path.exists()):
            raise InputError("take", "it is no longer in the take library; choose another, or drop the file again")
        return path

    async def _describe(self, request: web.Request) -> web.Response:
        ask, source = await self._asked(request)
        view = "sources:waveform" if ask.command == "edit" else "sources:harmony"
        return web.json_response(await self._view(view, source, ask.options))

    async def _source_sound(self, request: web.Request) -> web.Response:
        ask, source = await self._asked(request)
        return web.Response(body=await self._view("sources:sound", source, ask.options), content_type="audio/wav")

    async def _start(self, request: web.Request) -> web.Response:
        ask, source = await self._asked(request, afresh=True)
        kind, job, inbox = REQUESTS[ask.command], f"panel-{uuid.uuid4().hex}", Inbox()
        if ask.take:
            music = await self._view("reworking:options", source.job, ask.take, ask.command == "continue")
        else:
            music = await self._view("sources:options", source, kind.subject)
        music |= {"no_clips": True} if "no_clips" in kind.model_fields else {}
        self._jobs.submit(job, kind.parse(music | {name: v for name, v in ask.options.items() if v != ""}), inbox)
        if (first := inbox.get_nowait()).is_final:
            return web.json_response(first.values, status=503)
        return web.json_response({"id": job})

    async def _cancel(self, request: web.Request) -> web.Response:
        self._jobs.cancel(_Id.model_validate(await request.json()).id, Inbox())
        return web.json_response({})

    async def _syllables(self, request: web.Request) -> web.Response:
        return web.json_response(await self._view("rolls:syllables", _Text.model_validate(await request.json()).text))

    async def _history(self, request: web.Request) -> web.Response:
        return web.json_response(await self._view("history:threads", "size" in request.query))

    async def _clear(self, request: web.Request) -> web.Response:
        if self._jobs.unfinished:
            raise InputError("history", "a job is still running; wait for it, or cancel it")
        await self._view("history:clear")
        return web.json_response({})

    def _named_take(self, request: web.Request) -> tuple[Path, int]:
        return self._within(request.match_info["job"]), int(request.match_info["number"])

    async def _take(self, request: web.Request) -> web.Response:
        return web.json_response(await self._view("rolls:take", *self._named_take(request)))

    async def _edit_sound(self, request: web.Request) -> web.Response:
        sound = await self._view(
            "sounds:around_edit", *self._named_take(request), request.match_info["side"] == "after"
        )
        return web.Response(body=sound, content_type="audio/wav")

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = await self._view("files:made", *self._named_take(request), request.match_info["kind"])
        return web.FileResponse(self._within(path), headers={"Content-Disposition": "attachment"})

    async def _send(self, request: web.Request) -> web.Response:
        ticket = await self._view("reworking:ticket", *self._named_take(request))
        return web.json_response({"daw": await self._link.act("place", ticket)})
