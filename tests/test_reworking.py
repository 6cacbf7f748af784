import random
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bridge.cli import main
from models.hearing import hear
from models.lyrics.words import read_words
from models.music.midi import Track, midi_bytes, parse_midi
from models.music.notes import Note
from tests.making import band, comping, score_of
from tests.recordings import ask
from tests.test_form import SHEET, VERSE

LOOP = "C G Am F C G F C"


class Result:
    def __init__(self, values):
        self.path, score = Path(values["midi"]), parse_midi(Path(values["midi"]).read_bytes())
        texts = {text.start: text.text for texts in score.lyrics for text in texts}
        self.notes = [replace(note, lyric=texts.get(note.start, "")) for note in score.tracks[0].notes]
        self.lines = Path(values["text"]).read_text(encoding="utf-8").splitlines() if "text" in values else []
        self.tune = [(note.start, note.pitch) for note in self.notes]
        assert all(note.length > 0 and note.end <= following.start for note, following in pairwise(self.notes))

    def outside(self, start, end):
        return [note for note in self.notes if not start <= note.start < end]


def takes(home, command, **options):
    replies = ask(home, command, **{"no_sing": 1, "seed": 1} | options)
    assert "error" not in replies, replies["error"]
    return [Result(values) for values in {take["take"]: take for take in replies["take"]}.values()]


def refusal(home, command, **options):
    return ask(home, command, no_sing=1, **options)["error"][0]["text"]


@pytest.fixture
def verse(home):
    return takes(home, "draft", chords=LOOP, tempo=100, bars="1-8", lyrics_text=VERSE.replace("night", "night,"))[0]


def played(seed=0, bars=8, step=0.5):
    """By hand: off the grid, at several velocities, with no words."""
    chance = random.Random(seed)
    beats = [beat * step for beat in range(int(4 * bars / step)) if beat * step % 8 < 6 and chance.random() < 0.8]
    starts = [max(beat + chance.randint(-15, 15) / 480, 0) for beat in beats]
    ends = [
        min(start + 1, following - chance.randint(0, 20) / 480) for start, following in pairwise([*starts, 4 * bars])
    ]
    notes = zip(starts, ends, strict=True)
    return [Note(*own, chance.choice((64, 65, 67, 69, 72)), chance.randint(60, 110)) for own in notes]


def saved(folder, *tracks, name="melody.mid", **options):
    (path := folder / name).write_bytes(midi_bytes(score_of(*tracks, **options)))
    return path


@pytest.mark.parametrize("change", ["notes", "words", "both"])
def test_a_line_is_redone_and_the_others_come_back_identical(home, verse, change):
    (new,) = takes(home, "redo", melody=verse.path, lines="2", change=change)
    first, last = (next(i for i, note in enumerate(verse.notes) if note.lyric == word) for word in ("In", "The"))
    kept = len(verse.notes) - last
    assert (new.notes[:first], new.notes[-kept:]) == (verse.notes[:first], verse.notes[last:])
    assert (new.lines[0], new.lines[-2:]) == (verse.lines[0], verse.lines[2:])
    assert (new.lines == verse.lines) == (change == "notes")
    assert (new.tune == verse.tune) == (change == "words")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    first=st.integers(1, 10), count=st.integers(1, 4), step=st.sampled_from([0.25, 1 / 3, 0.5, 1]), words=st.booleans()
)
def test_any_bars_of_a_played_melody_are_redone_alone(home, tmp_path, first, count, step, words):
    notes = [
        replace(n, lyric=("ri-", "ver", "-", "goes")[i % 4] * words) for i, n in enumerate(played(first, step=step))
    ]
    old = Result({"midi": saved(tmp_path, notes[: len(notes) // 4 * 4], bpm=80)})
    (new,) = takes(home, "redo", melody=old.path, chords=LOOP, bars=f"{first}-{first + count - 1}", change="notes")
    start, end = 4 * (first - 1) - 0.1, 4 * (first + count - 1) - 0.1
    assert new.outside(start, end) == old.outside(start, end)
    assert new.tune != old.tune
    assert [n.lyric for n in new.notes if n.lyric.strip("-")] == [n.lyric for n in old.notes if n.lyric.strip("-")]


def test_new_notes_join_the_melody_on_both_sides(home, tmp_path):
    notes = [Note(beat / 2, beat / 2 + 0.5, (60, 62)[beat % 2] + 12 * (beat > 11)) for beat in range(24)]
    for take in takes(home, "redo", melody=saved(tmp_path, notes), chords="C", bars="2", takes=4):
        inside = [note.pitch for note in take.notes if 4 <= note.start < 8]
        assert abs(inside[0] - 62) <= 5 and abs(inside[-1] - 72) <= 5


@pytest.mark.parametrize(("command", "options"), [("words", {}), ("redo", {"change": "both"})])
def test_locked_words_and_lines_stay_on_their_notes(home, verse, command, options):
    (new,) = takes(home, command, melody=verse.path, lock="Porch light, 3-4", **options)
    locked = [note for note in verse.notes if note.lyric in ("porch", "light")]
    assert set(locked) < set(new.notes) and "porch light" in " ".join(new.lines)
    assert new.lines[-2:] == verse.lines[2:]
    assert not set(new.lines) & set(verse.lines[:2])


def test_a_new_line_rhymes_with_a_later_one_that_is_kept(home):
    (old,) = takes(home, "draft", chords=LOOP, lyrics_text="I found your letter in the hall\nAnd then you went away")
    (new,) = takes(home, "redo", melody=old.path, lines="1", change="words")
    assert read_words(new.lines[0])[-1].rhyme == ("EY",)


@pytest.mark.parametrize("change", ["words", "both"])
def test_a_line_can_be_given_the_users_own_words(home, verse, change):
    (new,) = takes(home, "redo", melody=verse.path, lines="2", change=change, lyrics_text="In case you lost your way")
    assert new.lines == [verse.lines[0], "In case you lost your way", *verse.lines[2:]]


def test_every_chorus_is_redone_alike_and_varied_alike(home, tmp_path):
    (path := tmp_path / "band.mid").write_bytes(midi_bytes(band()))
    (old,) = takes(home, "draft", accompaniment=path, lyrics_text=SHEET)
    for command, options in (("redo", {"part": "chorus", "change": "notes"}), ("vary", {"amount": "50%"})):
        (new,) = takes(home, command, melody=old.path, **options)
        was, first, second = (
            [(t - s, p) for t, p in take.tune if s <= t < s + 28] for take, s in ((old, 48), (new, 48), (new, 112))
        )
        assert was != first == second
        assert new.lines == old.lines
        assert command == "vary" or new.notes[:20] == old.notes[:20]


def test_bars_that_take_in_a_solo_leave_it_empty_and_keep_the_punctuation(home):
    sheet = "[verse]\nOh, hold on, hold on, hold on to me\n[inst]\n[chorus]\nNow, let go, let go of it all"
    sections = "1: verse, 5: solo, 9: chorus"
    (old,) = takes(home, "draft", chords=LOOP, bars="1-12", sections=sections, lyrics_text=sheet)
    (new,) = takes(home, "redo", melody=old.path, bars="2-10", change="notes")
    assert new.lines == old.lines and new.tune != old.tune
    assert not [note for note in new.notes if 16 <= note.start < 30]


def test_takes_of_words_differ_and_remember_the_chords(home, verse):
    one, other = takes(home, "words", melody=verse.path, theme="rain", takes=2)
    assert np.mean([a.lyric != b.lyric for a, b in zip(one.notes, other.notes, strict=True)]) > 0.6
    assert ask(home, "export", melody=one.path)["heard"][0]["chords"] == " | ".join(LOOP.split())


@pytest.mark.parametrize("amount", [0.1, 0.3, 0.6, 1])
def test_a_variation_changes_the_stated_share_and_keeps_the_words(home, verse, amount):
    for new in takes(home, "vary", melody=verse.path, amount=amount, takes=2):
        changed = sum(one != other for one, other in zip(verse.tune, new.tune, strict=True))
        assert changed == round(amount * len(verse.tune))
        assert [note.lyric for note in new.notes] == [note.lyric for note in verse.notes]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.floats(0.09, 14), st.floats(0.05, 9), st.integers(58, 70)), min_size=1, max_size=14))
def test_any_melody_can_be_varied_continued_and_harmonised(home, tmp_path, rows):
    starts = np.cumsum([gap for gap, _, _ in rows]).tolist()
    notes = [
        Note(s, s + min(length, gap), pitch)
        for s, (_, length, pitch), (gap, _, _) in zip(starts, rows, [*rows[1:], rows[-1]], strict=True)
    ]
    old = Result({"midi": saved(tmp_path, notes)})
    assert len(takes(home, "vary", melody=old.path, amount=0.6)[0].notes) == len(notes)
    assert len(takes(home, "harmony", melody=old.path)[0].notes) == len(notes)
    longer = takes(home, "continue", melody=old.path)[0].notes
    assert longer[: len(notes)] == old.notes and len(longer) > len(notes)


def test_a_melody_is_continued_over_the_other_tracks_of_its_file(home, tmp_path):
    begun = played(bars=2)
    path = saved(tmp_path, Track("Vocal", 0, notes=begun), Track("Piano", 1, notes=comping("C C Eb Ab Eb Bb Ab Eb")))
    made = takes(home, "continue", melody=path, takes=3)
    for take in made:
        assert take.notes[: len(begun)] == Result({"midi": path}).notes
        assert 24 <= take.notes[-1].start < take.notes[-1].end <= 32
        assert np.mean([note.pitch % 12 in (3, 5, 7, 8, 10, 0, 2) for note in take.notes if note.start >= 8]) > 0.85
    assert all(
        len(set(a.tune) & set(b.tune)) - len(begun) < 0.6 * (len(a.tune) - len(begun)) for a, b in combinations(made, 2)
    )


def test_a_continuation_takes_up_the_users_chorus_and_their_words(home, tmp_path):
    backing = tmp_path / "band.mid"
    backing.write_bytes(midi_bytes(band("chorus verse chorus")))
    (chorus,) = takes(home, "draft", accompaniment=backing, bars="1-8", lyrics_text=VERSE)
    options = {"accompaniment": backing, "sections": "1: chorus, 9: verse, 17: chorus", "bars": "9-24"}
    (whole,) = takes(home, "continue", melody=chorus.path, **options)
    assert [(start - 64, pitch) for start, pitch in whole.tune if start >= 64] == chorus.tune
    assert whole.lines[:4] == whole.lines[-4:] == chorus.lines


def test_a_continuation_keeps_the_words_and_writes_or_takes_more(home, verse):
    (written,) = takes(home, "continue", melody=verse.path)
    (typed,) = takes(home, "continue", melody=verse.path, lyrics_text="And still I wait\nBeside the gate")
    assert written.lines[:4] == verse.lines and all(note.lyric for note in written.notes)
    assert typed.lines == [*verse.lines, "And still I wait", "Beside the gate"]


@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_a_harmony_follows_the_chords_on_the_same_words(home, verse, side, sign):
    first, second = takes(home, "harmony", melody=verse.path, side=side, takes=2)
    assert [(n.start, n.end, n.lyric) for n in first.notes] == [(n.start, n.end, n.lyric) for n in verse.notes]
    assert {sign * (a.pitch - b.pitch) for a, b in zip(first.notes, verse.notes, strict=True)} <= {3, 4, 5, 7, 8, 9}
    accompaniment = hear(score_of(comping(LOOP))).accompaniment
    long = [note for note in first.notes if note.length >= 1]
    chords = accompaniment.changes_at(np.array([round(12 * note.start) + 6 for note in long]))
    assert all(note.pitch % 12 in change.chord.pitch_classes for note, change in zip(long, chords, strict=True))
    assert np.mean([a != b for a, b in zip(first.tune, second.tune, strict=True)]) >= 0.4


def test_the_preview_of_a_harmony_has_the_lead_where_the_harmony_rests(home, verse, tmp_path, capsys):
    for command, extra in (("harmony", ["--lines", "4"]), ("vary", ["--amount", "1%"])):
        assert main([command, str(verse.path), *extra, "--out", str(tmp_path)]) == 0
    alone, both, lead = (
        soundfile.read(tmp_path / name)[0] for name in ("take-1.wav", "take-1.preview.wav", "take-2.preview.wav")
    )
    opening = slice(48_000, 4 * 48_000)
    assert not alone[opening].any()
    assert np.std(both[opening]) == pytest.approx(np.std(lead[opening]), rel=0.35)
    assert "I'm out of time" in capsys.readouterr().out


def test_chords_that_had_to_be_chosen_are_said_to_be(home, tmp_path):
    replies = ask(home, "vary", melody=saved(tmp_path, played()), no_sing=1)
    assert replies["notice"] == [{"text": "No accompaniment was given, so chords were chosen to suit the melody."}]


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("redo", {}, "bars: say what to redo"),
        ("redo", {"lines": "5"}, "lines: the melody has 4 lines"),
        ("redo", {"part": "chorus"}, "part: the melody has no 'chorus'"),
        ("redo", {"lock": "moon"}, "lock: 'moon' is not in the lyrics"),
        ("redo", {"lines": "1", "lock": "1"}, "lock: it leaves nothing to change"),
        (
            "redo",
            {"lines": "1-2", "change": "words", "lyrics_text": "la"},
            "lyrics: 2 lines are to change, and it has 1",
        ),
        ("redo", {"lines": "1", "change": "words", "lyrics_text": "la"}, "lyrics: 'la' has 1 syllables for"),
        ("redo", {"lines": "3", "change": "words", "title": "la " * 12}, "title: its 12 syllables fit nowhere"),
        ("continue", {"bars": "1-4"}, "bars: the melody already reaches their end"),
        ("words", {"theme": "el amor de mi vida"}, "theme: 'el amor de mi vida' is not English"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_remedy(home, verse, command, options, message):
    assert refusal(home, command, melody=verse.path, **options).startswith(message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["vary", "--amount", "30"], "amount: '30' is not an amount"),
        (["vary", "--amount", "0"], "amount: input should be greater than 0"),
        (["redo", "--lines", "2", "--bars", "2"], "lines: it cannot go with bars"),
        (["redo", "--lines", "two"], "lines: 'two' does not number lines"),
        (["draft", "--style", "polka"], "style: input should be 'pop'"),
        (["draft", "--range", "countertenor"], "or one of soprano, mezzo"),
        (["draft", "--title", "Home", "--lyrics-text", "la"], "title: it cannot go with lyrics_text"),
        (["export", "--formats", "pdf"], "formats: 'pdf' is not a format"),
    ],
)
def test_a_wrong_option_is_refused_at_once(home, capsys, arguments, message):
    assert main([*arguments, "--notes", "0 4 C4"]) == 1
    assert message in capsys.readouterr().err


def test_a_voice_type_is_a_range(home):
    (take,) = takes(home, "draft", chords=LOOP, range="Baritone", density="high", style="Rock", no_lyrics=1)
    assert 45 <= min(note.pitch for note in take.notes) < max(note.pitch for note in take.notes) <= 65
