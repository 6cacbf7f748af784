"""Generators of input that is nearly right, which reaches further into a parser than noise does."""

import json
import struct

from hypothesis import strategies as st

ODD_CHARACTERS = "²½ªǅİßﬁ٣５①Ⅳ\u0301\u200b\ufeff\u2028\x85\0\t\r\n —–’'\"-_~+#%.,:;/\\|?*()[]{}<>&😀я漢"
WORDS = (
    "a I the night Falling beautiful hel-lo la-la-la runnin' 'cause ooooh hmm L.A. shh xkcd zzyzx café RADIO".split()
)
NUMBERS = "0 1 007 21st 1999 80's 9:05pm $1.50 1,000,000 999999999999 1234567890123 50%".split()
HEADINGS = ["[Verse]", "[Verse 2]", "Chorus:", "[Chorus x8]", "(Bridge)", "[Intro]", "[Solo]", "Outro", "[A]", "[Am]"]
CHORDS = "C Am F#m7b5 Bb7/D Gsus4 E5 Cdim7 Daug C69 Cmaj13#11 Fadd9no3 Cb/B# Dmsus2b5 C(b9,#5) N.C. ? % . / -".split()
EVENTS = ["-", "+", "+~", "", " ", "\r", "br", "hel-", "-lo", "/so ", "go#2", "1. Oh", "[C]", "@T", "so far away"]


def usually(usual, odd):
    """One odd value in several, so that a whole input is often good but for one."""
    return st.integers(0, 7).flatmap(lambda roll: odd if roll == 7 else usual)


def one_of(*values):
    return st.sampled_from(values)


def joined(pieces, *separators, most=8):
    return st.builds(str.join, one_of(*separators), st.lists(pieces, min_size=1, max_size=most))


@st.composite
def mutated(draw, samples, fillers):
    """A sample with some stretches cut out, doubled or replaced."""
    sample = draw(samples)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        stop = start + draw(st.integers(0, 4))
        sample = sample[:start] + draw(fillers | st.just(2 * sample[start:stop])) + sample[stop:]
    return sample


odd_text = st.text(st.sampled_from(ODD_CHARACTERS) | st.characters(codec="utf-8"), max_size=3)


def mistyped(texts):
    return mutated(texts, odd_text | one_of(*NUMBERS))


beats = usually(st.integers(0, 64).map(lambda n: n / 4), one_of(0.001, 0.01, 0.06, 1 / 3, 3.99, 100, 10**6))
lengths = usually(one_of(0.25, 0.5, 1, 2, 4), one_of(0, 0.001, 0.02, 1 / 3, 40, 10**6))
pitches = usually(st.integers(48, 76), one_of(0, 21, 108, 127))
notes = st.lists(st.tuples(beats, lengths, pitches), min_size=1, max_size=12)
signatures = st.tuples(usually(st.integers(1, 12), one_of(31, 99)), usually(one_of(4, 8), one_of(1, 2, 16, 32)))


def _changes(values):
    later = st.dictionaries(beats.filter(bool), values, max_size=2)
    return st.builds(lambda first, rest: ", ".join([first, *(f"{b}: {rest[b]}" for b in sorted(rest))]), values, later)


def _by_bar(names, least):
    named = st.dictionaries(usually(st.integers(1, 6), one_of(0, 40, 99_999)), names, min_size=least, max_size=3)
    return named.map(lambda own: ", ".join(f"{bar}: {own[bar]}" for bar in sorted(own)))


inline_notes = notes.map(lambda own: ", ".join("{} {} {}".format(*note) for note in own))
tempos = _changes(usually(one_of("60", "96.5", "180"), one_of("10", "1000")))
meters = _changes(signatures.map("{0[0]}/{0[1]}".format))
charts = joined(joined(one_of(*CHORDS), " ", most=5), " | ", "\n", "|: ", most=4)
keys = _by_bar(one_of("C", "F#m", "Bb minor", "cb", "E#M"), 1)
sections = _by_bar(one_of("intro", "verse", "Verse 2", "chorus", "solo", "B", "outro"), 1) | st.just("none")
bars = st.builds("{}-{}".format, one_of(1, 1, 2, 3), one_of(3, 4, 8)) | one_of("1", "2", "99999")
words = usually(one_of(*WORDS), one_of(*NUMBERS) | mistyped(one_of(*WORDS)))
sheets = joined(usually(joined(words, " ", ", ", most=5), one_of(*HEADINGS)) | one_of(*HEADINGS), "\n", "\r\n", most=6)
lyric_events = one_of(*EVENTS) | words


@st.composite
def memos(draw):
    bar = usually(st.integers(1, 8), one_of(300, 100_000))
    section = st.tuples(bar, bar, one_of("verse", "chorus", "intro", "part"), one_of("", "verse", "a", "\0"))
    swing = {"pair": usually(one_of(1, 0.5), one_of(0, -1, 1e300)), "ratio": usually(st.just(0.66), one_of(0, 1, -9))}
    others = {
        "sections": st.lists(section, max_size=3),
        "bars": st.tuples(bar, bar),
        "chords": usually(charts, odd_text),
        "keys": usually(keys, odd_text),
        "swing": st.fixed_dictionaries(swing),
        "theme": odd_text,
    }
    lines = usually(st.just([0]), st.lists(beats | one_of(-1, 1e308), max_size=3))
    return json.dumps(draw(st.fixed_dictionaries({"lines": lines, "end": beats}, optional=others))).encode()


def _quantity(number):
    return bytes([*(0x80 | number >> shift & 0x7F for shift in (28, 21, 14, 7) if number >> shift), number & 0x7F])


def meta(kind, data):
    return bytes([0xFF, kind]) + _quantity(len(data)) + data


def smf(*tracks, resolution=480):
    """Tracks of (beat, the bytes of an event), which can hold what mido will not write."""
    data = struct.pack(">4sLHHH", b"MThd", 6, 1, len(tracks), resolution)
    for events in tracks:
        body, now = bytearray(), 0
        for beat, event in sorted(events, key=lambda event: event[0]):
            body += _quantity(round(beat * resolution) - now) + event
            now = round(beat * resolution)
        data += struct.pack(">4sL", b"MTrk", len(body)) + body
    return data


def played(notes, channel=0):
    """From the start, length and pitch of each."""
    moves = (((start, pitch, 90), (start + length, pitch, 0)) for start, length, pitch in notes)
    return [(beat, bytes([0x90 | channel, pitch, velocity])) for pair in moves for beat, pitch, velocity in pair]


def memo_event(memo):
    return 0, meta(0x7F, b"\x7dSongbridge" + memo)


@st.composite
def midi_files(draw, with_memo=False):
    microseconds = usually(st.integers(300_000, 1_000_000), one_of(0, 1, 5000, 2**24 - 1))
    signature = st.tuples(usually(st.integers(1, 12), one_of(0, 255)), usually(one_of(2, 3), one_of(0, 5, 6, 9, 255)))
    conducting = st.one_of(
        microseconds.map(lambda tempo: meta(0x51, tempo.to_bytes(3))),
        signature.map(lambda pair: meta(0x58, bytes([*pair, 24, 8]))),
        one_of(*HEADINGS).map(lambda name: meta(6, name.encode())),
    )
    controls = one_of(b"\xb0\x40\x7f", b"\xb0\x40\0", b"\xc0\x05", b"\xe0\0\x40", b"\xf0\x02\x7e\xf7", b"\x90\x3c\x40")
    tracks = [draw(st.lists(st.tuples(st.just(0) | beats, conducting), max_size=4))]
    for name in draw(usually(st.just([b"Vocal"]), one_of([b"Vocal", b"Piano"], [b"\xff", b""], [b"Drums"]))):
        own = [(0, 1, 60)] * with_memo + draw(notes)
        texts = zip(sorted(own), draw(st.lists(lyric_events, max_size=12)), strict=False)
        events = [(note[0], meta(5, text.encode())) for note, text in texts]
        others = draw(st.lists(st.tuples(beats, controls), max_size=2))
        tracks.append([(0, meta(3, name)), *events, *played(own), *others])
    tracks[0] += [memo_event(draw(memos()))] if with_memo else []
    return smf(*tracks, resolution=draw(usually(st.just(480), one_of(1, 7, 24, 32767))))


@st.composite
def selections(draw, files=()):
    signed = usually(beats, one_of(-0.001, -4, -(10**6)))
    edges = {"start": usually(st.just(0), signed), "end": usually(st.just(16), signed)}
    others = {
        "track_number": st.integers(0, 1),
        "shift": signed,
        "loop": usually(st.just((0, 4)), st.tuples(signed, signed)),
        "transpose": one_of(0, 12, -60),
        "opaque": st.booleans(),
        "chosen": st.booleans(),
        "pedal": st.lists(st.tuples(signed, one_of(0, 127), st.just(0)), max_size=2),
        "lyrics": st.lists(st.tuples(signed, lyric_events), max_size=4),
        "words": sheets,
    }
    own = notes.map(lambda own: [(start, start + length, pitch, 90, 0) for start, length, pitch in own])
    clips = st.lists(st.fixed_dictionaries({**edges, "notes": own}, optional=others), min_size=not files, max_size=3)
    pace = usually(st.just(0.5), one_of(0, 0.031, 59, float("nan")))
    song = {
        "meters": st.lists(st.tuples(beats, st.integers(1, 7), one_of(4, 8, 64)), max_size=2).map(
            lambda rows: [(0, 4, 4)] * (not rows or rows[0][0] > 0) + rows
        ),
        "markers": st.lists(st.tuples(signed, one_of(*HEADINGS)), max_size=3),
    }
    required = {**edges, "seconds": pace.map(lambda seconds: [(0, 0), (1, seconds)]), "clips": clips}
    if files:
        sound = {"files": one_of(*files), "start": usually(st.just(0), signed), "length": usually(st.just(8), lengths)}
        extras = {"offset": signed, "gain": one_of(0, -1, 1e6), "plain": st.booleans(), "chosen": st.booleans()}
        required["sounds"] = st.lists(st.fixed_dictionaries(sound, optional=extras), min_size=1, max_size=2)
    return json.dumps(draw(st.fixed_dictionaries(required, optional=song)))
