"""Opening MIDI ports, on whichever system this machine has."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import mido

from bridge.live.options import LiveOptions
from models.errors import InputError

_NAME = "Songbridge"
_SYSTEMS = {"LINUX_ALSA": "alsa", "UNIX_JACK": "jack", "MACOSX_CORE": "CoreMIDI", "WINDOWS_MM": "Windows"}


@dataclass
class Ports:
    system: str
    input: Any
    output: Any
    close: Callable[[], None]


def open_ports(options: LiveOptions) -> Ports:
    if not find_spec("rtmidi"):
        raise InputError("system", "python-rtmidi is missing, as on Windows with Python 3.13; install with Python 3.12")
    import rtmidi
    from mido.backends.rtmidi import get_api_names

    problem = InputError("system", "no MIDI system is running; on Linux, load ALSA's sequencer or start JACK")
    for api in get_api_names():
        if api in _SYSTEMS and options.system in ("auto", _SYSTEMS[api]):
            try:
                with _quietly():
                    return _open(api, options)
            except InputError as error:
                problem = error
            except (rtmidi.RtMidiError, OSError):
                continue
    raise problem


def _open(api: str, options: LiveOptions) -> Ports:
    backend = mido.Backend("mido.backends.rtmidi", api=api)
    with ExitStack() as opened:
        ports = []
        for side, wanted in (("input", options.input), ("output", options.output)):
            names: list[str] = getattr(backend, f"get_{side}_names")()
            open_port = getattr(backend, f"open_{side}")
            if not wanted and api != "WINDOWS_MM":
                # One client for each, since JACK would rename the second of two.
                name = f"{_NAME} {side.removesuffix('put')}"
                ports.append(opened.enter_context(open_port(name, virtual=True, client_name=name)))
                continue
            found = [n for n in names if n == wanted] or [n for n in names if wanted and wanted.lower() in n.lower()]
            if len(found) != 1:
                fault = f"{len(found)} ports match {wanted!r}" if wanted else "Windows needs ports made with loopMIDI"
                choices = ", ".join(found or names) or "none"
                raise InputError(side, f"{fault}; give `songbridge live --{side}` one of these: {choices}")
            ports.append(opened.enter_context(open_port(found[0])))
        return Ports(_SYSTEMS[api], ports[0], ports[1], opened.pop_all().close)


@contextmanager
def _quietly() -> Iterator[None]:
    """ALSA and JACK print pages from C when they are absent, and we say so in one line."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
