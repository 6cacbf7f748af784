"""The daemon's view of the DAW that is open: which it is, and what is selected in it."""

import asyncio
import secrets
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from bridge.daws.hosts import DAWS
from bridge.daws.trigger import trigger
from bridge.daws.version import mismatch, scripts_version
from bridge.protocol import Message, Value
from bridge.settings import Settings
from models.errors import InputError
from models.files import write_atomically

_SILENT_AFTER, _PATIENCE = 6, 10  # seconds without a heartbeat; and for a large selection to be read


@dataclass(frozen=True)
class Shown:
    selection: str = ""  # as JSON
    problem: str = ""
    span: str = ""  # it stays the same while only the notes change

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.selection.encode())


class Link:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._version = settings, scripts_version()
        self._preferred = self._mark = ""
        self._watched: tuple[str | None, str] = None, ""  # the DAW and the command
        self._answered, self._asking = asyncio.Event(), asyncio.Lock()
        self.shown = Shown()

    @property
    def daw(self) -> str | None:
        """Of several that are open, the one that last called."""
        return next(filter(self._is_open, sorted(DAWS, key=lambda name: name != self._preferred)), None)

    def _is_open(self, name: str) -> bool:
        with suppress(OSError):
            return time.time() - (self._settings.daws / name / "listening").stat().st_mtime < _SILENT_AFTER
        return False

    def called_by(self, job: object) -> None:
        """A script's job ids begin with its DAW's name."""
        if (name := str(job).partition("-")[0]) in DAWS:
            self._preferred = name

    def watch(self, command: str) -> None:
        """For some seconds from now, the DAW shows each change in what this command would work on."""
        if not self._asking.locked():
            self._look(command, afresh=(self.daw, command) != self._watched)

    async def selection(self, command: str) -> str:
        """As it is now, since most hosts do not say when notes are edited."""
        async with self._asking:
            name, deadline = self._needed(), time.monotonic() + _PATIENCE
            self._look(command, afresh=True)
            while not self._answered.is_set():
                if time.monotonic() > deadline:
                    remedy = f"stop any recording, or run `songbridge install {name}` and restart it"
                    raise InputError("daw", f"{DAWS[name].title} does not show its selection; {remedy}")
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._answered.wait(), 1)
                self._look(command, afresh=False)
            if self.shown.problem:
                raise InputError("selection", self.shown.problem)
            return self.shown.selection

    def receive(self, daw: object, values: Mapping[str, Value]) -> None:
        if daw == self.daw and values.get("mark") == self._mark:
            stale = mismatch(values.get("version"), self._version)
            problem = f"The script {stale}." if stale else str(values.get("problem", ""))
            self.shown = Shown(problem=problem) if problem else Shown(str(values["selection"]), "", str(values["span"]))
            self._answered.set()

    async def act(self, action: str, options: Mapping[str, Value]) -> str:
        """Returns the title of the DAW, once that has taken it on."""
        await asyncio.to_thread(trigger, name := self._needed(), action, options, self._settings)
        return DAWS[name].title

    def _needed(self) -> str:
        if name := self.daw:
            return name
        raise InputError("daw", "none is connected; open one that has the scripts, and run its panel action")

    def _look(self, command: str, afresh: bool) -> None:
        if afresh:
            self._watched, self._mark = (self.daw, command), secrets.token_hex(4)
            self._answered.clear()
        if name := self.daw:
            look = Message(command, {"mark": self._mark, "sent": str(int(time.time()))})
            with suppress(OSError):  # on Windows, while the DAW reads it
                write_atomically(self._settings.daws / name / "look.osc", look.encode(""))
        else:
            self.shown = Shown()
