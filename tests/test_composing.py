"""Whole songs from lyrics, with the `stems` engine."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bridge.requests.audio import ComposeRequest
from bridge.requests.options import parse_by_section, with_full_paths
from models.arranging.progressions import chord_loop, tonic_of
from models.composing.outline import harmonised, sections_for
from models.errors import InputError
from models.lyrics.sheet import read_stanzas
from models.melody.brief import Brief, Character
from models.melody.composer import Composer
from models.music.keys import KEYS
from models.music.midi import parse_midi
from models.music.timeline import Timeline
from models.signals import as_speech
from models.transcription.pitch import PitchTrack
from models.warm import warm_models
from tests.recordings import ask, part, read

VERSE, CHORUS = "I walk along the river\nThe morning sun is shining\n", "Carry me over the water\n"
LYRICS = (
    f"[Verse]\n{VERSE}\n[Chorus]\n{CHORUS}\n[Verse 2]\nThe night is slowly falling\nI hear you calling\n\n[Chorus]\n"
)


def compose(home, **options):
    replies = ask(home, "compose", **{"lyrics_text": LYRICS, "seed": 3, "sample_rate": 16_000} | options)
    return replies.get("error", replies.get("take"))[-1]


def test_the_command_writes_a_mix_its_stems_and_its_notes(daemon, songbridge, tmp_path):
    (tmp_path / "words.txt").write_text(LYRICS)
    result = songbridge(
        daemon, "compose", "words.txt", "--out", "song", "--tempo", 100, "--key", "Am", "--formats", "lrc"
    )
    assert result.returncode == 0 and "Engine: stems, since ACE-Step" in result.stdout and "A minor" in result.stdout
    mix, vocal, backing = (read(tmp_path / f"song/take-1{stem}.wav") for stem in ("", ".vocal", ".accompaniment"))
    assert (
        np.allclose(mix, vocal + backing, atol=1e-6) and 0.3 < np.abs(mix).max() < 0.9 and vocal.any() and backing.any()
    )
    score = parse_midi((tmp_path / "song/take-1.mid").read_bytes())
    assert [track.name for track in score.tracks] == ["Songbridge vocal", "Piano", "Bass", "Drums"]
    assert [marker.text for marker in score.markers] == ["intro", "Verse", "Chorus", "Verse 2", "Chorus", "outro"]
    assert len(mix) / 48_000 == pytest.approx(score.timeline.seconds(score.last_bar_end) + 1)
    assert (tmp_path / "song/take-1.txt").read_text().count(CHORUS) == 2 and (tmp_path / "song/take-1.lrc").exists()
    start, end = (score.timeline.seconds(marker.start) for marker in score.markers[1:3])
    heard = warm_models("cpu").ear.words(as_speech(part(mix, start - 1.5, end, 48_000), 48_000), lambda: None)
    assert "river" in heard and "morning" in heard


def test_each_section_is_sung_by_its_own_voice_in_its_own_octave(home):
    take = compose(home, voice="low, chorus: high, verse 2: high")
    score = parse_midi(Path(take["midi"]).read_bytes())
    track, medians = PitchTrack.of(as_speech(read(take["vocal"]), 16_000)), []
    for marker, following in zip(score.markers[1:5], score.markers[2:], strict=True):
        notes = [note for note in score.tracks[0].notes if marker.start <= note.start < following.start - 2]
        sung = track.pitches(np.array([score.timeline.seconds(note.start + note.length / 3) for note in notes]))
        assert np.median(np.abs(sung - [note.pitch for note in notes])) < 0.5
        medians.append(np.median(sung))
    assert min(medians[1:]) > medians[0] + 8


def test_a_seed_repeats_a_song_and_its_takes_differ(home):
    first = compose(home)
    second = compose(home, takes=2)
    again = Path(second["audio"]).with_name("take-1.wav")
    assert np.array_equal(read(first["audio"]), read(again)) and not np.array_equal(read(again), read(second["audio"]))
    assert json.loads(again.with_name("request.json").read_text())["request"]["engine"] == "stems"


def test_typed_chords_and_a_range_are_followed_and_the_song_can_be_reworked(home):
    replies = ask(home, "compose", lyrics_text=LYRICS, chords="Dm | G7", range="tenor", meter="6/8", sample_rate=16_000)
    assert set(replies["heard"][0]["chords"].split(" | ")) == {"Dm", "G7"}
    midi = replies["take"][-1]["midi"]
    assert all(48 <= note.pitch <= 69 for note in parse_midi(Path(midi).read_bytes()).tracks[0].notes)
    redone = ask(home, "redo", melody=midi, part="verse 2", change="notes", no_sing=1)["take"][-1]
    assert Path(redone["text"]).read_text() == Path(replies["take"][-1]["text"]).read_text()


def test_one_word_makes_a_song(home):
    assert 5 < soundfile.info(compose(home, lyrics_text="Hello")["audio"]).duration < 25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lyrics_text": "[Verse]\n[Chorus]"}, "no words to sing"),
        ({"lyrics_text": VERSE * 150}, "over 10 minutes"),
        ({"voice": "bridge: low"}, "the lyrics have no 'bridge'"),
        ({"voice": "nobody"}, "'nobody' is unknown"),
        ({"chords": "C | ?"}, "type all the chords"),
        ({"key": "H"}, "is not a key"),
    ],
)
def test_what_cannot_be_composed_says_why_and_leaves_nothing(home, options, cause):
    assert cause in compose(home, **options)["text"] and not home.takes.exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lyrics_text": ""}, "lyrics: they are missing"),
        ({"engine": "songeditor", "tempo": 90}, "tempo: the songeditor engine cannot follow it"),
        ({"engine": "stems", "sound": "soul"}, "leave it out, or use acestep"),
        ({"checkpoint": "/runs/mine"}, "checkpoint: it needs an engine"),
        ({"voice": "chorus: low, chorus: high"}, "voice: give one choice"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        ComposeRequest.parse({"lyrics_text": "la"} | options)


def test_a_path_among_the_choices_keeps_its_commas_and_is_made_full(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = with_full_paths({"reference": "me, live.wav, Verse 2: you: again.wav"})["reference"]
    assert parse_by_section(typed) == {"": str(tmp_path / "me, live.wav"), "verse 2": str(tmp_path / "you: again.wav")}
    assert parse_by_section(r"C:\voices\mine") == {"": r"C:\voices\mine"}


@given(st.sampled_from(KEYS), st.integers(0, 1000))
def test_a_first_loop_starts_at_home_and_a_second_differs(key, seed):
    first = chord_loop(key, chance := np.random.default_rng(seed))
    assert first[0] == tonic_of(key) and chord_loop(key, chance, [first]) != first


def test_a_short_first_line_never_lies_wholly_in_the_pickup(melody_model):
    sections = sections_for(read_stanzas("Oh\n" + VERSE), Timeline())
    accompaniment = harmonised(sections, Timeline(), None, None, chance := np.random.default_rng(0)).accompaniment
    brief = Brief(sections[1].bars, 57, 76, Character(), lines=[line.syllables for line in sections[1].lines])
    melodies = (Composer(melody_model, accompaniment, chance).write(brief) for _ in range(8))
    assert all(melody.starts[0] >= brief.start for melody in melodies)
