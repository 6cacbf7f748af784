"""Recordings in the place of MIDI files, and the parts that editing is built on."""

from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from swift_f0 import SwiftF0

from bridge.cli import main
from models.editing.room import Room
from models.editing.stems.passages import passages
from models.lyrics.words import read_words
from models.music.midi import parse_midi
from models.recording import Piece, playing
from models.signals import SPEECH_RATE, as_speech, loudness, power, resampled
from models.transcription.alignment import TimedWord, align
from models.transcription.ear import Singing
from models.transcription.phones import PhoneReader
from models.transcription.pitch import PitchTrack
from models.warm import warm_models
from tests import making
from tests.recordings import BAR, BEAT, CHORDS, LINES, RATE, ask, band, part, read, saved, sung, vocal


@pytest.mark.parametrize(("silence", "semitones"), [(0, 0), (1.5, 0), (0, 0.4)])
def test_the_chords_of_a_recording_are_heard_on_its_own_bars(home, tmp_path, silence, semitones):
    speed = round(100 * 2 ** (semitones / 12))
    samples = np.pad(resampled(band(), speed, 100), ((round(silence * RATE), 0), (0, 0)))
    (heard,) = ask(home, "chords", accompaniment=saved(tmp_path / "band.FLAC", samples, "PCM_16"))["heard"]
    assert (heard["key"], heard["chords"]) == ("C major", CHORDS.replace(" ", " | "))
    assert float(heard["tempo"].split()[0]) == pytest.approx(speed, abs=0.5) and "in 4/4" in heard["tempo"]
    assert float(heard["tempo"].split()[-2]) == pytest.approx(silence, abs=0.03)


def test_a_draft_for_a_recording_is_previewed_over_that_recording(home, tmp_path):
    path = saved(tmp_path / "band.wav", band(), rate=48_000)
    options = {"bars": "5-8", "tempo": 100, "no_lyrics": True, "sample_rate": RATE}
    take = ask(home, "draft", accompaniment=path, **options)["take"][-1]
    notes = parse_midi(Path(take["midi"]).read_bytes()).tracks[0].notes
    assert notes[0].start >= 14 and notes[-1].end <= 32
    sides = [
        (samples[:, 0] - samples[:, 1])[: 10 * RATE] for samples in (read(take["preview"]), part(band(), 3 * BAR, 30))
    ]
    assert np.corrcoef(sides)[0, 1] > 0.99


@pytest.mark.parametrize("syllable", ["la", "mm"])
def test_a_hummed_melody_gets_words_at_its_own_times(home, tmp_path, syllable):
    pitches = LINES[1][1]
    path = saved(tmp_path / "memo.wav", part(sung(f"{syllable} " * 7, pitches), 0, 6))
    midi = Path(ask(home, "words", melody=path, no_sing=True)["take"][0]["midi"])
    score = parse_midi(midi.read_bytes())
    notes = score.tracks[0].notes
    assert tuple(note.pitch for note in notes) == pitches and all(lyric for _, lyric in making.sung(midi))
    assert [score.timeline.seconds(note.start) for note in notes] == pytest.approx(BEAT * np.arange(1, 8), abs=0.12)


@pytest.mark.parametrize(
    ("command", "option", "samples", "cause"),
    [
        ("chords", "accompaniment", lambda: 0 * band(), "it is silent"),
        ("sing", "melody", lambda: np.random.default_rng(0).normal(0, 0.1, (RATE, 1)), "no notes were heard"),
        ("sing", "melody", lambda: np.ones((3, 1)), "no notes were heard"),
    ],
)
def test_a_recording_with_no_music_is_refused(home, tmp_path, command, option, samples, cause):
    assert cause in ask(home, command, **{option: saved(tmp_path / "a.wav", samples())})["error"][0]["text"]


def test_vowels_are_found_on_their_notes_and_a_runaway_transcript_is_cut_short():
    odds = Singing(part(vocal(), 0, 5), RATE, warm_models("cpu").ear).odds
    words = align(read_words(f"{LINES[1][0]} " * 9), odds, may_stop=True)
    assert [start for word in words for start in word.vowel_starts] == pytest.approx(BEAT * np.arange(1, 8), abs=0.07)


@pytest.mark.parametrize("layer", ["encoder.layers.1", "decoder"])
def test_listening_can_be_given_up_after_any_layer_or_token(layer):
    ear, runs = warm_models("cpu").ear, []
    network = ear.whisper._model.model
    watched = (network.get_submodule(name) for name in dict.fromkeys(["encoder.layers.2", "decoder", layer]))
    hooks = [each.register_forward_hook(lambda module, *_: runs.append(module)) for each in watched]

    def working():
        if network.get_submodule(layer) in runs:
            raise InterruptedError

    with ExitStack() as stack, pytest.raises(InterruptedError):
        for hook in hooks:
            stack.enter_context(hook)
        ear.words(as_speech(part(vocal(), 0, 5), RATE), working)
    assert runs.index(network.get_submodule(layer)) == len(runs) - 1


def test_the_pitch_of_a_long_recording_is_tracked_in_pieces_that_leave_no_seam():
    speech, calls = np.tile(as_speech(part(vocal(), 0.5, 4.5), RATE), 5), []
    track, whole = PitchTrack.of(speech, lambda: calls.append(1)), SwiftF0().detect(speech, SPEECH_RATE, 65, 1400)
    assert len(calls) == 2 and track.found.pitch_hz == pytest.approx(whole.pitch_hz, rel=1e-3)


WORDS = st.lists(st.sampled_from(read_words("a sea river away tomorrow see")), max_size=10)


@given(WORDS.filter(bool), WORDS)
def test_kept_and_changed_words_make_up_the_new_line(old, new):
    timed = [TimedWord(word, np.array([index, index + 1.0])) for index, word in enumerate(old)]
    found, rebuilt = passages(timed, [new[:4], new[4:]], 0, len(old)), [[word] for word in old]
    for passage in found:
        assert (passage.start, passage.end) == (passage.old[0].start, passage.old[-1].end)
        rebuilt[int(passage.start) : int(passage.end)] = [list(chain(*passage.new))] + [[]] * (len(passage.old) - 1)
    assert [word.phones for words in rebuilt for word in words] == [word.phones for word in new]


@pytest.mark.parametrize(
    ("channels", "wet", "decay"), [(2, 0.1, 0.12), (1, 0.1, 0.12), (2, 0.02, 0.07), (1, 0.25, 0.2)]
)
def test_a_room_is_heard_as_it_was_made(channels, wet, decay):
    made = Room(np.float32([1.3, 0.56] if channels == 2 else [1]), wet, decay)
    heard = Room.of([made.placed(part(vocal(), 0, 12)[:, 0], RATE, np.random.default_rng(0))], RATE, channels)
    assert heard.gains == pytest.approx(made.gains, abs=0.08)
    assert abs(10 * np.log10(heard.wet / wet)) < 4 and heard.decay == pytest.approx(decay, rel=0.35)


@pytest.mark.parametrize("rate", [22_050, 48_000, 192_000])
def test_loudness_is_that_of_the_standard(rate):
    tone = np.sin(2 * np.pi * 997 * np.arange(2 * rate) / rate)[:, None] * [1, 0]
    assert 10 * np.log10(loudness(np.pad(tone, ((0, 20 * rate), (0, 0))), rate)) - 0.691 == pytest.approx(
        -3.01, abs=0.4
    )


def test_clips_are_read_as_they_play(tmp_path):
    left, right = (saved(tmp_path / f"{side}.wav", band()[:, [side]]) for side in (0, 1))
    pieces = [
        Piece([left, right], start=1, offset=2, length=3, track="keys"),
        Piece([left], start=2, length=1, gain=0.5, track="keys", opaque=True),
        Piece([saved(tmp_path / "other.wav", vocal(), rate=32_000)], track="voice", opaque=True),
    ]
    expected = np.zeros((5 * RATE, 2))
    part(expected, 1, 4)[:], part(expected, 2, 3)[:] = part(band(), 2, 5), part(band(), 0, 1)[:, :1] / 2
    with playing("selection", pieces) as recording:
        assert power(recording.read(-RATE, 5 * RATE)[RATE:] - expected - vocal()[: 5 * RATE]) < 1e-8


def test_the_phone_reader_trains_on_labelled_singing_and_music(home, tmp_path, capsys):
    assert main(["train", "phones", str(tmp_path)]) == 1
    assert "needs labelled singing" in capsys.readouterr().err
    for folder, samples in (("voices", part(vocal(), 0, 5)), ("music", part(band(), 0, 10))):
        (tmp_path / folder).mkdir()
        saved(tmp_path / folder / "a.wav", samples)
    (tmp_path / "voices" / "a.lab").write_text("0 6000000 pau\n6000000 9000000 a\n9000000 12000000 ry\n")
    assert main(["train", "phones", str(tmp_path), "--steps", "3", "--out", str(tmp_path)]) == 0
    assert all(weights.isfinite().all() for weights in PhoneReader.load(tmp_path / "phones.safetensors").parameters())
