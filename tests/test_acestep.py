"""The `acestep` engine, on the real pipeline class. The first eight tests are for what that class gets wrong."""

import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import soundfile
import torch

from bridge.launch import running_daemon
from bridge.protocol import Message
from bridge.requests.commands import REQUESTS
from bridge.work.runner import run
from models.acestep.checkpoint import Checkpoint, Job
from models.acestep.order import Hints, Order
from models.acestep.painter import Painter
from models.errors import InputError
from models.signals import power
from models.warm import warm_models
from tests import hub, recordings
from tests.recordings import FIRST_LINE, ask, band, part, read, saved, vocal
from tests.tiny_acestep import HOP, RATE, save_tiny
from tests.waiting import eventually

NEW = "You dance across the water"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {variant: save_tiny(tmp_path_factory.mktemp("model"), variant) for variant in ("base", "turbo")}


def watched(pipeline):
    """What its networks are given and give, call by call."""
    seen = SimpleNamespace(texts=[], lyrics=[], contexts=[], encoded=[], decoded=[], hooks=[])
    seen.hooks = [
        pipeline.text_encoder.embed_tokens.register_forward_pre_hook(
            lambda _, given: (seen.lyrics if len(seen.texts) > len(seen.lyrics) else seen.texts).append(
                "".join(pipeline.tokenizer.convert_ids_to_tokens(given[0][0])).replace("Ġ", " ").replace("Ċ", "\n")
            )
        ),
        pipeline.transformer.register_forward_pre_hook(
            lambda _, __, given: seen.contexts.append(given["context_latents"][0]), with_kwargs=True
        ),
        pipeline.vae.encoder.register_forward_pre_hook(lambda _, given: seen.encoded.append(given[0][0])),
        pipeline.vae.decoder.register_forward_hook(lambda _, given, made: seen.decoded.append((given[0][0], made[0]))),
    ]
    return seen


@pytest.fixture
def painter(folders):
    painter = Painter(Checkpoint(str(folders["turbo"])), torch.device("cpu"))
    painter.seen = watched(painter.pipeline)
    return painter


def repaint(seconds=12.0, span=(4.0, 8.0), rate=RATE, recorded=None, channels=2):
    source = np.random.default_rng(0).uniform(-0.89, 0.89, (round((recorded or seconds) * rate), channels))
    samples = tuple(round(second * rate) for second in span)
    return Order(Job.REPAINT, "folk", "[verse]\nla", Hints(), rate, round(seconds * rate), source.astype("f4"), samples)


def paint(painter, order, seed=0):
    return painter.paint(order, seed, lambda _: None)


def painted_frames(seen):
    frames = np.flatnonzero(seen.contexts[-1][:, -1])
    return frames[0], frames[-1] + 1


def test_the_span_is_painted_between_the_song_itself(painter):
    paint(painter, repaint())
    ((latents, _),), source = painter.seen.decoded, painter.seen.encoded[0]
    is_kept = torch.isclose(latents, painter.pipeline.vae.encode(source[None]).latent_dist.mode()[0], atol=1e-5).all(0)
    assert is_kept[:100].all() and is_kept[200:].all() and not is_kept[100:200].any()


def test_a_faint_result_stays_faint(painter):
    loud = paint(painter, order := repaint())
    assert power(paint(painter, replace(order, source=order.source / 100))) == pytest.approx(
        power(loud) / 1e4, rel=0.01
    )
    painter.pipeline.vae.decoder.register_forward_hook(lambda _, __, made: made / 1000)
    assert power(paint(painter, order)) == pytest.approx(power(loud) / 1e6, rel=0.01)


def test_a_span_past_the_end_extends_the_source(painter):
    samples = paint(painter, repaint(20, span=(12, 20), recorded=12))
    assert painted_frames(painter.seen) == (300, 500) and len(samples) == 20 * RATE and samples[-RATE:].any()


def test_the_model_is_told_the_true_duration(painter):
    paint(painter, repaint(17))
    assert "duration: 17 seconds" in painter.seen.texts[0]


def test_a_seed_repeats_whatever_the_global_generator_holds_and_leaves_it_alone(painter):
    torch.manual_seed(1)
    first, following = paint(painter, repaint()), torch.rand(1)
    assert np.array_equal(paint(painter, repaint()), first)
    assert not np.array_equal(paint(painter, repaint(), seed=1), first)
    assert following == torch.rand(1, generator=torch.Generator().manual_seed(1))


def test_a_long_song_is_decoded_in_tiles(painter):
    samples = paint(painter, replace(repaint(70), job=Job.COMPOSE, source=None, span=None))
    assert len(samples) == 70 * RATE and max(latents.shape[1] for latents, _ in painter.seen.decoded) <= 512


@pytest.mark.parametrize(
    ("span", "frames"), [((4.03, 8.01), (100, 201)), ((1.16, 4.6), (29, 115)), ((8, 12.03), (200, 301))]
)
def test_no_sample_of_the_span_is_lost_to_rounding(painter, span, frames):
    order = repaint(12.03, span)
    assert len(paint(painter, order)) == order.length and painted_frames(painter.seen) == frames
    assert painter.seen.encoded[0].shape[1] == 301 * HOP


def test_a_short_mono_source_at_another_rate_is_converted(painter):
    samples = paint(painter, repaint(6, (1, 5), rate=44_100, channels=1))
    assert samples.shape == (6 * 44_100, 2) and painted_frames(painter.seen) == (25, 125)
    heard = painter.seen.encoded[0]
    assert heard.shape == (2, 10 * RATE) and heard[:, 6 * RATE - 9].all() and not heard[:, 6 * RATE :].any()


@pytest.mark.parametrize("option", ["sound", "lyrics"])
def test_text_that_the_pipeline_would_cut_is_refused(painter, option):
    with pytest.raises(InputError, match=f"{option}: ACE-Step reads"):
        paint(painter, replace(repaint(), **{option: "la " * 1000}))


def test_when_memory_is_short_it_offloads_and_gives_the_same(painter):
    expected = paint(painter, repaint())

    def need_room(*_):
        if not painter.is_offloaded:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    painter.pipeline.transformer.register_forward_pre_hook(need_room)
    assert np.array_equal(paint(painter, repaint()), expected) and hasattr(painter.pipeline.transformer, "_hf_hook")


@pytest.fixture
def studio(home, folders):
    """A home in which ACE-Step is set up, and what its networks see."""
    seen = watched(warm_models("cpu").painter(Checkpoint(str(folders["base"]))).pipeline)
    yield replace(home, acestep=str(folders["base"])), seen
    for hook in seen.hooks:
        hook.remove()


def edit(settings, folder, samples, start, end, **options):
    audio = saved(folder / "song.wav", samples)
    return ask(settings, "edit", audio=audio, start=start, end=end, seed=1, out=folder, **options)


@pytest.mark.parametrize(
    ("samples", "span", "source", "change", "instruction", "lyrics"),
    [
        (lambda: vocal() + band(), (9.6, 14.4), "mix", "both", "Repaint", ["the river", "is shining", NEW]),
        (lambda: vocal() + band(), (28.8, 33), "mix", "vocal", "Repaint", [f"[verse]\n{NEW}"]),
        (lambda: vocal() + band(), FIRST_LINE, "mix", "vocal", "Generate the VOCALS track", [NEW]),
        (band, (9.6, 14.4), "accompaniment", "vocal", "Generate the VOCALS track", [f"[verse]\n{NEW}"]),
        (band, (9.6, 14.4), "accompaniment", "accompaniment", "Repaint", ["[Instrumental]"]),
        (vocal, FIRST_LINE, "vocal", "accompaniment", "Complete the input track with DRUMS", ["[Instrumental]"]),
    ],
)
def test_auto_gives_each_edit_to_its_task(studio, tmp_path, samples, span, source, change, instruction, lyrics):
    (settings, seen), words = studio, {"lyrics_text": NEW, "new_tune": 1} if change != "accompaniment" else {}
    replies = edit(settings, tmp_path, old := samples(), *span, source=source, change=change, **words)
    new, (first, stop) = read(replies["take"][0]["audio"]), (round(s * recordings.RATE) for s in span)
    assert replies["engine"][0]["engine"] == replies["done"][0]["engine"] == "acestep"
    assert np.array_equal(new[:first], old[:first]) and np.array_equal(new[stop:], old[stop:])
    assert new.shape == (max(len(old), stop), old.shape[1]) and not np.array_equal(part(new, *span), part(old, *span))
    assert instruction in seen.texts[0] and re.search(".*".join(map(re.escape, lyrics)), seen.lyrics[0], re.DOTALL)
    assert source == "vocal" or "bpm: 100\n- timesignature: 4\n- keyscale: C major" in seen.texts[0]
    fractions = [values["fraction"] for values in replies["progress"]]
    assert fractions == sorted(fractions) and len(fractions) > 50


@pytest.mark.parametrize(
    ("span", "options", "reason"),
    [
        (FIRST_LINE, {}, "only it keeps the tune"),
        ((0.2, 2.9), {"new_tune": 1}, "3 to 90 seconds"),
        (FIRST_LINE, {"new_tune": 1, "voice": "low", "sound": "soul"}, "cannot follow --voice"),
    ],
)
def test_auto_says_why_it_takes_stems(studio, tmp_path, span, options, reason):
    replies = edit(studio[0], tmp_path, vocal(), *span, source="vocal", lyrics_text="You dance", **options)
    assert replies["done"][0]["engine"] == "stems" and reason in replies["engine"][0]["reason"] and not studio[1].texts
    assert ("sound" in options) == any("no use for --sound" in each["text"] for each in replies.get("notice", []))


def test_a_turbo_checkpoint_is_refused_a_track_and_auto_passes_it_over(home, folders, tmp_path):
    settings, options = replace(home, acestep=str(folders["turbo"])), {"source": "accompaniment", "lyrics_text": NEW}
    refusal = edit(settings, tmp_path, band(), 2.4, 7.2, engine="acestep", **options)["error"][0]
    assert "turbo checkpoints cannot add a vocal" in refusal["text"] and not home.takes.exists()
    assert edit(settings, tmp_path, band(), 2.4, 7.2, **options)["done"][0]["engine"] == "stems"
    with pytest.raises(InputError, match="sft checkpoints cannot add a backing"):
        Checkpoint("own/acestep-v15-sft").check(Job.ADD_BACKING)


def test_a_song_is_composed_with_its_hints_filled_in(studio):
    settings, seen = studio
    replies = ask(settings, "compose", lyrics_text=f"Verse 1:\n{NEW}\n\n[Hook]\nHold on\n[Hook]", meter="3/4", seed=2)
    seconds = soundfile.info(replies["take"][0]["audio"]).duration
    assert replies["take"][0].keys() == {"take", "stage", "text", "audio"} and "N/A" not in seen.texts[0]
    assert "timesignature: 3" in seen.texts[0] and f"duration: {int(seconds)} seconds" in seen.texts[0]
    assert f"[intro]\n\n[verse]\n{NEW}\n\n[chorus]\nHold on\n\n[chorus]\nHold on\n\n[outro]" in seen.lyrics[0]


def test_cancelling_stops_at_the_next_step_and_decodes_nothing(studio):
    settings, seen = studio
    final = run(
        REQUESTS["compose"].parse({"lyrics_text": NEW}), settings, lambda _: None, lambda: len(seen.contexts) > 2
    )
    assert final.values["code"] == "cancelled" and len(seen.contexts) == 3
    assert not seen.decoded and not settings.takes.exists()


def test_half_a_checkpoint_is_not_set_up(home, folders, tmp_path):
    next(shutil.copytree(folders["base"], folder := tmp_path / "half").glob("vae/*.safetensors")).unlink()
    replies = ask(home, "compose", lyrics_text=NEW, engine="acestep", checkpoint=str(folder))
    assert "is not a whole ACE-Step" in replies["error"][0]["text"]
    assert ask(replace(home, acestep=str(folder)), "compose", lyrics_text=NEW)["done"][0]["engine"] == "stems"


_FULL_GPU = """
import sys
if "--multiprocessing-fork" in sys.orig_argv:
    import os, torch
    def fill(module, given):
        if type(module).__name__.startswith("AceStep") and os.path.exists({flag!r}):
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    torch.nn.modules.module.register_module_forward_pre_hook(fill)
"""


def test_a_daemon_asks_before_downloading_and_outlives_a_stopped_download_and_a_full_gpu(
    home, folders, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(_FULL_GPU.format(flag=str(full := tmp_path / "full")))
    values = {"lyrics_text": NEW, "engine": "acestep", "checkpoint": "own/tiny"}
    with hub.serving(folders["turbo"]) as server:
        for name, value in {"HF_ENDPOINT": server.url, "HF_HOME": tmp_path / "hub", "PYTHONPATH": tmp_path}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        with running_daemon(replace(home, lyrics_model=str(tmp_path))) as client:
            *_, refusal = client.ask(Message("compose", values))
            assert refusal.values["field"] == "download" and "GB" in refusal.values["text"] and not server.fetched

            server.flowing.clear()
            with closing(client.ask(Message("compose", values | {"download": 1}))) as replies:
                next(reply for reply in replies if "Downloading" in reply.values.get("text", ""))
                eventually(lambda: server.fetched)
                children = psutil.Process(client.pong["process"]).children(recursive=True)
                (downloader,) = (child for child in children if "own/tiny" in child.cmdline())
            downloader.wait(20)

            server.flowing.set()
            full.touch()
            keyboard, terminal = pty.openpty()
            os.write(keyboard, b"y\n")
            command = [Path(sys.executable).with_name("songbridge"), "compose"]
            command += [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
            result = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
            assert "Download it now?" in result.stdout and "The GPU ran out of memory" in result.stderr

            full.unlink()
            *_, final = client.ask(Message("compose", values))
            assert final.kind == "done", final
