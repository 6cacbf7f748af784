"""Telling the daemon that Live is open, and while the panel is, what is selected."""

from __future__ import annotations

import time
from typing import Any, Generator

from . import osc
from .home import Home, Problem, write
from .target import Target

_HEARTBEAT, _GLANCE = 2, 0.5  # seconds


class Showing:
    def __init__(self, home: Home, song: Any) -> None:
        self._home, self._song = home, song
        self._beat_at = self._glanced_at = -float("inf")
        self._mark = self._span = ""
        self._outline: object = None
        self._capture: Generator[None, None, str] | None = None

    def advance(self, deadline: float) -> None:
        now, look = time.monotonic(), self._home.look()
        if now - self._beat_at > _HEARTBEAT:
            self._beat_at = now
            self._home.beat()
        # A capture may not go on through a change, which could have deleted its clips.
        if look and (look[1] != self._mark or now - self._glanced_at > _GLANCE or self._capture):
            self._glanced_at = now
            self._glance(*look)
        try:
            while look and self._capture:
                next(self._capture)
                if time.perf_counter() > deadline:
                    return
        except StopIteration as finished:
            self._show(selection=finished.value, span=self._span)
        except RuntimeError as error:  # Live's one kind
            self._show(problem=f"The selection cannot be read ({error}).")

    def _glance(self, command: str, mark: str) -> None:
        target: Target | str
        try:
            target = Target.selected(self._song, command)
        except (Problem, RuntimeError) as problem:
            target = str(problem)
        outline = target if isinstance(target, str) else target.outline
        if (mark, outline) != (self._mark, self._outline):
            self._mark, self._outline = mark, outline
            if isinstance(target, str):
                self._show(problem=target)
            else:
                self._capture, self._span = target.capture(), f"{target.start} {target.end}"

    def _show(self, **values: str) -> None:
        self._capture = None
        values.update(mark=self._mark, version=self._home.version)
        write(self._home.requests / "show-ableton.osc", osc.encode("show", "ableton", values))
