"""Takes read back from the library: as the panel shows them, and as a DAW is given them."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from bridge.panel.source import Source
from bridge.panel.views import files, history, reworking, rolls, sources
from models.errors import InputError
from tests.daws.songs import NEW_WORDS, OLD_WORDS, assert_sings, sung_file
from tests.recordings import ask, band, part, read, saved

WORDS = "Hold the door for me\nI'm on my way to you"


def selection(seconds_a_beat=0.5, **more):
    return json.dumps({"start": 0, "end": 200, "seconds": [[0, 0], [1, seconds_a_beat]], "clips": [], **more})


def made(home, command, **options):
    replies = ask(home, command, seed=1, **options)
    assert "done" in replies, replies["error"]
    return Path(replies["done"][0]["folder"])


def sung_notes(view):
    return [(note["start"], note["pitch"]) for line in view["lines"] for note in line["notes"]]


def test_reworks_join_their_drafts_thread_and_every_preview_starts_where_its_roll_does(home, song):
    draft = made(home, "draft", accompaniment=song, bars="3-6", lyrics_text=WORDS, key="Am", voice="low")
    varied = made(home, "vary", **reworking.options(home, draft, 1))
    folders = [draft, varied, made(home, "harmony", **reworking.options(home, varied, 1))]
    composed = made(home, "compose", lyrics_text=WORDS)
    newest, thread = history.threads(home, False)["threads"]
    assert [take["job"] for take in thread["takes"]] == [folder.name for folder in folders]
    shown = sources.harmony(home, Source(job=varied), {})
    assert (shown["thread"], shown["key"], len(shown["bars"])) == (thread["id"], "A minor", 4)
    assert newest["takes"][0]["words"] == rolls.take(home, composed, 1)["lines"][0]["text"] == "Hold the door for me"
    for folder in folders[:2]:
        (preview := folder / "take-1.preview.wav").rename(own := folder / "own.wav")
        assert files.made(home, folder, 1, "preview") == preview and np.array_equal(read(preview), read(own))
        view = rolls.take(home, folder, 1)
        assert view["origin"] == pytest.approx(4 * 60 / 88)
        assert_sings(folder / "take-1.wav", 0, sung_notes(view)[::20])


def test_a_take_on_a_recording_is_placed_by_its_seconds_and_others_by_their_beats(home, tmp_path):
    recorded = made(home, "draft", accompaniment=saved(tmp_path / "b.wav", part(band(), 0, 12)), lyrics_text=WORDS)
    typed = made(home, "draft", chords="C | G | Am | F", tempo="60", lyrics_text=WORDS)
    for folder, stretch in ((recorded, 1), (typed, 0.5)):
        (clips,) = ask(home, "place", folder=folder, selection=selection(), media=tmp_path, sample_rate=44_100)["clips"]
        starts = [0.5 * (clips["start"] + float(row.split()[0])) for row in clips["notes"].splitlines()]
        notes = [(stretch * start, pitch) for start, pitch in sung_notes(rolls.take(home, folder, 1))]
        assert starts == pytest.approx([start for start, _ in notes], abs=1e-3)
        assert soundfile.info(clips["audio"]).samplerate == 44_100
        assert_sings(clips["audio"], 0.5 * clips["start"], notes[::20])


def test_a_region_is_listened_to_and_its_edit_gets_a_track_of_its_own(home, tmp_path):
    region = {"audio": sung_file(tmp_path), "start": 0.2, "end": 4.9}
    assert ask(home, "listen", **region)["region"] == [{"source": "vocal", "guessed": 1, "words": OLD_WORDS}]
    assert not home.takes.exists()
    folder = made(home, "edit", **region, lyrics_text=NEW_WORDS)
    (clips,) = ask(home, "place", folder=folder, selection=selection())["clips"]
    assert (clips["audio_track"], float(clips["audio_start"])) == ("Songbridge edit", 0.2)
    assert np.array_equal(read(clips["audio"]), read(folder / "take-1.wav"))


def test_an_edit_is_not_placed_where_its_own_clip_has_gone(home, tmp_path):
    verse, chorus = ({"files": [str(sung_file(tmp_path))], "start": s, "length": 12, "chosen": True} for s in (0, 30))
    options = {"start": 30.2, "end": 34.9, "source": "vocal", "change": "accompaniment"}
    folder = made(home, "edit", selection=selection(sounds=[verse, chorus]), **options)
    for sounds, outcome in (([verse], "error"), ([verse, chorus | {"start": 31}], "error"), ([chorus], "clips")):
        assert outcome in ask(home, "place", folder=folder, selection=selection(sounds=sounds))


def test_a_take_is_continued_past_its_accompaniment_and_can_then_be_redone(home, song):
    folder = made(home, "draft", accompaniment=song, no_lyrics=1, no_sing=1)
    longer = made(home, "continue", **reworking.options(home, folder, 1, goes_on=True), no_sing=1)
    redone = made(home, "redo", **reworking.options(home, longer, 1), lines=1, no_sing=1)
    assert rolls.take(home, redone, 1)["bars"][-1]["number"] == 16


def test_a_damaged_or_later_record_hides_only_its_own_job(home):
    folders = [made(home, "draft", chords=chords, no_lyrics=1, no_sing=1) for chords in ("C", "F", "G")]
    (folders[0] / "request.json").write_text("{")
    (folders[1] / "request.json").write_text('{"format": 2}')
    assert [thread["title"] for thread in history.threads(home, False)["threads"]] == ["G"]
    with pytest.raises(InputError, match="from a later Songbridge"):
        rolls.take(home, folders[1], 1)
    with pytest.raises(InputError, match="this take has no preview"):
        files.made(home, folders[2], 1, "preview")
