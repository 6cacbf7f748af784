"""Jobs that a laptop passes to the machine that it is paired with."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from bridge.requests.audio import EditRequest
from bridge.studio.errands import EditErrand
from bridge.studio.guests import Guests
from bridge.studio.parcels import Reply
from bridge.studio.partner import Partner
from bridge.studio.secret import own_name
from bridge.work.reporting import Reporter
from models.transcription.whisper import Whisper
from tests import recordings
from tests.daws.reaper import running_reaper
from tests.daws.songs import NEW_WORDS, OLD_WORDS, VOCAL, assert_sings, lua, sung_file
from tests.recordings import RATE, band, read, saved, vocal
from tests.studio.network import by_kind
from tests.waiting import eventually

pytestmark = pytest.mark.remote

LINE = "Carry me over the water"


@pytest.fixture(scope="module")
def serving(machines):
    Whisper(torch.device("cpu"))  # neither could download it
    with machines[0].serving("--share"), machines[1].serving():
        yield machines


@pytest.fixture
def pair(serving):
    tower, laptop = serving
    laptop.inside(Partner.at(tower.address).paired, tower.code).save(laptop.settings)
    yield tower, laptop
    tower.ip("link set cable up")
    eventually(lambda: not list(tower.settings.home.glob("cache/visits/*")), patience=60)
    assert not tower.settings.takes.exists()


@pytest.fixture(scope="module")
def long_song(tmp_path_factory):
    """Its singing starts at 100 seconds."""
    silence = np.zeros((100 * RATE, 1), dtype=np.float32)
    return saved(tmp_path_factory.mktemp("song") / "Zoë's.flac", np.vstack([silence, vocal(), silence]), "PCM_16")


def test_an_edit_comes_back_as_this_machine_would_have_made_it(pair, long_song, home, tmp_path):
    (lyrics := tmp_path / "new.txt").write_text(NEW_WORDS)
    options = {"audio": long_song, "start": 100.2, "end": 104.9, "lyrics": lyrics, "seed": 1, "out": tmp_path}
    far = pair[1].ask("edit", **options)
    near = recordings.ask(home, "edit", **options)
    assert far["done"][0]["machine"] == own_name() and far["region"][0]["words"] == OLD_WORDS
    assert Path(far["done"][0]["folder"]).parent == pair[1].settings.takes
    new, same = (read(replies["take"][0]["audio"]) for replies in (far, near))
    changed = np.flatnonzero(new != read(long_song)) / RATE
    assert 100.2 < changed[0] < changed[-1] < 104.9 and np.allclose(new, same, atol=2e-3)


def test_only_the_region_and_its_context_travel_and_no_name_does(long_song, home, tmp_path):
    request = EditRequest.parse({"audio": long_song, "vocal": long_song, "start": 100, "end": 105, "out": tmp_path})
    with ExitStack() as files:
        (errand := EditErrand(request, home, Reporter(print, lambda: False), tmp_path, files)).pack()
    assert [soundfile.info(path).duration for path in errand.paths] == [5 + 2 * 31.5] * 2
    assert "/" not in errand.order.model_dump_json() and "Zo" not in errand.order.model_dump_json()


def test_a_daws_script_gets_its_clips_from_the_other_machine(pair, tmp_path):
    with running_reaper(7, pair[1].settings, tmp_path / "reaper") as reaper:
        reaper.run(f"""t.open({lua(str(tmp_path / "song.rpp"))}, {{{{0, 100}}}}); t.project.selection = {{80, 96}}
            t.sound("Band", 80, {lua(str(saved(tmp_path / "band.wav", band())))}, 28)
            t.sound("Lead", 80, {lua(str(sung_file(tmp_path)))}, 12, {{selected = true}})""")
        assert f", on {own_name()}" in reaper.do("edit", [NEW_WORDS, "", "vocal", "", "new_tune; seed=1"])
        tune, new = reaper.view(VOCAL)[0], reaper.view("Lead")[0]
        assert [text for _, text in tune["lyrics"] if text != "-"] == ["I", "run", "a-", "long", "the", "ri-", "ver"]
        assert_sings(new["path"], new["seconds"], [(0.6 * beat, pitch) for beat, pitch in tune["notes"][::20]])


def test_another_tracks_unreadable_clip_does_not_stop_an_edit(pair, tmp_path):
    own = {"files": [str(sung_file(tmp_path))], "start": 0, "length": 12, "chosen": True}
    sounds = [own, own | {"files": [str(tmp_path / "offline.m4a")], "chosen": False}]
    selection = {"start": 0.5, "end": 8, "seconds": [[0, 0], [1, 0.6]], "clips": [], "sounds": sounds}
    replies = pair[1].ask("edit", selection=json.dumps(selection), lyrics_text=NEW_WORDS)
    assert "cannot be sent, so the job runs here" in replies["notice"][0]["text"] and "clips" in replies


def test_songs_and_stems_come_back_as_files_of_this_machine(pair, tmp_path):
    song = pair[1].ask("compose", lyrics_text=LINE, voice="low", formats="lrc", out=tmp_path)
    (take,) = song["take"]
    assert "notice" not in song
    assert {Path(take[kind]).parent for kind in ("midi", "lrc", "vocal", "audio")} == {tmp_path}
    (stems,) = pair[1].ask("separate", audio=take["audio"])["done"]
    assert stems["machine"] == song["done"][0]["machine"] == own_name()
    assert np.allclose(read(stems["vocal"]) + read(stems["accompaniment"]), read(take["audio"]), atol=1e-4)
    told = pair[1].ask("compose", lyrics_text=LINE, engine="songeditor", reference=f"verse 9: {take['audio']}")
    assert told["error"][0]["text"].startswith(f"On {own_name()}: reference: the lyrics have no 'verse 9'")


def test_a_job_that_names_a_model_of_this_machine_stays_here(pair):
    replies = pair[1].ask("compose", lyrics_text=LINE, melody_model="/nowhere.safetensors")
    assert "--melody-model names something of this machine" in replies["notice"][0]["text"]
    assert replies["error"][0]["field"] == "melody_model"


def test_a_guest_cannot_name_a_path_on_the_host(pair, tmp_path):
    laptop, secret = pair[1], str(sung_file(tmp_path))
    sounds = [{"files": [secret], "start": 0, "length": 9, "chosen": True}]
    selection = json.dumps({"start": 0, "end": 8, "seconds": [[0, 0], [1, 0.6]], "clips": [], "sounds": sounds})

    def final(command, options, **more):
        body = json.dumps({"command": command, "options": options, **more}).encode() + b"\n"
        with Partner.load(laptop.settings).asking("POST", "/jobs", body) as response:
            return Reply.model_validate_json(response.read().strip().splitlines()[-1]).values

    names = "audio out media lyrics melody voice checkpoint separator soundfont lyrics_model melody-model selection"
    for name in names.split():
        assert laptop.inside(final, "edit", {"start": 0, "end": 4, name: secret})["field"] == name
    assert laptop.inside(final, "compose", {"lyrics_text": LINE, "reference": secret})["field"] == "reference"
    assert "has no audio to edit" in laptop.inside(lambda: final("edit", {}, selection=selection))["text"]
    for role, suffix in (("../audio", ".wav"), ("audio", "/../x.wav"), ("out", ".wav")):
        parts = [{"role": role, "suffix": suffix, "size": 0}]
        assert laptop.inside(lambda parts=parts: final("separate", {}, parts=parts))["field"] == "job"
    assert laptop.inside(final, "draft", {"chords": "C"})["field"] == "job"


@pytest.mark.parametrize("mishap", ["cable", "revoked"])
def test_when_the_link_is_lost_the_user_is_told_and_the_other_takes_are_made_here(pair, mishap):
    (tower, laptop), heard = pair, []
    for reply in laptop.replies("compose", lyrics_text=LINE, takes=5):
        heard.append(reply)
        if reply.kind == "take" and reply.values["take"] == 1:
            tower.ip("link set cable down") if mishap == "cable" else Guests(tower.settings).revoke_named(own_name())
    replies = by_kind(heard)
    assert replies["notice"][-1]["text"] == f"{own_name()} went away, so the rest of the job runs here."
    songs = [take for take in replies["take"] if take["stage"] == "song"]
    assert [take["take"] for take in songs] == [1, 2, 3, 4, 5] and replies["done"][0]["takes"] == 5
    assert len({Path(take["audio"]).read_bytes() for take in songs}) == 5


def test_a_machine_that_is_away_is_not_waited_for_and_cancelling_stops_one_that_is_not(pair):
    tower, laptop = pair
    replies = laptop.replies("compose", lyrics_text=LINE, takes=16)
    next(reply for reply in replies if reply.kind == "take")
    replies.close()
    eventually(lambda: not list(tower.settings.home.glob("cache/visits/*")), patience=60)
    assert len(list(max(laptop.settings.takes.iterdir()).glob("take-*.mid"))) < 16
    tower.ip("link set cable down")
    replies = laptop.ask("compose", lyrics_text=LINE)
    assert replies["notice"][0]["text"] == f"{own_name()} cannot be reached, so the job runs here."
    assert "machine" not in replies["done"][0]
