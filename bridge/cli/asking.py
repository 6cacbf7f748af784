"""The commands that make a request, whose flags are the request's own options."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from bridge.cli.display import Display
from bridge.client import Client
from bridge.live.options import LiveOptions
from bridge.protocol import Message
from bridge.requests.commands import REQUESTS
from bridge.requests.notes import Request
from bridge.requests.options import Options, with_full_paths
from bridge.settings import Settings

_DEMO_OPTIONS = ("theme", "takes", "seed", "out", "lyrics_model", "no_sing", "voice", "expression", "soundfont")


def fill_in(command: argparse.ArgumentParser, name: str) -> None:
    if name == "demo":
        _add_options(command, REQUESTS["draft"], _DEMO_OPTIONS)
        command.set_defaults(run=_demo)
    elif name == "live":
        _add_options(command, LiveOptions, list(LiveOptions.model_fields))
        command.set_defaults(run=_live)
    else:
        kind = REQUESTS[name]
        subject = kind.model_fields[kind.subject]
        command.add_argument(kind.subject, nargs="?", metavar=subject.title, help=subject.description)
        _add_options(command, kind, [option for option in kind.model_fields if option != kind.subject])
        command.set_defaults(run=_request, kind=kind)


def _add_options(command: argparse.ArgumentParser, kind: type[Options], names: Sequence[str]) -> None:
    """Values stay text here, because the request validates them for every interface."""
    for name in sorted(names):
        field, flag = kind.model_fields[name], f"--{name.replace('_', '-')}"
        if field.annotation is bool:
            command.add_argument(flag, action="store_const", const="true", help=field.description)
        elif field.title:
            default = f" (default: {field.default})" if field.default else ""
            command.add_argument(flag, metavar=field.title, help=f"{field.description}{default}".replace("%", "%%"))


def _request(settings: Settings, kind: type[Request], **options: str | None) -> int:
    typed = options.get("accompaniment") or ""
    with suppress(OSError):  # a long chart is too long to be a file name
        typed = "" if Path(typed).exists() else typed
    if "|" in typed and not options["chords"] and kind.subject == "accompaniment":
        options |= {"accompaniment": None, "chords": typed}
    client = Client.find(settings)
    if not client:
        return _carry_out(settings, kind, options, None)
    with closing(client):
        return _carry_out(settings, kind, options, client)


def _carry_out(settings: Settings, kind: type[Request], options: dict[str, str | None], client: Client | None) -> int:
    values = with_full_paths({name: value for name, value in options.items() if value})
    request = kind.parse(values)
    with Display() as display:
        if client:
            with closing(client.ask(Message(kind.command, dict(values)))) as replies:
                for final in replies:
                    display.show(final)
        else:
            from bridge.work.runner import run

            display.show(Message("progress", {"fraction": 0, "text": "Starting"}))
            display.show(final := run(request, settings, display.show))
    if final.values.get("field") == "download" and sys.stdin.isatty():
        from rich.prompt import Confirm

        if Confirm.ask("Download it now?", default=False):
            return _carry_out(settings, kind, options | {"download": "true"}, client)
    return int(final.kind == "error")


def _demo(settings: Settings, **options: str | None) -> int:
    from bridge.cli.demo import THEME, demo_accompaniment
    from bridge.launch import running_daemon
    from models.files import write_atomically

    accompaniment = settings.home / "demo" / "accompaniment.mid"
    write_atomically(accompaniment, demo_accompaniment())
    print(f"Accompaniment: {accompaniment}")
    options |= {"accompaniment": str(accompaniment), "theme": options["theme"] or THEME}
    with running_daemon(settings) as client:
        return _carry_out(settings, REQUESTS["draft"], options, client)


def _live(settings: Settings, **options: str | None) -> int:
    from bridge.launch import start_in_background

    values = with_full_paths({name: value for name, value in options.items() if value is not None})
    LiveOptions.parse(values)
    with closing(start_in_background(settings)) as client:
        *_, final = client.ask(Message("live", dict(values)))
    if final.kind == "error":
        print(f"songbridge: {final.values['text']}", file=sys.stderr)
        return 1
    titles = {"midi": "MIDI", "controls": "Controls", "lines": "Takes so far", "text": "Latest"}
    print("\n".join(f"{title}: {final.values[name]}" for name, title in titles.items() if name in final.values))
    return 0
