import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.cli.demo import demo_accompaniment
from models.music.grid import Grid, Strength
from models.music.midi import Score, Track, midi_bytes, parse_midi
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline
from tests.fuzzing import meta, smf
from tests.making import comping, note_events, raw_midi


def meter(beat, numerator, denominator):
    return beat, mido.MetaMessage("time_signature", numerator=numerator, denominator=denominator)


def bars_of(*meters, until=12):
    timeline = parse_midi(raw_midi([*meters, *note_events(comping("C"))])).timeline
    return timeline.bars(until)


@pytest.mark.parametrize("resolution", [24, 89, 480, 1024, 15360])
def test_resolution_does_not_change_the_notes(resolution):
    notes = parse_midi(raw_midi(note_events(comping("C F")), resolution=resolution)).tracks[0].notes
    assert [(n.start, n.end, n.pitch) for n in notes] == sorted((n.start, n.end, n.pitch) for n in comping("C F"))


def test_a_type_0_file_has_a_track_for_each_channel():
    data = raw_midi(note_events(comping("C")) + note_events([Note(0, 1, 36)], channel=9), kind=0)
    assert [track.channel for track in parse_midi(data).tracks] == [0, 9]


def test_no_time_signature_means_common_time():
    assert [bar.start for bar in bars_of()] == [0, 4, 8]


def test_a_written_pickup_is_bar_one_and_counts_from_the_barline_after_it():
    bars = bars_of(meter(0, 1, 8), meter(0.5, 4, 4), until=5)
    assert [(bar.number, bar.start) for bar in bars] == [(1, 0), (2, 0.5), (3, 4.5)]
    assert Grid.of(bars).strength[[0, 6]].tolist() == [Strength.EIGHTH, Strength.BAR]


def test_odd_meters_follow_each_other():
    assert [bar.start for bar in bars_of(meter(0, 3, 4), meter(6, 5, 8))] == [0, 3, 6, 8.5, 11]


def test_a_meter_written_a_tick_late_leaves_no_sliver_of_a_bar():
    assert [bar.start for bar in bars_of(meter(1 / 480, 3, 4))] == [0, 3, 6, 9]


def test_a_note_that_is_never_released_ends_with_its_track():
    data = raw_midi([(0, mido.Message("note_on", note=60)), *note_events([Note(1, 3, 64)])])
    assert parse_midi(data).tracks[0].notes[0].end == 3


def test_a_malformed_key_signature_is_passed_over():
    data = raw_midi([(0, mido.MetaMessage("key_signature", key="D")), *note_events(comping("D"))])
    assert len(parse_midi(data.replace(b"\x59\x02\x02\x00", b"\x59\x02\x02\xff")).tracks[0].notes) == 4


def test_what_a_reader_need_not_understand_is_passed_over():
    odd = [meta(0x54, b"\xff"), meta(0x60, b"?"), b"\xf0\x02\x7e\xf7", b"\xf8", b"\xf2\0\0", b"\xd0\x10"]
    data = smf([*((0, event) for event in odd), (0, b"\x90\x3c\xff"), (1, meta(1, b"a")), (1, b"\x3c\0")])
    with_another_chunk = data[:14] + b"XFIH\0\0\0\2hi" + data[14:] + b"padding"
    assert parse_midi(with_another_chunk).tracks[0].notes == [Note(0, 1, 60, 127)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"RIFF....WAVEfmt ", "not a MIDI file"),
        (demo_accompaniment()[:200], "damaged"),
        (smf([(0, b"\x3c\x40")]), "damaged"),
        (smf([(0, meta(0x51, b"\7"))]), "damaged"),
        (raw_midi([]), "no notes"),
        (raw_midi(note_events(comping("C")), kind=2), "type 0 or 1"),
        (raw_midi(note_events([Note(0, 30_000, 60)])), "limit"),
    ],
    ids=["audio", "cut short", "no status", "half a tempo", "empty", "type 2", "too long"],
)
def test_an_unusable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        parse_midi(data)


@given(
    resolution=st.sampled_from([89, 96, 480, 1024]),
    tempos=st.dictionaries(st.integers(1, 9000), st.integers(200_000, 2_000_000), max_size=5),
    onsets=st.sets(st.integers(0, 600), min_size=1, max_size=20),
)
def test_a_written_take_keeps_the_tempo_map_and_exact_triplets(resolution, tempos, onsets):
    changes = (Tempo(tick / resolution, microseconds / 1e6) for tick, microseconds in sorted(tempos.items()))
    timeline = Timeline((Tempo(), *changes), (Meter(0, 7, 8), Meter(7, 3, 4)))
    notes = [Note(tick / 12, (tick + 1) / 12, 60) for tick in sorted(onsets)]
    again = parse_midi(midi_bytes(Score(timeline, [Track("Vocal", 0, notes=notes)], resolution=resolution)))
    assert (again.timeline, again.tracks[0].notes) == (timeline, notes)
