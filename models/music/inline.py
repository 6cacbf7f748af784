"""Notes, tempos and meters as text, for callers that have no MIDI file. Times are beats from 0."""

import re
from collections.abc import Iterator

from models.music.notes import Note, parse_pitch
from models.music.timeline import Meter, Tempo

_NUMBER = r"\d{1,9}(?:\.\d*)?"


def parse_notes(text: str) -> list[Note]:
    """`0 4 A3, 0 4 60`: the start, length and pitch of each."""
    notes = []
    for entry in filter(str.strip, re.split(r"[,;\n]", text)):
        match = re.fullmatch(rf"\s*({_NUMBER})\s+({_NUMBER})\s+(\S+)\s*", entry)
        if not match or parse_pitch(match[3]) > 127:
            raise ValueError(f"{entry.strip()!r:.80} is not a note; write its start, length and pitch, like 0 1.5 60")
        notes.append(Note(float(match[1]), float(match[1]) + float(match[2]), parse_pitch(match[3])))
    return sorted(notes)


def parse_tempos(text: str) -> tuple[Tempo, ...]:
    """`96` or `96, 32: 120`, in quarter notes a minute."""
    tempos = []
    for start, value in _changes(text, example="96, 32: 120"):
        if not re.fullmatch(_NUMBER, value) or not 10 <= float(value) <= 1000:
            raise ValueError(f"{value!r:.80} is not a tempo from 10 to 1000")
        tempos.append(Tempo(start, 60 / float(value)))
    return tuple(tempos)


def parse_meters(text: str) -> tuple[Meter, ...]:
    """`3/4` or `4/4, 32: 7/8`."""
    meters = []
    for start, value in _changes(text, example="4/4, 32: 7/8"):
        match = re.fullmatch(r"([1-9]\d?)/(1|2|4|8|16|32)", value)
        if not match:
            raise ValueError(f"{value!r:.80} is not a meter; write it like 3/4 or 7/8")
        meters.append(Meter(start, int(match[1]), int(match[2])))
    return tuple(meters)


def _changes(text: str, example: str) -> Iterator[tuple[float, str]]:
    previous = None
    for entry in text.split(","):
        beat, _, value = (part.strip() for part in entry.rpartition(":"))
        start = float(beat or 0) if re.fullmatch(_NUMBER, beat or "0") else -1
        if start != 0 if previous is None else start <= previous:
            raise ValueError(f"begin at beat 0 and give each change a later beat, like {example}")
        previous = start
        yield start, value
