"""The `songbridge` command. Each subcommand imports what it needs when it is chosen, so `--help` is quick."""

import argparse
import io
import sys
from collections.abc import Sequence

from bridge import __version__
from bridge.cli import train, upkeep
from bridge.settings import Settings
from models.errors import InputError
from models.threads import bound_threads

_ASKING = {
    "draft": "Draft a vocal melody with lyrics for an accompaniment, and sing it.",
    "words": "Write lyrics for a melody that exists, and sing them.",
    "sing": 'Sing a melody with its own lyric events, with your words, or to "la".',
    "redo": "Redo the notes, the words or both in some bars or lines of a melody, and keep the rest as it is.",
    "continue": "Go on from the end of a melody.",
    "vary": "Change a share of a melody's notes, and keep its words.",
    "harmony": "Write a harmony voice for a melody, on its words.",
    "export": "Write a melody as a lead sheet, timed lyrics, or a file for OpenUtau, Synthesizer V or VOCALOID.",
    "chords": "Show the key, chords and sections that are heard in an accompaniment.",
    "edit": "Give a region of a recording new words, a new vocal or a new backing. Edit only voices that you may use.",
    "listen": "Show what a region of a recording is taken for, and the words that are heard in it.",
    "separate": "Separate a recording into its vocal and its accompaniment.",
    "compose": "Turn lyrics, with headings such as [Verse] and [Chorus], into a whole song.",
    "demo": "Draft for a bundled accompaniment, through a real daemon.",
    "live": "Set up live play over MIDI, and show its state. Options are remembered; an empty one is reset.",
}
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every lyric
    arguments = sys.argv[1:] if arguments is None else arguments
    chosen = arguments[0] if arguments else ""
    if chosen != "train":
        bound_threads()
    options = vars(_parser(chosen).parse_args(arguments))
    try:
        status: int = options.pop("run")(Settings.from_environment(), **options)
    except (InputError, OSError) as error:
        print(f"songbridge: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "songbridge", description="Draft and sing vocal melodies and lyrics for your music."
    )
    parser.add_argument("--version", action="version", version=f"songbridge {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _ASKING.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            from bridge.cli.asking import fill_in

            fill_in(command, name)
    upkeep.add_commands(commands)
    train.add_commands(commands.add_parser("train", help="Rebuild a shipped model from data."))
    return parser
