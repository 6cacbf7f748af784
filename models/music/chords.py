"""Chords: their symbols, their notes and their Roman numerals."""

import re
from dataclasses import dataclass

from models.music.keys import Key
from models.music.notes import PITCH_CLASS, semitones_above_c

_NUMERALS = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
_SYNONYMS = {
    "♭": "b", "♯": "#", "Δ7": "maj7", "Δ": "maj7", "ø7": "m7b5", "ø": "m7b5", "°": "dim", "º": "dim",
    "6/9": "69", "Maj": "maj", "MAJ": "maj", "Min": "min", "MIN": "min", "(": "", ")": "", ",": "",
}  # fmt: skip
_QUALITY = re.compile(
    r"(?P<triad>min|mi|m(?!a(?!dd))|-|dim|o|aug|\+)?(?P<major>maj|ma|M)?(?P<size>69|13|11|9|7|6|5|2|4)?"
    r"(?P<changes>(?:sus[24]?|add(?:2|4|6|9|11|13)|[b#](?:5|9|11|13)|no3)*)"
)
_DEGREES = {"2": 2, "4": 5, "5": 7, "6": 9, "9": 2, "11": 5, "13": 9}


@dataclass(frozen=True)
class Chord:
    root: int  # pitch class
    quality: str = ""  # as written after the root: "", "m", "7", "sus4"
    bass: int | None = None  # pitch class, if it is not the root

    @classmethod
    def parse(cls, symbol: str) -> "Chord":
        plain = symbol
        for written, meant in _SYNONYMS.items():
            plain = plain.replace(written, meant)
        match = re.fullmatch(rf"({PITCH_CLASS}):?(.*?)(?:/({PITCH_CLASS}))?", plain)
        if not match or not _QUALITY.fullmatch(match[2]):
            raise ValueError(f"{symbol!r:.80} is not a chord; write them like C, F#m, Bb7, Dsus4, Am7b5 or C/E")
        bass = semitones_above_c(match[3]) % 12 if match[3] else None
        return cls(semitones_above_c(match[1]) % 12, match[2], bass)

    @property
    def intervals(self) -> set[int]:
        """Semitones above the root."""
        parts = _QUALITY.fullmatch(self.quality)
        assert parts
        diminished = parts["triad"] in ("dim", "o")
        augmented = parts["triad"] in ("aug", "+")
        third = 3 if parts["triad"] and not augmented else 4
        seventh = 11 if parts["major"] else 9 if diminished else 10
        steps = {0, third, 7 - diminished + augmented}
        size = parts["size"]
        if size == "5":
            steps.remove(third)
        elif size in ("7", "9", "11", "13"):
            steps |= {seventh, _DEGREES.get(size, 0)}
        elif size:
            steps |= {_DEGREES[digit] for digit in size}
        for change, degree in re.findall(r"(sus|add|b|#|no)(\d*)", parts["changes"]):
            if change in ("sus", "no"):
                steps.discard(third)
            elif degree == "5":
                steps.discard(7)
            if change != "no":
                steps.add(_DEGREES[degree or "4"] + {"b": -1, "#": 1}.get(change, 0))
        return steps

    @property
    def pitch_classes(self) -> list[int]:
        return [(self.root + step) % 12 for step in self.intervals]

    def symbol(self, key: Key) -> str:
        return key.spell(self.root) + self.quality + ("" if self.bass is None else f"/{key.spell(self.bass)}")

    def numeral(self, key: Key) -> str:
        """Degrees are those of the major scale in either mode, as in pop charts: i bVI bIII bVII."""
        numeral = _NUMERALS[(self.root - key.tonic) % 12]
        suffix = re.sub(r"^(min|mi|m(?!a(?!dd))|-|maj$)", "", self.quality).replace("dim", "°")
        return (numeral.lower() if 3 in self.intervals and 4 not in self.intervals else numeral) + suffix
