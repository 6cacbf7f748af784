from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.drafting import draft_takes
from models.errors import InputError
from models.hearing import hear
from models.lyrics.sheet import read_sheet, read_stanzas
from models.lyrics.writer import Wish
from models.melody.brief import Character
from models.melody.composer import Composer
from models.music.midi import Text
from models.songs.filling import Filler
from models.songs.take import lines_of
from models.songs.wording import write_words
from tests.making import band, comping, score_of

VERSE = "We left the porch light on all night\nIn case you changed your mind\nThe kettle's cold\nI'm out of time"
SECOND = "Your coat is hanging in the hall\nI never moved a single thing\nThe clock is slow\nNo one rings"
CHORUS = "So come on home to me\nCome on home to me\nThe door is open wide\nAnd I am here inside"
BRIDGE = "Maybe I was wrong\nMaybe all along\nThere was nothing I could say\nThat would make you stay"
SHEET = f"[intro]\n[verse]\n{VERSE}\n[chorus]\n{CHORUS}\n[verse]\n{SECOND}\n[chorus]\n[bridge]\n{BRIDGE}\n[chorus]"
FORM = [(1, "intro"), (5, "verse"), (13, "chorus"), (21, "verse"), (29, "chorus"), (37, "bridge"), (45, "chorus")]


def form(heard):
    return [(section.bars[0].number, section.role) for section in heard.form.sections]


def song(model, heard, seed=0, voice=(57, 76)):
    filler = Filler(Composer(model, heard.accompaniment, np.random.default_rng(seed)), voice, Character())
    return next(draft_takes(filler, heard, heard.form.sections))


def sung_in(take, role):
    """For each section of that role, the beat within it, the pitch and the lyric of each note."""
    return [
        [
            (row.start - section.start, row.note.pitch, row.note.lyric)
            for line in lines_of(take.rows)
            if take.section_of(line) is section
            for row in line
        ]
        for section in take.sections
        if section.role == role
    ]


def tune(notes):
    return [note[:2] for note in notes]


def assert_singable(take, voice=(57, 76)):
    assert all(voice[0] <= note.pitch <= voice[1] and note.length > 0 for note in take.notes)
    assert all(note.end <= following.start + 1e-9 for note, following in pairwise(take.notes))
    assert all(one[-1].note.end < other[0].note.start for one, other in pairwise(lines_of(take.rows)))
    for section in (section for section in take.sections if not section.tune):
        assert not [row for row in take.rows if row.end > section.start and row.start < section.end - 24]


@pytest.mark.parametrize("markers", [True, False])
def test_sections_come_from_markers_or_are_found(markers):
    heard = hear(band(markers=markers))
    assert form(heard) == [*FORM, (53, "outro")]
    assert heard.form.source == ("markers" if markers else "accompaniment")


def test_tagged_lyrics_find_the_chords_of_their_sections():
    assert form(hear(band(), stanzas=read_stanzas(SHEET))) == FORM
    assert form(hear(band(), stanzas=read_stanzas(SHEET.removeprefix("[intro]")))) == FORM


def test_typed_sections_overrule_markers_and_what_is_shown_can_be_typed_back():
    found = hear(band())
    assert form(hear(band(markers=True), sections="1: verse, 9 Chorus")) == [(1, "verse"), (9, "chorus")]
    assert form(hear(band(), sections=str(found.form))) == form(found)
    assert form(hear(band(markers=True), sections="none")) == [(1, "part")]


def test_a_marker_that_names_no_section_is_passed_over():
    score = band(markers=True)
    assert form(hear(replace(score, markers=[Text(26, "fix the bass"), *score.markers]))) == form(hear(score))


def test_the_end_of_a_chorus_is_not_taken_for_all_of_it():
    cut, *_, whole = hear(band(markers=True), (17, 36)).form.sections
    assert (len(cut.bars), len(whole.bars)) == (4, 8) and cut.tune != whole.tune


def test_lyrics_with_no_headings_start_after_a_marked_intro_and_take_only_what_they_need():
    heard = hear(band(markers=True), stanzas=read_stanzas(VERSE))
    assert [section.role for section in heard.form.sections if section.lines] == ["verse"]
    assert heard.bars[-1].number == 12


def test_a_loop_that_never_changes_gets_a_usual_form():
    roles = [role for _, role in form(hear(score_of(comping("C G Am F " * 12))))]
    assert roles == ["verse", "chorus", "verse", "chorus", "bridge", "chorus"]


@pytest.mark.parametrize(("markers", "bars"), [(False, (1, 56)), (True, (1, 4))])
def test_bars_that_are_asked_for_are_sung_unless_a_marker_says_otherwise(melody_model, markers, bars):
    take = song(melody_model, hear(band(markers=markers), bars))
    assert take.notes[0].start < 8 and take.notes[-1].start >= 4 * (bars[1] - 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_chorus_returns_and_lifts_and_a_verse_keeps_its_tune(melody_model, seed):
    take = song(melody_model, hear(band("intro verse chorus solo verse chorus bridge chorus+2 outro", True)), seed)
    assert_singable(take)
    (first, second, last), (verse, other_verse) = sung_in(take, "chorus"), sung_in(take, "verse")
    assert first == second and verse == other_verse
    assert tune(last) == [(tick, pitch + 2) for tick, pitch in tune(first)]
    assert np.mean([note[1] for note in first]) > np.mean([note[1] for note in verse]) + 2
    assert len(set(tune(first)) & set(tune(sung_in(take, "bridge")[0]))) < len(first) / 2


def test_a_tune_that_returns_over_other_chords_moves_off_the_clashes(melody_model):
    heard = hear(score_of(comping("C F C G " * 2 + "Cm Ab Cm Bb " * 2)), key="C, 9: Eb", sections="1: verse, 9: verse")
    take = song(melody_model, heard)
    one, other = sung_in(take, "verse")
    assert [note[0] for note in one] == [note[0] for note in other]
    assert not {pitch % 12 for _, pitch, _ in other} & {4, 9}


@pytest.mark.parametrize("markers", [True, False])
def test_own_lyrics_keep_the_tune_of_a_verse_with_other_words(melody_model, markers):
    take = song(melody_model, hear(band(markers=markers), stanzas=read_stanzas(SHEET)))
    assert_singable(take)
    assert take.lines == [line.text for line in read_sheet(SHEET)]
    first, second, third = sung_in(take, "chorus")
    assert first == second == third
    verse, other_verse = sung_in(take, "verse")
    assert len(set(tune(verse)) & set(tune(other_verse))) > 0.7 * len(verse)


def test_written_words_repeat_in_the_chorus_alone_and_hold_the_title(melody_model, writer):
    take = song(melody_model, hear(band("verse chorus verse chorus", True)))
    wish = Wish("the sea", title="Mississippi moon", avoid=["sea", "waves"])
    worded = write_words(writer, take, wish, np.random.default_rng(0))
    (chorus, again), (verse, other_verse) = sung_in(worded, "chorus"), sung_in(worded, "verse")
    assert chorus == again and tune(verse) == tune(other_verse)
    assert np.mean([one == other for one, other in zip(verse, other_verse, strict=True)]) < 0.4
    assert "Mis-sis-sip-pimoon" in "".join(note[2] for note in chorus)
    assert sum("Mississippi moon" in line for line in worded.lines) >= 2
    assert not {row.word.text.lower() for row in worded.rows if row.word} & {"sea", "seas", "wave", "waves", "waving"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sections": "1: verse, soon: chorus"}, "sections: 'soon: chorus' is not a section"),
        ({"sections": "9: verse, 5: chorus"}, "sections: '5: chorus' is out of order"),
        ({"sections": "99: verse"}, "sections: one starts at bar 99, but there are only 56"),
        ({"sections": "1: verse, 9: chorus", "stanzas": read_stanzas(SHEET)}, "lyrics: verse has no place"),
        ({"bars": (1, 4), "stanzas": read_stanzas(SHEET)}, "lyrics: 7 sections do not fit in 4 bars"),
    ],
)
def test_a_form_that_cannot_be_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        hear(band(), **options)


_PARTS = st.sampled_from(["verse", "chorus", "bridge", "pre-chorus", "inst", "A"])


@settings(max_examples=25)
@given(
    parts=st.lists(st.tuples(_PARTS, st.integers(1, 10)), min_size=1, max_size=6),
    meter=st.sampled_from([(4, 4), (3, 4), (6, 8), (7, 8), (2, 4)]),
    changes_at=st.integers(1, 40),
    width=st.integers(5, 20),
)
def test_any_form_gets_a_melody_that_can_be_sung(melody_model, parts, meter, changes_at, width):
    firsts = np.cumsum([1, *(count for _, count in parts)]).tolist()
    sections = ", ".join(f"{first}: {name}" for first, (name, _) in zip(firsts, parts, strict=False))
    score = score_of(meters=[(0, 4, 4), (4 * changes_at, *meter)])
    heard = hear(score, (1, firsts[-1] - 1), chords="Am", sections=sections)
    assert_singable(song(melody_model, heard, width, (55, 55 + width)), (55, 55 + width))


_LINES = st.lists(
    st.sampled_from([*VERSE.splitlines(), "Oh", "Imagination is everything we ever really needed"]), max_size=5
)


@settings(max_examples=25)
@given(stanzas=st.lists(st.tuples(_PARTS, _LINES), max_size=5), bpm=st.integers(60, 180), asked=st.booleans())
def test_any_sheet_is_sung_whole_and_in_order_or_refused(melody_model, stanzas, bpm, asked):
    sheet = "\n".join(["Hello", *(row for name, lines in stanzas for row in (f"[{name}]", *lines))])
    try:
        heard = hear(score_of(bpm=bpm), (3, 40) if asked else None, chords="C | G | F", stanzas=read_stanzas(sheet))
        take = song(melody_model, heard, bpm)
    except InputError as error:
        assert asked and "cannot be sung" in str(error)
        return
    assert_singable(take)
    assert take.lines == [line.text for line in read_sheet(sheet)]
