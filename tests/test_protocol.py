import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.frames import Frames
from bridge.protocol import Message, read_message, unpack
from bridge.requests.notes import DraftRequest
from models.errors import InputError
from models.music.inline import parse_meters, parse_notes, parse_tempos
from models.music.notes import Note
from models.music.timeline import Meter, Tempo

text = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
values = st.one_of(text, st.integers(-(2**63), 2**63 - 1), st.floats(width=32, allow_nan=False), st.booleans())


@given(job=st.one_of(text, st.integers(0, 2**31 - 1)), options=st.dictionaries(text, values, max_size=5))
def test_a_message_survives_the_round_trip(job, options):
    ((address, returned_job, arguments),) = unpack(Message("draft", options).encode(job))
    assert (returned_job, read_message(address, arguments)) == (job, Message("draft", options))


@given(st.sampled_from([b"", b"/songbridge/draft\0\0\0,", b"#bundle\0"]), st.binary(max_size=40))
def test_any_bytes_are_read_or_refused(start, rest):
    try:
        assert isinstance(unpack(start + rest), list)
    except InputError as error:
        assert error.field == "packet"


@given(packets=st.lists(st.binary(min_size=1), max_size=5), size=st.integers(1, 9), prefixed=st.booleans())
def test_frames_arrive_whole_however_the_stream_is_cut(packets, size, prefixed):
    frames = Frames(prefixed)
    stream = b"".join(map(frames.wrap, packets))
    assert [packet for i in range(0, len(stream), size) for packet in frames.feed(stream[i : i + size])] == packets


def test_an_oversized_frame_is_refused_from_its_header():
    with pytest.raises(InputError, match="over 4,000,000 bytes"):
        list(Frames(prefixed=True).feed(b"\x00\xff\x00\x00"))


@pytest.mark.parametrize(("typed", "bars"), [("9-16", (9, 16)), ("9 – 16", (9, 16)), (9, (9, 9)), (9.0, (9, 9))])
def test_bars_are_read_as_hosts_and_people_send_them(typed, bars):
    assert DraftRequest.parse({"chords": "C", "bars": typed}).bars == bars


def test_controllers_may_send_floats_and_empty_boxes():
    request = DraftRequest.parse({"chords": "C", "takes": 2.0, "theme": "", "no-lyrics": 1, "range": "g2-Bb3"})
    assert (request.takes, request.theme, request.no_lyrics, request.range) == (2, None, True, (43, 58))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bars": "16-9"}, "bars: .* like 9-16"),
        ({"bars": "0-8"}, "bars: .* count from 1"),
        ({"takes": 99}, "takes: .* from 1 to 16"),
        ({"takes": "many"}, "takes: .* from 1 to 16"),
        ({"range": "E5-A3"}, "range: .* must rise"),
        ({"range": "low-high"}, "range: 'low' is not a note"),
        ({"rhyme": "A-B"}, "rhyme: .* like AABB"),
        ({"them": "rain"}, "them: .* did you mean theme"),
        ({"theme": "rain", "no_lyrics": True}, "no_lyrics: it cannot go with theme"),
        ({"theme": "rain" * 100}, "theme: .* at most 300"),
        ({"accompaniment": "song.mid"}, "accompaniment: .* not a full path"),
        ({"chords": ""}, "accompaniment: it is missing"),
    ],
)
def test_a_bad_request_names_the_field_and_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        DraftRequest.parse({"chords": "C", **options})


def test_notes_and_the_tempo_map_can_be_sent_as_text():
    assert parse_notes("1 0.5 A3, 0 1 60,") == [Note(0, 1, 60), Note(1, 1.5, 57)]
    assert parse_tempos("60, 8: 120") == (Tempo(0, 1), Tempo(8, 0.5))
    assert parse_meters("3/4, 6: 7/8") == (Meter(0, 3, 4), Meter(6, 7, 8))


@pytest.mark.parametrize(
    ("parse", "typed"),
    [
        (parse_notes, "0 1"),
        (parse_notes, "0 1 200"),
        (parse_tempos, "0"),
        (parse_tempos, "90, 100"),
        (parse_meters, "4/5"),
    ],
)
def test_wrong_inline_music_is_refused(parse, typed):
    with pytest.raises(ValueError, match=r"like|from 10"):
        parse(typed)
