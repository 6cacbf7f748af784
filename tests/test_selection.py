import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.requests.notes import DraftRequest
from bridge.work.runner import run
from models.music.selection import Selection
from tests.making import comping


def selection(start, end, *clips, **others):
    return json.dumps({"start": start, "end": end, "seconds": [[0, 0], [1, 0.5]], "clips": clips, **others})


def clip(start, end, notes, **others):
    """`notes` are the start, end and pitch."""
    return {"start": start, "end": end, "notes": [[*note, 90, 0] for note in notes], **others}


def starts(text, as_melody=False):
    return [note.start for note in Selection.parse(text).score(as_melody).tracks[0].notes]


@given(
    st.sets(st.integers(0, 15), min_size=1), st.integers(0, 7), st.integers(1, 8), st.integers(0, 7), st.integers(1, 40)
)
def test_a_looped_clip_plays_as_a_playhead_would_find_it(beats, loop_start, period, offset, length):
    offset, expected = min(offset, loop_start + period - 1), []
    head = offset
    for beat in range(100, 100 + length):
        expected += [beat] * (head in beats)
        head = loop_start if head + 1 == loop_start + period else head + 1
    notes = [(beat, beat + 0.5, 60) for beat in beats]
    looped = clip(100, 100 + length, notes, shift=100 - offset, loop=[loop_start, loop_start + period])
    text = selection(100, 100 + length, looped)
    if expected:
        assert starts(text) == expected
    else:
        with pytest.raises(ValueError, match="no notes that can be heard"):
            starts(text)


@given(st.lists(st.floats(0.2, 2), min_size=1, max_size=60))
def test_every_beat_of_a_tempo_ramp_falls_where_the_host_said(lengths):
    seconds = [(beat, sum(lengths[:beat])) for beat in range(len(lengths) + 1)]
    timeline = Selection.parse(selection(0, 4, clip(0, 4, [(0, 1, 60)]), seconds=seconds)).score(False).timeline
    assert [timeline.seconds(beat) for beat, _ in seconds] == pytest.approx([second for _, second in seconds], abs=1e-3)


def test_a_melody_keeps_its_pickup_but_not_the_end_of_the_line_before():
    assert starts(selection(8, 12, clip(0, 16, [(4, 6, 60), (7, 8, 62), (8, 9, 64), (12, 13, 60)])), True) == [7, 8]
    legato = [(beat, beat + 1, 60) for beat in range(10)]
    assert starts(selection(8, 12, clip(0, 16, legato)), True) == [8, 9]


@pytest.mark.parametrize(
    ("start", "end", "bars"), [(4, 12, (2, 3)), (3, 12.5, (2, 3)), (5, 6, (2, 2)), (4, 99, (2, 4))]
)
def test_the_bars_are_those_that_are_mostly_selected(start, end, bars):
    chosen = Selection.parse(selection(start, end, clip(0, 16, [(0, 16, 60)])))
    assert chosen.bars(chosen.score(False)) == bars


def test_section_markers_are_reported(home):
    piano = clip(0, 32, [(note.start, note.end, note.pitch) for note in comping("C G Am F C G F C")])
    text, replies = selection(0, 32, piano, markers=[[16, "Chorus"], [0, "Verse"]]), []
    assert (
        run(DraftRequest.parse({"selection": text, "no_lyrics": 1, "no_sing": 1}), home, replies.append).kind == "done"
    )
    assert next(reply for reply in replies if reply.kind == "heard").values["sections"] == "1: Verse, 5: Chorus"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "cannot be read"),
        (selection(4, 4), "is empty"),
        (selection(0, 4, clip(0, 4, [(0, 1, 200)])), "clips.0.notes.0.2"),
        (selection(0, 4, clip(0, 4, [(0, 1, 60)], loop=[0, 0])), "over 200,000 notes"),
        (selection(0, 4, clip(0, 4, [(0, 1, 60)]), seconds=[[0, 0], [1, 0]]), "seconds that start"),
        (selection(0, 4, clip(0, 4, [(0, 1, 60)]), meters=[[4, 3, 4]]), "meters that start"),
    ],
)
def test_a_bad_selection_is_refused_with_its_cause(home, text, cause):
    reply = run(DraftRequest.parse({"selection": text}), home, print)
    assert (reply.values["code"], reply.values["field"]) == ("bad_request", "selection")
    assert cause in reply.values["text"]
    assert not home.takes.exists()
