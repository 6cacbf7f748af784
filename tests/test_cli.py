import subprocess
import sys

import pytest

from bridge.cli import main
from tests.making import sung

LYRICS = "We left the porch light on\nI’m waitin’ for 2 hours\n"


def test_the_demo_drafts_through_a_daemon_and_stops_it(home, songbridge, tmp_path):
    result = songbridge(home, "demo", "--out", "takes", "--seed", 1)
    assert result.returncode == 0, result.stderr
    assert "C | G | Am | F" in result.stdout
    assert (tmp_path / "takes/take-1.txt").read_text().splitlines()[0] in result.stdout
    assert all(lyric for _, lyric in sung(tmp_path / "takes/take-1.mid"))
    assert all(f"take-1.{kind}" in result.stdout for kind in ("wav", "preview.wav", "svg"))
    assert not home.port_file.exists()


def test_a_command_gives_the_same_take_with_and_without_a_daemon(daemon, home, songbridge, song, tmp_path):
    for settings in (daemon, home):
        result = songbridge(settings, "draft", song, "--bars", "1-4", "--theme", "rain", "--seed", 5, "--out", "out")
        assert result.returncode == 0, result.stderr
    for kind in ("mid", "wav"):
        assert (tmp_path / f"out/take-1.{kind}").read_bytes() == (tmp_path / f"out/take-2.{kind}").read_bytes()


@pytest.mark.parametrize("arguments", [["--help"], ["vary", "--help"], ["draft", "C | G", "--no-lyrics"]])
def test_help_and_handing_over_do_not_import_torch(daemon, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bridge", *arguments]
    result = subprocess.run(command, env=daemon.as_environment(), capture_output=True, text=True, check=True)
    assert "argparse" in result.stderr
    assert "torch" not in result.stderr


def test_singing_needs_no_daemon_and_no_torch(home, tmp_path):
    notes = ["--notes", "1 1 C3, 2 1 E3, 3 2 G3", "--lyrics-text", "hello to Zorb", "--takes", "2", "--out", tmp_path]
    command = [sys.executable, "-X", "importtime", "-m", "bridge", "sing", *notes]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "torch" not in result.stderr
    assert "Line 1 has 4 syllables for 3 notes: 1 split." in result.stdout
    assert "voice: low" in result.stdout
    assert (tmp_path / "take-1.wav").read_bytes() != (tmp_path / "take-2.wav").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sing", "--notes", "0 1 60", "--voice", "tenor"], "voice: 'tenor' is unknown"),
        (["sing", "--notes", "0 1 60", "--voice", "."], "holds 0 .onnx files"),
        (["sing", "--notes", "0 1 60", "--sample-rate", "44.1"], "sample_rate: "),
        (["sing", "--notes", "0 1 60", "--expression", "nan"], "expression: "),
        (["sing", "--notes", "19000 1 60"], "melody: a guide vocal must end within 90 minutes"),
        (["draft", "C | G", "--bars", "4000-4001", "--no-lyrics"], "add --no-sing"),
        (["draft", "C | G", "--no-lyrics", "--soundfont", __file__], "cannot be read as a SoundFont"),
    ],
)
def test_what_cannot_be_sung_is_refused_before_any_work(home, capsys, arguments, message):
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert not home.takes.exists()


def test_own_lyrics_from_a_windows_file_are_kept(home, song, tmp_path):
    (tmp_path / "words.txt").write_text(LYRICS, encoding="utf-8-sig", newline="\r\n")
    assert main(["draft", str(song), "--lyrics", str(tmp_path / "words.txt"), "--no-sing", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "take-1.txt").read_text(encoding="utf-8") == LYRICS
    lyrics = [lyric for _, lyric in sung(tmp_path / "take-1.mid") if lyric != "-"]
    assert " ".join(lyrics) == "We left the porch light on I'm wai- tin' for two ho- urs"


def test_a_song_as_people_type_it_gives_the_same_take_as_a_clean_one(home, tmp_path):
    clean = "[verse]\nI'm beautiful at twenty one\nThe café is closed\n[chorus]\nHold on\n"
    clean += "[verse]\nWe wait\nAll night\n[chorus]"
    typed = "\ufeffVerse 1:\r\nI’m beau-ti-ful at 21\r\n\r\nTHE CAFE\u0301 IS CLOSED\r\n\r\nCHORUS\r\n“Hold on”\r\n"
    typed += "\r\nVerse 2:\r\nWe wait\r\nAll night\r\n\r\n(Repeat chorus)\r\n\r\n"
    for text in (clean, typed):
        (words := tmp_path / "words.txt").write_bytes(text.encode())
        assert main(["draft", "C | G", "--lyrics", str(words), "--seed", "1", "--out", str(tmp_path)]) == 0
    for kind in ("mid", "wav"):
        assert (tmp_path / f"take-1.{kind}").read_bytes() == (tmp_path / f"take-2.{kind}").read_bytes()


def test_a_foreign_line_among_english_ones_is_reported(home, capsys):
    words = (
        "I walked along the river\nAnd thought of you all night\nTe quiero con toda mi alma\nUntil the morning light"
    )
    assert main(["draft", "C | G", "--lyrics-text", words, "--no-sing"]) == 0
    assert '"Te quiero con toda mi alma" is not English' in capsys.readouterr().out


def test_earlier_files_in_the_out_folder_are_never_replaced(home, tmp_path):
    (tmp_path / "take-1.txt").write_text("mine")
    assert main(["draft", "C | G", "--no-lyrics", "--no-sing", "--takes", "2", "--out", str(tmp_path)]) == 0
    assert main(["sing", str(tmp_path / "take-2.mid"), "--out", str(tmp_path)]) == 0
    names = sorted(path.name.removeprefix("take-") for path in tmp_path.glob("*take-*"))
    assert names == ["1.txt", "2.mid", "2.svg", "3.mid", "3.svg", "4.wav"]
    assert (tmp_path / "take-1.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--lyrics", LYRICS.encode("utf-16"), "lyrics: given is not plain UTF-8 text"),
        ("--lyrics", b"{\\rtf1 hello}", "lyrics: given is not plain UTF-8 text"),
        ("--lyrics", b"", "lyrics: there are no words"),
        ("--out", b"", "out: "),
        ("--melody-model", b"weights", "melody_model: "),
    ],
    ids=["UTF-16", "RTF", "empty", "out is a file", "not a model"],
)
def test_an_unusable_file_is_named(home, song, tmp_path, capsys, option, content, message):
    (tmp_path / "given").write_bytes(content)
    assert main(["draft", str(song), option, str(tmp_path / "given")]) == 1
    assert f"songbridge: {message}" in capsys.readouterr().err
    assert not home.takes.exists()


def test_a_file_that_cannot_be_used_is_refused_before_torch_is_imported(home):
    command = [sys.executable, "-X", "importtime", "-m", "bridge", "draft", "x" * 300 + ".wav"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "songbridge: accompaniment: " in result.stderr
    assert "torch" not in result.stderr
