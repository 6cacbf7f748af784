"""Plain notes and the names of pitches. A beat is always a quarter note."""

import re
from dataclasses import dataclass

SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
PITCH_CLASS = r"[A-Ga-g][#b♯♭]?"
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


@dataclass(frozen=True, order=True, slots=True)
class Note:
    start: float  # beats from the start of the song
    end: float  # beats from the start of the song
    pitch: int  # MIDI note number; 60 is C4
    velocity: int = 96
    lyric: str = ""  # "hel-", "-" or "lo"

    @property
    def length(self) -> float:
        return self.end - self.start


def semitones_above_c(name: str) -> int:
    """Not wrapped at the octave, so that Cb4 lies below C4."""
    return SHARP_NAMES.index(name[0].upper()) + _ACCIDENTALS[name[1:]]


def parse_pitch(name: str) -> int:
    """Read "A3", "F#4" or a MIDI note number."""
    if name.isdecimal() and len(name) < 10:
        return int(name)
    match = re.fullmatch(rf"({PITCH_CLASS})(\d)", name)
    if not match:
        raise ValueError(f"{name!r:.80} is not a note; write it like A3 or F#4 (middle C is C4)")
    return semitones_above_c(match[1]) + 12 * (int(match[2]) + 1)
