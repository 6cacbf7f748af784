import random
import re

import mido
import numpy as np
import pytest
import safetensors.torch
import torch

from bridge.cli import main
from models.errors import InputError
from models.lyrics.guesser import LETTERS, Guesser
from models.melody.critic import Critic
from models.melody.model import TINY
from models.music.notes import Note
from models.music.prosody import Stress
from models.training.corpora import karaoke, read_songs
from models.training.melody import Plan, train_melody
from models.training.pronunciation import GuesserNetwork
from models.training.song import split_of
from tests.making import comping, note_events, raw_midi, sung

KARAOKE = ["/Hel", "lo", " my", " beautiful", None, " friend,", " to", "night"]
HYPHENATED = ["Hel-", "lo", "my", "beautiful", None, "friend,", "to-", "night"]
CPU = torch.device("cpu")


def karaoke_file(pieces=KARAOKE, kind="text", seed=0):
    """Four lines of eight notes. "beautiful" has only two of them."""
    chance = random.Random(seed)
    tune = [
        Note(8 * line + i / 2, 8 * line + (i + 1) / 2, chance.choice((64, 67, 69)))
        for line in range(4)
        for i in range(8)
    ]
    words = [
        (note.start, mido.MetaMessage(kind, text=piece)) for note, piece in zip(tune, pieces * 4, strict=True) if piece
    ]
    busy_piano = [Note(i / 4, (i + 1) / 4, 48 + 7 * (i % 2)) for i in range(128)]
    header = [(0, mido.MetaMessage(kind, text="@TA song"))]
    return raw_midi(header + words, note_events(comping("C G Am F") + busy_piano), note_events(tune, channel=3))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("karaoke")
    for seed, name in enumerate(a + b for a in "abcdef" for b in "abcd"):
        (folder / f"{name}.kar").write_bytes(karaoke_file(seed=seed))
    (folder / "broken.mid").write_bytes(b"not MIDI")
    return folder


@pytest.mark.parametrize(("pieces", "kind"), [(KARAOKE, "text"), (KARAOKE, "lyrics"), (HYPHENATED, "lyrics")])
def test_the_vocal_is_found_by_its_lyrics_and_gets_a_note_a_syllable(tmp_path, pieces, kind):
    (tmp_path / "song.mid").write_bytes(karaoke_file(pieces, kind))
    song = karaoke.read(tmp_path / "song.mid")
    assert set(song.pitches) == {64, 67, 69}
    assert [len(line) for line in song.lines] == [9] * 4
    assert [syllable.starts_word for syllable in song.syllables[:9]] == [1, 0, 1, 1, 0, 0, 1, 1, 0]
    assert song.syllables[1].stress == Stress.PRIMARY


def test_versions_of_one_song_share_a_split(tmp_path):
    for name in ("The Rose.mid", "rose.2.mid", "ROSE (3).kar"):
        (tmp_path / name).write_bytes(karaoke_file())
    assert [song.split for song in read_songs(tmp_path, print)] == [split_of("rose")] * 3


def test_an_interrupted_run_resumes_to_the_same_weights(folder, tmp_path):
    songs, plan = list(read_songs(folder, print)), Plan(steps=20, save_every=10, batch_size=4, shape=TINY)
    whole = train_melody(songs, tmp_path / "whole", plan, CPU, print)

    def interrupt(line):
        if line.startswith("step 10"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_melody(songs, tmp_path / "resumed", plan, CPU, interrupt)
    lines = []
    resumed = train_melody(songs, tmp_path / "resumed", plan, CPU, lines.append)
    assert lines[0].endswith("starting at step 10")
    torch.testing.assert_close(*(safetensors.torch.load_file(path) for path in (whole, resumed)), rtol=0, atol=0)
    with pytest.raises(InputError, match="other songs or settings"):
        train_melody(songs[1:], tmp_path / "resumed", plan, CPU, print)


def test_a_model_trained_on_a_users_folder_learns_it_and_drafts(folder, home, tmp_path, capsys):
    assert main(["train", "melody", str(folder), "--tiny", "--steps", "200", "--out", str(tmp_path)]) == 0
    assert "skipped broken.mid: is not a MIDI file" in capsys.readouterr().out
    weights = str(tmp_path / "melody.safetensors")
    assert (
        main(
            ["draft", "C | G | Am | F", "--no-lyrics", "--melody-model", weights, "--out", str(tmp_path), "--seed", "0"]
        )
        == 0
    )
    assert np.mean([pitch in (64, 67, 69) for pitch, _ in sung(tmp_path / "take-1.mid")]) > 0.7


def test_the_pronunciation_network_can_be_rebuilt(home, tmp_path):
    assert main(["train", "pronunciation", "--steps", "150", "--out", str(tmp_path)]) == 0
    guesser, network = Guesser.load(tmp_path / "guesser.safetensors"), GuesserNetwork()
    network.load_state_dict(safetensors.torch.load_file(tmp_path / "guesser.safetensors"))
    trained = network(torch.tensor([list(map(LETTERS.index, "bandit"))]))[0].detach()
    assert guesser.logits("bandit") == pytest.approx(trained.numpy(), abs=1e-3)
    assert guesser.guess("bandit")[0] == "B"


def test_the_usage_table_counts_how_far_words_stand_from_a_stop(home, tmp_path):
    (tmp_path / "gutenberg-verse").mkdir()
    (tmp_path / "gutenberg-verse/book.txt").write_text("I wait for the night,\nAnd the night is long.\n")
    assert main(["train", "usage", str(tmp_path), "--out", str(tmp_path)]) == 0
    assert (tmp_path / "usage.tsv").read_text() == "night\t2\t1\t0\t1\t0\nthe\t2\t0\t1\t0\t1\n"


def test_a_critic_learns_to_tell_its_songs_from_drafts(home, folder, tmp_path, capsys):
    assert main(["train", "critic", str(folder), "--passages", "12", "--out", str(tmp_path)]) == 0
    losses = [float(loss) for loss in re.findall(r"([.\d]+) nats", capsys.readouterr().out)]
    assert min(losses) < losses[0] / 2
    assert Critic.load(tmp_path / "critic.safetensors").shape == Critic.load().shape
