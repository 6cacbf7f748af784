import ast
import sys
from pathlib import Path

import pytest

from bridge.daws.install import install
from bridge.daws.trigger import trigger
from bridge.daws.version import SOURCES
from tests.daws.ableton import running_live
from tests.daws.ableton_set import Thing, WarpMarker
from tests.daws.panel import Panel
from tests.daws.songs import (
    GUIDE,
    NEW_WORDS,
    OLD_WORDS,
    TUNE,
    VOCAL,
    WORDS,
    assert_one_word_changed,
    assert_sings,
    chords,
    crowded,
    heard,
    last_request,
    onsets,
    sung_file,
)
from tests.waiting import eventually, in_background

pytestmark = pytest.mark.daws

VERSIONS = [(11, 0), (11, 3, 25), (12, 1, 10), (12, 2)]
every_version = pytest.mark.parametrize("version", VERSIONS, ids=lambda version: ".".join(map(str, version)))
QUICK = "sb draft no_lyrics=1; no-sing"
SECONDS_A_BEAT = 0.6


@pytest.fixture
def version():
    return VERSIONS[-1]


@pytest.fixture
def settings(daemon):
    return daemon


@pytest.fixture
def live(version, settings, tmp_path):
    """Bars 3 to 6 hold a selected piano clip."""
    (library := tmp_path / "Zoë's library").mkdir()
    list(install("ableton", settings, library))
    for remembered in (settings.daws / "ableton").glob("*.osc"):
        remembered.unlink()
    with running_live(version, library, tmp_path / "Zoë's song, 2" / "song.als") as running:
        running.select("Piano", running.clip("Piano", 8, 16, chords("C Am F G"), name="Verse"))
        yield running


def notes_of(clips):
    return [(clip.start_time + note.start_time, note.pitch) for clip in clips for note in clip.notes]


def test_the_script_suits_python_3_7_and_its_standard_library():
    for path in (SOURCES / "ableton").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 7))):
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                name = getattr(node, "module", node.names[0].name).partition(".")[0]
                assert name in {*sys.stdlib_module_names, "Live", "ableton"}


@every_version
def test_a_draft_lands_in_place_with_its_words_and_undoes_in_one_step(live, version, tmp_path):
    status = live.do(f"sb draft lyrics_text={WORDS}")
    assert "Wrote 1 take, in C major" in status
    assert live.song.view.detail_clip.name == "Verse"
    lines = live.track(VOCAL).arrangement_clips
    assert [clip.name for clip in lines] == ["Oh Zoë's café", "I'm on my way"]
    assert 6 <= lines[0].start_time < lines[1].end_time <= 24
    assert not any(slot.has_clip for slot in live.track(VOCAL).clip_slots)
    if version == (11, 0):
        assert "cannot add audio. Drag" in status
    else:
        (guide,) = live.track(GUIDE).arrangement_clips
        assert not guide.warping
        assert Path(guide.file_path).parent == tmp_path / "Zoë's song, 2" / "Samples" / "Songbridge"
        first = notes_of(lines)[0]
        assert_sings(guide.file_path, guide.start_time * SECONDS_A_BEAT, [(first[0] * SECONDS_A_BEAT, first[1])])
    live.song.undo()
    assert [track.name for track in live.song.tracks] == ["Piano"]


@every_version
def test_another_take_never_cuts_into_the_last(live, version):
    live.do(f"sb draft lyrics_text={WORDS}")
    first = notes_of(live.track(VOCAL).arrangement_clips)
    live.select(VOCAL, live.track(VOCAL).arrangement_clips[0])
    live.shown.clear()
    live.midi(0xB3, 113, 127)
    status = live.until("Wrote")
    assert notes_of(live.track(VOCAL).arrangement_clips) == first
    if version >= (12, 2):
        assert "take lane" in status
        assert len(live.track(VOCAL).lanes[0].arrangement_clips) == 2
    else:
        assert "Session slot, which belongs at" in status
        assert live.track(VOCAL).clip_slots[0].clip.name == "Oh Zoë's café / I'm on my way"


def test_a_session_clip_gets_slots_in_its_row_and_below(live):
    live.select("Keys", live.clip("Keys", None, 16, chords("C Am F G")))
    live.do("sb draft no_lyrics=1; takes=2")
    assert [slot.clip.is_midi_clip for slot in live.track(VOCAL).clip_slots] == [True, True]
    assert [slot.clip.is_audio_clip for slot in live.track(GUIDE).clip_slots] == [True, True]
    assert [slot.clip.loop_end for slot in live.track(VOCAL).clip_slots] == [16, 16]  # or it drifts as it loops
    assert not live.track(VOCAL).arrangement_clips


def test_the_capture_is_what_plays_in_the_loop_brace(live, settings):
    live.song.facts.update(loop=True, loop_start=24.0, loop_length=9.0, signature_numerator=3, tempo=90.0)
    live.song.facts["cue_points"].append(Thing(live.song, time=24.0, name="Chörus, 1"))
    looped = [(0, 1, 59), (1, 1, 60), (2, 1, 62), (2.5, 1, 70, "muted"), (3, 1, 71)]
    live.select("Looped", live.clip("Looped", 24, 6, looped, loop_start=1, loop_end=3))
    live.clip(
        "Trimmed", 27, 2, [(0, 1, 50), (1, 1, 52), (2, 1, 53), (3, 1, 55)], looping=False, loop_start=1, loop_end=3
    )
    live.clip("Muted clip", 24, 8, [(0, 1, 61)], muted=True)
    live.track("In a muted group", group_track=live.track("Group", mute=True, is_foldable=True))
    live.clip("In a muted group", 24, 8, [(0, 1, 61)])
    live.do(QUICK)
    score = heard(settings)
    assert {track.name: onsets(track) for track in score.tracks} == {
        "Looped": [(24, 59), (25, 60), (26, 62), (27, 60), (28, 62), (29, 60)],
        "Trimmed": [(27, 52), (28, 53)],
    }
    assert (score.timeline.meters[0].numerator, score.timeline.seconds(3)) == (3, pytest.approx(2))
    assert [marker.text for marker in score.markers] == ["Chörus, 1"]


def test_a_renamed_line_is_sung_with_its_new_words(live, settings):
    live.select(VOCAL, live.clip(VOCAL, 10, 6, TUNE, name="oh I owe you all"))
    live.do("sb sing")
    (guide,) = live.track(GUIDE).arrangement_clips
    assert guide.name == "oh I owe you all"
    notes = [((10 + start) * SECONDS_A_BEAT, pitch) for start, _, pitch in TUNE]
    assert_sings(guide.file_path, guide.start_time * SECONDS_A_BEAT, notes)


def test_words_are_written_for_the_selected_melody(live, settings):
    live.select("Tune", live.clip("Tune", 10, 6, TUNE))
    live.do("sb words snow, and Zoë's rain; no_sing")
    assert last_request(settings)["theme"] == "snow, and Zoë's rain"
    assert notes_of(live.track(VOCAL).arrangement_clips) == [(10 + start, pitch) for start, _, pitch in TUNE]


def test_twenty_thousand_notes_arrive(live, settings):
    live.select("Crowd", live.clip("Crowd", 32, 64, crowded()))
    live.do(QUICK)
    assert len(heard(settings).tracks[0].notes) == 20_000


def test_a_selection_past_the_limit_is_refused(live):
    live.select("Crowd", live.clip("Crowd", 32, 64, crowded() * 7))
    live.type(QUICK)
    live.until("select less")


@pytest.mark.parametrize("deleted", [False, True])
def test_nothing_is_written_for_a_clip_that_has_gone_from_its_place(live, deleted):
    live.begin(QUICK)
    clip = live.song.view.detail_clip
    clip.delete(live.track("Piano").facts["arrangement_clips"]) if deleted else clip.facts.update(start_time=4)
    live.until("moved meanwhile")
    assert len(live.song.tracks) == 1


def test_a_tempo_that_is_seen_to_change_is_mentioned(live):
    live.song.facts.update(is_playing=True, tempo=110.0)
    assert "the guide fits 110 BPM" in live.do(QUICK)
    live.begin("sb draft no_lyrics=1")
    live.song.facts.update(tempo=80.0)
    assert "no audio; `sb sing`" in live.until("Wrote")
    assert GUIDE not in [track.name for track in live.song.tracks]


def test_a_mapped_control_is_remembered_and_only_mapped_ones_are_taken(live, settings, version, tmp_path):
    live.do(QUICK)
    live.type("sb map draft note 36")
    live.until("note 36 now means draft")
    with running_live(version, tmp_path / "Zoë's library", tmp_path / "next.als") as later:
        later.select("Piano", later.clip("Piano", 0, 8, chords("C G")))
        assert {number for _, number in later.forwarded} == {36, *range(111, 120)}
        later.midi(0x99, 36, 100)
        later.midi(0x99, 36, 0)
        later.until("Wrote 1 take")
    assert last_request(settings)["no_sing"]


def test_the_command_line_triggers_an_action_and_cancels_it(live, settings):
    earlier = set((settings.spool / "replies").iterdir())
    with in_background(trigger, "ableton", "draft", {"theme": "rain", "takes": "16"}, settings):
        live.until("Writing the words")
    with in_background(trigger, "ableton", "cancel", {}, settings):
        live.until("Cancelled")
    eventually(lambda: live.tick() and set((settings.spool / "replies").iterdir()) <= earlier, patience=60)
    assert len(live.song.tracks) == 1


def test_faults_are_told_in_plain_words(live):
    live.type("sb draft rang=A3-A4")
    live.until("did you mean range?")
    live.type("sb map draft")
    live.until("Write it like")
    vars(live.song)["most_tracks"] = 1
    live.type(QUICK)
    live.until("Live cannot add another track")
    live.track("Piano").facts["mute"] = True
    live.type(QUICK)
    live.until("Nothing can be heard")


@every_version
def test_the_self_test_passes_and_leaves_nothing(live):
    assert "The self-test passed." in live.do("sb selftest")
    assert len(live.song.tracks) == 1


class TestWithNoDaemon:
    @pytest.fixture
    def settings(self, home):
        return home

    def test_the_script_says_how_to_start_one(self, live, home):
        live.type(QUICK)
        live.until("songbridge start")
        assert not list((home.spool / "requests").iterdir())


@pytest.mark.parametrize("version", VERSIONS[1::2], ids=["in a Session slot", "in a take lane"])
@pytest.mark.parametrize("warping", [False, True])
def test_an_edit_lies_beside_the_audio_that_it_is_for(live, version, warping, tmp_path):
    markers = [WarpMarker(beat, beat * SECONDS_A_BEAT) for beat in (0, 20)]
    facts = {"looping": False, "loop_start": 0.5 if warping else 0.3, "warping": warping, "warp_markers": markers}
    lead = live.track("Lead", is_midi=False)
    clip = live.select("Lead", live.clip("Lead", 10.5, 19, [], path=str(sung_file(tmp_path)), gain=0.3, **facts))
    live.song.facts.update(loop=True, loop_start=11.25, loop_length=6.75)
    assert f'Source: vocal. Heard: "{OLD_WORDS[2:]}".' in live.do(f"sb edit {NEW_WORDS[2:]}; heard={OLD_WORDS[2:]}")
    new = lead.lanes[0].arrangement_clips[0] if lead.lanes else lead.clip_slots[0].clip
    assert (new.gain, new.warping, lead.arrangement_clips) == (0.3, False, (clip,))
    assert new.start_time == (11.25 if lead.lanes else 0)
    assert_one_word_changed(new.file_path, 1.25)


def test_audio_that_is_warped_to_another_tempo_is_refused(live, tmp_path):
    live.track("Lead", is_midi=False)
    markers = [WarpMarker(0, 0), WarpMarker(20, 10)]
    live.select("Lead", live.clip("Lead", 0, 16, [], path=str(sung_file(tmp_path)), warp_markers=markers))
    live.type(f"sb edit {NEW_WORDS}")
    live.until("glue or consolidate it first")


def test_the_selected_line_is_redone_and_the_melody_goes_on_and_gets_a_harmony(live, tmp_path):
    live.do(f"sb draft lyrics_text={WORDS}; no-sing")
    first, second = live.track(VOCAL).arrangement_clips
    live.select(VOCAL, second)
    assert "in C major" in live.do("sb redo notes; no-sing")
    kept, new = live.track(VOCAL).take_lanes[0].arrangement_clips
    assert notes_of([kept]) == notes_of([first]) and notes_of([new]) != notes_of([second])
    assert (kept.name, new.name) == (first.name, second.name)

    live.select(VOCAL, new)
    live.do("sb harmony above; no-sing")
    (harmony,) = live.track("Songbridge harmony").arrangement_clips
    assert all(a[0] == b[0] and a[1] > b[1] for a, b in zip(notes_of([harmony]), notes_of([new]), strict=True))
    live.clip("Piano", 24, 16, chords("F G C C"))
    live.do("sb continue; no-lyrics; no-sing")
    assert 32 <= notes_of(live.track(VOCAL).take_lanes[1].arrangement_clips)[-1][0] < 40
    live.type(f"sb export musicxml; out={tmp_path}")
    live.until("Exported to")
    assert "<harmony>" in (tmp_path / "take-1.musicxml").read_text(encoding="utf-8")


def test_a_session_clip_is_continued_for_whole_turns_of_its_loop(live):
    live.clip("Piano", None, 16, chords("C Am F G"))
    live.select("Tune", live.clip("Tune", None, 8, TUNE))
    live.do("sb continue; no-sing")
    clip = live.track(VOCAL).clip_slots[0].clip
    assert clip.loop_end == 32 and 24 <= clip.notes[-1].start_time < 32


def test_the_panel_drafts_and_edits_on_the_selection_and_sends_the_takes(live, tmp_path):
    live.type("sb panel")
    panel = Panel(live.until("The panel is at"), live.tick)
    take = panel.make("draft", lyrics_text=NEW_WORDS)
    live.select("Keys", live.clip("Keys", None, 8, chords("C G")))  # it still belongs in the Arrangement
    assert panel.send(take) == "Live"
    live.until("Wrote 1 take")
    (line,), (guide,) = live.track(VOCAL).arrangement_clips, live.track(GUIDE).arrangement_clips
    assert line.name == NEW_WORDS and 6 <= line.start_time < 24 and guide.start_time <= line.start_time
    live.shown.clear()
    panel.send(panel.make("draft", lyrics_text=OLD_WORDS))
    live.until("Wrote 1 take")
    assert live.track(VOCAL).clip_slots[0].clip.name == OLD_WORDS

    lead = live.track("Lead", is_midi=False)
    live.select("Lead", live.clip("Lead", 40, 8, [], path=str(sung_file(tmp_path)), looping=False, warping=False))
    live.shown.clear()
    panel.send(panel.make("edit", lyrics_text=NEW_WORDS, start=24.3, end=28.8))
    live.until("Wrote 1 take")
    (new,) = lead.lanes[0].arrangement_clips
    assert new.start_time == pytest.approx(40.5)
    assert_one_word_changed(new.file_path, 0.5)
