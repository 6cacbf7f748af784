"""A real daemon, over real sockets and files."""

import json
import socket
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import soundfile
from pythonosc.osc_message_builder import build_msg

from bridge.frames import Frames
from tests.calling import LONG_JOB, Udp, packet, port_of, reply_of
from tests.making import sung
from tests.waiting import PATIENCE, eventually, require


@pytest.fixture
def udp(daemon):
    with closing(Udp(daemon)) as client:
        yield client


def test_a_draft_streams_every_melody_before_any_words(udp, song):
    replies = udp.run("draft", "accompaniment", str(song), "bars", "1-4", "theme", "rain", "takes", 2)
    takes = [reply for reply in replies if reply["kind"] == "take"]
    stages = [f"{take['take']} {take['stage']}" for take in takes]
    assert stages == ["1 notes", "2 notes", "1 words", "1 voice", "2 words", "2 voice"]
    assert all(Path(takes[3][kind]).is_file() for kind in ("midi", "text", "picture", "audio", "preview"))
    assert [pitch for pitch, _ in sung(takes[0]["midi"])] == [pitch for pitch, _ in sung(takes[2]["midi"])]
    assert all(lyric for _, lyric in sung(takes[2]["midi"]))
    assert Path(takes[2]["text"]).read_text().strip()
    fractions = [reply["fraction"] for reply in replies if reply["kind"] == "progress"]
    assert fractions == sorted(fractions)
    heard = next(reply for reply in replies if reply["kind"] == "heard")
    assert (heard["key"], heard["left_out"]) == ("C major", "3: Drums")


def test_a_draft_s_own_lines_are_kept_when_one_is_changed(udp, song):
    lyrics = (
        "We left the porch light on\nIn case you changed your mind\nThe morning came and went\nYou left it all behind"
    )
    take = udp.run("draft", "accompaniment", str(song), "lyrics_text", lyrics, "seed", 2, "sample_rate", 44100.0)[-2]
    changed = lyrics.replace("The morning came and went", "A summer storm rolled slowly in")
    *replies, again, done = udp.run("sing", "melody", take["midi"], "lyrics_text", changed, "sample_rate", 44100)
    assert [reply["text"][:23] for reply in replies if reply["kind"] == "notice"] == ["Line 3 has 8 syllables "]
    assert done["phrases_kept"] >= 3 > done["phrases_sung"]
    (before, rate), (after, _) = soundfile.read(take["audio"]), soundfile.read(again["audio"])
    assert rate == 44100
    assert 0 < (before != after).mean() < 0.4


def test_a_take_is_saved_with_the_seed_that_makes_it_again(udp):
    request = ("chords", "Am | F | C G", "tempo", 90, "meter", "3/4", "no_lyrics", True)
    folder = Path(udp.run("draft", *request)[-1]["folder"])
    seed = json.loads((folder / "request.json").read_text())["request"]["seed"]
    again = Path(udp.run("draft", *request, "seed", seed, "takes", 2)[-1]["folder"])
    assert (again / "take-1.mid").read_bytes() == (folder / "take-1.mid").read_bytes()


def test_words_are_written_for_notes_sent_inline(udp):
    take = udp.run("words", "notes", "0 1 60, 1 1 62, 2 1 64, 3 1 65, 4 3 67", "theme", "morning")[-2]
    assert [pitch for pitch, lyric in sung(take["midi"]) if lyric] == [60, 62, 64, 65, 67]


@pytest.mark.parametrize("protocol", ["udp", "tcp"])
def test_liblos_oscsend_gets_a_draft(daemon, song, tmp_path, protocol):
    require("oscsend")
    url = f"osc.{protocol}://127.0.0.1:{port_of(daemon)}"
    options = ["accompaniment", song, "lyrics_text", "Hello, café", "out", tmp_path, "takes", "2"]
    subprocess.run(["oscsend", url, "/songbridge/draft", "ssssssssi", uuid.uuid4().hex, *options], check=True)
    eventually((tmp_path / "take-2.txt").exists)
    assert [lyric for _, lyric in sung(tmp_path / "take-1.mid") if lyric != "-"] == ["Hel-", "lo", "ca-", "fé"]


@pytest.mark.parametrize("prefixed", [False, True], ids=["SLIP", "length prefix"])
def test_tcp_answers_in_the_framing_it_was_asked_in(daemon, prefixed):
    frames = Frames(prefixed)
    with socket.create_connection(("127.0.0.1", port_of(daemon)), timeout=PATIENCE) as connection:
        connection.sendall(frames.wrap(packet("ping", 7)) + frames.wrap(packet("ping", 8))[:9])
        assert [reply_of(reply)["id"] for reply in frames.feed(connection.recv(4096))] == [7]


def test_a_web_request_to_the_tcp_port_is_dropped(daemon):
    with socket.create_connection(("127.0.0.1", port_of(daemon)), timeout=PATIENCE) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\n\r\n" + Frames().wrap(packet("ping", 1)))
        assert connection.recv(4096) == b""


def test_udp_replies_can_go_to_another_port(daemon, udp):
    with closing(Udp(daemon)) as listener:
        udp.send("ping", "hello", "reply_port", listener.socket.getsockname()[1])
        assert listener.until("pong")[0]["id"] == "hello"


@pytest.mark.parametrize(
    ("data", "field"),
    [
        (b"hello", "packet"),
        (packet("dance", "a"), "address"),
        (packet("draft", "b", "bars"), "arguments"),
        (packet("draft", "c", "chords", "C", "takes", 0), "takes"),
        (packet("draft", "d", "accompaniment", str(Path(__file__).resolve())), "accompaniment"),
        (packet("draft", "e", "chords", "C", "theme", "雨"), "theme"),
        (packet("draft", "f", "chords", None), "chords"),
        (packet("cancel", "never started"), "id"),
        (build_msg("/songbridge/draft", []).dgram, "id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_an_error_and_the_daemon_goes_on(udp, data, field):
    udp.socket.sendto(data, udp.daemon)
    error = udp.until("error")[-1]
    assert (error["code"], error["field"]) == ("bad_request", field)
    assert udp.run("chords", "chords", "C")[-1]["kind"] == "done"


def test_an_id_sent_twice_runs_once(daemon, udp):
    request = ("draft", "twice", "chords", "C G", "no_lyrics", 1)
    before = set(daemon.takes.glob("*"))
    udp.send(*request)
    udp.send(*request)
    done = udp.until("done")[-1]
    udp.send(*request)
    assert udp.until("done")[-1] == done
    assert set(daemon.takes.glob("*")) - before == {Path(done["folder"])}
    udp.send("draft", "twice", "chords", "F")
    assert udp.until("error")[-1]["field"] == "id"


def test_running_and_waiting_jobs_can_be_cancelled_and_pings_are_answered_meanwhile(udp):
    udp.send("draft", "running", *LONG_JOB)
    udp.until("heard")
    udp.send("draft", "waiting", *LONG_JOB)
    udp.send("ping", "")
    assert udp.until("pong")[-1]["jobs"] == 2
    for job in ("waiting", "running"):
        udp.send("cancel", job)
        assert udp.until("error")[-1] | {"text": ""} == {"kind": "error", "id": job, "code": "cancelled", "text": ""}
    later = udp.run("chords", "chords", "C")
    assert later[-1]["kind"] == "done"
    assert not {"running", "waiting"} & {reply["id"] for reply in later}


def test_the_daemon_listens_on_loopback_only(daemon):
    sockets = [
        c for child in psutil.Process().children() for c in child.net_connections() if c.laddr.port == port_of(daemon)
    ]
    assert {(c.type, c.laddr.ip) for c in sockets} == {
        (socket.SOCK_STREAM, "127.0.0.1"),
        (socket.SOCK_DGRAM, "127.0.0.1"),
    }


def test_a_take_is_reworked_and_exported_over_osc_with_numbers_as_floats(udp):
    def last_take(command, *options):
        *replies, done = udp.run(command, *options)
        assert done["kind"] == "done", done
        return [reply for reply in replies if reply["kind"] == "take"][-1]

    words = "Hold the door\nI'm on my way"
    take = last_take("draft", "chords", "C | G", "lyrics_text", words, "no_sing", 1, "density", 0.8, "style", "folk")
    for command, *options in (
        ("redo", "lines", 2.0, "change", "notes"),
        ("vary", "amount", 0.5, "lock", 1.0),
        ("harmony",),
    ):
        new = last_take(command, "melody", take["midi"], "no_sing", 1, *options)
        assert Path(new["text"]).read_text() == words + "\n"
        assert Path(new["midi"]).read_bytes() != Path(take["midi"]).read_bytes()
    assert Path(last_take("export", "melody", take["midi"], "formats", "lrc")["lrc"]).read_text().count("[") == 3
