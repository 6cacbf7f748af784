import random
from dataclasses import replace

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.hearing import hear
from models.lyrics.sheet import read_stanzas
from models.music.chords import Chord
from models.music.keys import Key
from models.music.midi import Track, parse_midi
from models.music.notes import Note
from models.music.swing import Swing
from models.music.tracks import is_unpitched, without_keyswitches
from tests.making import comping, note_events, raw_midi, score_of

LOOP = "C Am F G C Am Dm7 G7"
CHART = " | ".join(LOOP.split())


def chart(score, **options):
    heard = hear(score, **options)
    return heard.accompaniment.chart(heard.bars)


def keys(score, **options):
    heard = hear(score, **options)
    return heard.accompaniment.key_names(heard.bars)


def beat(pitches, name="Track 3", bars=8):
    """A pattern of eighths that is not on channel 10."""
    notes = [Note(i / 2, i / 2 + 0.1, pitch) for i in range(8 * bars) for pitch in pitches[i % len(pitches)]]
    return Track(name, 0, notes=notes)


@given(st.integers(-6, 6))
def test_numerals_are_the_same_in_every_key(semitones):
    heard = hear(score_of([replace(note, pitch=note.pitch + semitones) for note in comping(LOOP)]))
    assert heard.accompaniment.chart(heard.bars, numerals=True) == "I | vi | IV | V | I | vi | ii7 | V7"


def test_a_modulation_is_heard_at_its_bar():
    assert keys(score_of(comping(f"{LOOP} E C#m A B E A B7 E"))) == "C major, 9: E major"


def test_loose_playing_is_heard_like_quantised_playing():
    chance = random.Random(0)
    loose = [replace(n, start=max(n.start + chance.gauss(0, 0.04), 0), end=n.end + 0.1) for n in comping(LOOP)]
    assert chart(score_of(loose)) == CHART


def test_the_pedal_holds_a_quick_arpeggio_through_its_bar():
    taps = [Note(0.25 * i, 0.25 * i + 0.2, pitch) for i, pitch in enumerate((45, 60, 64))]
    pedal = [(beat, mido.Message("control_change", control=64, value=value)) for beat, value in ((0.1, 127), (4, 0))]
    heard = hear(parse_midi(raw_midi(note_events([*taps, Note(2, 4, 72)]) + pedal)))
    assert heard.accompaniment.texture.chroma[12].nonzero()[0].tolist() == [0, 4, 9]


@pytest.mark.parametrize(
    "drums",
    [
        beat([(36, 42), (42,), (38, 42), (46,)]),
        beat([(36,), (), (38,), ()]),
        beat([(61,)]),
        beat([(61,), (63, 66)], name="HiHat_02"),
        beat([(61,), (63, 66)], name="Bass Drum"),
        replace(beat([(61,), (63, 66)]), channel=9),
        replace(beat([(61,), (63, 66)]), program=118),
    ],
)
def test_drums_on_any_channel_are_left_out(drums):
    score = score_of(comping(LOOP), drums)
    assert (chart(score), len(hear(score).left_out)) == (CHART, 1)


@pytest.mark.parametrize(
    "track",
    [beat([(38,), (42,), (36,), (40,)]), beat([(45,)], name="Bass"), beat([(60,), (64,)], name="Steel Drums")],
)
def test_basses_and_steel_drums_are_pitched(track):
    assert not is_unpitched(track)


@pytest.mark.parametrize(("pitch", "length"), [(1, 4), (25, 4), (30, 0.1), (102, 0.1)])
def test_keyswitches_are_dropped(pitch, length):
    violins = [note for note in comping(LOOP) if note.pitch >= 60]
    assert without_keyswitches([*violins, Note(0, length, pitch), Note(8, 8 + length, pitch + 1)]) == violins


def test_a_low_left_hand_is_not_a_keyswitch():
    piano = [replace(note, pitch=note.pitch - 12) if 40 < note.pitch < 48 else note for note in comping("F G A F")]
    assert without_keyswitches(piano) == piano


@pytest.mark.parametrize("choice", ["2", "guitar", "Rhythm Guitar"])
def test_tracks_are_chosen_by_number_or_name(choice):
    score = score_of(comping("F# F#"), Track("Rhythm Guitar", 1, notes=comping("C G")))
    assert chart(score, tracks=[choice]) == "C | G"


@pytest.mark.parametrize(
    ("offsets", "expected"),
    [
        ((0, 2 / 3), Swing(1, 2 / 3)),
        ((0, 0.3, 0.5, 0.8), Swing(0.5, 0.6)),
        ((0, 0.5), None),
        ((0, 0.75), None),
        ((0, 0.25, 0.5, 0.75), None),
        ((0.07, 0.57), None),
    ],
    ids=["eighths", "sixteenths", "straight", "dotted", "straight sixteenths", "dragging"],
)
def test_swing_is_heard_in_the_drums(offsets, expected):
    hats = Track("Drums", 9, notes=[Note(b + o, b + o + 0.1, 42) for b in range(32) for o in offsets])
    assert str(hear(score_of(comping(LOOP), hats)).accompaniment.swing) == str(expected)


@pytest.mark.parametrize(
    "typed",
    ["Am | F | C G", "| Am | F | C G |", "Am|F|C  G\r\n", "Am\nF\nC G", "am | F | C . G .", "||: Am | F | C G :||"],
)
def test_typed_chords_need_no_file(typed):
    assert chart(score_of(), chords=typed) == "Am | F | C G"


def test_a_short_chart_repeats_from_the_first_asked_bar():
    assert chart(score_of(), chords="Am F", bars=(9, 13)) == "Am | F | Am | F | Am"


def test_one_bar_can_be_corrected():
    assert chart(score_of(comping(LOOP)), chords="? | E7 | ?", bars=(1, 3)) == "C | E7 | F"


def test_a_printed_chart_can_be_typed_back():
    typed = "C . . G | Am F . . | N.C. | Dm7 G/B"
    assert chart(score_of(), chords=typed) == typed


def test_a_typed_key_overrules_the_heard_one():
    assert keys(score_of(comping(LOOP)), key="a minor, 5: G") == "A minor, 5: G major"


@pytest.mark.parametrize(
    ("symbol", "intervals"),
    [
        ("Cmaj7", {0, 4, 7, 11}),
        ("C-7", {0, 3, 7, 10}),
        ("Cø", {0, 3, 6, 10}),
        ("Cdim7", {0, 3, 6, 9}),
        ("C7sus4", {0, 5, 7, 10}),
        ("Cm(add9)", {0, 2, 3, 7}),
        ("C6/9", {0, 2, 4, 7, 9}),
        ("B♭5", {0, 7}),
    ],
)
def test_chord_symbols_have_their_notes(symbol, intervals):
    assert Chord.parse(symbol).intervals == intervals


def test_keys_are_read_in_several_spellings():
    assert {Key.parse(name) for name in ("F#m", "f# minor", "Gb min", "F♯ Minor")} == {Key(6, minor=True)}


def test_own_lyrics_take_only_the_bars_they_need():
    bars = hear(score_of(comping(f"{LOOP} {LOOP}", start=8)), stanzas=read_stanzas("la " * 8 + "\n" + "la " * 6)).bars
    assert [bar.number for bar in bars] == [3, 4, 5, 6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bars": (5, 12)}, "bars: .* only 8 bars.* within 1-8"),
        ({"chords": "C | Hm"}, "chords: 'Hm' is not a chord"),
        ({"chords": "C | F | G", "bars": (1, 2)}, "chords: there are 3 bars of chords for 2"),
        ({"key": "X"}, "key: 'X' is not a key"),
        ({"tracks": ["flute"]}, "tracks: .* choose from 1: Piano"),
    ],
)
def test_a_wrong_option_is_named_with_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        hear(score_of(comping(LOOP)), **options)


def test_drums_alone_need_typed_chords():
    score = score_of(replace(beat([(36,)], bars=2), channel=9))
    with pytest.raises(InputError, match="no pitched notes"):
        hear(score)
    assert chart(score, chords="Am F") == "Am | F"
