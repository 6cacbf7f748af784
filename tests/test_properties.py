"""What must hold for any tempo map, any words on any notes, any splice and any OSC message."""

import shutil
import subprocess
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import assume, example, given
from hypothesis import strategies as st

import daw_scripts
from bridge.protocol import Message, read_message, unpack
from daw_scripts.ableton import osc as live_osc
from models.editing.context import Context, Source
from models.editing.region import Region
from models.editing.splicing import spliced
from models.lyrics.fit import Phrase
from models.lyrics.sheet import read_sheet
from models.lyrics.underlay import underlay
from models.lyrics.vocabulary import PATTERNS
from models.lyrics.words import read_words
from models.music.grid import Grid, to_ticks
from models.music.midi import Score, Track, midi_bytes, parse_midi
from models.music.prosody import HOLD
from models.music.selection import Selection
from models.music.timeline import Meter, Tempo, Timeline
from models.music.vocal import VocalPart
from models.recording import Piece, playing
from models.songs.reading import read_melody
from tests.making import score_of
from tests.test_selection import clip, selection
from tests.test_underlay import laid_end_to_end, melodies


def changes(kind, values):
    later = st.dictionaries(st.integers(1, 800).map(lambda eighths: eighths / 8), values, max_size=6)
    return st.builds(
        lambda first, rest: tuple(kind(b, *v) for b, v in sorted({0: first, **rest}.items())), values, later
    )


timelines = st.builds(
    Timeline,
    changes(Tempo, st.tuples(st.integers(60_000, 6_000_000).map(lambda microseconds: microseconds / 1e6))),
    changes(Meter, st.tuples(st.integers(1, 13), st.sampled_from([2, 4, 8, 16]))),
)
beats = st.floats(-8, 200)


@given(timelines, beats, st.floats(1e-3, 50))
def test_seconds_rise_with_beats_and_lead_back_to_them(timeline, beat, more):
    assert timeline.beat(timeline.seconds(beat)) == pytest.approx(beat, abs=1e-9)
    assert timeline.seconds(beat) < timeline.seconds(beat + more)


@given(timelines, st.integers(0, 1000))
def test_seconds_are_what_a_metronome_would_count(timeline, steps):
    in_force = ([t for t in timeline.tempos if t.start <= step / 8][-1] for step in range(steps))
    assert timeline.seconds(steps / 8) == pytest.approx(sum(tempo.seconds_per_beat / 8 for tempo in in_force))


@given(timelines)
def test_bars_tile_the_song_and_each_meter_starts_one(timeline):
    bars = timeline.bars(101)
    assert [bar.number for bar in bars] == list(range(1, len(bars) + 1))
    assert [bar.start for bar in bars] == [0, *(bar.end for bar in bars[:-1])]
    assert all(0 < bar.end - bar.start <= bar.meter.bar_length for bar in bars)
    assert all(Meter(0, *bar.signature).bar_length == bar.end - bar.start for bar in bars)
    assert {meter.start for meter in timeline.meters} <= {bar.start for bar in bars}
    assert len(Grid.of(bars)) == to_ticks(bars[-1].end)


@given(timelines, melodies())
def test_a_tempo_map_is_the_same_through_a_file_and_through_a_daw(timeline, notes):
    assert parse_midi(midi_bytes(Score(timeline, [Track("Vocal", 0, notes=notes)]))).timeline == timeline
    seconds = [(beat, timeline.seconds(beat)) for beat in (*(tempo.start for tempo in timeline.tempos), 200)]
    meters = [(meter.start, meter.numerator, meter.denominator) for meter in timeline.meters]
    sent = Selection.parse(selection(0, 4, seconds=seconds, meters=meters)).timeline
    assert [sent.seconds(beat) for beat, _ in seconds] == pytest.approx([second for _, second in seconds], abs=1e-3)
    assert [bar.start for bar in sent.bars(150)] == [bar.start for bar in timeline.bars(150)]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 6), st.booleans()), min_size=1, max_size=8))
def test_a_note_is_heard_unless_a_later_opaque_clip_lies_over_it(spans):
    clips, expected = [], set()
    for pitch, (start, length, opaque) in enumerate(spans, 60):
        own = range(start, start + length)
        clips.append(clip(start, own.stop, [(beat, beat + 1, pitch) for beat in own], opaque=opaque))
        expected = {note for note in expected if not (opaque and note[0] in own)} | {(beat, pitch) for beat in own}
    (track,) = Selection.parse(selection(0, 20, *clips)).score(as_melody=False).tracks
    assert [(note.start, note.pitch) for note in track.notes] == sorted(expected)


WORDS = st.sampled_from("a the night go falling away beautiful remember everything".split())
sheets = st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=3).map("\n".join)


def fits(notes, text):
    return sum(len(line.syllables) for line in read_sheet(text)) <= 4 * len(notes)


@given(melodies(), sheets)
def test_typed_words_keep_their_lines_and_change_no_pitch_or_onset(notes, text):
    assume(fits(notes, text))
    score, typed = score_of(notes), read_sheet(text)
    lines = underlay(VocalPart.of(score), score.timeline, typed).lines
    assert [[word for word, _ in line] for line in lines[: len(typed)]] == [line.words for line in typed]
    assert all(len(syllables) == len(word.stresses) and all(syllables) for line in lines for word, syllables in line)
    sung = [note for line in lines for _, syllables in line for own in syllables for note in own]
    assert all(one.start < one.end <= other.start for one, other in pairwise(sung))
    assert {note.start for note in notes} <= {note.start for note in sung}
    assert all(any(n.start <= s.start and s.end <= n.end and n.pitch == s.pitch for n in notes) for s in sung)


@given(melodies(), sheets)
@example(laid_end_to_end([(1, 0, 60)] * 5), "find a way to night")
def test_a_take_that_is_read_again_has_its_words_on_the_same_notes(notes, text):
    assume(fits(notes, text))
    take = read_melody(score_of(notes), typed=read_sheet(text)).take
    assume(all(note.lyric and note.length > 0.1 for note in take.notes))
    again = parse_midi(take.midi())
    for typed in ((), read_sheet(text)):
        assert [note.lyric for note in read_melody(again, typed=typed).take.notes] == [n.lyric for n in take.notes]


@given(melodies(), st.data())
def test_written_words_have_each_syllable_once_and_never_span_a_breath(notes, data):
    part = VocalPart.of(score_of(notes[:12]))
    phrase, words, place = Phrase.of(part.starts, part.ends, part.pitches, part.grid), [], 0
    while place < len(phrase):
        costs = {word: phrase.costs[PATTERNS.index(word.stresses), place] for word in read_words("go a away remember")}
        singable = [(word, stop) for word, own in costs.items() for stop in np.flatnonzero(np.isfinite(own))]
        word, place = data.draw(st.sampled_from(singable))
        words.append(word)
    lyrics = phrase.lyrics(words)
    assert len(lyrics) == len(phrase)
    assert [lyric for lyric in lyrics if lyric != HOLD] == [piece for word in words for piece in word.lyrics]
    openings = set(accumulate((len(word.stresses) for word in words), initial=0))
    for note in np.flatnonzero(phrase.after_breath):
        assert lyrics[note] != HOLD
        assert sum(lyric != HOLD for lyric in lyrics[:note]) in openings


@st.composite
def splices(draw):
    """A second of sound, a region in or past it, and how loud the old and the new sound are."""
    start = draw(st.sampled_from([0, 1]) | st.floats(0, 1))
    region = start, start + draw(st.floats(0.1, 1.2))
    levels = draw(st.sampled_from([0, 0.01, 0.5, 0.999])), draw(st.sampled_from([0, 0.3, 4]))
    return draw(st.sampled_from([8000, 11_025, 44_100])), draw(st.integers(1, 2)), region, levels


def with_context(folder, case, check):
    rate, channels, seconds, (old_level, new_level) = case
    chance, path = np.random.default_rng(0), folder.getbasetemp() / "spliced.wav"
    soundfile.write(path, old_level * chance.uniform(-1, 1, (rate, channels)), rate, "FLOAT")
    with playing("audio", [Piece([path])]) as recording:
        context = Context(recording, Region.of(recording, *seconds), Source.VOCAL, None, None, lambda: None)
        check(context, new_level * chance.uniform(-1, 1, context.samples.shape).astype(np.float32))


@given(splices())
def test_a_splice_changes_nothing_outside_its_region_and_never_clips(tmp_path_factory, case):
    def check(context, new):
        old, window, inside = context.samples.copy(), spliced(context, new), context.region.inside
        assert np.array_equal(context.samples, old)
        assert np.abs(window).max() <= 1
        window[inside] = old[inside]
        assert np.array_equal(window, old)

    with_context(tmp_path_factory, case, check)


@given(splices())
def test_a_splice_of_the_same_sound_changes_nothing(tmp_path_factory, case):
    def check(context, new):
        assume(not context.overhang)
        assert np.array_equal(spliced(context, context.samples.copy()), context.samples)

    with_context(tmp_path_factory, case, check)


@given(splices())
def test_a_splice_leaves_the_old_sound_without_a_jump_and_is_the_new_one_between_its_fades(tmp_path_factory, case):
    def check(context, new):
        region, old = context.region, context.samples
        assume(np.abs(new).max() < 1 and 0 < np.abs(old[region.inside][:100]).max() < 0.6)
        window, fade = spliced(context, new), round(0.15 * region.rate)
        assert np.array_equal(window[region.inside][fade:-fade], new[region.inside][fade:-fade])
        if region.start:
            assert window[region.margin] == pytest.approx(old[region.margin], abs=1e-3)
        if region.end < context.recording.length:
            assert window[-region.margin - 1] == pytest.approx(old[-region.margin - 1], abs=1e-3)

    with_context(tmp_path_factory, case, check)


text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9)
numbers = st.integers(-(2**63), 2**63 - 1) | st.integers(2**31 - 2, 2**31 + 1) | st.integers(-(2**31) - 1, 1 - 2**31)
replies = st.dictionaries(text, text | numbers | st.floats(width=32, allow_nan=False) | st.booleans(), max_size=5)
requests = st.dictionaries(text, st.text(st.characters(codec="utf-8"), max_size=9), max_size=5)


def received(packet):
    ((address, job, arguments),) = unpack(packet)
    return job, read_message(address, arguments)


@given(st.text(st.characters(categories=["Cs", "Cc", "Ll"])), st.floats(allow_nan=False))
def test_any_text_or_number_can_be_sent_and_what_osc_can_hold_arrives(words, number):
    assume(abs(number) < 1e38)
    values = received(Message("done", {"text": words, "number": number}).encode(1))[1].values
    assert values["text"] == "".join("?" if "\ud800" <= each <= "\udfff" else each for each in words if each != "\0")
    assert values["number"] == pytest.approx(number, rel=1e-6, abs=1e-38)


@given(text, requests, replies)
def test_the_live_script_and_the_daemon_read_each_other(job, asked, answered):
    assert received(live_osc.encode("draft", job, asked)) == (job, Message("draft", asked))
    assert live_osc.decode(live_osc.encode("draft", job, asked)) == ("draft", asked)
    assert live_osc.decode(Message("clips", answered).encode(job)) == ("clips", answered)


# For each packet, in hexadecimal: what it decodes to, encoded again with its numbers in full.
LUA_ECHO = """
local osc = dofile(%r)
for line in io.lines() do
  local kind, values = osc.decode((line:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)))
  for name, value in pairs(values) do
    values[name] = math.type(value) == "float" and ("%%.17g"):format(value) or value
  end
  print((osc.encode(kind, "echo", values):gsub(".", function(byte) return ("%%02x"):format(byte:byte()) end)))
  io.flush()
end
"""


@pytest.fixture(scope="module", params=["lua5.3", "lua5.4"])
def lua_echo(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    script = LUA_ECHO % str(Path(daw_scripts.__file__).with_name("lua") / "osc.lua")
    with subprocess.Popen(
        [request.param, "-e", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as lua:

        def echo(packet):
            print(packet.hex(), file=lua.stdin, flush=True)
            return bytes.fromhex(lua.stdout.readline())

        yield echo


@pytest.mark.daws
@given(text, requests, replies)
def test_the_lua_scripts_and_the_daemon_read_each_other(lua_echo, job, asked, answered):
    def as_text(value):
        return f"{value:.17g}" if isinstance(value, float) else str(value).lower() if isinstance(value, int) else value

    assert received(lua_echo(live_osc.encode("draft", job, asked))) == ("echo", Message("draft", asked))
    expected = Message("clips", {name: as_text(value) for name, value in answered.items()})
    assert received(lua_echo(Message("clips", answered).encode(job))) == ("echo", expected)
