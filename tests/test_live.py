"""Live play, pulse by pulse, with the real melody model and no ports."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mido import Message

from bridge.live.controls import parse_controls
from bridge.live.options import LiveOptions
from bridge.live.session import PULSES, LiveTake, Session
from models.looping import line_for
from models.music.notes import Note
from tests.daws.jack import performance

BAR = 4 * PULSES


class Rig:
    """Lines are written at once, and arrive on the next pulse."""

    def __init__(self, write=line_for, **options):
        self.session, self._write = Session(LiveOptions.parse(options), self), write
        self.pulse, self.now, self.arriving = -1, 0.0, []
        self.played, self.asked, self.kept, self.told = [], [], [], []
        self.keep, self.tell = self.kept.append, self.told.append
        self.send("start")

    def play(self, message):
        self.played.append((self.pulse, message))

    def write(self, loop, bpm, like):
        self.asked.append(loop)
        self.arriving.append(LiveTake(loop, bpm, self._write(loop, bpm, self.session.options.range, like)))

    def send(self, kind, **fields):
        self.session.hear(Message(kind, **fields), self.now)

    def perform(self, symbols, bpm=120):
        """The (pulse within these bars, pitch) of each note that was sung."""
        first, before = self.pulse + 1, len(self.played)
        for messages in performance(symbols):
            while self.arriving:
                self.session.receive(self.arriving.pop(0))
            self.pulse, self.now = self.pulse + 1, self.now + 60 / bpm / PULSES
            for message in messages:
                self.session.hear(message, self.now)
        return [(pulse - first, message.note) for pulse, message in self.played[before:] if message.type == "note_on"]

    def press(self, control):
        self.send("control_change", control=control, value=127)


def bass_line(loop, bpm, voice, like):
    """Shows which chord was expected in each bar."""
    return [Note(4 * n, 4 * n + 3, min(note.pitch for note in bar.notes)) for n, bar in enumerate(loop.bars)]


def roots(sung):
    return " ".join("C C# D Eb E F F# G Ab A Bb B".split()[pitch % 12] for _, pitch in sung)


def test_a_repeating_progression_gets_a_line_that_comes_round_with_it():
    rig = Rig()
    rig.perform("C Am F G C Am F G", bpm=180)
    line = rig.perform("C Am F G", bpm=180)
    assert len(line) >= 4
    assert all(57 <= pitch <= 76 for _, pitch in line)
    assert rig.perform("C Am F G", bpm=180) == line
    assert rig.session.takes[-1].bpm == 180
    assert len(rig.asked) == 1


@pytest.mark.parametrize("symbols", ["C Am F G", "C G", "Am F C", "C C F G", "C G Am F C G F F"])
def test_the_line_expects_the_chords_that_do_come(symbols):
    rig = Rig(bass_line)
    for _ in range(3):
        rig.perform(symbols)
    assert roots(rig.perform(symbols)) == symbols.replace("m", "")


def test_a_loop_in_the_daw_gets_its_line_on_the_second_pass():
    rig = Rig(bass_line)
    for _ in range(2):
        rig.send("songpos", pos=16 * 8)
        sung = rig.perform("D G Bm A")
    assert roots(sung)[-5:] == "G B A"
    rig.send("songpos", pos=16 * 9)
    assert roots(rig.perform("G Bm A")) == "G B A"


def test_the_line_follows_new_chords():
    rig = Rig(bass_line)
    rig.perform("C Am F G C Am F G Eb Bb Eb Bb Eb Bb")
    assert roots(rig.perform("Eb Bb")) == "Eb Bb"


def test_takes_are_made_varied_stepped_through_and_kept():
    rig = Rig(controls="vary=note 24, previous=pc 3")
    rig.perform("C Am F G C Am F G")
    lines = [rig.perform("C Am F G")]
    for control in (lambda: rig.send("note_on", note=24), lambda: rig.press(102)):
        control()
        lines.append(rig.perform("C Am F G"))
    first, varied, new = lines
    assert first != varied != new
    assert len(set(first) & set(varied)) >= len(first) / 4
    rig.send("program_change", program=3)
    assert rig.perform("C Am F G") == varied
    rig.press(106)
    assert [note.pitch for note in rig.kept[0].notes] == [pitch for _, pitch in varied]
    rig.press(105)
    assert rig.perform("C Am F G") == new


@pytest.mark.parametrize(("entry", "expected"), [("bar", [72, 72]), ("loop", [41, 43])])
def test_a_new_take_enters_at_the_next_bar_or_loop(entry, expected):
    rig = Rig(bass_line, entry=entry)
    rig.perform("C Am F G C Am F G C Am")
    rig.session.receive(LiveTake(rig.asked[-1], 120, [Note(4 * bar, 4 * bar + 1, 72) for bar in range(4)]))
    assert [pitch for _, pitch in rig.perform("F G")] == expected
    assert rig.perform("C") == [(0, 72)]


def test_a_knob_fires_once_on_its_way_up():
    rig = Rig(bass_line)
    rig.perform("C G")
    for value in range(128):
        rig.send("control_change", control=102, value=value)
    assert len(rig.asked) == 1


def test_a_control_before_any_chords_says_what_to_do():
    rig = Rig()
    rig.press(102)
    rig.press(106)
    assert "No chords have been heard" in rig.told[0]
    assert "no take yet" in rig.told[1]


@pytest.mark.parametrize("text", ["new=cc 128", "jump=cc 1", "new=cc 1, keep=cc 1", "new"])
def test_a_bad_map_is_refused(text):
    with pytest.raises(ValueError, match=r"maps nothing|two actions"):
        parse_controls(text)


MOVES = st.one_of(
    st.sampled_from(["C", "G Am", "F G C"]),
    st.sampled_from([Message(kind) for kind in ("start", "stop", "continue")]),
    st.builds(Message, st.just("songpos"), pos=st.integers(0, 100)),
    st.builds(
        Message, st.just("control_change"), control=st.sampled_from([64, 123, *range(102, 107)]), value=st.just(127)
    ),
)


@given(st.lists(MOVES, max_size=25))
def test_whatever_the_transport_does_one_note_sounds_at_a_time_and_none_hangs(moves):
    rig = Rig(lambda loop, *_: [Note(3 * n, 3 * n + 3, 60 + n % 5) for n in range(len(loop.bars))])
    rig.perform("C G C G C G")
    for move in moves:
        rig.perform(move) if isinstance(move, str) else rig.session.hear(move, rig.now)
    rig.send("stop")
    messages = [message for _, message in rig.played]
    assert [message.type for message in messages] == ["note_on", "note_off"] * (len(messages) // 2)
    assert [message.note for message in messages[::2]] == [message.note for message in messages[1::2]]
