"""What an open page is kept told: every job's state, the DAW's selection, and the models that are still to come."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from aiohttp import web

from bridge.daws.hosts import DAWS
from bridge.daws.link import Link
from bridge.panel.downloads import downloads
from bridge.protocol import JobId, Message, Value
from bridge.settings import Settings

_GLANCE = 0.5  # seconds
_FINISHED_KEPT = 8


@dataclass
class _JobState:
    id: JobId
    command: str
    progress: dict[str, Value] = field(default_factory=dict)
    region: dict[str, Value] | None = None
    engine: dict[str, Value] | None = None
    done: dict[str, Value] | None = None
    error: dict[str, Value] | None = None
    notices: list[Value] = field(default_factory=list)
    stages: int = 0  # of takes, that have been finished


class Feed:
    def __init__(self, settings: Settings, link: Link) -> None:
        self._settings, self._link = settings, link
        self._jobs: dict[JobId, _JobState] = {}
        self._pages: dict[asyncio.Event, str] = {}  # with the command whose selection each shows

    def hear(self, job_id: JobId, command: str, message: Message) -> None:
        job = self._jobs.setdefault(job_id, _JobState(job_id, command))
        if message.kind == "notice":
            job.notices.append(message.values["text"])
        elif message.kind == "take":
            job.stages += 1
        elif hasattr(job, message.kind):
            setattr(job, message.kind, message.values)
        finished = [each.id for each in self._jobs.values() if each.error or each.done is not None]
        for old in finished[:-_FINISHED_KEPT]:
            del self._jobs[old]
        for page in self._pages:
            page.set()

    async def stream(self, request: web.Request) -> web.StreamResponse:
        response, changed, sent = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), asyncio.Event(), ""
        await response.prepare(request)
        self._pages[changed] = "edit" if request.query.get("mode") == "edit" else "draft"
        try:
            while True:
                changed.clear()
                self._link.watch(next(reversed(self._pages.values())))  # the DAW can follow only one page
                if (state := json.dumps(self._state())) != sent:
                    await response.write(f"retry: 500\ndata: {(sent := state)}\n\n".encode())
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _GLANCE)
        except ConnectionError:
            return response
        finally:
            del self._pages[changed]

    def _state(self) -> dict[str, object]:
        name, shown = self._link.daw, self._link.shown
        selection = {"problem": shown.problem, "span": shown.span, "mark": shown.checksum}
        daw = {"title": DAWS[name].title, **selection} if name else None
        return {"jobs": list(map(asdict, self._jobs.values())), "daw": daw, "downloads": downloads(self._settings)}
