"""Checking each part that Songbridge needs, and saying what to do about each fault."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from bridge.client import Client
from bridge.daws.hosts import DAWS, Daw
from bridge.daws.install import Receipt, is_current, known_folders
from bridge.daws.version import scripts_version
from bridge.live.options import LiveOptions
from bridge.live.ports import open_ports
from bridge.live.stage import saved_options
from bridge.settings import Settings
from models.errors import InputError


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAULT"]
    part: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _daemon_and_midi(settings)
    yield from _models(settings)
    for name, daw in DAWS.items():
        try:
            yield from _scripts(name, daw, settings)
        except InputError as error:
            yield Finding("FAULT", daw.title, error.problem)
    if settings.partner.exists():
        yield _partner(settings)


def _partner(settings: Settings) -> Finding:
    from bridge.studio.partner import Partner, Unreachable

    try:
        partner = Partner.load(settings).reached()
    except InputError as error:
        return Finding("FAULT", "Studio", str(error))
    except Unreachable as error:
        return Finding("note", "Studio", f"{error}, so heavy jobs run here")
    return Finding("ok", "Studio", f"{partner.name} does the heavy jobs")


def _daemon_and_midi(settings: Settings) -> Iterator[Finding]:
    if client := Client.find(settings):
        with closing(client):
            version, midi = client.pong["scripts"], str(client.pong["midi"])
        if version == scripts_version():
            yield Finding("ok", "Daemon", f"{version} is running for {settings.home}")
        else:
            remedy = "run `songbridge stop`, then `songbridge start`"
            yield Finding("FAULT", "Daemon", f"it is {version}, but {scripts_version()} is installed; {remedy}")
        yield Finding("note" if midi.startswith("off") else "ok", "MIDI", midi)
        return
    log = f"; its last words are in {settings.log}" if settings.log.exists() else ""
    yield Finding("note", "Daemon", f"it is not running; `songbridge start` starts it{log}")
    try:
        ports = open_ports(LiveOptions.parse(saved_options(settings)))
        ports.close()
        yield Finding("ok", "MIDI", f"ports can be opened ({ports.system})")
    except InputError as error:
        yield Finding("note", "MIDI", f"off ({error})")


def _models(settings: Settings) -> Iterator[Finding]:
    from bridge.work.engines import acestep_lack
    from models.device import choose_device
    from models.melody.model import MelodyModel
    from models.pretrained import is_on_disk
    from models.separation.network import Separator
    from models.singer.voices import SHIPPED, shipped_voice
    from models.songeditor.system import load_songeditor
    from models.transcription import WHISPER
    from models.transcription.ear import Ear
    from models.transcription.phones import PhoneReader

    try:
        MelodyModel.load()
        Separator.load()
        PhoneReader.load()
        load_songeditor(None, lambda: Ear(choose_device("cpu")), choose_device("cpu"))
        for name in SHIPPED:
            shipped_voice(name)
        yield Finding(
            "ok", "Models", "the melody model, the separator, the phone reader, SongEditor and the voices load"
        )
    except (InputError, ValueError) as error:
        yield Finding("FAULT", "Models", f"{error}; install Songbridge again")
    name = settings.lyrics_model
    try:
        if is_on_disk(name):
            yield Finding("ok", "Lyrics", f"{name} is on this machine")
        elif Path(name).is_dir():
            raise ValueError
        else:
            yield Finding("note", "Lyrics", f"{name} is not downloaded yet; run `songbridge demo` while online")
    except ValueError:
        yield Finding("FAULT", "Lyrics", f"{name} is not a model; correct SONGBRIDGE_LYRICS_MODEL")
    if is_on_disk(WHISPER):
        yield Finding("ok", "Speech", f"{WHISPER} is on this machine")
    else:
        yield Finding("note", "Speech", f"{WHISPER} is not downloaded yet; run `songbridge edit` once while online")
    try:
        yield Finding("ok", "Device", str(choose_device(settings.device)))
        lack = acestep_lack(settings)
        yield Finding(
            "note" if lack else "ok", "ACE-Step", f"it {lack}; see docs/engines.md" if lack else "it is set up"
        )
    except InputError as error:
        yield Finding("FAULT", "Device", f"{error} in SONGBRIDGE_DEVICE")


def _scripts(name: str, daw: Daw, settings: Settings) -> Iterator[Finding]:
    command, folders = f"`songbridge install {name}`", known_folders(name, settings)
    if not folders:
        yield Finding("note", daw.title, f"it was not found; if you have it, run {command} with --folder")
    for folder in folders:
        if not Receipt.read(daw, folder).digests:
            yield Finding("note", daw.title, f"{folder} has no scripts; run {command}")
        elif is_current(name, settings, folder):
            yield Finding("ok", daw.title, f"the scripts in {folder} are up to date")
        else:
            fault = f"the scripts in {folder} are incomplete, or for another version or other settings"
            yield Finding("FAULT", daw.title, f"{fault}; run {command}")
