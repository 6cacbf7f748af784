"""One job, from capturing its target to writing its takes back. It moves on a little at each tick."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable, Generator

from .exchange import Exchange
from .home import Home, Problem
from .target import Target
from .writing import Writer

_MOVED = "The selected clips moved meanwhile, so nothing was written; try again."
_WAIT = True  # yielded when there is nothing more to do in this tick


class Errand:
    """A request that needs nothing from the Set, and has one reply."""

    def __init__(self, home: Home, command: str) -> None:
        self._home, self._command = home, command
        self._exchange: Exchange | None = None
        self._steps: Generator[bool | None, None, None] = self._run()
        self.status, self.finished = "", False

    def advance(self, deadline: float) -> None:
        while not self.finished and time.perf_counter() < deadline:
            try:
                if next(self._steps) is _WAIT:
                    return
            except StopIteration:
                self.finished = True
            except Exception as error:  # Live raises plain RuntimeErrors, for a frozen track among others
                self.cancel(self._blame(error))

    def _blame(self, error: Exception) -> str:
        return str(error) if isinstance(error, Problem) else f"Failed: {error!r}"

    def cancel(self, status: str) -> None:
        exchange, self._exchange = self._exchange, None
        self.status, self.finished = status, not (exchange and exchange.cancel())
        if exchange:
            self._steps = _drain(exchange)

    def _run(self) -> Generator[bool | None, None, None]:
        exchange = self._exchange = Exchange(self._home, self._command, {})
        reply = exchange.receive()
        while not reply:
            yield _WAIT
            reply = exchange.receive()
        self.status = reply[1]["text"]


class Job(Errand):
    def __init__(self, home: Home, command: str, options: dict[str, Any], target: Target) -> None:
        super().__init__(home, command)
        self._options, self._target, self.status = options, target, "Reading the selection"
        self.remarks: list[str] = []  # for the last status, since each new one hides the one before
        self.check: Callable[[Writer], str] | None = None

    def _blame(self, error: Exception) -> str:
        return super()._blame(error) if self._target.is_in_place else _MOVED

    def _run(self) -> Generator[bool | None, None, None]:
        song, takes, key = self._target.song, 0, ""
        tempo = song.tempo
        request = {**self._options, "selection": (yield from self._target.capture())}
        if request.keys() & {"lyrics_text", "lyrics", "no_lyrics"}:
            request.pop("theme", None)
        if getattr(song, "file_path", ""):
            request.setdefault("media", Path(song.file_path).parent / "Samples" / "Songbridge")
        yield None
        exchange = self._exchange = Exchange(self._home, self._command, request)
        kind = ""
        while kind not in ("done", "error"):
            kind, values = exchange.receive() or ("", {})
            if kind == "heard":
                key = key or f", in {values['key']}"
            elif kind == "region":
                self.remarks.append(f"Source: {values['source']}.")
                self.remarks += [f'Heard: "{values["words"]}".'] if "words" in values else []
            elif kind == "notice":
                self.remarks.append(values["text"])
            elif kind == "clips":
                yield from self._write(Writer(self._target, values), tempo)
                takes += 1
            elif kind in ("progress", "error"):
                self.status = values["text"]
            elif "exported" in values:
                self.status = " ".join([f"Exported to {values['exported']}.", *self.remarks])
            elif kind == "done":
                self.status = " ".join([f"Wrote {takes} take{'s' * (takes != 1)}{key}.", *dict.fromkeys(self.remarks)])
            yield None if kind else _WAIT

    def _write(self, writer: Writer, tempo: float) -> Generator[None, None, None]:
        yield from writer.prepare()
        if not self._target.is_in_place:
            raise Problem(_MOVED)
        in_time = self._target.song.tempo == tempo
        writer.write(with_guide=in_time)
        if not in_time:
            again = self._command if self._target.edited else "sing"
            self.remarks.append(f"The tempo changed meanwhile, so there is no audio; `sb {again}` makes it.")
        self.remarks += writer.remarks + ([self.check(writer)] if self.check else [])


def _drain(exchange: Exchange) -> Generator[bool | None, None, None]:
    """So that the replies of a cancelled job do not pile up."""
    while True:
        kind, _ = exchange.receive() or ("", {})
        if kind in ("done", "error"):
            return
        yield None if kind else _WAIT
