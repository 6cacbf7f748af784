"""The control surface that Live loads. It turns triggers into jobs, and moves them on at each tick."""

from __future__ import annotations

import random
import time
from contextlib import suppress
from functools import partial
from typing import Any, Sequence

import Live
from ableton.v2.control_surface import ControlSurface

from . import selftest
from .commands import ACTIONS, NameWatcher, control_in, options_in
from .home import Home, Problem
from .job import Errand, Job
from .showing import Showing
from .target import SINGING, Target

_BUDGET = 0.008  # seconds a tick
_DEFAULT_CONTROLS = {action: f"cc {number}" for number, action in zip(range(110, 120), ACTIONS)}  # 120 silences
_OF_ONE_PLACE = ("heard", "lock", "lines")
_KINDS = {0x90: "note", 0xB0: "cc"}
_TEMPO_WARNING = "The tempo changes in this Set, and Live tells only the current one: the guide fits {:g} BPM."


class Songbridge(ControlSurface):  # type: ignore[misc]
    def __init__(self, c_instance: Any) -> None:
        super().__init__(c_instance)
        self._instance, self._home, self._names = c_instance, Home(), NameWatcher()
        try:
            mapped = self._home.recall("controls")[1]
        except Problem as problem:
            mapped = {}
            self._show(str(problem))
        self._controls = {**{a: c for a, c in _DEFAULT_CONTROLS.items() if c not in mapped.values()}, **mapped}
        self._pressed: list[str] = []
        self._jobs: dict[Errand, str] = {}  # with the status that was last shown
        self._last_target: Target | None = None
        self._tempo, self._tempo_varies = self.song.tempo, False
        self._showing = Showing(self._home, self.song)

    def disconnect(self) -> None:
        """Live also calls this when another Set is opened."""
        for job in self._jobs:
            with suppress(Problem):
                job.cancel("")
        self._jobs.clear()
        super().disconnect()

    def build_midi_map(self, handle: Any) -> None:
        """Only the mapped controls, since what is forwarded no longer reaches the tracks."""
        for kind, number in map(str.split, self._controls.values()):
            forward = Live.MidiMap.forward_midi_cc if kind == "cc" else Live.MidiMap.forward_midi_note
            for channel in range(16):
                forward(self._instance.handle(), handle, channel, int(number))

    def receive_midi(self, message: Sequence[int]) -> None:
        """The Set may only be changed from the tick."""
        if len(message) == 3 and message[2]:
            pressed = f"{_KINDS.get(message[0] & 0xF0)} {message[1]}"
            self._pressed += [action for action, control in self._controls.items() if control == pressed]

    def receive_midi_chunk(self, messages: Sequence[Sequence[int]]) -> None:
        for message in messages:
            self.receive_midi(message)

    def update_display(self) -> None:
        super().update_display()
        deadline = time.perf_counter() + _BUDGET
        self._tempo_varies |= self.song.is_playing and self.song.tempo != self._tempo
        self._tempo = self.song.tempo
        try:
            self._take_triggers()
            for job, shown in list(self._jobs.items()):
                job.advance(deadline)
                if job.status != shown:
                    self._jobs[job] = self._show(job.status)
                if job.finished:
                    del self._jobs[job]
        except Problem as problem:
            self._show(str(problem))
        with suppress(Problem):
            self._showing.advance(deadline)

    def _show(self, text: str) -> str:
        self.show_message(f"Songbridge: {text}")
        return text

    def _take_triggers(self) -> None:
        ticket, typed = self._home.ticket(), self._names.command(self.song.view.detail_clip)
        pressed, self._pressed = dict.fromkeys(self._pressed), []
        if ticket:
            self._obey(*ticket)
        if typed and typed[0] == "map":
            self._map(*control_in(typed[1]))
        elif typed:
            self._obey(typed[0], options_in(*typed))
        for action in pressed:
            remembered = self._home.recall(action)[1].items()
            self._obey(action, {name: value for name, value in remembered if name not in _OF_ONE_PLACE})

    def _map(self, action: str, control: str) -> None:
        controls = {**{a: c for a, c in self._controls.items() if c != control}, action: control}
        self._home.remember("controls", "map", controls)
        self._controls = controls
        self.request_rebuild_midi_map()
        self._show(f"{control} now means {action}.")

    def _obey(self, action: str, options: dict[str, Any]) -> None:
        if action == "cancel":
            self._show("Cancelled" if self._jobs else "Nothing is running")
            for job in self._jobs:
                job.cancel("Cancelled")
        elif action == "selftest":
            job = self._start("draft", selftest.OPTIONS, Target.selected(self.song, "draft"))
            job.check = partial(selftest.check, self.song)
        elif action == "panel":
            self._jobs[Errand(self._home, action)] = ""
        elif action == "place":
            where = (options.pop(name) for name in ("reach", "track", "in_session"))
            self._start(action, options, Target.to_place(self.song, *where))
        elif action == "again":
            command, options = self._home.recall("last")
            last = self._last_target
            # Having clicked on a result to look at it, the user still means the place that it was made for.
            if not (last and last.is_in_place and self.song.view.selected_track.name.startswith(SINGING)):
                last = self._last_target = Target.selected(self.song, command)
            self._start(command, {**options, "seed": random.randrange(1_000_000)}, last)
        else:
            for name in (action, "last"):
                self._home.remember(name, action, options)
            self._last_target = Target.selected(self.song, action)
            self._start(action, options, self._last_target)

    def _start(self, command: str, options: dict[str, Any], target: Target) -> Job:
        job = Job(self._home, command, options, target)
        if self._tempo_varies:
            job.remarks.append(_TEMPO_WARNING.format(self._tempo))
        self._jobs[job] = ""
        return job
