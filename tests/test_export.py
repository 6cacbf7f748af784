"""Each format is read back by a library that we did not write."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import music21
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from libresvip.plugins.mid.midi_converter import MidiConverter
from libresvip.plugins.musicxml.musicxml_converter import MusicXMLConverter
from libresvip.plugins.ustx.ustx_converter import OpenUtauConverter

from bridge.cli import main
from models.exporting import exported
from models.hearing import hear
from models.music.chords import Chord
from models.music.midi import Score, Track, midi_bytes, parse_midi
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline
from models.songs.reading import read_melody
from tests.making import score_of, sung
from tests.recordings import ask

TIMELINE = Timeline((Tempo(0, 0.6), Tempo(5, 0.5)), (Meter(0, 1, 4), Meter(1, 4, 4), Meter(9, 3, 4)))
NOTES = [
    Note(0, 1, 64, lyric="Hel-"), Note(1, 1.5, 67, lyric="-"), Note(1.5, 2.5, 65, lyric="lo"),
    Note(3, 5.5, 70, lyric="no"),
    Note(9, 9 + 1 / 3, 69, lyric="Ca-"), Note(9 + 1 / 3, 9 + 2 / 3, 67, lyric="fé"), Note(9 + 2 / 3, 12, 65, lyric="-"),
]  # fmt: skip
CHART = "Dm7 . . Bb | Gm7b5 C7/E | Fadd9"


@pytest.fixture
def files(home, tmp_path):
    (melody := tmp_path / "Zoë's tune.mid").write_bytes(midi_bytes(Score(TIMELINE, [Track("Vocal", 0, notes=NOTES)])))
    options = {"chords": CHART, "sections": "2: verse, 4: chorus", "title": "Rock & <roll>\a"}
    replies = ask(home, "export", melody=melody, lyrics_text="Hello, no\nCafé", **options)
    return {name: Path(path) for name, path in replies["take"][0].items() if name not in ("take", "stage")}


def sounding(score):
    return [
        (Fraction(n.offset), Fraction(n.quarterLength), n.pitch.midi)
        for n in score.stripTies().flatten().getElementsByClass("Note")
    ]


def in_ticks(notes):
    return [(round(480 * note.start), round(480 * note.length), note.pitch) for note in notes]


def placed(project):
    return [(note.start_pos, note.length, note.key_number) for note in project.track_list[0].note_list]


def test_a_lead_sheet_has_the_notes_words_chords_and_sections(files):
    score = music21.converter.parse(files["musicxml"])
    flat = score.flatten()
    assert [(480 * start, 480 * length, pitch) for start, length, pitch in sounding(score)] == in_ticks(NOTES)
    lyrics = [(lyric.text, lyric.syllabic) for note in flat.notes for lyric in note.lyrics]
    assert lyrics == [("Hel", "begin"), ("lo", "end"), ("no", "single"), ("Ca", "begin"), ("fé", "end")]
    chords = [(c.offset, c.root().pitchClass, set(c.pitchClasses)) for c in flat.getElementsByClass("ChordSymbol")]
    expected = [
        (beat, Chord.parse(name)) for beat, name in {1: "Dm7", 4: "Bb", 5: "Gm7b5", 7: "C7", 9: "Fadd9"}.items()
    ]
    assert chords == [(beat, chord.root, set(chord.pitch_classes)) for beat, chord in expected]
    assert flat.getElementsByClass("ChordSymbol")[3].bass().name == "E"
    assert [mark.content for mark in flat.getElementsByClass("RehearsalMark")] == ["Verse", "Chorus"]
    assert [mark.number for mark in flat.getElementsByClass("MetronomeMark")] == [100, 120]
    assert [meter.ratioString for meter in flat.getElementsByClass("TimeSignature")] == ["4/4", "3/4"]
    assert (score.metadata.title, flat.keySignature.sharps) == ("Rock & <roll>", -1)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(2, 70), st.floats(0.3, 1), st.integers(58, 70)), min_size=1, max_size=25),
    st.sampled_from([(4, 4), (3, 4), (6, 8), (7, 8), (2, 2), (9, 16), (12, 8)]),
)
def test_any_rhythm_is_written_in_full_bars_with_every_note_in_its_place(rows, meter):
    starts = np.cumsum([0, *(gap for gap, _, _ in rows)]) / 12
    notes = [
        Note(start, start + share * gap / 12, pitch) for start, (gap, share, pitch) in zip(starts, rows, strict=False)
    ]
    take = read_melody(score_of(notes, meters=[(0, *meter)])).take
    score = music21.converter.parseData(exported("musicxml", take, None, "Song"), format="musicxml")
    assert all(
        bar.duration.quarterLength == 4 * meter[0] / meter[1] for bar in score.parts[0].getElementsByClass("Measure")
    )
    assert all(note.duration.linked or note.isRest for note in score.flatten().notesAndRests)
    assert [pitch for _, _, pitch in sounding(score)] == [note.pitch for note in notes]
    assert np.abs([12 * start for start, _, _ in sounding(score)] - take.melody.starts).max() <= 2


def test_a_singing_synthesizer_reads_the_lead_sheet(home, tmp_path):
    take = read_melody(parse_midi(midi_bytes(score_of(NOTES)))).take
    (path := tmp_path / "song.musicxml").write_bytes(
        exported("musicxml", take, hear(score_of(), (1, 3), chords="F"), "Song")
    )
    assert placed(MusicXMLConverter.load(path, {})) == in_ticks(NOTES)


def test_openutau_gets_whole_words_on_the_songs_tempo_map(files):
    project = OpenUtauConverter.load(files["ustx"], {})
    assert placed(project) == in_ticks(NOTES)
    assert [note.lyric for note in project.track_list[0].note_list] == ["Hello", "-", "+", "no", "Cafe", "+", "-"]
    assert [round(tempo.bpm) for tempo in project.song_tempo_list] == [100, 120]
    assert [(meter.bar_index, meter.numerator) for meter in project.time_signature_list] == [(0, 1), (1, 4), (3, 3)]
    assert "ustx_version:" in "".join(files["ustx"].read_text(encoding="utf-8").splitlines()[:10])


@pytest.mark.parametrize(
    ("name", "lyrics"),
    [
        ("synthv", ["Hello", "-", "+", "no", "Cafe", "+", "-"]),
        ("vocaloid", ["Hel-", "-", "lo", "no", "Ca-", "fe", "-"]),
    ],
)
def test_midi_has_each_synthesizers_own_style(files, name, lyrics):
    project = MidiConverter.load(files[name], {})
    assert placed(project) == in_ticks(NOTES)
    assert (
        [note.lyric for note in project.track_list[0].note_list] == lyrics == [lyric for _, lyric in sung(files[name])]
    )
    assert read_melody(parse_midi(files[name].read_bytes())).take.melody.holds.tolist() == [
        lyric == "-" for lyric in lyrics
    ]


def test_lrc_times_each_line(files):
    assert files["lrc"].read_text(encoding="utf-8") == "[00:00.00]Hello, no\n[00:05.00]Café\n[00:06.50]\n"


def test_a_take_is_exported_later_just_as_with_its_draft(home, tmp_path):
    hats = Track("Drums", 9, notes=[Note(b + o, b + o + 0.1, 42) for b in range(48) for o in (0, 0.66)])
    (backing := tmp_path / "backing.mid").write_bytes(midi_bytes(score_of([Note(0, 48, 48)], hats)))
    words = "[verse]\nWe left the light on, all night\n[chorus]\nCome home!\nIt’s late"
    draft = [
        "draft",
        backing,
        "--bars",
        "3-12",
        "--chords",
        "C | G Am",
        "--lyrics-text",
        words,
        "--formats",
        "all",
        "--no-sing",
    ]
    for command in (draft, ["export", tmp_path / "take-1.mid"]):
        assert main([*map(str, command), "--out", str(tmp_path)]) == 0
    for suffix in ("musicxml", "ustx", "lrc", "synthv.mid", "vocaloid.mid"):
        assert (tmp_path / f"take-1.{suffix}").read_bytes() == (tmp_path / f"take-2.{suffix}").read_bytes()


def test_a_take_whose_notes_were_moved_forgets_its_chords(home, tmp_path):
    replies = ask(home, "draft", chords="F# | C#", no_lyrics=1, no_sing=1)
    score = parse_midi(Path(replies["take"][0]["midi"]).read_bytes())
    score.tracks[0].notes = [replace(note, start=note.start + 32, end=note.end + 32) for note in score.tracks[0].notes]
    (moved := tmp_path / "moved.mid").write_bytes(midi_bytes(score))
    assert "chords were chosen" in ask(home, "export", melody=moved)["notice"][0]["text"]
