import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
import soundfile

from bridge.client import Client
from bridge.daws.trigger import trigger
from bridge.launch import stop
from tests import recordings
from tests.daws.panel import Panel
from tests.daws.reaper import running_reaper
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
    last_request,
    lua,
    onsets,
    seconds,
    sung_file,
)
from tests.waiting import in_background

pytestmark = pytest.mark.daws

QUICK = ("", "", "", "no_lyrics; no_sing")


def song(reaper, tmp_path):
    """100 BPM, and 140 from bar 4. Bars 3 to 6 hold a selected piano item."""
    reaper.run(f"""t.open({lua(str(tmp_path / "Zoë's song, 2" / "song.rpp"))}, {{{{0, 100}}, {{12, 140}}}})
        t.piano = t.item("Piano", 8, 24, {lua(chords("C Am F G"))}, {{selected = true}})""")
    return reaper


@pytest.fixture(params=[6, 7])
def reaper(request, daemon, tmp_path):
    with running_reaper(request.param, daemon, tmp_path / "RÉAPER's folder") as running:
        for remembered in (daemon.daws / "reaper").glob("*.osc"):
            remembered.unlink()
        yield song(running, tmp_path)


def test_a_draft_lands_in_place_with_its_words_and_undoes_in_one_step(reaper, tmp_path):
    piano = reaper.view("Piano")
    assert "Wrote 1 take, in C major" in reaper.do("draft", ["", WORDS])
    (vocal,), (guide,) = reaper.view(VOCAL), reaper.view(GUIDE)
    assert [text for _, text in vocal["lyrics"] if text != "-"] == SYLLABLES
    assert [beat for beat, _ in vocal["lyrics"]] == [beat for beat, _ in vocal["notes"]]
    assert 6 <= vocal["notes"][0][0] < 12 < vocal["notes"][-1][0] < 24
    assert not vocal["loops"] and not guide["loops"]
    assert_sings(guide["path"], guide["seconds"], [(seconds(beat), pitch) for beat, pitch in vocal["notes"][::20]])
    assert Path(guide["path"]).parent == tmp_path / "Zoë's song, 2" / "Média"
    assert soundfile.info(guide["path"]).samplerate == 44_100
    reaper.run("t.reaper.Undo_DoUndo2(0)")
    assert reaper.run("return #t.project.tracks") == 1
    assert reaper.view("Piano") == piano


def test_another_take_repeats_the_options_and_joins_the_same_item(reaper, daemon):
    reaper.do("draft", ["", WORDS, "2", "range=C3-C4; no-sing"])
    before = reaper.view(VOCAL)[0]["notes"]
    reaper.run("t.piano.selected = false")
    reaper.do("again")
    (vocal,) = reaper.view(VOCAL)
    assert vocal["takes"] == 4
    assert vocal["notes"] != before
    assert all(48 <= pitch <= 60 for _, pitch in vocal["notes"])
    reaper.run("t.piano.selected = true")
    reaper.do("draft")  # the dialog's defaults, with their apostrophes
    assert last_request(daemon)["lyrics_text"] == WORDS.replace(" / ", "\n")


def test_the_next_section_leaves_the_last_one_playing(reaper):
    reaper.run(f"t.item('Piano', 24, 40, {lua(chords('F G C C'))}); t.project.selection = {{8, 24}}")
    reaper.run("t.piano.selected = false")
    reaper.do("draft", QUICK)
    reaper.run("t.project.selection = {24, 40}")
    reaper.do("again")
    assert [item["muted"] for item in reaper.view(VOCAL)] == [False, False]
    reaper.run("t.project.selection = {8, 40}")
    reaper.do("again")
    assert [item["muted"] for item in reaper.view(VOCAL)] == [True, True, False]


def test_the_capture_is_what_plays(reaper, daemon):
    reaper.run("""t.open("/nowhere/b.rpp", {{0, 120}}, {{0, 1, 4}, {1, 4, 4}, {9, 6, 8}})
        t.project.selection, t.project.markers = {1, 15}, {{1, "Vérse, 1"}}
        t.item("Looped", 1, 8, {{0, 1, 60}, {2, 2, 62}, {1, 1, 70, true}}, {B_LOOPSRC = 1, beats = 3})
        t.item("Trimmed", 1, 3, {{0, 1, 50}, {1, 1, 52}, {2, 1, 53}, {3, 1, 55}}, {D_STARTOFFS = 0.5})
        t.item("Faster, and higher", 9, 15, {{0, 2, 40}, {4, 8, 43}}, {D_PLAYRATE = 2, D_PITCH = 5})
        t.item("Pedalled", 1, 9, {{0, 1, 64}}, {controls = {{0, 64, 127}, {960, 1, 127}, {2880, 64, 0}}})
        t.item("Muted item", 1, 9, {{0, 1, 61}}, {B_MUTE = 1})
        t.track("In a muted folder", {parent = t.track("Folder", {B_MUTE = 1})})
        t.item("In a muted folder", 1, 9, {{0, 1, 61}})
        t.track("Lanes", {I_FREEMODE = 2})
        t.item("Lanes", 1, 9, {{0, 1, 66}}, {C_LANEPLAYS = t.version == 7 and 0 or 1, B_MUTE = 7 - t.version})
        t.item("Elsewhere", 15, 20, {{0, 1, 61}})
        table.insert(t.track("Empty item").items, t.blank_item())""")
    reaper.do("draft", [*QUICK[:3], f"{QUICK[3]}; media="])
    score = heard(daemon)
    assert {track.name: onsets(track) for track in score.tracks} == {
        "Looped": [(1, 60), (3, 62), (4, 60), (6, 62), (7, 60)],
        "Trimmed": [(1, 52), (2, 53)],
        "Faster, and higher": [(9, 45), (11, 48)],
        "Pedalled": [(1, 64)],
    }
    assert score.tracks[0].notes[1].end == 4
    assert score.tracks[3].pedal == [(1, 4)]
    assert [(m.start, m.numerator, m.denominator) for m in score.timeline.meters] == [(0, 1, 4), (1, 4, 4), (9, 6, 8)]
    assert [(marker.start, marker.text) for marker in score.markers] == [(1, "Vérse, 1")]


def test_a_melody_is_sung_with_its_own_lyric_events_across_the_tempo_change(reaper):
    texts = [(960 * start, 5, word) for (start, _, _), word in zip(TUNE, "oh I owe you all".split(), strict=True)]
    reaper.run(f"t.piano.selected = false; t.item('Tune', 10, 16, {lua(TUNE)}, {{selected=true, texts={lua(texts)}}})")
    reaper.do("sing")
    (guide,) = reaper.view(GUIDE)
    assert_sings(guide["path"], guide["seconds"], [(seconds(10 + start), pitch) for start, _, pitch in TUNE])
    assert reaper.view(VOCAL) == []


def test_words_are_written_for_the_selected_melody(reaper):
    reaper.run(f"t.piano.selected = false; t.item('Tune', 10, 16, {lua(TUNE)}, {{selected = true}})")
    reaper.do("words", ["snow, and rain", "", "no_sing"])
    (vocal,) = reaper.view(VOCAL)
    assert vocal["notes"] == [[pytest.approx(10 + start), pitch] for start, _, pitch in TUNE]
    assert len(vocal["lyrics"]) == len(TUNE)
    assert reaper.view("Tune")[0]["lyrics"] == []


def test_twenty_thousand_notes_arrive(reaper, daemon):
    reaper.run(f"t.piano.selected = false; t.item('Crowd', 0, 64, {lua(crowded())}, {{selected = true}})")
    reaper.do("draft", QUICK)
    assert len(heard(daemon).tracks[0].notes) == 20_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("t.piano.D_POSITION = 1", "changed meanwhile"),
        ("t.piano.deleted = true; t.track('Piano').items = {}", "changed meanwhile"),
        ("t.project.tempos[1][2] = 90", "changed meanwhile"),
        ("t.project.path = '/nowhere/another.rpp'", "closed or renamed"),
    ],
)
def test_nothing_is_written_into_a_project_that_has_changed(reaper, change, message):
    reaper.press("draft", QUICK)
    reaper.tick()
    reaper.run(change)
    reaper.until(message)
    assert reaper.run("return #t.project.history") == 0


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("t.open('/nowhere/another.rpp')", "t.project = t.projects[1]"),
        ("t.project.play_state = 5", "t.project.play_state = 0"),
    ],
)
def test_a_take_waits_while_its_project_is_behind_or_recording(reaper, away, back):
    reaper.press("draft", QUICK)
    reaper.tick()
    reaper.run(away)
    reaper.until("A take is waiting")
    assert reaper.view(VOCAL) == []
    reaper.run(back)
    reaper.until("Wrote 1 take")
    assert len(reaper.view(VOCAL)) == 1


def test_cancel_stops_the_job(reaper):
    reaper.press("draft", ["rain", "", "16"])
    reaper.until("Writing")
    reaper.press("cancel")
    reaper.until("Cancelled")
    reaper.do("draft", QUICK)
    assert reaper.view(VOCAL)[0]["takes"] == 1


def test_faults_are_told_in_plain_words(reaper):
    reaper.press("draft", ["", "", "", "rang=A3-A4"])
    reaper.until("did you mean range?")
    reaper.run("t.piano.B_MUTE = 1")
    reaper.press("again")
    reaper.until("Nothing can be heard")
    reaper.run("t.piano.selected = false")
    reaper.press("sing")
    reaper.until("Select some bars")
    assert "Select some bars" in reaper.run("return t.console[1]")
    reaper.press("draft", None)
    assert reaper.tick() == ""


def test_a_script_of_another_version_is_named(reaper):
    facts = reaper.folder / "Scripts" / "Songbridge" / "library" / "installed.lua"
    facts.write_text(facts.read_text().replace('version = "', 'version = "0.0.'))
    reaper.press("draft", QUICK)
    assert "it is version 0.0." in reaper.until("songbridge install")


def test_the_command_line_triggers_an_action(reaper, daemon):
    reaper.press("cancel")
    reaper.until("Nothing is running")
    with in_background(trigger, "reaper", "draft", {"no_lyrics": "1", "no_sing": "1", "takes": "2"}, daemon):
        reaper.until("Wrote 2 takes")


def test_the_self_test_passes_and_leaves_nothing(reaper):
    reaper.press("selftest")
    assert "The self-test passed." in reaper.until("The self-test")
    assert reaper.run("return #t.project.tracks") == 1


def test_the_script_starts_a_daemon_and_notices_when_it_dies(home, tmp_path):
    with running_reaper(7, home, tmp_path / "REAPER") as reaper:
        try:
            assert "Starting the daemon" in song(reaper, tmp_path).do("draft", QUICK)
            reaper.press("draft", ["rain", "", "16"])
            reaper.until("Writing")
            with closing(Client.find(home)) as client:
                os.kill(client.pong["process"], signal.SIGKILL)
            while "stopped in the middle" not in reaper.tick():
                reaper.skipped += 0.5
        finally:
            stop(home)


def test_an_edit_takes_the_place_of_the_selected_audio_and_undoes_in_one_step(reaper, tmp_path):
    reaper.run(f"""t.piano.selected, t.project.selection = false, {{2.5, 10}}
        t.sound("Lead", 2, {lua(str(sung_file(tmp_path)))}, 12, {{selected = true}}).D_VOL = 0.5""")
    before = reaper.view("Lead")
    assert f'Source: vocal. Heard: "{OLD_WORDS}"' in reaper.do("edit", [NEW_WORDS, "", "", "2"])
    reaper.do("again")
    left, old, right, new = reaper.view("Lead")
    assert [(round(item["start"], 3), item["muted"]) for item in (left, old, right, new)] == [
        (2, False), (2.5, True), (10, False), (2.5, False),
    ]  # fmt: skip
    assert (new["takes"], new["name"], new["finish"]) == (4, NEW_WORDS, pytest.approx(10))
    assert [left["fades"][1], *new["fades"], right["fades"][0]] == [0] * 4
    assert_one_word_changed(new["path"], 0.5, gain=0.5)
    reaper.run("for _ = 1, 4 do t.reaper.Undo_DoUndo2(0) end")
    assert reaper.view("Lead") == before


def test_audio_is_drafted_on_and_what_an_edit_adds_gets_its_own_tracks(reaper, tmp_path):
    band = recordings.saved(tmp_path / "band.wav", recordings.band())
    reaper.run(f"""t.open({lua(str(tmp_path / "other.rpp"))}, {{{{0, 100}}}}); t.project.selection = {{0, 16}}
        t.band = t.sound("Band", 0, {lua(str(band))}, 28)""")
    assert "in C major" in reaper.do("draft", QUICK)
    reaper.run(f"""t.sound("Lead", 0, {lua(str(sung_file(tmp_path)))}, 12)""")
    reaper.press("edit", ["", "", "accompaniment"])
    reaper.until("Select the audio to edit, on one track")
    reaper.run('t.track("Lead").selected = true')
    reaper.do("edit", ["", "", "accompaniment"])
    (piano,), (sound,) = reaper.view("Songbridge piano"), reaper.view("Songbridge backing")
    assert piano["notes"][0][0] == sound["start"] == 0 and len(reaper.view("Lead")) == 1
    reaper.do("edit", [NEW_WORDS, "", "vocal", "", "new_tune; seed=1"])
    tune, new = reaper.view(VOCAL)[-1]["notes"], reaper.view("Lead")[0]
    assert_sings(new["path"], new["seconds"], [(0.6 * beat, pitch) for beat, pitch in tune[::20]])
    reaper.run("t.band.selected, t.band.active.D_PLAYRATE = true, 1.1")
    reaper.press("edit", [NEW_WORDS, "", "vocal"])
    reaper.until("glue or consolidate it first")


def test_selected_bars_are_redone_and_the_melody_is_then_varied_harmonised_and_exported(reaper, tmp_path):
    reaper.do("draft", ["", WORDS, "", "no_sing; seed=1"])
    (old,) = reaper.view(VOCAL)
    reaper.run("t.piano.selected, t.project.selection = false, {16, 24}")
    assert "in C major" in reaper.do("redo", ["notes", "", "", "", "no_sing"])
    (new,) = reaper.view(VOCAL)
    assert [note for note in new["notes"] if note[0] < 16] == [note for note in old["notes"] if note[0] < 16]
    assert new["notes"] != old["notes"]
    assert [text for _, text in new["lyrics"] if text != "-"] == SYLLABLES

    reaper.run("t.project.selection = {4, 24}")
    reaper.do("vary", ["100%", "", "no_sing"])
    (varied,) = reaper.view(VOCAL)
    assert all(one != other for one, other in zip(varied["notes"], new["notes"], strict=True))
    reaper.do("harmony", ["below"])
    (harmony,), (_,) = reaper.view("Songbridge harmony"), reaper.view("Songbridge harmony guide")
    assert all(a[0] == b[0] and a[1] < b[1] for a, b in zip(harmony["notes"], varied["notes"], strict=True))
    assert reaper.view(VOCAL) == [varied]
    reaper.press("export", ["lrc", str(tmp_path / "out")])
    reaper.until("Exported to")
    assert "Zoë's café" in (tmp_path / "out" / "take-1.lrc").read_text(encoding="utf-8")


def test_the_users_melody_is_continued_over_the_piano_and_again_from_the_same_notes(reaper):
    reaper.run(f't.piano.selected = false; t.item("Tune", 8, 14, {lua(TUNE)}, {{selected = true}})')
    for action, typed in (("continue", ["", "", "", "no_sing"]), ("again", ())):
        reaper.do(action, typed)
        (vocal,) = reaper.view(VOCAL)
        assert vocal["notes"][:5] == [[8 + start, pitch] for start, _, pitch in TUNE]
        assert 16 <= vocal["notes"][-1][0] < 24


def test_the_panels_edit_is_sent_only_while_its_audio_lies_where_it_did(reaper, tmp_path):
    reaper.run(f"""t.piano.selected, t.project.selection = false, {{2.5, 10}}
        t.lead = t.sound("Lead", 2, {lua(str(sung_file(tmp_path)))}, 12, {{selected = true}})""")
    reaper.press("panel")
    panel = Panel(reaper.until("The panel is at"), reaper.tick)
    take = panel.make("edit", lyrics_text=NEW_WORDS)
    reaper.run("t.lead.D_POSITION = t.lead.D_POSITION + 1")
    panel.send(take)
    reaper.until("has moved or gone, so nothing was written")
    reaper.run("t.lead.D_POSITION = t.lead.D_POSITION - 1")
    for takes in (2, 3):  # the old audio is the first
        reaper.run("t.status = {}")
        panel.send(take)
        reaper.until("Wrote 1 take")
        _, new, _ = reaper.view("Lead")
        assert (new["takes"], new["start"]) == (takes, pytest.approx(2.5))
    assert_one_word_changed(new["path"], 0.5)
