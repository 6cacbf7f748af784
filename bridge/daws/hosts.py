"""The three DAWs: where each keeps scripts, and the files that it needs."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path, user_documents_path, user_music_path

from bridge.daws.version import SOURCES, scripts_version
from bridge.launch import start_command
from bridge.settings import Settings
from models.errors import InputError

ACTIONS = {
    "draft": "draft a vocal",
    "words": "write words",
    "sing": "sing the melody",
    "redo": "redo the selected bars",
    "continue": "continue the melody",
    "vary": "vary the melody",
    "harmony": "add a harmony",
    "export": "export the melody",
    "edit": "edit the audio",
    "panel": "open the panel",
    "again": "another take",
    "cancel": "cancel",
    "selftest": "self-test",
}
Files = dict[str, bytes]  # by path within the DAW's folder


@dataclass(frozen=True)
class Daw:
    title: str
    folders: Callable[[], list[Path]]  # where it may keep a user's files; one that exists means that it is installed
    where: str  # how the user can find that folder
    own: str  # the folder inside it that holds nothing but our files
    files: Callable[[Settings, Path], Files]
    next_steps: str


def _lua_text(text: str) -> str:
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03}" for b in os.fsencode(text)) + '"'


def _lua_library(daw: str, settings: Settings, **facts: str) -> Files:
    facts |= {"daw": daw, "home": str(settings.home), "version": scripts_version()}
    fields = "".join(f"  {name} = {_lua_text(value)},\n" for name, value in facts.items())
    files = {path.name: path.read_bytes() for folder in ("lua", daw) for path in (SOURCES / folder).glob("*.lua")}
    return files | {"installed.lua": f"return {{\n{fields}}}\n".encode()}


def _template(name: str, **fields: str) -> bytes:
    text = (SOURCES / "templates" / f"{name}.lua").read_text(encoding="utf-8")
    for field, value in fields.items():
        text = text.replace(f"${field}", value)
    return text.encode()


def _in_quotes(command: list[str]) -> str:
    """As REAPER and Windows read a command line."""
    if any('"' in word for word in command):
        raise InputError("daw", "the scripts cannot start a daemon whose paths hold a double quote; rename that folder")
    return " ".join(f'"{word}"' for word in command)


def _reaper_files(settings: Settings, folder: Path) -> Files:
    own, start = "Scripts/Songbridge", _in_quotes(start_command(settings))
    listener = f"{own}/library/Songbridge listener.lua"
    library = _lua_library("reaper", settings, start=start, listener=str(folder / listener))
    actions = {f"{own}/Songbridge {title}.lua": _template("reaper_action", ACTION=a) for a, title in ACTIONS.items()}
    return (
        actions | {f"{own}/library/{n}": data for n, data in library.items()} | {listener: _template("reaper_listener")}
    )


def _ardour_files(settings: Settings, folder: Path) -> Files:
    command = start_command(settings)
    if sys.platform == "win32":
        start = 'start "" /b ' + _in_quotes(command)
    else:  # Ardour's own builds point the loader at their own libraries
        start = f"env -u LD_LIBRARY_PATH {shlex.join(command)} >/dev/null 2>&1 &"
    files = {f"songbridge/{name}": data for name, data in _lua_library("ardour", settings, start=start).items()}
    for action, title in ACTIONS.items():
        files[f"scripts/songbridge_{action}.lua"] = _template("ardour_action", ACTION=action, TITLE=title)
    return files | {"scripts/songbridge_listener.lua": _template("ardour_listener")}


def _ableton_files(settings: Settings, folder: Path) -> Files:
    files = {path.name: path.read_bytes() for path in (SOURCES / "ableton").glob("*.py")}
    files["installed.json"] = json.dumps({"home": str(settings.home), "version": scripts_version()}).encode()
    return {f"Remote Scripts/Songbridge/{name}": data for name, data in files.items()}


def _reaper_folders() -> list[Path]:
    return [user_config_path("REAPER", appauthor=False, roaming=True)]


def _ardour_folders() -> list[Path]:
    parent = Path.home() / "Library" / "Preferences" if sys.platform == "darwin" else user_config_path()
    return [parent / f"{'a' if sys.platform == 'linux' else 'A'}rdour{version}" for version in (7, 8, 9)]


def _ableton_folders() -> list[Path]:
    return [(user_documents_path() if sys.platform == "win32" else user_music_path()) / "Ableton" / "User Library"]


DAWS = {
    "reaper": Daw(
        "REAPER",
        _reaper_folders,
        "Options > Show REAPER resource path",
        "Scripts/Songbridge",
        _reaper_files,
        "In REAPER, choose Actions > Show action list > New action > Load ReaScript, select the files in "
        "Scripts/Songbridge, and give them keys. After an update, restart REAPER.",
    ),
    "ableton": Daw(
        "Live",
        _ableton_folders,
        "the User Library, under Preferences > Library",
        "Remote Scripts/Songbridge",
        _ableton_files,
        "Restart Live, and choose Songbridge as a Control Surface under Preferences > Link/Tempo/MIDI. "
        'Then rename a MIDI clip to "sb draft leaving town".',
    ),
    "ardour": Daw(
        "Ardour",
        _ardour_folders,
        "the one that holds Ardour's ui_config",
        "songbridge",
        _ardour_files,
        'Restart Ardour and open Edit > Lua Scripts > Script Manager. Add "Songbridge listener" under Action Hooks, '
        "and the Songbridge actions under Action Scripts. An update needs only the restart.",
    ),
}
