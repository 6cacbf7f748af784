"""`train songeditor`, from a folder of songs to a checkpoint that sings."""

import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file

from bridge.cli import main
from models.errors import InputError
from models.songeditor import script
from models.songeditor.script import FRAME_RATE
from models.songeditor.tokenizer import Track
from models.training.muon import Muon
from models.training.songeditor.course import Course
from models.training.songeditor.recipes import TINY
from models.training.songeditor.shelf import Shelved
from models.training.songeditor.spans import Lesson, span_of
from tests.recordings import BEAT, LINES, ask, band, part, saved, vocal

STAGES = ("generator", "decoder")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The songs, a run on two processes, and what it printed."""
    data, out = tmp_path_factory.mktemp("songs"), tmp_path_factory.mktemp("run")
    saved(data / "Zoë's song.flac", part(vocal() + band(), 0, 12), "PCM_16")
    (data / "Zoë's song.txt").write_text(f"[Chorus]\n{LINES[1][0]}\nThese words are never sung\n{LINES[9][0]}\n")
    saved(data / "tune.accompaniment.wav", part(band(), 0, 6))
    (data / "broken.wav").write_text("not audio")
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    command = [sys.executable, *launch, "-m", "bridge", "train", "songeditor", data, "--out", out, "--config", "tiny"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr[-3000:]
    return data, out, result.stdout


def alone(data, out, say=lambda text: None, recipe=TINY):
    Course(recipe, out, Accelerator(cpu=True), say).run(data, None, lambda path: path.read_text())
    return [load_file(out / f"{stage}.safetensors") for stage in STAGES]


def prepared_copy(out, path):
    return shutil.copytree(out, path, ignore=shutil.ignore_patterns(*(f"{stage}.*" for stage in STAGES)))


def test_the_pipeline_drops_what_is_not_sung_and_times_the_rest(trained):
    _, out, said = trained
    assert "Zoë's song: kept 2 of 3 lines" in said and "broken: skipped" in said and "tune: no lyrics" in said
    song = Shelved(out / "recorded", "Zoë's song")
    entries, edges = song.script
    vowels = script.is_vowel(entries[:, 0])
    assert song.is_separated and set(entries[vowels, 1]) == {script.Tag.CHORUS}
    beats = [first + syllable for first in LINES for syllable in range(7)]
    assert np.median(np.abs(edges[:-1][vowels] / FRAME_RATE - BEAT * np.array(beats))) < 0.08


def test_two_processes_learn_what_one_does_and_a_stopped_run_resumes(trained, tmp_path):
    data, out, said = trained
    whole, heard = alone(data, prepared_copy(out, tmp_path / "whole")), []

    def stop_once(text):
        heard.append(text)
        if "step 10 of" in text:
            raise KeyboardInterrupt

    for _ in STAGES:
        with pytest.raises(KeyboardInterrupt):
            alone(data, tmp_path / "stopped" if heard else prepared_copy(out, tmp_path / "stopped"), stop_once)
    resumed = alone(data, tmp_path / "stopped", heard.append)
    assert "on 2 processes" in said and sum("from step 10" in text for text in heard) == 2
    for stage, one, again in zip(STAGES, whole, resumed, strict=True):
        two = load_file(out / f"{stage}.safetensors")
        assert all(torch.equal(one[name], again[name]) for name in one)
        zeroed = "blocks.0.feed.out.weight"  # it starts at 0, so all of it is learned
        assert (one[zeroed] - two[zeroed]).float().norm() < 0.1 * one[zeroed].float().norm()


def test_the_checkpoint_composes(trained, home):
    replies = ask(home, "compose", lyrics_text="Hello again", engine="songeditor", checkpoint=str(trained[1]))
    assert replies["done"][0]["takes"] == 1 and "notice" not in replies


def test_a_folder_of_another_run_is_refused(trained):
    with pytest.raises(InputError, match="holds a run on other songs"):
        alone(*trained[:2], recipe=replace(TINY, own_songs=3))


def test_a_batch_that_leaves_a_process_idle_is_refused(tmp_path):
    with pytest.raises(InputError, match="give 5 or more"):
        Course(TINY, tmp_path, SimpleNamespace(num_processes=5), print).run(tmp_path, None, None)


def test_a_full_gpu_names_the_option_that_helps(home, tmp_path, monkeypatch, capsys):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Course, "run", full)
    assert main(["train", "songeditor", str(tmp_path)]) == 1
    assert "at_once: the GPU ran out of memory" in capsys.readouterr().err


def test_force_smoothing_runs_on_into_the_sequel_and_conditions_are_dropped(trained):
    song, chance, shape = Shelved(trained[1] / "own", "00000"), np.random.default_rng(0), TINY.decoder
    lesson = Lesson(50, 30, 20, True, Track.VOCAL, False)
    for smoothing in (0, 1):
        spans = [span_of(song, lesson, shape, smoothing, chance) for _ in range(200)]
        for span in spans:
            sequel = span.frames[len(span.prompt.source) :]
            assert np.array_equal(sequel, span.prompt.after[: shape.overrun * smoothing])
        assert 0.1 < np.mean([not len(span.prompt.entries) for span in spans]) < 0.3
    lessons = [Lesson.drawn(shape, chance) for _ in range(300)]
    assert 0.1 < np.mean([not each.has_style for each in lessons]) < 0.3
    assert {each.track for each in lessons} == set(Track)


def test_muon_steps_as_torchs_does():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(shape)) for shape in ((8, 24), (24, 8), (8, 24))]
    theirs = [torch.nn.Parameter(matrix.detach().clone()) for matrix in ours]
    optimizers = Muon(ours, 0.1), torch.optim.Muon(theirs, 0.1, 0.1, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    for group in optimizers[0].param_groups:
        group["lr"] = 0.1
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn(one.shape)
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.01, rtol=0)
