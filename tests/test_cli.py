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
    assert not home.port_file.exists()


def test_a_command_gives_the_same_take_with_and_without_a_daemon(daemon, home, songbridge, song, tmp_path):
    for settings in (daemon, home):
        result = songbridge(settings, "draft", song, "--bars", "1-4", "--theme", "rain", "--seed", 5, "--out", "out")
        assert result.returncode == 0, result.stderr
    assert (tmp_path / "out/take-1.mid").read_bytes() == (tmp_path / "out/take-2.mid").read_bytes()


@pytest.mark.parametrize("arguments", [["--help"], ["draft", "C | G", "--no-lyrics"]])
def test_help_and_handing_over_do_not_import_torch(daemon, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bridge", *arguments]
    result = subprocess.run(command, env=daemon.as_environment(), capture_output=True, text=True, check=True)
    assert "pydantic" in result.stderr
    assert "torch" not in result.stderr


def test_own_lyrics_from_a_windows_file_are_kept(home, song, tmp_path):
    (tmp_path / "words.txt").write_text(LYRICS, encoding="utf-8-sig", newline="\r\n")
    assert main(["draft", str(song), "--lyrics", str(tmp_path / "words.txt"), "--no-sing", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "take-1.txt").read_text(encoding="utf-8") == LYRICS
    lyrics = [lyric for _, lyric in sung(tmp_path / "take-1.mid") if lyric != "-"]
    assert " ".join(lyrics) == "We left the porch light on I'm wai- tin' for two ho- urs"


def test_earlier_files_in_the_out_folder_are_never_replaced(home, tmp_path):
    (tmp_path / "take-1.txt").write_text("mine")
    assert main(["draft", "C | G", "--no-lyrics", "--takes", "2", "--out", str(tmp_path)]) == 0
    assert sorted(path.name for path in tmp_path.glob("take-*")) == ["take-1.txt", "take-2.mid", "take-3.mid"]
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
