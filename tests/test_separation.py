from functools import partial

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.cli import main
from models.audio import open_recording
from models.opus import checksum
from models.separating import separate, vocal_of
from models.separation import demucs
from models.separation.network import TINY, Separator
from models.training.separator import Plan, train_separator
from tests.making import comping, note_events, raw_midi

LYRICS = "We left the porch light on\nIn case you changed your mind"


@pytest.fixture(scope="module")
def separator():
    return Separator.load()


def band(seconds, rate):
    """Plucked chords, to the left and right."""
    times = np.arange(round(seconds * rate)) / rate
    pitches = [(110, 220, 277), (165, 330, 415)]
    tones = [sum(np.sin(2 * np.pi * n * hz * times) / n**1.5 for hz in own for n in range(1, 9)) for own in pitches]
    return (0.03 * np.exp(-5 * (times % 0.6)) * (np.array([[1, 0.6], [0.6, 1]]) @ tones)).T.astype(np.float32)


@pytest.mark.parametrize(("rate", "channels"), [(22_050, 1), (48_000, 2), (192_000, 2)])
def test_a_voice_is_taken_out_of_a_mix_at_any_rate(home, tmp_path, rate, channels):
    draft = ["draft", "A | E | D | A", "--lyrics-text", LYRICS, "--seed", "1", "--sample-rate", str(rate)]
    assert main([*draft, "--out", str(tmp_path)]) == 0
    voice = soundfile.read(tmp_path / "take-1.wav", dtype="float32", always_2d=True)[0].repeat(channels, axis=1)
    mix = voice + band(len(voice) / rate, rate)[:, :channels] * 2
    soundfile.write(song := tmp_path / "Zoë's mix.wav", mix, rate, "FLOAT")
    assert main(["separate", str(song), "--out", str(tmp_path)]) == 0
    (vocal, its_rate), (rest, _) = (
        soundfile.read(tmp_path / f"{n}.wav", always_2d=True) for n in ("vocal", "accompaniment")
    )
    assert (its_rate, vocal.shape) == (rate, mix.shape)
    assert np.abs(vocal + rest - mix).max() < 1e-6
    assert np.square(vocal - voice).sum() < np.square(mix - voice).sum() / 4
    with soundfile.SoundFile(tmp_path / "vocal.wav") as file:
        assert "Songbridge" in file.comment


@settings(max_examples=15)
@given(
    st.sampled_from([1, 2, 255, 4000, 47_999, 48_000, 48_001, 52_000, 96_000, 100_001]),
    st.integers(1, 2),
    st.sampled_from([0, 1e-6, 4]),
)
def test_the_stems_add_up_to_any_input_and_stay_in_bounds(tmp_path_factory, separator, length, channels, level):
    folder = tmp_path_factory.mktemp("stems")
    noise = level * np.random.default_rng(length).uniform(-1, 1, (length, channels))
    soundfile.write(folder / "in.wav", noise, 8000, "FLOAT")
    with open_recording(folder / "in.wav") as file:
        separate(file, partial(vocal_of, model=separator), folder / "a.wav", folder / "b.wav")
    vocal, rest = (soundfile.read(folder / name, always_2d=True)[0] for name in ("a.wav", "b.wav"))
    assert vocal + rest == pytest.approx(noise, abs=1e-5)
    assert np.abs(vocal).max() <= 2 * level


def test_the_level_of_a_recording_changes_nothing(separator):
    music = band(2, 44_100)
    assert vocal_of(music / 256, 44_100, separator) * 256 == pytest.approx(vocal_of(music, 44_100, separator), abs=1e-5)


@pytest.mark.parametrize("name", ["in.aiff", "in.flac", "in.mp3", "in.ogg"])
def test_each_format_goes_through_a_daemon_and_replaces_nothing(daemon, songbridge, tmp_path, name):
    soundfile.write(tmp_path / name, band(1, 44_100), 44_100)
    (tmp_path / "accompaniment.wav").write_text("mine")
    assert "accompaniment-2.wav" in songbridge(daemon, "separate", name, "--out", ".").stdout
    assert soundfile.info(tmp_path / "vocal-2.wav").frames == 44_100
    assert (tmp_path / "accompaniment.wav").read_text() == "mine"


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (None, 0, "cannot be read as audio"),
        (np.zeros(0), 48_000, "holds no sound"),
        (np.zeros((9, 6)), 48_000, "has 6 channels"),
        (np.zeros(9), 384_000, "is at 384000 Hz"),
        (np.append(np.zeros(60_000), np.nan), 8000, "cannot be decoded past 6 seconds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_audio_is_refused_with_its_cause(home, tmp_path, capsys, samples, rate, cause):
    path = tmp_path / "in.wav"
    path.write_text("not audio") if samples is None else soundfile.write(path, samples, rate, "FLOAT")
    assert main(["separate", str(path)]) == 1
    assert f"audio: in.wav {cause}" in capsys.readouterr().err
    assert not list(home.takes.glob("*/*.wav"))


def test_opus_that_is_stamped_as_ffmpeg_does_reads_as_a_clean_file(tmp_path):
    soundfile.write(clean := tmp_path / "clean.opus", band(6, 48_000), 48_000, "OPUS", format="OGG")
    pages = [bytearray(b"OggS" + page) for page in clean.read_bytes().split(b"OggS")[1:]]
    for page in pages[4:-1]:
        page[6:14], page[22:26] = (int.from_bytes(page[6:14], "little") - 1).to_bytes(8, "little"), bytes(4)
        page[22:26] = checksum(bytes(page))
    (stamped := tmp_path / "stamped.opus").write_bytes(b"".join(pages))
    with pytest.raises(soundfile.LibsndfileError):
        soundfile.read(stamped)
    with open_recording(stamped) as file:
        assert np.array_equal(file.read(), soundfile.read(clean)[0])
    assert stamped.read_bytes() == b"".join(pages)


@pytest.mark.parametrize("channels", [1, 2])
def test_demucs_is_used_only_by_name_and_states_its_terms(home, tmp_path, capsys, monkeypatch, channels):
    monkeypatch.setattr(demucs, "load", partial(demucs.load, model="demucs_unittest"))
    soundfile.write(song := tmp_path / "song.wav", band(1, 22_050)[:, :channels], 22_050, "FLOAT")
    assert main(["separate", str(song), "--separator", "Demucs", "--out", str(tmp_path)]) == 0
    assert "for research only" in capsys.readouterr().out
    vocal, rest = (soundfile.read(tmp_path / f"{name}.wav")[0] for name in ("vocal", "accompaniment"))
    assert vocal.any() and vocal + rest == pytest.approx(soundfile.read(song)[0], abs=1e-6)


def test_an_interrupted_run_ends_with_the_weights_of_a_whole_one(home, tmp_path):
    for number, folder in enumerate(["voices", "voices", "music", "music"]):
        (tmp_path / folder).mkdir(exist_ok=True)
        soundfile.write(tmp_path / folder / f"{number}.flac", band(2 + number, 22_050), 22_050)
    plan, cpu = Plan(4, batch_size=2, save_every=2, shape=TINY), torch.device("cpu")

    def interrupt(text):
        if text.startswith("step"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_separator(tmp_path, tmp_path / "stopped", plan, cpu, interrupt)
    resumed, whole = (train_separator(tmp_path, tmp_path / name, plan, cpu, print) for name in ("stopped", "whole"))
    assert all(map(torch.equal, Separator.load(resumed).parameters(), Separator.load(whole).parameters()))
    assert main(["separate", str(tmp_path / "music" / "2.flac"), "--separator", str(whole)]) == 0


def test_training_names_what_its_folder_lacks(home, tmp_path, capsys):
    assert main(["train", "separator", str(tmp_path)]) == 1
    assert "voices needs two recordings or more" in capsys.readouterr().err
    (tmp_path / "music").mkdir()
    (tmp_path / "music" / "song.mid").write_bytes(raw_midi(note_events(comping("C G"))))
    (tmp_path / "voices").mkdir()
    for name in "ab":
        soundfile.write(tmp_path / "voices" / f"{name}.wav", band(2, 8000), 8000)
    assert main(["train", "separator", str(tmp_path)]) == 1
    assert "no .sf2 file" in capsys.readouterr().err
