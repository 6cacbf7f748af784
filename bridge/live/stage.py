"""Live play inside the daemon: its saved options, its ports, and the threads that meet in one session."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Callable, Mapping
from threading import RLock

import mido

from bridge.daemon.jobs import Inbox, Jobs
from bridge.live.composer import Composer
from bridge.live.controls import describe
from bridge.live.options import LiveOptions
from bridge.live.ports import Ports, open_ports
from bridge.live.session import LiveTake, Session
from bridge.protocol import Value
from bridge.requests.notes import WordsRequest
from bridge.settings import Settings
from models.errors import InputError
from models.files import write_atomically
from models.music.loops import Loop
from models.music.notes import Note
from models.versions import FORMAT, refuse_later

log = logging.getLogger(__name__)


def saved_options(settings: Settings) -> dict[str, Value]:
    refuse_later(settings.live, "live")
    try:
        return dict(json.loads(settings.live.read_bytes())["options"]) if settings.live.exists() else {}
    except (ValueError, LookupError, TypeError):
        raise InputError("live", f"{settings.live} is damaged; `songbridge live` writes it anew") from None


class Stage:
    def __init__(self, settings: Settings, jobs: Jobs, announce: Callable[[str], None]) -> None:
        self._file, self._jobs, self._announce = settings.live, jobs, announce
        self._loop, self._lock = asyncio.get_running_loop(), RLock()
        self._composer = Composer(self._receive, self.tell)
        self._ports: Ports | None = None
        self._saved: dict[str, Value] = {}
        self._keeping: set[asyncio.Task[None]] = set()
        self.session = Session(LiveOptions.parse({}), self)
        self.state, self._last_told = "", ""
        try:
            self._saved = saved_options(settings)
            self._apply(LiveOptions.parse(self._saved))
        except InputError as error:
            self.state = f"off ({error})"

    def configure(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """Options that are not given stay as they were, and an empty one goes back to its default."""
        refuse_later(self._file, "live")
        asked = self._saved | {"off": ""} | {name.replace("-", "_"): value for name, value in given.items()}
        options = LiveOptions.parse(asked)
        self._apply(options)
        self._saved = {name: value for name, value in asked.items() if value != "" and name != "action"}
        write_atomically(self._file, json.dumps({"format": FORMAT, "options": self._saved}, indent=2).encode())
        with self._lock:
            if options.action:
                self.session.act(options.action)
            lines = len(self.session.takes)
        status: dict[str, Value] = {"midi": self.state, "controls": describe(options.controls), "lines": lines}
        return status | ({"text": self._last_told} if self._last_told else {})

    def _apply(self, options: LiveOptions) -> None:
        old = self.session.options
        if not self._ports or any(getattr(options, n) != getattr(old, n) for n in ("input", "output", "system", "off")):
            was_open = bool(self._ports)
            self.close()
            try:
                self._open(options)
            except InputError:
                if was_open:  # a mistyped name must not end the session
                    self._open(old)
                raise
        with self._lock:
            if options.meter != old.meter:
                self.session.silence()
                self.session = Session(options, self)
            self.session.options = options

    def _open(self, options: LiveOptions) -> None:
        if options.off:
            self.state = "off (`songbridge live` turns it on)"
            return
        ports = self._ports = open_ports(options)
        ports.input.callback = self._hear
        self.state = f"listening on {ports.input.name} and playing on {ports.output.name} ({ports.system})"

    def close(self) -> None:
        with self._lock:
            self.session.silence()
            ports, self._ports = self._ports, None
        if ports:
            ports.close()

    def _hear(self, message: mido.Message) -> None:
        """In the MIDI system's thread."""
        try:
            with self._lock:
                self.session.hear(message, time.monotonic())
            if message.type == "note_on":
                self._composer.wake()
        except Exception:
            log.exception("A MIDI message could not be handled")

    def _receive(self, take: LiveTake) -> None:
        with self._lock:
            if take.loop.meter == self.session.options.meter:
                self.session.receive(take)

    def play(self, message: mido.Message) -> None:
        if self._ports:
            self._ports.output.send(message)

    def write(self, loop: Loop, bpm: float, like: list[Note] | None) -> None:
        self._composer.ask((loop, bpm, self.session.options.range, like))

    def tell(self, text: str) -> None:
        self._last_told = text
        self._loop.call_soon_threadsafe(self._announce, text)

    def keep(self, take: LiveTake) -> None:
        self._loop.call_soon_threadsafe(self._give_words, take)

    def _give_words(self, take: LiveTake) -> None:
        meter, options = take.loop.meter, self.session.options
        origin = take.loop.first * meter.bar_length
        request = WordsRequest.parse(
            {
                "notes": ", ".join(f"{origin + n.start:.6f} {n.length:.6f} {n.pitch}" for n in take.notes),
                "tempo": take.bpm,
                "meter": f"{meter.numerator}/{meter.denominator}",
                **options.model_dump(include={"theme", "voice", "out"}),
            }
        )
        self.tell("Writing words for the kept take")
        self._jobs.submit(f"live-{uuid.uuid4().hex}", request, inbox := Inbox())
        self._keeping.add(task := asyncio.create_task(self._follow(inbox)))
        task.add_done_callback(self._keeping.discard)

    async def _follow(self, inbox: Inbox) -> None:
        while not (reply := await inbox.get()).is_final:
            if reply.kind == "take" and reply.values["stage"] == "words":
                self.tell(f"Kept as {reply.values['midi']}")
        if reply.kind == "error":
            self.tell(f"The take was not kept; mend this, and keep it again: {reply.values['text']}")
