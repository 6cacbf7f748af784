"""Following the clock and playing the line. Every note leaves on a clock pulse, so no timer can drift from the DAW."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from mido import Message

from bridge.live.controls import Control
from bridge.live.options import LiveOptions
from models.music.loops import Listener, Loop
from models.music.notes import Note

PULSES = 24  # in a beat
_PULSES_A_POSITION = 6
_TEMPO_PULSES = 4 * PULSES
_SEAMLESS = 0.5  # seconds in which a DAW's loop comes round; a person who rewinds takes longer
_PATIENCE = 2  # bars of other chords after which the line follows them, though they have not yet repeated
_MOST_TAKES = 200
_DRUMS, _SUSTAIN, _ALL_NOTES_OFF = 9, 64, (120, 123)


@dataclass(frozen=True)
class LiveTake:
    loop: Loop
    bpm: float
    notes: list[Note]  # from the loop's start

    @cached_property
    def by_pulse(self) -> dict[int, Note]:
        return {round(note.start * PULSES): note for note in self.notes}


class Surroundings(Protocol):
    """None of these may block."""

    def play(self, message: Message) -> None: ...
    def write(self, loop: Loop, bpm: float, like: list[Note] | None) -> None: ...
    def keep(self, take: LiveTake) -> None: ...
    def tell(self, text: str) -> None: ...


class Session:
    def __init__(self, options: LiveOptions, around: Surroundings) -> None:
        self.options, self._around, self._listener = options, around, Listener(options.meter)
        self.takes: list[LiveTake] = []
        self._chosen = -1
        self._playing: LiveTake | None = None
        self._written_for: Loop | None = None
        self._misfits = 0
        self._bar_pulses = round(options.meter.bar_length * PULSES)
        self._running, self._next_pulse, self._last_pulse = False, 0, -2
        self._pulse_times: deque[float] = deque(maxlen=_TEMPO_PULSES + 1)
        self._bpm = 120.0
        self._sounding: tuple[int, int] | None = None  # the pitch, and the pulse at which it ends
        self._values: dict[Control, int] = {}
        self._sustained: dict[int, set[int]] = {}  # by channel whose pedal is down, the keys that were let go

    def hear(self, message: Message, now: float) -> None:
        match message.type:
            case "clock" if self._running:
                self._pulse(now)
            case "start":
                self._running, self._next_pulse = True, 0
            case "continue":
                self._running = True
            case "stop":
                self._running = False
                self.silence()
            case "songpos":
                self._next_pulse = message.pos * _PULSES_A_POSITION
            case "program_change" if action := self.options.controls.get(("pc", message.program)):
                self.act(action)
            case "control_change":
                self._control(message)
            case "note_on" | "note_off":
                self._key(message)

    def act(self, action: str) -> None:
        if action == "new":
            self._write(self._listener.guess()[0] or self._written_for)
        elif not self.takes:
            self._around.tell(f"There is no take yet, so {action} does nothing")
        elif action == "vary":
            self._around.write(self.takes[self._chosen].loop, self._bpm, self.takes[self._chosen].notes)
        elif action == "keep":
            self._around.keep(self._playing if self._playing and self._running else self.takes[self._chosen])
        else:
            self._choose(min(max(self._chosen + (1 if action == "next" else -1), 0), len(self.takes) - 1))

    def receive(self, take: LiveTake) -> None:
        """Swung notes move to the nearest pulse here, so that a kept take is what was heard."""
        edges = ((note, round(note.start * PULSES), round(note.end * PULSES)) for note in take.notes)
        notes = [replace(note, start=start / PULSES, end=max(end, start + 1) / PULSES) for note, start, end in edges]
        self.takes = [*self.takes[1 - _MOST_TAKES :], replace(take, notes=notes)]
        self._choose(len(self.takes) - 1)

    def silence(self) -> None:
        if self._sounding:
            self._around.play(Message("note_off", note=self._sounding[0]))
        self._sounding = None

    def _choose(self, index: int) -> None:
        self._chosen = index
        self._around.tell(f"Take {index + 1} of {len(self.takes)} plays from the next {self.options.entry}")

    def _write(self, loop: Loop | None) -> None:
        if loop:
            self._written_for, self._misfits = loop, 0
            self._around.write(loop, self._bpm, None)
        else:
            self._around.tell("No chords have been heard yet; send MIDI clock, press play, and play a bar or more")

    def _pulse(self, now: float) -> None:
        pulse, jumped = self._next_pulse, self._next_pulse != self._last_pulse + 1
        bar, into = divmod(pulse, self._bar_pulses)
        self._sing(pulse, jumped)
        seamless = bool(self._pulse_times) and now - self._pulse_times[-1] < _SEAMLESS
        if not seamless:
            self._pulse_times.clear()
        self._pulse_times.append(now)
        if len(self._pulse_times) > PULSES and now > self._pulse_times[0]:
            bpm = 60 * (len(self._pulse_times) - 1) / PULSES / (now - self._pulse_times[0])
            self._bpm = round(min(max(bpm, 10), 1000), 1)
        if jumped or into == 0:
            self._listener.finish(self._last_pulse // self._bar_pulses)
        if jumped:
            self._listener.jump(bar, into / PULSES, is_cycle=seamless and pulse < self._last_pulse)
        decides = into == round(self._listener.decision * PULSES)
        if decides:
            self._listener.decide(bar)
            heard = self._listener.bars[bar]
            fits = not (self._written_for and heard.notes) or heard.is_like(self._written_for.at(bar))
            self._misfits = 0 if fits else self._misfits + 1
        if decides or jumped:
            self._follow()
        self._last_pulse, self._next_pulse = pulse, pulse + 1

    def _follow(self) -> None:
        loop, is_sure = self._listener.guess()
        is_new = loop and not (self._written_for and loop.is_like(self._written_for))
        if is_new and (is_sure or self._misfits >= _PATIENCE):
            self._write(loop)

    def _sing(self, pulse: int, jumped: bool) -> None:
        if self.takes and (jumped or pulse % self._bar_pulses == 0):
            chosen = self.takes[self._chosen]
            if self.options.entry == "bar" or self._place_in(chosen, pulse) == 0:
                self._playing = chosen
        note = self._playing and self._playing.by_pulse.get(self._place_in(self._playing, pulse))
        if note or jumped or (self._sounding and pulse >= self._sounding[1]):
            self.silence()
        if note:
            self._around.play(Message("note_on", note=note.pitch, velocity=note.velocity))
            self._sounding = note.pitch, pulse + round(note.length * PULSES)

    def _place_in(self, take: LiveTake, pulse: int) -> int:
        return (pulse - take.loop.first * self._bar_pulses) % (len(take.loop.bars) * self._bar_pulses)

    @property
    def _beat(self) -> float:
        return max(self._last_pulse, 0) % self._bar_pulses / PULSES + 0.5 / PULSES

    def _key(self, message: Message) -> None:
        is_down = message.type == "note_on" and message.velocity > 0
        if action := self.options.controls.get(("note", message.note)):
            if is_down:
                self.act(action)
        elif is_down and message.channel != _DRUMS:
            self._sustained.get(message.channel, set()).discard(message.note)
            self._listener.press(message.channel, message.note, message.velocity, self._beat)
        elif message.channel in self._sustained:
            self._sustained[message.channel].add(message.note)
        else:
            self._listener.release(message.channel, message.note, self._beat)

    def _control(self, message: Message) -> None:
        control, value = ("cc", message.control), message.value
        if action := self.options.controls.get(control):
            # A button sends 127 and perhaps 0. A knob must not fire all the way up.
            before, self._values[control] = self._values.get(control, 0), value
            if value >= 64 and (before < 64 or before == value):
                self.act(action)
        elif message.control == _SUSTAIN and value >= 64:
            self._sustained.setdefault(message.channel, set())
        elif message.control in (_SUSTAIN, *_ALL_NOTES_OFF):
            sustained = self._sustained.pop(message.channel, set())
            for pitch in sustained if message.control == _SUSTAIN else range(128):
                self._listener.release(message.channel, pitch, self._beat)
