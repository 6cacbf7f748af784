"""One real Ardour serves all of these. Each test has bars of its own."""

import xml.etree.ElementTree as ElementTree

import pytest

from bridge.daws.hosts import ACTIONS
from bridge.daws.install import install
from bridge.daws.trigger import trigger
from tests import recordings
from tests.daws.ardour import profile_in, register, running_ardour
from tests.daws.panel import Panel
from tests.daws.songs import (
    GUIDE,
    NEW_WORDS,
    OLD_WORDS,
    SYLLABLES,
    TUNE,
    VOCAL,
    WORDS,
    assert_one_word_changed,
    assert_sings,
    chords,
    crowded,
    heard,
    lua,
    onsets,
    seconds,
    sung_file,
)
from tests.waiting import require

pytestmark = pytest.mark.daws

QUICK = {"no_lyrics": "1", "no_sing": "1"}
SESSION = f"""
    t.set_tempo(0, 100)
    t.set_tempo(12, 140)
    t.set_meter(64, 3, 4)
    t.add_region("Piano", "verse", 8, 16, {lua(chords("C Am F G"))})
    t.add_region("Piano", "chorus", 32, 16, {lua(chords("F G C C"))})
    t.add_region("Tune", "tune", 52, 6, {lua(TUNE)})
    t.add_region("Piano", "trimmed", 63, 7, {{{{0, 2, 50}}, {{1, 1, 52}}, {{4, 9, 53}}}}):trim_front(t.at(64))
    t.add_region("Bass, à deux", "bass", 64, 6, {{{{0, 3, 40}}, {{3, 3, 41}}}})
    t.add_region("Bass, à deux", "over the bass", 67, 3, {{{{1, 1, 43}}}}):set_opaque(true)
    t.add_region("Tune", "muted", 64, 6, {{{{0, 1, 61}}}}):set_muted(true)
    t.add_region("Piano", "bridge", 76, 12, {lua(chords("C G C"))})
    t.add_region("Piano", "coda", 304, 12, {lua(chords("C G C"))})
    t.add_region("Piano", "crowd", 100, 64, {lua(crowded())})"""


@pytest.fixture(scope="module")
def ardour(daemon, tmp_path_factory):
    require("ardour", "ardour7-lua", "Xvfb", "xdotool")
    home = tmp_path_factory.mktemp("ardour")
    profile = profile_in(home)
    list(install("ardour", daemon, profile))
    scripts = profile / "scripts"
    register(profile, [scripts / f"songbridge_{name}.lua" for name in ACTIONS], scripts / "songbridge_listener.lua")
    with running_ardour(home, profile, SESSION) as running:
        yield running


def test_a_draft_lands_in_place_with_its_words_and_undoes_in_one_step(ardour):
    piano = ardour.view("Piano", 0, 30)
    ardour.select("verse")
    ardour.press("draft", ["", WORDS])
    assert "in C major" in ardour.until("Wrote 1 take")
    (vocal,), (guide,) = ardour.view(VOCAL, 0, 30), ardour.view(GUIDE, 0, 30)
    assert 6 <= vocal["notes"][0][0] < 12 < vocal["notes"][-1][0] < 24
    assert_sings(guide["path"], guide["seconds"], [(seconds(beat), pitch) for beat, pitch in vocal["notes"][::20]])
    assert guide["path"].startswith(str(ardour.session.parent))
    ardour.run('Session:save_state("", false, false, false, false, false)')
    markers = list(ElementTree.parse(ardour.session).iter("Cue"))
    assert [text for marker in markers if (text := marker.get("text").strip()) != "-"] == SYLLABLES
    beats = [vocal["start"] + int(marker.get("position").removeprefix("b")) / 1920 for marker in markers]
    assert beats == pytest.approx([beat for beat, _ in vocal["notes"]])
    ardour.run("Editor:undo(1)")
    assert ardour.view(VOCAL, 0, 30) == ardour.view(GUIDE, 0, 30) == []
    ardour.run("Editor:redo(1)")

    ardour.press("again")
    ardour.until("Wrote 1 take")
    for track in (VOCAL, GUIDE):
        assert [region["muted"] for region in ardour.view(track, 0, 30)] == [True, False]
    ardour.run("Editor:undo(1)")
    assert (ardour.view(VOCAL, 0, 30), ardour.view(GUIDE, 0, 30)) == ([vocal], [guide])
    assert ardour.view("Piano", 0, 30) == piano


def test_a_melody_gets_words_which_are_then_sung_in_time(ardour, daemon):
    ardour.select("tune")
    ardour.press("words", ["snow, and rain", "", "no_sing"])
    ardour.until("Wrote 1 take")
    (vocal,) = ardour.view(VOCAL, 45, 55)
    assert vocal["notes"] == [[52 + start, pitch] for start, _, pitch in TUNE]
    ardour.select(vocal["name"])
    ardour.press("sing", [])
    ardour.until("Wrote 1 take")
    (guide,) = ardour.view(GUIDE, 45, 55)
    assert guide["name"].lower() == vocal["name"].lower()
    assert_sings(guide["path"], guide["seconds"], [(seconds(52 + start), pitch) for start, _, pitch in TUNE[::4]])


def test_the_capture_is_what_plays(ardour, daemon):
    ardour.run("Session:locations():add_range(t.at(64), t.at(70)):set_name('Coda, é')")
    ardour.select("trimmed", "bass", "over the bass", "muted")
    ardour.trigger("draft", QUICK, daemon)
    ardour.until("Wrote 1 take")
    score = heard(daemon)
    assert {track.name: onsets(track) for track in score.tracks} == {
        "Piano": [(64, 52), (67, 53)],
        "Bass, à deux": [(64, 40), (68, 43)],
    }
    assert [(meter.start, meter.numerator) for meter in score.timeline.meters] == [(0, 4), (64, 3)]
    assert score.timeline.seconds(70) == pytest.approx(seconds(70), abs=1e-4)
    assert [marker.text for marker in score.markers] == ["Coda, é"]


def test_a_range_selects_all_that_plays_in_it(ardour, daemon):
    ardour.select("chorus")
    ardour.run('Editor:access_action("Region", "set-selection-from-region")')
    ardour.trigger("draft", QUICK, daemon)
    ardour.until("Wrote 1 take")
    notes = ardour.view(VOCAL, 25, 40)[0]["notes"]
    assert 30 <= notes[0][0] < notes[-1][0] < 48


def test_twenty_thousand_notes_arrive(ardour, daemon):
    ardour.select("crowd")
    ardour.trigger("draft", QUICK, daemon)
    ardour.until("Wrote 1 take")
    assert len(heard(daemon).tracks[0].notes) == 20_000


def test_the_self_test_passes(ardour):
    ardour.select("bridge")
    ardour.press("selftest")
    assert "The self-test passed." in ardour.until("The self-test")
    assert ardour.view(VOCAL, 68, 90) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("t.region('bridge'):set_position(t.at(79))", "changed meanwhile"),
        ('Session:save_state("another", false, true, false, false, false)', "closed or renamed"),
    ],
    ids=["a moved region", "another snapshot"],
)
def test_nothing_is_written_into_a_session_that_has_changed(ardour, daemon, change, message):
    ardour.select("bridge")
    ardour.trigger("draft", {"theme": "rain"}, daemon)
    ardour.run(change)
    ardour.until(message)
    assert ardour.view(VOCAL, 68, 90) == []


def test_an_error_leaves_the_listener_running(ardour, daemon):
    ardour.select()
    trigger("ardour", "draft", QUICK, daemon)
    ardour.until("Select some bars")
    ardour.select("chorus")
    ardour.trigger("draft", {"rang": "1"}, daemon)
    ardour.until("did you mean range?")


def test_an_edit_covers_the_selected_audio_and_undoes_in_one_step(ardour, tmp_path):
    stereo = recordings.saved(tmp_path / "lead.wav", recordings.part(recordings.vocal(), 0, 12)[:, [0, 0]])
    ardour.run(f"t.add_audio('Lead', 'sung', 200, {lua(str(stereo))}, 0.3, 4.6)")
    before = ardour.view("Lead", 190, 220)
    ardour.select("sung")
    ardour.press("edit", [NEW_WORDS])
    assert f'Heard: "{OLD_WORDS}"' in ardour.until("Wrote 1 take")
    ardour.press("again")
    assert f'Heard: "{OLD_WORDS}"' in ardour.until("Wrote 1 take")
    old, _, new = ardour.view("Lead", 190, 220)
    assert (new["name"], new["seconds"], old["muted"]) == (NEW_WORDS, old["seconds"], False)
    assert ardour.run(f"return t.region({lua(NEW_WORDS)}):opaque()")
    assert_one_word_changed(new["path"], 0.5, gain=0.5)
    ardour.run("Editor:undo(1)")
    assert len(ardour.view("Lead", 190, 220)) == len(before) + 1


def test_some_bars_of_a_draft_are_redone_with_its_words_and_it_gets_a_harmony(ardour, daemon):
    ardour.select("coda")
    ardour.trigger("draft", {"lyrics_text": WORDS.replace("/", "\n"), "no_sing": "1"}, daemon)
    ardour.until("Wrote 1 take")
    (old,) = ardour.view(VOCAL, 290, 320)
    ardour.run("t.select_top_vocal(310)")
    ardour.press("redo", ["notes", "", "oh Zoë's café", "", "no_sing"])
    assert "in C major" in ardour.until("Wrote 1 take")
    was, new = ardour.view(VOCAL, 290, 320)
    assert (was["muted"], new["muted"]) == (True, False)
    assert new["notes"][:5] == old["notes"][:5] and new["notes"] != old["notes"]
    ardour.run("t.select_top_vocal(310)")
    ardour.trigger("harmony", {"no_sing": "1"}, daemon)
    ardour.until("Wrote 1 take")
    (harmony,) = ardour.view("Songbridge harmony", 290, 320)
    assert harmony["name"].startswith("Oh Zo")
    assert all(a[0] == b[0] and a[1] > b[1] for a, b in zip(harmony["notes"], new["notes"], strict=True))


def test_the_panel_drafts_and_edits_on_the_selection_and_sends_the_takes(ardour, tmp_path):
    ardour.run(f"t.add_region('Piano', 'outro', 400, 12, {lua(chords('F G C'))})")
    ardour.run(f"t.add_audio('Lead, take 2', 'late', 440, {lua(str(sung_file(tmp_path)))}, 0.3, 4.6)")
    ardour.select("outro")
    ardour.press("panel")
    panel = Panel(ardour.until("The panel is at"), lambda: None)
    take = panel.make("draft", lyrics_text=WORDS.replace("/", "\n"))
    assert {chord["name"] for chord in panel.ask(take)["chords"]} == {"F", "G", "C"}
    assert not ardour.view(VOCAL, 390, 420) and panel.send(take) == "Ardour"
    ardour.until("Wrote 1 take")
    (vocal,), (guide,) = ardour.view(VOCAL, 390, 420), ardour.view(GUIDE, 390, 420)
    assert_sings(guide["path"], guide["seconds"], [(seconds(beat), pitch) for beat, pitch in vocal["notes"][::20]])

    ardour.select("late")
    ardour.run("t.clear_banner()")
    panel.send(panel.make("edit", lyrics_text=NEW_WORDS))
    ardour.until("Wrote 1 take")
    old, new = ardour.view("Lead, take 2", 430, 460)
    assert (new["name"], new["seconds"]) == (NEW_WORDS, old["seconds"])
