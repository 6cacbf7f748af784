"""Every stored sample opens whole, and the same file from a later Songbridge is refused and left as it is."""

import asyncio
import json
import shutil
import socket
from contextlib import AsyncExitStack, contextmanager
from types import SimpleNamespace

import pytest
import torch
from aiohttp.test_utils import TestClient as WebClient
from aiohttp.test_utils import TestServer as WebServer
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from bridge.cli import main
from bridge.daemon.jobs import Jobs
from bridge.daws.hosts import DAWS
from bridge.daws.install import Receipt, install, known_folders
from bridge.daws.link import Link
from bridge.library import StoredJob
from bridge.live.stage import Stage
from bridge.panel.server import serve
from bridge.studio.controllers import Controllers
from bridge.studio.guests import Guests
from bridge.studio.host import _app
from bridge.studio.identity import identity
from bridge.studio.pairing import Pairing
from bridge.studio.partner import Partner
from bridge.work.stored import melody_of
from models.errors import InputError
from models.melody.critic import Critic
from models.melody.model import MelodyModel
from models.separation.network import Separator
from models.singer.voices import find_voice
from models.songeditor.decoder import Decoder
from models.songeditor.generator import Generator
from models.songeditor.tokenizer import Codebooks
from models.training.files import save_weights
from models.training.songeditor.course import Course
from models.training.songeditor.recipes import TINY
from models.training.songeditor.shelf import Shelved
from models.transcription.phones import PhoneReader
from tests.daws.ableton import running_live
from tests.daws.reaper import running_reaper
from tests.daws.songs import chords
from tests.recordings import ask
from tests.samples import SAMPLES, TOKEN, WORDS
from tests.samples.writing import critic_run, learn

LATER, VOICE = "is from a later Songbridge", "en_GB-sample-low"
with_and_without_marks = pytest.mark.parametrize("samples", ["marked", "unmarked"], indirect=True)


@pytest.fixture
def samples(request, tmp_path, home):
    """A copy, which fills the home too."""
    shutil.copytree(SAMPLES / "format-1", tmp_path, dirs_exist_ok=True)
    if getattr(request, "param", "") == "unmarked":
        shutil.copytree(tmp_path / "unmarked", tmp_path, dirs_exist_ok=True)
    return tmp_path


def change_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def make_later(path):
    if path.suffix == ".json":
        change_json(path, format=2, more="unknown here")
    elif path.suffix == ".pt":
        torch.save(torch.load(path) | {"format": 2}, path)
    elif path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            metadata = {name: "2" if value == "1" else value for name, value in file.metadata().items()}
        save_file({name: tensor.clone() for name, tensor in load_file(path).items()}, path, metadata)
    else:
        mark = {".osc": b"file_format\0\0\0\0\1", ".mid": b'"format":', ".txt": b"format "}[path.suffix]
        data = path.read_bytes()
        assert mark + b"1" in data
        path.write_bytes(data.replace(mark + b"1", mark + b"2"))


@contextmanager
def later_and_kept(path):
    make_later(path)
    before = path.read_bytes()
    yield
    assert path.read_bytes() == before


@contextmanager
def refusing(path):
    with later_and_kept(path), pytest.raises((InputError, ValueError), match=LATER):
        yield


def test_live_options(samples, home):
    async def scene():
        options = Stage(home, Jobs(None), print).session.options
        assert (options.off, options.meter.numerator, options.theme) == (True, 3, "rain")
        with refusing(home.live):
            stage = Stage(home, Jobs(None), print)
            assert LATER in stage.state
            stage.configure({"off": 1})

    asyncio.run(scene())


def test_the_panels_address(samples, home):
    async def opened():
        async with AsyncExitStack() as cleanup:
            return await serve(home, Jobs(None), Link(home), cleanup)

    with socket.create_server(("127.0.0.1", 0)) as free:
        change_json(home.panel, port=free.getsockname()[1])
    stored = json.loads(home.panel.read_text())
    assert asyncio.run(opened()) == f"http://127.0.0.1:{stored['port']}/{stored['key']}/"
    with refusing(home.panel):
        asyncio.run(opened())


def test_the_partner_and_this_machines_certificate(samples, home, capsys):
    partner = Partner.load(home)
    assert (partner.name, partner.token, partner.fingerprint) == ("tower", TOKEN, identity(home)[1])
    with later_and_kept(home.partner):
        for command in (["pair", "127.0.0.1", "--code", "1"], ["unpair", "tower"], ["pairings"]):
            assert main(command) == 1 and LATER in capsys.readouterr().err


def test_a_guest(samples, home):
    async def knock():
        async with WebClient(WebServer(_app(Pairing(guests, "", print), guests, None))) as client:
            response = await client.get("/pairing?format=1", headers={"Authorization": f"Bearer {TOKEN}"})
            return response.status, await response.text()

    guests = Guests(home)
    assert [guest.name for guest in guests.all()] == ["laptop"] and asyncio.run(knock()) == (200, "")
    with later_and_kept(guests.file_of(TOKEN)):
        assert LATER in asyncio.run(knock())[1]


def test_an_install_receipt(samples, home):
    (receipt := Receipt.path(DAWS["ableton"], samples)).parent.mkdir(parents=True)
    shutil.copy(samples / "receipt.json", receipt)
    assert "Remote Scripts/Songbridge/surface.py" in Receipt.read(DAWS["ableton"], samples).digests
    with later_and_kept(receipt):
        for remove in (False, True):
            with pytest.raises(InputError, match=LATER):
                list(install("ableton", home, samples, remove))
    assert list(receipt.parent.iterdir()) == [receipt]


@with_and_without_marks
def test_the_folders_that_were_installed_into(samples, home):
    listing = home.daws / "reaper" / "folders.txt"
    listing.write_text(listing.read_text().replace("/Music/REAPER", str(samples)))
    assert samples in known_folders("reaper", home)
    list(install("reaper", home, samples / "run"))
    assert known_folders("reaper", home)[-2:] == [samples, samples / "run"]
    with refusing(listing):
        list(install("reaper", home, samples))


def sent(home):
    return b"".join(path.read_bytes() for path in home.spool.glob("requests/*.osc"))


@with_and_without_marks
def test_lives_saved_options_and_controls(samples, home):
    list(install("ableton", home, samples))
    with running_live((12, 2), samples, samples / "song.als") as live:
        live.select("Piano", live.clip("Piano", 0, 16, chords("C Am F G")))
        live.midi(0xB0, 20, 127)
        while not sent(home):
            assert "later" not in live.tick()
        assert b"rain" in sent(home) and b"file_format" not in sent(home)
        with later_and_kept(home.daws / "ableton" / "draft.osc"):
            live.type("sb draft theme=snow")
            live.until(LATER)


def test_live_starts_with_its_usual_controls_if_the_saved_ones_are_later(samples, home):
    list(install("ableton", home, samples))
    saved = home.daws / "ableton" / "controls.osc"
    with later_and_kept(saved), running_live((12, 2), samples, samples / "song.als") as live:
        assert LATER in live.shown[0] and (0xB0, 110) in live.forwarded
        live.select("Piano", live.clip("Piano", 0, 16, chords("C")))
        live.type("sb map draft cc 30")
        live.until(LATER)


@pytest.mark.daws
@with_and_without_marks
def test_the_lua_scripts_saved_options(samples, home):
    saved = home.daws / "reaper" / "draft.osc"
    controllers = Controllers([], home, SimpleNamespace(daw="reaper"))
    assert controllers._remembered("draft") == {"theme": "rain", "takes": "2"}
    with running_reaper(7, home, samples / "REAPER") as reaper:
        reaper.run('t.open("/Music/song.rpp", {{0, 120}})')
        reaper.press("draft")  # with the dialog's defaults, which are then saved again
        reaper.until("Select some bars")
        assert controllers._remembered("draft") == {"theme": "rain", "takes": "2"}
        with refusing(saved):
            reaper.press("draft")
            reaper.until(LATER)
            controllers._remembered("draft")


def test_a_job_in_the_library_and_the_memo_in_its_take(samples, home):
    job = StoredJob.read(samples / "job")
    assert (job.command, job.request["seed"]) == ("draft", 1)
    assert "\n".join(melody_of(job, 1).take.lines) == WORDS
    replies = ask(home, "export", melody=job.file(1, "midi"), formats="musicxml")
    assert replies["heard"][0]["chords"] == job.request["chords"] and "done" in replies
    with refusing(job.file(1, "midi")):
        melody_of(job, 1)
    with refusing(job.path / "request.json"):
        StoredJob.read(job.path)


def test_a_learned_voice(samples, home):
    assert "done" in ask(home, "sing", notes="0 1 60", lyrics_text="la", voice=VOICE)
    with refusing(home.voices / f"{VOICE}.safetensors"):
        find_voice(VOICE, home.voices, print)


@pytest.mark.parametrize("kind", [MelodyModel, Critic, Separator, PhoneReader, Codebooks, Generator, Decoder])
def test_trained_weights(samples, kind):
    path = samples / "weights" / f"{kind.kind}.safetensors"
    stored = {name: tensor.float() for name, tensor in load_file(path).items()}
    torch.testing.assert_close(dict(kind.load(path).state_dict()), stored)
    model = kind.load(path)
    with refusing(path):
        kind.load(path)
    with refusing(path):
        save_weights(model, path, model.metadata())


@with_and_without_marks
def test_a_training_run_goes_on_from_its_checkpoint(samples):
    run, stored = critic_run(samples / "run"), torch.load(samples / "run" / "checkpoint.pt")
    torch.testing.assert_close(run.model.state_dict(), stored["model"])
    learn(run)
    run.save(0.5)
    assert critic_run(samples / "run").step == 2


@pytest.mark.parametrize("name", ["checkpoint.pt", "critic.safetensors"])
def test_training_does_not_start_over_later_files(samples, name):
    with refusing(samples / "run" / name):
        critic_run(samples / "run")


def test_a_damaged_checkpoint_is_refused(samples):
    (path := samples / "run" / "checkpoint.pt").write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot be read; choose another folder"):
        critic_run(samples / "run")


@with_and_without_marks
def test_songs_prepared_for_training(samples):
    course, song = Course(TINY, samples / "run", None, print), Shelved(samples / "run" / "own", "00000")
    course._check_folder([])
    assert (song.frames, song.tokens.shape, song.script[1][-1], song.is_separated) == (5, (3, 5, 4), 5, False)
    with refusing(samples / "run" / "songs.json"):
        course._check_folder([])
