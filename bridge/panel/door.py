"""Opening the panel. Its server starts only once it has been asked for, and then with every daemon."""

import asyncio
import importlib
import logging
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from threading import Thread
from typing import Self

from bridge.daemon.jobs import Jobs
from bridge.daws.link import Link
from bridge.protocol import Message, Value
from bridge.requests.options import Options, option
from bridge.settings import Settings
from models.errors import InputError

log = logging.getLogger(__name__)


class _PanelOptions(Options):
    command = "panel"

    no_browser: bool = option(False, "", "only give its address")


class Door:
    def __init__(self, settings: Settings, jobs: Jobs, link: Link) -> None:
        self._settings, self._jobs, self._link = settings, jobs, link
        self._cleanup, self._opening = AsyncExitStack(), asyncio.Lock()
        self._url = ""
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        if self._settings.panel.exists():  # a page may have been left open
            self.answer({"no_browser": True}, lambda _: None)
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await self._cleanup.aclose()

    def answer(self, values: Mapping[str, Value], reply: Callable[[Message], None]) -> None:
        self._tasks.add(task := asyncio.create_task(self._answer(_PanelOptions.parse(values), reply)))
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, options: _PanelOptions, reply: Callable[[Message], None]) -> None:
        try:
            async with self._opening:
                server = await asyncio.to_thread(importlib.import_module, "bridge.panel.server")  # pings must not wait
                self._url = self._url or await server.serve(self._settings, self._jobs, self._link, self._cleanup)
        except InputError as error:
            reply(Message.refusal(error))
            return
        except Exception as error:
            log.exception("The panel could not be opened")
            reply(Message.crash(error))
            return
        if not options.no_browser:
            Thread(target=webbrowser.open, args=[self._url], daemon=True).start()  # some browsers never return
        reply(Message("done", {"url": self._url, "text": f"The panel is at {self._url}"}))
