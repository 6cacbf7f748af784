"""Each limit of docs/limits.md admits what is just within it, and refuses what is just past it by name."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from bridge.daemon.jobs import Inbox, Jobs
from bridge.daemon.worker import Worker
from bridge.requests.commands import REQUESTS
from bridge.work.checks import check_inputs
from bridge.work.inputs import read_lyrics_file
from bridge.work.runner import run
from models.errors import InputError
from models.lyrics.sheet import read_sheet
from models.music.midi import parse_midi
from tests.fuzzing import meta, played, smf
from tests.test_selection import clip, selection

NOTE = played([(0, 1, 60)])
TUNE = "0 1 60, 1 1 62"
SOUND = {"files": ["/a.wav"], "start": 0, "length": 1}


def midi(*tracks):
    return lambda path: (path := path.with_suffix(".mid")).write_bytes(smf(*tracks)) and path


def text(words):
    return lambda path: path.write_bytes(words.encode()) and path


def silence(seconds, rate=8000, channels=1):
    """A WAV file whose samples take no room on the disk."""

    def write(path):
        soundfile.write(path := path.with_suffix(".wav"), np.zeros((0, channels)), rate, "PCM_U8")
        with path.open("r+b") as file:
            file.truncate(44 + (size := round(seconds * rate) * channels))
            file.seek(40)
            file.write(size.to_bytes(4, "little"))
        return path

    return write


def looped(notes):
    return selection(0, 1000, clip(0, 1000, [(0, 1, 60)] * (notes // 1000), loop=[0, 1]))


def request_of(command, options, folder):
    """An option that is a function writes its file."""
    made = {name: value(folder / name) if callable(value) else value for name, value in options.items()}
    return REQUESTS[command].parse(made)


BY_THE_REQUEST = {
    "takes": ("draft", {"chords": "C", "takes": 17}, "from 1 to 16"),
    "typed lyrics": ("compose", {"lyrics_text": "a" * 50_001}, "50,000 characters"),
    "chart": ("chords", {"chords": "C" * 50_001}, "50,000 characters"),
    "tempo map": ("chords", {"chords": "C", "tempo": "9" * 200_001}, "200,000 characters"),
    "any option": ("draft", {"chords": "C", "range": " " * 10_001}, "10,000 characters"),
    "file name": ("separate", {"audio": "/" + "a" * 256}, "255 characters"),
    "region": ("edit", {"audio": "/a.wav", "start": 0, "end": 300.01}, "0.1 to 300 seconds"),
}
BY_READING = {
    "file size": ("draft", {"accompaniment": midi([*NOTE, (0, meta(1, bytes(4_000_000)))])}, "4,000,000 bytes"),
    "late note": ("draft", {"accompaniment": midi(played([(20_000, 1, 60)]))}, "20,000 beats"),
    "huge tick": ("words", {"melody": midi(played([(2**34 // 480, 1, 60)]))}, "20,000 beats"),
    "bars": ("draft", {"notes": "10000 1 60", "meter": "1/4"}, "10,000 bars"),
    "short bars": ("draft", {"accompaniment": midi([(0, meta(0x58, b"\1\6\0\0")), *NOTE])}, "1/32"),
    "tracks": ("draft", {"accompaniment": midi(*[NOTE] * 501)}, "500 tracks"),
    "notes": ("draft", {"accompaniment": midi([(0, b"\x90\x3c\x40")] * 200_001)}, "200,000 notes"),
    "looped notes": ("draft", {"selection": looped(201_000)}, "200,000 notes"),
    "audio clips": ("edit", {"selection": selection(0, 4, sounds=[SOUND] * 2001)}, "at most 2000"),
    "slow project": ("draft", {"selection": selection(0, 4, seconds=[[0, 0], [1, 16]])}, "4 to 2000"),
    "asked bars": ("redo", {"notes": TUNE, "bars": "1-2001"}, "2,000 bars"),
    "late bars": ("draft", {"chords": "C", "bars": "10001"}, "10,000 bars"),
    "lyrics file": ("compose", {"lyrics": text("a\n" * 25_000 + "a")}, "50,000 characters"),
    "large lyrics file": ("compose", {"lyrics": text("a\n" * 500_000)}, "50,000 characters"),
    "line": ("compose", {"lyrics_text": "go " * 41}, "40 syllables"),
    "endless line": ("compose", {"lyrics_text": "korakoba " * 5000}, "1,000 characters"),
    "word": ("compose", {"lyrics_text": "a" * 41}, "40 letters"),
    "sections": ("compose", {"lyrics_text": "[Chorus]\ngo\n" + "[Chorus x8]\n" * 50}, "400 sections"),
    "repeats": ("compose", {"lyrics_text": "[Chorus x8]\n" + "go\n" * 1251}, "10,000 syllables"),
    "hours": ("separate", {"audio": silence(3 * 3600 + 1)}, "3 hours"),
    "channels": ("edit", {"audio": silence(1, channels=3), "start": 0, "end": 1}, "stereo"),
    "high rate": ("separate", {"audio": silence(1, rate=192_001)}, "8000 to 192000 Hz"),
    "low rate": ("draft", {"accompaniment": silence(1, rate=7999)}, "8000 to 192000 Hz"),
    "heard audio": ("draft", {"accompaniment": silence(901)}, "15 minutes"),
}
BY_THE_JOB = {
    "all bars": ("draft", {"notes": "0 8004 60"}, "2,000 bars"),
    "long bars": ("draft", {"chords": "C", "meter": "33/4"}, "32 beats"),
    "late chords": ("chords", {"chords": "C", "bars": "5001"}, "20,000 beats"),
    "melody": ("sing", {"notes": ",".join(f"{beat / 4} 0.25 60" for beat in range(10_001))}, "10,000"),
    "late guide": ("sing", {"notes": "10800 1 60"}, "90 minutes"),
    "late draft": ("draft", {"chords": "C", "bars": "2701"}, "90 minutes"),
    "stuck note": ("sing", {"notes": "0 601 60"}, "5 minutes"),
    "lyric event": ("sing", {"melody": midi([(0, meta(5, b"a" + b"[" * 1000)), *NOTE])}, "1,000 characters"),
    "lyric events": ("sing", {"melody": midi([*[(0, meta(5, b"go " * 300))] * 112, *NOTE])}, "100,000 in all"),
    "clip names": ("sing", {"selection": selection(0, 4, clip(0, 4, [(0, 1, 60)], words="a\n" * 25_001))}, "50,000"),
    "composed song": ("compose", {"lyrics_text": "go\n" * 149, "tempo": 120}, "10 minutes"),
}


@pytest.mark.parametrize(("command", "options", "limit"), BY_THE_REQUEST.values(), ids=BY_THE_REQUEST)
def test_an_option_past_its_limit_makes_no_request(tmp_path, command, options, limit):
    with pytest.raises(InputError, match=limit):
        request_of(command, options, tmp_path)


@pytest.mark.parametrize(
    ("command", "options", "limit"), (BY_READING | BY_THE_JOB).values(), ids=BY_READING | BY_THE_JOB
)
def test_input_past_a_limit_is_refused_with_it_and_leaves_no_take(home, tmp_path, command, options, limit):
    final = run(request_of(command, options, tmp_path), home, lambda reply: None)
    assert final.values["code"] == "bad_request"
    assert limit in final.values["text"]
    assert not home.takes.exists()


REFUSE_ALL = """
import json, sys
from bridge.requests.commands import REQUESTS
from bridge.work.checks import check_inputs
from models.errors import InputError
for command, options, limit in json.load(sys.stdin):
    try:
        check_inputs(REQUESTS[command].parse(options))
    except InputError as error:
        print(limit in str(error), "torch" in sys.modules)
"""


def test_what_only_needs_reading_is_refused_without_torch(tmp_path):
    cases = []
    for name, (command, options, limit) in BY_READING.items():
        (tmp_path / name).mkdir()
        cases.append((command, request_of(command, options, tmp_path / name).given, limit))
    said = subprocess.check_output([sys.executable, "-c", REFUSE_ALL], input=json.dumps(cases, default=str), text=True)
    assert said.splitlines() == ["True False"] * len(cases)


WITHIN = {
    "takes": ("draft", {"chords": "C", "takes": 16, "bars": "8001-10000"}),
    "looped notes": ("draft", {"selection": looped(200_000)}),
    "hours": ("edit", {"audio": silence(3 * 3600), "vocal": silence(1, 192_000, 2), "start": 0, "end": 300}),
    "long stem": ("edit", {"audio": silence(901), "accompaniment": silence(901), "start": 0, "end": 0.1}),
    "heard audio": ("draft", {"accompaniment": silence(900)}),
}


@pytest.mark.parametrize(("command", "options"), WITHIN.values(), ids=WITHIN)
def test_input_at_a_limit_is_admitted(tmp_path, command, options):
    assert check_inputs(request_of(command, options, tmp_path)) is None


def test_the_largest_song_and_the_most_words_are_read():
    score = parse_midi(smf(*[played([(19_999, 1, 60)])] * 500))
    assert (len(score.tracks), score.end) == (500, 20_000)
    assert sum(len(line.syllables) for line in read_sheet("[Chorus x2]\n" + ("go " * 40 + "\n") * 125)) == 10_000


def test_a_lyrics_file_is_measured_in_characters_as_typed_lyrics_are(tmp_path):
    words = "I’m — “gone”\n".ljust(20, "…") * 2500
    (path := tmp_path / "words.txt").write_bytes(words.replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(read_lyrics_file(path)) == len(words) == 50_000


def test_one_job_more_than_the_queue_holds_is_answered_busy(home):
    jobs, inbox = Jobs(Worker(home)), Inbox()
    for number in range(65):
        jobs.submit(number, REQUESTS["chords"].parse({"chords": "C"}), inbox)
    *accepted, last = (inbox.get_nowait() for _ in range(65))
    assert not any(reply.is_final for reply in accepted)
    assert (last.values["code"], jobs.unfinished) == ("busy", 64)
    assert "64 jobs" in last.values["text"]
