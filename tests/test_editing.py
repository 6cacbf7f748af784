"""Each task, from a request to its files, with the real recognisers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from bridge.requests.audio import EditRequest
from models.errors import InputError
from models.music.midi import midi_bytes, parse_midi
from models.music.notes import Note
from models.signals import as_speech, loudness, power
from models.transcription.features import Features, unit
from models.transcription.pitch import PitchTrack
from models.warm import warm_models
from tests.making import score_of
from tests.making import sung as sung_in
from tests.recordings import BAR, BEAT, FIRST_LINE, LINES, RATE, ask, band, part, read, saved, vocal
from tests.recordings import sung as sung_line

NEW = "You dance across the water"


@pytest.fixture
def edit(home, tmp_path):
    """Gives the whole edited file and the replies, having checked that nothing outside the region changed."""

    def run(samples, start, end, **options):
        path = saved(tmp_path / "Zoë's song.wav", samples)
        replies = ask(home, "edit", **{"audio": path, "start": start, "end": end, "seed": 1, "out": tmp_path} | options)
        if "error" in replies:
            return None, replies["error"][0]["text"]
        old, new, first, stop = read(path), read(replies["take"][0]["audio"]), round(start * RATE), round(end * RATE)
        assert new.shape == (max(len(old), stop), old.shape[1])
        assert np.array_equal(new[:first], old[:first]) and np.array_equal(new[stop:], old[stop:])
        return new, replies

    return run


def words_in(samples):
    return re.sub(r"[^a-z ]", "", warm_models("cpu").ear.words(as_speech(samples, RATE), lambda: None).lower())


def pitches_at(samples, beats):
    return PitchTrack.of(as_speech(samples, RATE)).pitches((np.array(beats) + 0.35) * BEAT)


def decibels(new, old):
    return 10 * np.log10(loudness(new, RATE) / loudness(old, RATE))


def chroma_likeness(one, other):
    return (unit(Features(as_speech(one, RATE)).chroma) * unit(Features(as_speech(other, RATE)).chroma)).sum(1).mean()


def assert_sings(samples, midi):
    score = parse_midi(Path(midi).read_bytes())
    notes, seconds = score.tracks[0].notes, score.timeline.seconds
    heard = PitchTrack.of(as_speech(samples, RATE)).pitches(np.array([seconds(n.start + n.length / 3) for n in notes]))
    assert np.median(np.abs(heard - [note.pitch for note in notes])) < 0.3
    lyrics = [lyric for _, lyric in sung_in(midi)]
    assert all(lyrics)
    return [seconds(notes[0].start), seconds(notes[-1].end)], notes, "".join(lyrics).replace("-", "")


def test_new_words_keep_the_tune_the_timing_and_the_level(edit):
    new, replies = edit(vocal(), *FIRST_LINE, lyrics_text=NEW)
    assert replies["region"] == [{"source": "vocal", "guessed": 1, "words": LINES[1][0]}]
    assert words_in(part(new, *FIRST_LINE)) == NEW.lower()
    assert pitches_at(new, range(1, 8)) == pytest.approx(LINES[1][1], abs=0.35)
    assert abs(decibels(part(new, *FIRST_LINE), part(vocal(), *FIRST_LINE))) < 0.5


def test_words_that_stay_keep_their_samples(edit):
    new, _ = edit(vocal(), *FIRST_LINE, lyrics_text="I run along the river", source="vocal")
    changed = np.flatnonzero(new != vocal()) / RATE / BEAT
    assert 1.5 < changed[0] < 2 and 2.8 < changed[-1] < 3.2
    assert words_in(part(new, *FIRST_LINE)) == "i run along the river"


def test_a_part_of_one_long_note_takes_words_too(edit):
    new, _ = edit(sung_line("ah " * 8, [64] * 8), 1.5, 3.5, lyrics_text="stay with me", source="vocal")
    assert words_in(part(new, 1.5, 3.5)) == "stay with me"


def test_misheard_words_can_be_corrected_and_the_same_words_are_refused(edit):
    _, text = edit(vocal(), *FIRST_LINE, lyrics_text="I talk along the river", heard="I talk along the river")
    assert "already sung there" in text


def test_more_or_fewer_syllables_are_fitted_and_reported(edit):
    for line, count in (("We are dancing on an open sea", 9), ("Hold me closer", 4)):
        new, replies = edit(vocal(), *FIRST_LINE, lyrics_text=line, source="vocal")
        assert f"{count} syllables in the place of 7" in replies["notice"][0]["text"]
        assert pitches_at(new, range(1, 8)) == pytest.approx(LINES[1][1], abs=0.6)


def test_new_words_in_a_mix_stand_where_the_old_ones_did_over_the_same_backing(edit):
    placed = vocal() * np.float32([1.1, 0.8])
    new, replies = edit(placed + band(), *FIRST_LINE, lyrics_text=NEW)
    assert replies["region"][0]["source"] == "mix"
    assert words_in(part(new, *FIRST_LINE)) == NEW.lower()
    stems = np.stack([part(stem, *FIRST_LINE) for stem in (band(), placed)], axis=-1)
    gains = np.linalg.lstsq(stems.reshape(-1, 2), part(new, *FIRST_LINE).ravel())[0]
    voice = part(new, *FIRST_LINE) - stems @ gains
    assert gains[0] > 10 ** (-1 / 20) and abs(gains[1]) < 10 ** (-10 / 20)
    assert abs(decibels(voice, stems[..., 1])) < 2
    assert voice[:, 0].std() / voice[:, 1].std() == pytest.approx(1.1 / 0.8, rel=0.1)


@pytest.mark.parametrize("given", [["vocal"], ["accompaniment"], ["vocal", "accompaniment"]], ids=" and ".join)
def test_stems_spare_the_separation_whatever_their_gain_and_rate(edit, tmp_path, given):
    stems = {
        "vocal": saved(tmp_path / "v.wav", vocal() / 2),
        "accompaniment": saved(tmp_path / "a.wav", band(), rate=48_000),
    }
    options = {name: stems[name] for name in given}
    new, _ = edit(vocal() + band(), *FIRST_LINE, lyrics_text=NEW, source="mix", **options)
    voice = part(new - band(), *FIRST_LINE)
    assert power(voice[:, 0] - voice[:, 1]) < 1e-3 * power(voice)


def test_a_stem_of_something_else_is_refused(edit, tmp_path):
    late = saved(tmp_path / "v.wav", np.roll(vocal(), RATE, axis=0))
    assert "not heard in the mix" in edit(vocal() + band(), *FIRST_LINE, lyrics_text=NEW, source="mix", vocal=late)[1]


def test_with_no_new_words_the_old_ones_get_a_new_tune(edit):
    new, replies = edit(vocal(), *FIRST_LINE, source="vocal", tempo=100)
    (start, end), notes, letters = assert_sings(new, replies["take"][0]["midi"])
    assert FIRST_LINE[0] < start < end < FIRST_LINE[1]
    assert letters == LINES[1][0].replace(" ", "")
    assert all(57 <= note.pitch <= 72 for note in notes)


@pytest.mark.parametrize("first_beat", [9, 0.5], ids=["on the song's timeline", "from the region's start"])
def test_a_midi_take_is_sung_in_the_singers_octave(edit, tmp_path, first_beat):
    tune = [Note(first_beat + index, first_beat + index + 1, 45 + 2 * index) for index in range(7)]
    (melody := tmp_path / "tune.mid").write_bytes(midi_bytes(score_of(tune)))
    new, _ = edit(vocal(), 8.5 * BEAT, 10, source="vocal", melody=melody, lyrics_text=NEW)
    assert pitches_at(new, range(9, 16)) == pytest.approx([note.pitch + 12 for note in tune], abs=0.35)


def test_an_accompaniment_gets_a_line_with_written_words_and_is_itself_untouched(edit):
    new, replies = edit(band(), 4 * BAR, 8 * BAR, theme="rain")
    assert replies["region"] == [{"source": "accompaniment", "guessed": 1}]
    (start, end), _, _ = assert_sings(new - band(), replies["take"][0]["midi"])
    assert 4 * BAR < start < end < 8 * BAR
    assert power((new - band()) @ [1, -1]) < 1e-9
    assert 0.5 < decibels(*(part(each, 4 * BAR, 8 * BAR) for each in (new, band()))) < 1.5


def test_a_vocal_gets_a_piano_that_fits_its_tune(edit):
    new, replies = edit(vocal(), 0, 4 * BAR, change="accompaniment", tempo=100, takes=2)
    pianos = [parse_midi(Path(take["midi"]).read_bytes()).tracks[0].notes for take in replies["take"]]
    assert pianos[0] != pianos[1]
    bars = [{note.pitch % 12 for note in pianos[0] if 4 * bar <= note.start < 4 * bar + 4} for bar in range(4)]
    sung = [(beat + index, pitch) for beat, (_, pitches) in LINES.items() for index, pitch in enumerate(pitches)]
    assert np.mean([pitch % 12 in bars[beat // 4] for beat, pitch in sung]) > 0.75
    assert -7 < decibels(new - vocal(), vocal()) < -3


@pytest.mark.parametrize("tempo", [None, 100])
def test_a_backing_is_replaced_from_where_the_song_plays_the_same(edit, tempo):
    span = BAR + 0.3, 3 * BAR
    new, replies = edit(band(), *span, change="accompaniment", tempo=tempo)
    assert replies["notice"][0]["text"] == "The backing comes from 0:21.9."
    old, new = part(band(), *span), part(new, *span)
    assert chroma_likeness(new, old) > 0.9 and power(new - old) > 0.05 * power(old)
    assert abs(decibels(new, old)) < 0.5


def test_a_mix_keeps_its_vocal_over_a_new_backing(edit):
    new, _ = edit(vocal() + band(), *FIRST_LINE, change="accompaniment", source="mix")
    sung = part(vocal(), *FIRST_LINE)
    assert (part(new, *FIRST_LINE) * sung).mean() / power(sung) > 0.8


def test_a_blank_is_filled_with_the_right_chords_and_sung_over(edit):
    song, span = vocal() + band(), (10 * BAR, 11.5 * BAR)
    part(song, *span)[:] = 0
    new, replies = edit(song, *span, change="both", source="mix", lyrics_text=NEW)
    assert replies["notice"][0]["text"] == "The backing comes from 0:04.8."
    assert chroma_likeness(part(new, *span), part(band(), *span)) > 0.55
    assert len(set(words_in(part(new, *span)).split()) & set(NEW.lower().split())) >= 4


def test_a_song_is_extended_in_time_and_in_harmony(edit):
    new, _ = edit(part(band(), 0, 10 * BAR), 10 * BAR, 12 * BAR, change="accompaniment", source="accompaniment")
    assert chroma_likeness(part(new, 10 * BAR, 12 * BAR), part(band(), 10 * BAR, 12 * BAR)) > 0.85
    assert (
        np.abs(np.diff(part(new, 10 * BAR - 0.001, 10 * BAR + 0.001), axis=0)).max()
        < np.abs(np.diff(band(), axis=0)).max()
    )


def test_a_vocal_stem_is_extended_by_a_line(edit):
    new, replies = edit(part(vocal(), 0, 10), 10, 15, source="vocal", lyrics_text=NEW)
    assert assert_sings(new, replies["take"][0]["midi"])[0][0] > 10


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels", "kept"),
    [
        ("a.wav", "PCM_16", 22_050, 1, "PCM_16"),
        ("a.wav", "PCM_32", 48_000, 2, "PCM_32"),
        ("a.wav", "DOUBLE", 44_100, 1, "DOUBLE"),
        ("a.aiff", "PCM_S8", 44_100, 1, "PCM_U8"),
        ("a.flac", "PCM_24", 192_000, 2, "PCM_24"),
        ("a.mp3", "MPEG_LAYER_III", 44_100, 2, "FLOAT"),
        ("a.ogg", "VORBIS", 32_000, 2, "FLOAT"),
    ],
)
def test_every_format_comes_back_with_its_other_samples_and_a_tag(home, tmp_path, name, subtype, rate, channels, kept):
    path = saved(tmp_path / name, 3 * band()[:, :channels], subtype, rate)
    options = {"audio": path, "start": "0:03,0", "end": 6.00001, "source": "accompaniment", "change": "accompaniment"}
    replies = ask(home, "edit", **options, out=tmp_path / "out")
    old, new = (soundfile.read(each, always_2d=True)[0] for each in (path, replies["take"][0]["audio"]))
    changed = np.flatnonzero((old != new).any(axis=1))
    assert 3 * rate <= changed[0] < 3.03 * rate and 5.97 * rate < changed[-1] < round(6.00001 * rate)
    folder = Path(replies["done"][0]["folder"])
    assert json.loads((folder / "request.json").read_text())["request"]["first_sample"] == 3 * rate
    for take, frames in ((folder / "take-1.wav", round(3.00001 * rate)), (tmp_path / "out" / "take-1.wav", len(old))):
        with soundfile.SoundFile(take) as file:
            assert (file.samplerate, file.channels, file.subtype, file.frames) == (rate, channels, kept, frames)
            assert file.comment == "Generated by Songbridge from 3.000 to 6.000 s"


def test_a_loud_song_does_not_clip(edit):
    new, _ = edit(band() / np.abs(band()).max() * 0.98, 0, 2 * BAR, source="accompaniment", lyrics_text=NEW)
    assert np.abs(new).max() < 1


def test_a_seed_repeats_its_first_take_however_many_follow(edit):
    one, _ = edit(vocal(), *FIRST_LINE, source="vocal", lyrics_text=NEW)
    first_of_two, replies = edit(vocal(), *FIRST_LINE, source="vocal", lyrics_text=NEW, takes=2)
    assert np.array_equal(one, first_of_two) and not np.array_equal(one, read(replies["take"][1]["audio"]))


@pytest.mark.parametrize(
    ("samples", "span", "options", "cause"),
    [
        (lambda: 0 * band(), (1, 4), {}, "it is silent"),
        (vocal, (11, 14), {"source": "vocal"}, "no voice is heard in the region"),
        (lambda: vocal() + band(), (11, 14), {}, "no voice is heard in the region"),
        (vocal, FIRST_LINE, {"lyrics_text": "over and over " * 7}, "35 syllables where 7 are sung"),
        (band, (1, 3), {"lyrics_text": "over and over " * 7}, "35 syllables are too many to sing in 2.0 seconds"),
        (vocal, (30, 35), {}, "the audio ends at 28.800 s"),
        (band, (0.1, 28.7), {"change": "accompaniment", "lyrics_text": ""}, "too little music outside the region"),
        (vocal, (11, 14), {"change": "accompaniment", "lyrics_text": ""}, "no voice is heard in the region"),
        (vocal, (1, 1.2), {"heard": "over and over " * 7}, "heard: these words are more than"),
    ],
)
def test_what_cannot_be_done_says_why_and_leaves_nothing(edit, home, tmp_path, samples, span, options, cause):
    assert cause in edit(samples(), *span, **{"lyrics_text": NEW} | options)[1]
    assert not home.takes.exists() and not list(tmp_path.glob("take-*"))


def test_a_loop_that_is_the_same_everywhere_is_not_passed_off_as_new(edit):
    looped = np.tile(part(band(), 0, BAR), (8, 1))
    _, text = edit(looped, 3 * BAR, 4 * BAR, change="accompaniment", source="accompaniment", tempo=100)
    assert "nothing was changed" in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": 5, "end": 2}, "end: it is not after the start"),
        ({"start": 1, "end": 2, "engine": "other"}, "engine: .*stems, songeditor, acestep"),
        ({"start": 1, "end": 2, "engine": "acestep", "chords": "C"}, "chords: the acestep engine cannot follow it"),
        ({"start": -1, "end": 2}, "start: '-1' is not a time"),
        ({"start": "nan", "end": 2}, "start: 'nan' is not a time"),
        ({"start": 1}, "end: it is missing"),
        ({"start": 1, "end": 302}, "end: a region lasts from 0.1 to 300 seconds"),
        ({"start": 1, "end": 2, "change": "accompaniment", "theme": "rain"}, "theme: only the accompaniment"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_at_once(options, cause):
    with pytest.raises(InputError, match=cause):
        EditRequest.parse({"audio": "/song.wav", **options})


def test_the_command_shows_what_it_heard_and_guessed(songbridge, daemon, tmp_path):
    saved(tmp_path / "my vocal.flac", vocal(), "PCM_16")
    (tmp_path / "words.txt").write_text(NEW, encoding="utf-8-sig")
    shown = songbridge(daemon, "edit", "my vocal.flac", "--start", 0, "--end", 5, "--lyrics", "words.txt").stdout
    assert f"Source: vocal (guessed; --source corrects it)\nHeard: {LINES[1][0]}\n" in shown
    assert re.search(r"take-1\.wav \(the region alone, which starts at 0\.000000 s\)", shown)


def test_jobs_that_listen_to_no_words_do_not_import_transformers(home, tmp_path):
    song = str(saved(tmp_path / "song.wav", band()))
    commands = [
        ["separate", song],
        ["compose", "--lyrics-text", NEW, "--engine", "stems"],
        ["edit", song, "--start", "2.4", "--end", "4.8", "--source", "accompaniment", "--change", "accompaniment"],
    ]
    script = (
        f"import sys; from bridge.cli import main; print([*map(main, {commands!r})], 'transformers' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=200)
    assert result.stdout.endswith("[0, 0, 0] False\n"), result.stderr
