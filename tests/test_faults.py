"""What goes wrong around a real daemon. No fault may lose or change a take, or keep the next job from working."""

import asyncio
import shutil
import socket
import struct
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from bridge.cli.doctor import examine
from bridge.client import Client
from bridge.daemon.transports import spool
from bridge.daws.install import install
from bridge.frames import Frames
from bridge.launch import start_in_background, stop
from bridge.settings import Settings
from models.files import write_atomically
from models.pretrained import is_on_disk, pretrained
from models.transcription import WHISPER
from models.transcription.whisper import Whisper
from tests import hub
from tests.calling import LONG_JOB, Udp, packet, port_of, post, reply_of, spooled
from tests.conftest import SMALLEST_MODEL
from tests.daws.ableton import running_live
from tests.daws.songs import NEW_WORDS, chords, sung_file
from tests.mishaps import (
    age,
    daemon_process,
    filled,
    freeze_when,
    has_ended,
    kill,
    left_over,
    losing_nothing,
    small_disk,
    whole_takes,
    worker_of,
)
from tests.waiting import eventually, started

NOTES = ("chords", "C | G", "no_lyrics", 1, "no_sing", 1)
TUNE = ("notes", "0 1 60, 1 1 62, 2 2 64", "lyrics_text", "Hold the door")
LATE_TUNE = ("notes", "200 1 60, 201 1 62, 202 2 64", "lyrics_text", "Hold the door", "takes", 16)  # large files


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """The hub, with a tiny language model under every name."""
    folder = tmp_path_factory.mktemp("model")
    tokenizer = pretrained("lyrics_model", SMALLEST_MODEL, AutoTokenizer.from_pretrained)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **sizes)).save_pretrained(folder)
    with hub.serving(folder) as server:
        yield server


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A home whose daemon may be killed. Beside it is its own cache of models, which starts with Whisper alone."""
    settings = Settings(tmp_path_factory.mktemp("faults").resolve() / "home", "own/tiny", "cpu")
    if not is_on_disk(WHISPER):
        Whisper(torch.device("cpu"))
    whisper = Path(constants.HF_HUB_CACHE, f"models--{WHISPER.replace('/', '--')}")
    cache_of(settings).mkdir()
    (cache_of(settings) / whisper.name).symlink_to(whisper)
    yield settings
    stop(settings)


@pytest.fixture
def udp(own, stand_in, monkeypatch):
    """To a daemon that has finished a take, which must outlast the test."""
    monkeypatch.setenv("HF_ENDPOINT", stand_in.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache_of(own)))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache_of(own)))
    start_in_background(own).close()
    with closing(Udp(own)) as client:
        done(client.run("sing", *TUNE))
        with losing_nothing(own.takes):
            yield client
            client.daemon = "127.0.0.1", port_of(own)
            done(client.run("draft", *NOTES))
    shutil.rmtree(own.takes)


def cache_of(settings):
    return settings.home.with_name("hub")


def done(replies):
    assert replies[-1]["kind"] == "done", replies[-1]
    return replies[-1]


def unfinished(settings):
    with closing(Client.find(settings)) as client:
        return client.pong["jobs"]


def test_a_worker_killed_while_it_writes_audio_fails_its_job_and_blocks_no_name(own, udp, tmp_path):
    worker, out = worker_of(own), tmp_path / "out"
    udp.send("sing", "doomed", *LATE_TUNE, "out", str(out))
    freeze_when(worker, lambda: (out / "take-1.wav").exists() and any(out.glob(".*.partial")))
    with losing_nothing(out):
        kill(worker)
        assert "The worker stopped" in udp.until("done")[-1]["text"]
        assert sorted(path.suffix for path in left_over(out)) == [".claim", ".partial"]
        (partial,), finished = out.glob(".*.partial"), len(whole_takes(out))
        age(shutil.copy(partial, max(own.takes.iterdir())))
        assert udp.run("sing", *TUNE, "out", str(out))[-2]["audio"] == str(out / f"take-{finished + 1}.wav")
        assert left_over(out) == [partial]  # for all that a job knows, another is writing it
        (out / ".mine.partial").touch()
        age(*out.iterdir())
        done(udp.run("sing", *TUNE, "out", str(out)))
        assert left_over(out) == [out / ".mine.partial"]
        eventually(lambda: not left_over(own.takes), patience=30)


def test_every_caller_of_a_killed_daemon_is_told_and_its_worker_goes_too(own, udp, tmp_path):
    process, worker = daemon_process(own), worker_of(own)
    post(own, "running", packet("sing", "running", *LATE_TUNE))
    freeze_when(worker, lambda: len(list(own.takes.glob("*/take-1.wav"))) > 1 and left_over(own.takes))
    list(install("ableton", own, tmp_path))
    command = [Path(sys.executable).with_name("songbridge"), "draft", "C | G"]
    with (
        losing_nothing(own.takes),
        started(command, env=own.as_environment(), stderr=subprocess.PIPE, text=True) as waiting,
        running_live((12, 2), tmp_path, tmp_path / "song.als") as live,
    ):
        live.select("Piano", live.clip("Piano", 0, 16, chords("C Am F G")))
        live.begin("sb draft no_lyrics=1; no-sing")
        eventually(lambda: unfinished(own) == 3)
        kill(process)
        worker.resume()
        eventually(lambda: has_ended(worker), patience=30)
        assert "The daemon went away" in waiting.communicate()[1] and waiting.returncode == 1
        assert own.port_file.exists() and Client.find(own) is None

        start_in_background(own).close()
        last = spooled(own, "running")[-1]
        assert (last["id"], last["code"]) == ("running", "failed")
        assert "stopped in the middle" in live.until("stopped")
        assert "Wrote 1 take" in live.do("sb draft no_lyrics=1; no-sing")
    assert not list(own.spool.glob("unfinished/*"))


def test_a_second_daemon_is_refused_and_disturbs_nothing(own, udp, songbridge):
    before = own.port_file.read_text(), own.log.read_text()
    assert "already running" in songbridge(own, "serve", "--port", 0).stderr
    assert own.port_file.read_text() == before[0] and own.log.read_text().startswith(before[1])


def test_several_starts_at_once_get_one_daemon_and_a_whole_log(home, songbridge):
    try:
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda _: songbridge(home, "start"), range(3)))
        assert {result.stdout for result in results} == {f"Songbridge is running on 127.0.0.1:{port_of(home)}\n"}
        log = eventually(lambda: "MIDI: " in (text := home.log.read_text()) and text)
        assert log.count("is listening") == 1 and "already running" not in log and "\0" not in log
    finally:
        assert stop(home)


def test_a_start_waits_for_a_daemon_that_is_slow_to_answer(own, udp, monkeypatch):
    monkeypatch.setattr("bridge.client._ANSWER_SECONDS", 0.05)
    log = own.log.read_text()
    (process := daemon_process(own)).suspend()
    monkeypatch.setattr("bridge.client._ANSWER_SECONDS", 0.05)
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(start_in_background, own)
        time.sleep(0.3)
        process.resume()
        with closing(starting.result()) as client:
            assert client.pong["process"] == process.pid
    assert own.log.read_text().startswith(log)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["TCP", "UDP"])
def test_a_taken_port_is_refused_or_avoided(home, songbridge, kind):
    with socket.socket(type=kind) as squatter:
        squatter.bind(("127.0.0.1", 0))
        port = squatter.getsockname()[1]
        if kind == socket.SOCK_STREAM:
            squatter.listen()
        assert "choose another with --port" in songbridge(home, "serve", "--port", port).stderr
        assert not home.port_file.exists()
        command = [Path(sys.executable).with_name("songbridge"), "serve", "--port", str(port), "--any-port"]
        with started(command), closing(eventually(lambda: Client.find(home))):
            assert port_of(home) != port


def test_a_stale_port_file_does_not_lead_to_another_homes_daemon(own, udp, home):
    for text in (own.port_file.read_bytes(), b"", b"9" * 30):
        write_atomically(home.port_file, text)
        assert Client.find(home) is None


@pytest.mark.parametrize("place", ["library", "out"])
def test_a_full_disk_is_named_and_keeps_no_half_written_file(own, udp, tmp_path, place):
    disk, out = own.takes if place == "library" else tmp_path / "out", ("out", str(tmp_path / "out"))
    audio = ("audio", str(sung_file(tmp_path)))
    jobs = [
        ("draft", "chords", "C | G", "no_lyrics", 1),
        ("sing", *TUNE),
        ("separate", *audio),
        ("edit", *audio, "start", 0.2, "end", 2.0, "source", "vocal", "change", "accompaniment"),
    ]
    with small_disk(disk, 4000):
        done(udp.run("sing", *TUNE, *out))
        with losing_nothing(disk):
            for spare, tried in ((0, jobs[:2]), (64_000, jobs)):  # it fails at the first file, or within the audio
                with filled(disk, spare):
                    for job in tried:
                        text = udp.run(*job, *out)[-1].get("text", "")
                        assert text.startswith(f"The disk that holds {disk}") and " is full; free" in text, job
                assert not left_over(disk)
            done(udp.run(*jobs[0], *out))


def test_a_full_phrase_cache_does_not_stop_the_singing(own, udp):
    expected = Path(udp.run("sing", *TUNE)[-2]["audio"]).read_bytes()
    with small_disk(own.phrases, 16):
        assert Path(udp.run("sing", *TUNE)[-2]["audio"]).read_bytes() == expected
        assert not list(own.phrases.iterdir())
    assert "Sung phrases cannot be kept" in own.log.read_text()


def test_spool_replies_wait_for_space_on_the_disk(own, udp):
    with small_disk(replies := own.spool / "replies", 400):
        with filled(replies):
            request = post(own, "patient", packet("draft", "patient", *NOTES))
            eventually(lambda: not request.exists() and not unfinished(own))
        kinds = [reply["kind"] for reply in spooled(own, "patient")]
    assert [kind for kind in kinds if kind != "progress"] == ["heard", "take", "done"]


def test_a_broken_download_is_finished_by_the_next_try_and_then_no_network_is_needed(own, udp, stand_in, tmp_path):
    name, blobs = "own/other", cache_of(own) / "models--own--other" / "blobs"
    words = ("chords", "C | G", "theme", "rain", "lyrics_model", name, "seed", 1)

    def verdict():
        return next(found.verdict for found in examine(Settings(own.home, name, "cpu")) if found.part == "Lyrics")

    eventually(lambda: is_on_disk(own.lyrics_model) or done(udp.run("draft", *words[:4])))
    stand_in.cut.add("tokenizer.json")
    error = udp.run("draft", *words)[-1]
    stand_in.cut.clear()
    assert error["field"] == "lyrics_model" and "the network is up" in error["text"]
    assert any(blobs.iterdir()) and not is_on_disk(name)

    stand_in.fetched.clear()
    stand_in.held.add("model.safetensors")
    udp.send("draft", "downloading", *words)
    eventually(lambda: "model.safetensors" in stand_in.fetched)
    kill(worker_of(own))
    stand_in.held.clear()
    assert udp.until("done")[-1]["code"] == "failed"
    assert verdict() == "note"
    (abandoned,) = blobs.glob("*.incomplete")
    age(abandoned)
    lines = Path(udp.run("draft", *words)[-2]["text"]).read_text()
    assert verdict() == "ok" and not abandoned.exists()

    kill(worker_of(own))
    stand_in.asked.clear()
    assert Path(udp.run("draft", *words)[-2]["text"]).read_text() == lines
    done(udp.run("edit", "audio", str(sung_file(tmp_path)), "start", 0.2, "end", 4.9, "lyrics_text", NEW_WORDS))
    assert stand_in.asked == []


@pytest.mark.parametrize("missing", ["tokenizer.json", "generation_config.json", "model.safetensors"])
def test_a_model_that_lacks_one_file_is_not_taken_as_whole(stand_in, tmp_path, monkeypatch, missing):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "ENDPOINT", stand_in.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", stand_in.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", stand_in.url)
    pretrained("lyrics_model", "own/tiny", LlamaForCausalLM.from_pretrained)
    (path,) = tmp_path.glob(f"*/snapshots/*/{missing}")
    path.resolve().unlink()
    path.unlink()
    assert not is_on_disk("own/tiny")
    pretrained("lyrics_model", "own/tiny", LlamaForCausalLM.from_pretrained)
    assert path.exists() and is_on_disk("own/tiny")


@pytest.mark.parametrize("parting", ["TCP closed", "TCP reset", "UDP closed"])
def test_a_job_is_finished_for_a_client_that_has_gone(own, udp, parting):
    request, worker, log = ("sing", uuid.uuid4().hex, *TUNE, "takes", 2), worker_of(own), own.log.read_text()
    worker.suspend()
    with socket.socket(type=socket.SOCK_DGRAM if "UDP" in parting else socket.SOCK_STREAM) as client:
        client.connect(udp.daemon)
        client.sendall(packet(*request) if "UDP" in parting else Frames().wrap(packet(*request)))
        assert b"progress" in client.recv(4096)
        if "reset" in parting:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    worker.resume()
    eventually(lambda: not unfinished(own))
    udp.send(*request)
    assert len(whole_takes(Path(done(udp.until("done"))["folder"]))) == 2
    assert "Traceback" not in own.log.read_text().removeprefix(log)


def bundle(*messages):
    builder = OscBundleBuilder(IMMEDIATELY)
    for message in messages:
        builder.add_content(OscMessage(message))
    return builder.build().dgram


@pytest.mark.parametrize(
    "cut", [44, 20, -4, -3], ids=["in its arguments", "after its address", "before its last float", "in that float"]
)
def test_the_spool_waits_for_a_half_written_request(own, udp, cut):
    request = packet("draft", name := uuid.uuid4().hex, *NOTES, "seed", 97.0)
    with (own.spool / "requests" / f"{name}.osc").open("wb", buffering=0) as file:
        file.write(request[:cut])
        time.sleep(0.1)
        file.write(request[cut:])
    assert done(spooled(own, name))["seed"] == 97


def test_a_bundle_in_the_spool_is_run_whole(own, udp):
    post(own, "bundle", bundle(packet("ping", 1), packet("ping", 2)))
    assert reply_of(eventually(lambda: next(own.spool.glob("replies/bundle.2.osc"), None)).read_bytes())["id"] == 2


@pytest.mark.parametrize(
    ("cut", "hours", "text"), [(None, 1, "was not run"), (-3, 0.01, "cut short"), (0, 0.01, "OSC")]
)
def test_a_spool_request_that_is_stale_or_was_never_finished_is_refused(own, udp, cut, hours, text):
    waiting = own.spool / "requests" / f"{uuid.uuid4().hex}.tmp"
    waiting.write_bytes(packet("draft", "old", *NOTES, "seed", 97.0)[:cut])
    age(waiting, hours=hours)
    waiting.rename(waiting.with_suffix(".osc"))
    (reply,) = spooled(own, waiting.stem)
    assert reply["code"] == "bad_request" and text in reply["text"]
    assert len(list(own.takes.iterdir())) == 1


def test_replies_to_an_earlier_request_of_the_same_name_do_not_pass_for_the_new_ones(own, udp):
    def ask(*message):
        request = post(own, "same", packet(*message))
        eventually(lambda: not request.exists())

    ask("draft", "finished", *NOTES)
    done(spooled(own, "same"))
    (worker := worker_of(own)).suspend()
    ask("draft", "overtaken", *NOTES)
    ask("ping", "newest")
    worker.resume()
    eventually(lambda: not unfinished(own))
    assert [reply["id"] for reply in spooled(own, "same")] == ["newest"]


def test_the_spool_is_made_again_if_it_is_deleted(own, udp):
    own.spool.rename(own.home / "old spool")
    eventually((own.spool / "requests").exists, patience=30)
    post(own, "after", packet("draft", "after", *NOTES))
    done(spooled(own, "after"))


def test_what_nobody_collects_is_removed_while_the_spool_is_watched(tmp_path, monkeypatch):
    async def scene():
        watching = asyncio.create_task(spool.Spool(tmp_path, print).watch())
        await asyncio.sleep(0.1)
        for path in (*old, new):
            path.touch()
        age(*old, hours=25)
        await asyncio.to_thread(eventually, lambda: not any(path.exists() for path in old), 30)
        watching.cancel()

    monkeypatch.setattr(spool, "_SWEEP_SECONDS", 0.01)
    old, new = [tmp_path / "replies/a.1.osc", tmp_path / "requests/b.osc.partial"], tmp_path / "replies/c.1.osc"
    asyncio.run(scene())
    assert new.exists()


def test_a_worker_that_ignores_a_cancel_is_replaced(own, udp):
    udp.send("draft", "stuck", *LONG_JOB)
    udp.until("heard")
    (worker := worker_of(own)).suspend()
    udp.send("cancel", "stuck")
    assert udp.until("error")[-1]["code"] == "cancelled"
    done(udp.run("sing", *TUNE))
    assert has_ended(worker)


def test_a_full_disk_leaves_nothing_of_a_lyric_model_that_was_being_prepared(home, tmp_path, monkeypatch, songbridge):
    with small_disk(tmp_path / "assets", 2000):
        monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
        assert "disk" in songbridge(home, "draft", "C | G").stderr
        assert not list((tmp_path / "assets").glob("*/prepared/*/*"))


def test_the_worker_gives_way_to_the_daw(own, udp):
    worker = worker_of(own)
    assert worker.nice() > daemon_process(own).nice()
    assert int(worker.environ()["OMP_NUM_THREADS"]) <= 4
    assert worker.environ()["OMP_WAIT_POLICY"] == "PASSIVE"
