"""Input that is nearly right is read or refused, and never crashes. Each example is a case that once did."""

import json
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from bridge.frames import Frames
from bridge.live.options import LiveOptions
from bridge.protocol import Message, read_message, unpack
from bridge.requests.commands import REQUESTS
from bridge.requests.options import with_full_paths
from bridge.requests.plain import first_unplain
from bridge.settings import Settings
from bridge.studio.parcels import Order, Part, Reply
from bridge.work.runner import run
from models.errors import InputError
from models.form.sections import parse_sections
from models.lyrics.numbers import spell_numbers
from models.lyrics.sheet import read_sheet
from models.lyrics.words import read_words
from models.music.chart import parse_chart, parse_keys
from models.music.inline import parse_meters, parse_notes, parse_tempos
from models.music.midi import midi_bytes, parse_midi
from models.music.selection import Selection
from tests import fuzzing
from tests.fuzzing import memo_event, meta, mistyped, mutated, one_of, played, smf, usually
from tests.test_selection import clip, selection

whole_jobs = settings(max_examples=25)
noise = st.binary(max_size=4) | one_of(b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\0\0\0\0", b"\xc0", b"\xdb")


def read_or_refused(parse, given):
    """None for a refusal. An error that Python or NumPy raised by itself is no message for a user."""
    try:
        return parse(given)
    except (ValueError, InputError) as error:
        cause = error.__cause__ or error
        assert traceback.extract_tb(cause.__traceback__)[-1].line.startswith("raise "), cause
        return None


@given(fuzzing.midi_files() | mutated(fuzzing.midi_files(), noise))
def test_a_midi_file_that_is_read_has_sane_notes_and_can_be_written_again(data):
    if score := read_or_refused(parse_midi, data):
        assert all(0 <= n.start <= n.end and 0 <= n.pitch < 128 for track in score.tracks for n in track.notes)
        assert parse_midi(midi_bytes(score)).end == pytest.approx(score.end, abs=0.01)


@given(mistyped(fuzzing.charts))
def test_a_chart_that_is_read_has_only_chords_with_notes(text):
    chords = [chord for bar in read_or_refused(parse_chart, text) or () for chord in bar or () if chord]
    assert all(chord.root in chord.pitch_classes for chord in chords)


@given(mistyped(fuzzing.keys), mistyped(fuzzing.sections))
def test_keys_and_sections_that_are_read_begin_at_bars(keys, sections):
    assert all(bar >= 0 for bar in read_or_refused(parse_keys, keys) or ())
    assert all(bar >= 1 for bar in read_or_refused(parse_sections, sections) or ())


@given(mistyped(fuzzing.inline_notes), mistyped(fuzzing.tempos), mistyped(fuzzing.meters))
@example("0 1 " + "9" * 5000, "96", "4/4")
def test_inline_music_that_is_read_is_in_order(notes, tempos, meters):
    assert all(0 <= n.start <= n.end and 0 <= n.pitch < 128 for n in read_or_refused(parse_notes, notes) or ())
    for changes in filter(None, (read_or_refused(parse_tempos, tempos), read_or_refused(parse_meters, meters))):
        assert [change.start for change in changes] == sorted({0, *(change.start for change in changes)})


@given(fuzzing.sheets | mistyped(fuzzing.sheets))
@example("² ① \uff9e")
@example("ab'" * 16_000)
@example("[" * 50_000)
def test_every_word_of_a_sheet_has_a_lyric_for_each_of_its_syllables(text):
    for line in read_or_refused(read_sheet, text) or ():
        assert all(len(word.lyrics) == len(word.stresses) > 0 and all(word.lyrics) for word in line.words)


@given(mistyped(one_of(*fuzzing.NUMBERS, *fuzzing.WORDS)))
@example("³0+21st")
@example("５")
def test_no_digit_is_left_unsung(text):
    assert not set(spell_numbers(text)) & set("0123456789")
    words = read_or_refused(read_words, text)
    assert words is None or (all(word.stresses for word in words) and (words or not any(map(str.isdecimal, text))))


# One that ends before it starts must not count against the notes of the other.
CANCELLING_LOOPS = clip(0, 16, [(0, 1, 60)] * 3000, loop=[0, 0.002]), clip(16, 0, [(0, 1, 60)], loop=[0, 0])


@given(fuzzing.selections() | mistyped(fuzzing.selections()), st.booleans())
@example(selection(0, 4, seconds=[[0, 0], [1, 0]]), False)
@example(selection(0, 4, meters=[[0, 4, 4], [8, 3, 4], [4, 5, 4]]), False)
@example(selection(0, 16, *CANCELLING_LOOPS), False)
def test_a_selection_that_is_read_has_a_timeline_and_notes_in_the_song(text, as_melody):
    if read := read_or_refused(Selection.parse, text):
        assert read.seconds_selected[0] < read.seconds_selected[1]
        score = read_or_refused(read.score, as_melody)
        assert not score or all(0 <= n.start <= n.end for track in score.tracks for n in track.notes)


TYPED = "9-16|1,3-4|A3-E5|alto|30%|1:12.5|AABB|musicxml, lrc|low, chorus: high|/a/b.mid|4/4|new=cc 20|demucs|true|2"
option_values = st.one_of(
    one_of(*TYPED.split("|")),
    mistyped(one_of(*TYPED.split("|"))),
    one_of("\udcff", "/\udcff", "/", "9" * 5000, " " * 9000, 10**30),
    st.integers(-1, 20) | st.floats() | st.booleans(),
)


@pytest.mark.parametrize("kind", [*REQUESTS.values(), LiveOptions], ids=lambda kind: kind.command)
@given(data=st.data())
def test_any_options_make_a_request_or_a_refusal_that_names_one(kind, data):
    names = usually(one_of(*kind.model_fields), fuzzing.odd_text | st.just("\udcff"))
    options = data.draw(st.dictionaries(names, option_values, max_size=3))
    subject = {kind.subject: "/a/b.wav"} if hasattr(kind, "subject") else {}
    assert first_unplain(options) in (None, *options)
    assert with_full_paths({name: str(value) for name, value in options.items()}).keys() == options.keys()
    try:
        assert kind.parse(subject | options).given.keys() <= kind.model_fields.keys()
    except InputError as error:
        assert error.field in (*kind.model_fields, *(name.replace("-", "_") for name in options))
        assert Message.refusal(error).encode("job")


def test_an_option_whose_name_is_not_unicode_is_unknown():
    with pytest.raises(InputError, match="no such option"):
        REQUESTS["edit"].parse({"\udcff": 14})


@pytest.mark.parametrize(
    ("typed", "sung"),
    [("love¹ you", "love you"), ("① ５ days", "five days"), ("٣", "three"), ("8½ ¼", "eight and a half a quarter")],
)
def test_digits_of_any_script_are_sung_and_footnote_marks_are_not(typed, sung):
    assert read_words(typed) == read_words(sung)


PACKET = Message("draft", {"chords": "C", "takes": 2, "amount": 0.5, "seed": 2**40, "no_sing": True}).encode("job")
BUNDLE = b"#bundle\0" + bytes(7) + b"\1" + len(PACKET).to_bytes(4) + PACKET


@given(st.booleans(), st.integers(1, 50), st.data())
def test_a_damaged_stream_gives_messages_or_a_refusal(prefixed, size, data):
    frames = Frames(prefixed)
    stream = data.draw(mutated(one_of(frames.wrap(PACKET) * 2, frames.wrap(BUNDLE)), noise))
    try:
        for packet in (own for i in range(0, len(stream), size) for own in frames.feed(stream[i : i + size])):
            assert all(read_message(address, arguments).encode(job) for address, job, arguments in unpack(packet))
    except InputError as error:
        assert Message.refusal(error).encode("")


PARTS = [Part(role="audio", suffix=".wav", size=10)]
PARCELS = (
    Order(command="edit", options={"start": 1.5}, offset=2, parts=PARTS),
    Reply(kind="take", values={}, parts=PARTS),
)


@pytest.mark.parametrize("parcel", PARCELS, ids=["order", "reply"])
@given(data=st.data())
def test_a_damaged_parcel_never_names_a_place_outside_its_folder(parcel, data):
    line = data.draw(mutated(st.just(parcel.model_dump_json()), one_of("/", "..", "\\n", "\\u0000", "-", "9", "e999")))
    try:
        parts = type(parcel).model_validate_json(line).parts
    except ValidationError:
        return
    with TemporaryDirectory() as folder:
        assert all(part.place_in(Path(folder), 0).resolve().parent == Path(folder).resolve() / "0" for part in parts)


def carry_out(command, options):
    """Bytes stand for a MIDI file that holds them."""
    usual = {"seed": 1, "no_lyrics": "lyrics_text" not in options, "no_sing": 1, "sample_rate": 16_000}
    usual = {name: value for name, value in usual.items() if name in REQUESTS[command].model_fields}
    with TemporaryDirectory() as folder:
        if isinstance(data := options.get("file"), bytes):
            Path(folder, "song.mid").write_bytes(data)
            usual[REQUESTS[command].subject] = Path(folder, "song.mid")
        try:
            request = REQUESTS[command].parse(usual | options | {"file": None})
        except InputError as error:
            return Message.refusal(error)
        return run(request, Settings(Path(folder), "", "cpu"), lambda reply: reply.encode("job"))


def assert_done_or_refused(command, options):
    final = carry_out(command, options)
    assert final.kind == "done" or final.values["code"] == "bad_request", final.values["text"]


def jobs(*sources, **optional):
    """Few options at once, since each is another chance to be refused early."""
    extras = st.lists(one_of(*optional), max_size=2).flatmap(
        lambda names: st.fixed_dictionaries({name: optional[name] for name in names})
    )
    return st.builds(dict.__or__, st.one_of(sources), extras)


PULSE = {"tempo": fuzzing.tempos, "meter": fuzzing.meters}
HARMONY = {"chords": fuzzing.charts, "key": fuzzing.keys, "sections": fuzzing.sections}
SCORES = (
    st.fixed_dictionaries({"file": fuzzing.midi_files()}),
    st.fixed_dictionaries({"notes": fuzzing.inline_notes}, optional=PULSE),
    st.fixed_dictionaries({"selection": fuzzing.selections()}),
)
CHART = st.fixed_dictionaries({"chords": fuzzing.charts}, optional=PULSE)
TAKE = st.fixed_dictionaries({"file": fuzzing.midi_files(with_memo=True)})


@given(jobs(*SCORES, CHART, bars=fuzzing.bars, **HARMONY))
@example({"chords": "C", "bars": "99990-99999"})
@example({"chords": "C", "bars": "9990-9999", "meter": "8/1"})
@example({"chords": "C", "sections": "1: a" + " " * 19_000 + "x"})
def test_odd_music_has_its_chords_shown_or_is_refused(options):
    assert_done_or_refused("chords", options)


@whole_jobs
@given(jobs(*SCORES, lyrics_text=fuzzing.sheets))
@example({"notes": "0 9600 60"})
@example({"file": smf([(0, meta(5, b"a" + b"[" * 500_000)), *played([(0, 1, 60)])])})
@example({"notes": "0 1 60", "lyrics_text": "x² ²"})
def test_an_odd_melody_is_sung_or_refused(options):
    assert_done_or_refused("sing", options)


@given(jobs(*SCORES, TAKE, lyrics_text=fuzzing.sheets, title=fuzzing.odd_text, **HARMONY))
@example({"notes": "2.25 2 58", "meter": "8/4, 0.01: 1/8, 4.0: 2/32"})
@example({"selection": selection(0, 4, clip(0, 4, [(0, 1, 60)]), seconds=[[0, 0], [1, 59]])})
@example({"file": smf([memo_event(b'{"lines":[0],"end":0,"swing":{"pair":0,"ratio":1}}'), *played([(0, 1, 60)])])})
def test_an_odd_melody_is_exported_or_refused(options):
    assert_done_or_refused("export", options)


@whole_jobs
@given(jobs(*SCORES, CHART, bars=fuzzing.bars, lyrics_text=fuzzing.sheets, formats=st.just("all"), **HARMONY))
def test_odd_music_is_drafted_on_or_refused(options):
    assert_done_or_refused("draft", options)


@pytest.fixture(scope="module")
def tone(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "tone.wav"
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * 220 * np.arange(64_000) / 16_000), 16_000)
    return str(path)


@whole_jobs
@given(one_of("chords", "export"), fuzzing.selections(files=[["TONE"], ["TONE"], ["TONE", "TONE"], ["/absent.wav"]]))
def test_odd_audio_clips_are_heard_or_refused(tone, command, text):
    assert_done_or_refused(command, {"selection": text.replace('"TONE"', json.dumps(tone))})
