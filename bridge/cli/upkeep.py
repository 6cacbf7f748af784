"""The commands that look after the daemon and the DAWs. Each imports what it needs when it runs."""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.settings import DEFAULT_PORT, HOST, SHARE_PORT, Settings
from bridge.studio import Sharing
from bridge.studio import commands as studio
from models.errors import InputError

_DAWS = ("reaper", "ableton", "ardour")
_ACTIONS = "draft words sing redo continue vary harmony export edit panel again cancel selftest".split()


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = commands.add_parser("serve", help="Run the daemon, which keeps the models warm and speaks OSC.")
    command.add_argument(
        "--port", type=int, default=DEFAULT_PORT, metavar="N", help="for UDP and TCP (default: %(default)s)"
    )
    command.add_argument("--any-port", action="store_true", help="take a free port if that one is in use")
    command.add_argument("--share", action="store_true", help="let paired machines of the studio send it jobs")
    command.add_argument("--share-port", type=int, metavar="N", help=f"for those (default: {SHARE_PORT})")
    command.add_argument(
        "--allow", nargs="+", default=[], metavar="ADDRESS", help="OSC controllers that may trigger actions in the DAW"
    )
    command.set_defaults(run=_serve)

    command = commands.add_parser("panel", help="Open the panel, to see, hear and shape takes.")
    command.add_argument("--no-browser", action="store_true", help="only print its address")
    command.set_defaults(run=_panel)
    studio.add_commands(commands)

    command = commands.add_parser("start", help="Run the daemon in the background.")
    for name in Settings.__dataclass_fields__:
        command.add_argument(f"--{name.replace('_', '-')}", help=f"in place of SONGBRIDGE_{name.upper()}")
    command.set_defaults(run=_start)
    commands.add_parser("stop", help="Stop the daemon.").set_defaults(run=_stop)

    command = commands.add_parser("install", help="Install, update or remove the scripts for a DAW.")
    command.add_argument("daw", choices=_DAWS)
    command.add_argument("--folder", type=Path, metavar="DIR", help="the DAW's own folder, if it is not the usual one")
    command.add_argument("--remove", action="store_true", help="take the scripts out, and nothing else")
    command.set_defaults(run=_install)

    command = commands.add_parser("trigger", help="Run an action on the selection of a DAW that is open.")
    command.add_argument("daw", choices=_DAWS)
    command.add_argument("action", choices=_ACTIONS)
    command.add_argument("options", nargs="*", metavar="NAME=VALUE", help="such as theme=rain or takes=2")
    command.set_defaults(run=_trigger)

    commands.add_parser("doctor", help="Check the daemon, models, MIDI and scripts.").set_defaults(run=_doctor)


def _serve(settings: Settings, port: int, any_port: bool, share: bool, share_port: int | None, allow: list[str]) -> int:
    from bridge.daemon.serving import serve

    if not share and (allow or share_port is not None):
        raise InputError("allow" if allow else "share_port", "nothing outside this machine gets in without --share")
    sharing = Sharing.parse(SHARE_PORT if share_port is None else share_port, allow) if share else None
    serve(settings, [port, 0] if any_port else [port], sharing, lambda text: print(text, flush=True))
    return 0


def _panel(settings: Settings, no_browser: bool) -> int:
    import webbrowser

    from bridge.launch import start_in_background
    from bridge.protocol import Message

    with closing(start_in_background(settings)) as client:
        *_, final = client.ask(Message("panel", {"no_browser": 1}))
    if final.kind == "error":
        raise InputError("panel", f"{final.values['text']} (after an upgrade, run `songbridge stop` first)")
    print(url := str(final.values["url"]), flush=True)
    if not no_browser:
        webbrowser.open(url)
    return 0


def _start(settings: Settings, home: str | None, **others: str | None) -> int:
    from bridge.launch import start_in_background

    settings = replace(settings, home=Path(home).expanduser().resolve() if home else settings.home)
    given: dict[str, Any] = {name: value for name, value in others.items() if value}
    settings = replace(settings, **given)
    with closing(start_in_background(settings)):
        print(f"Songbridge is running on {HOST}:{settings.port_file.read_text(encoding='utf-8').strip()}")
    return 0


def _stop(settings: Settings) -> int:
    from bridge.launch import stop

    print("Songbridge has stopped" if stop(settings) else "Songbridge was not running")
    return 0


def _install(settings: Settings, daw: str, folder: Path | None, remove: bool) -> int:
    from bridge.daws.install import install

    for step in install(daw, settings, folder, remove):
        print(step)
    return 0


def _trigger(settings: Settings, daw: str, action: str, options: list[str]) -> int:
    from bridge.daws.trigger import trigger
    from bridge.requests.options import with_full_paths

    if unnamed := [option for option in options if "=" not in option]:
        raise InputError("options", f"{unnamed[0]!r} has no name; write it like theme=rain")
    pairs = (option.partition("=") for option in options)
    trigger(daw, action, with_full_paths({name.replace("-", "_"): value for name, _, value in pairs}), settings)
    return 0


def _doctor(settings: Settings) -> int:
    from bridge.cli.doctor import examine

    verdicts = set()
    for verdict, part, text in examine(settings):
        print(f"{verdict:6}{part + ':':8} {text}", flush=True)
        verdicts.add(verdict)
    return int("FAULT" in verdicts)
