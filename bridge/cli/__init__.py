"""The `songbridge` command. Each subcommand imports what it needs when it runs, so `--help` is quick."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bridge import __version__
from bridge.cli import train, upkeep
from bridge.live.options import LiveOptions
from bridge.requests.commands import REQUESTS
from bridge.requests.notes import Request
from bridge.requests.options import Options, with_full_paths
from bridge.settings import Settings
from models.errors import InputError

if TYPE_CHECKING:
    from bridge.client import Client

_DEMO_OPTIONS = ("theme", "takes", "seed", "out", "lyrics_model", "no_sing", "voice", "expression", "soundfont")
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every lyric
    options = vars(_parser().parse_args(arguments))
    try:
        status: int = options.pop("run")(Settings.from_environment(), **options)
    except (InputError, OSError) as error:
        print(f"songbridge: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "songbridge", description="Draft and sing vocal melodies and lyrics for your music."
    )
    parser.add_argument("--version", action="version", version=f"songbridge {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, kind in REQUESTS.items():
        if not kind.model_fields[kind.subject].title:
            continue  # it is for scripts
        command = commands.add_parser(name, help=kind.__doc__, description=kind.__doc__)
        command.add_argument(
            kind.subject,
            nargs="?",
            metavar=kind.model_fields[kind.subject].title,
            help=kind.model_fields[kind.subject].description,
        )
        _add_options(command, kind, [name for name in kind.model_fields if name != kind.subject])
        command.set_defaults(run=_request, kind=kind)

    command = commands.add_parser("demo", help="Draft for a bundled accompaniment, through a real daemon.")
    _add_options(command, REQUESTS["draft"], _DEMO_OPTIONS)
    command.set_defaults(run=_demo)

    command = commands.add_parser("live", help=LiveOptions.__doc__, description=LiveOptions.__doc__)
    _add_options(command, LiveOptions, list(LiveOptions.model_fields))
    command.set_defaults(run=_live)

    upkeep.add_commands(commands)
    train.add_commands(commands.add_parser("train", help="Rebuild a shipped model from data."))
    return parser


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
    from bridge.client import Client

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


def _carry_out(settings: Settings, kind: type[Request], options: dict[str, str | None], client: "Client | None") -> int:
    from rich.prompt import Confirm

    from bridge.cli.display import Display
    from bridge.protocol import Message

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
    if (
        final.values.get("field") == "download"
        and sys.stdin.isatty()
        and Confirm.ask("Download it now?", default=False)
    ):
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
    from bridge.protocol import Message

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
