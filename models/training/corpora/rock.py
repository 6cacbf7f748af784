"""The rock corpus of de Clercq and Temperley: onsets, chords and syllable stress, but no note lengths."""

import re
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from models.melody.passage import Style
from models.music.accompaniment import Accompaniment
from models.music.chords import Chord
from models.music.notes import Note
from models.music.prosody import Stress, Syllable
from models.music.timeline import Meter, Tempo, Timeline
from models.training.song import Song, Sung, make_song

_LONGEST_NOTE = 1.5  # beats; a guess that serves only to find breaths


def read(notes_file: Path) -> Song:
    folder = notes_file.parent
    codes = [int(code) or 404 for _, code in _table(folder / "meters.txt")]
    rows = [row for row in _table(notes_file) if len(row) == 3]
    if not codes or not rows:
        raise ValueError("has no melody")
    meters = [Meter(0, *divmod(code, 100)) for code in [*codes, codes[-1]]]
    barlines = list(accumulate((meter.bar_length for meter in meters), initial=0.0))

    def beat(bars: str) -> float:
        return float(np.interp(float(bars), range(len(barlines)), barlines))

    bar_times = [float(row[0]) for row in _table(folder / "timing.tim")]
    bar_seconds = np.median(np.diff(bar_times)) if len(bar_times) > 1 else 2.0
    timeline = Timeline(
        (Tempo(0, float(bar_seconds / np.median(np.diff(barlines)))),),
        tuple(replace(m, start=barlines[i]) for i, m in enumerate(meters) if i == 0 or m != meters[i - 1]),
    )
    chords = [(beat(row[0]), _chord(row[2], int(row[6]))) for row in _table(folder / "chords.txt") if len(row) == 7]
    starts = [beat(row[0]) for row in rows]
    syllables = _syllables(_table(folder / "stress.txt"))
    melody = [
        Sung(Note(start, min(following, start + _LONGEST_NOTE), int(row[1])), syllables.get(round(float(row[0]), 2)))
        for row, (start, following) in zip(rows, pairwise([*starts, barlines[-1]]), strict=True)
    ]
    sections = [round(float(row[0])) for row in _table(folder / "sections.txt")]
    accompaniment = Accompaniment.written(chords, timeline, barlines[-1])
    title = folder.name.replace("_", " ")
    return make_song("rock-corpus", folder.name, title, Style.ROCK, accompaniment, melody, sections, has_lengths=False)


def _table(path: Path) -> list[list[str]]:
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [row.split() for row in text.splitlines() if row.strip()]


def _chord(numeral: str, root: int) -> Chord:
    match = re.match(r"[b#]?([IViv]+)([^/]*)", numeral)
    if not match:
        raise ValueError(f"has the unknown chord {numeral}")
    minor, figures = match[1].islower(), match[2]
    if "s4" in figures:
        return Chord(root, "sus4")
    if figures[:1] in ("o", "x", "h"):
        return Chord(root, "dim")
    if re.search("7|9|11|65|43|42", figures):
        return Chord(root, "m7" if minor else "7" if "d" in figures or match[1] == "V" else "maj7")
    return Chord(root, "m" if minor else "")


def _syllables(rows: list[list[str]]) -> dict[float, Syllable]:
    """By onset in bars. The columns used are onset, stress, and the syllable's number within its word."""
    syllables = {}
    rows = [row for row in rows if len(row) == 6]
    for i, (_, onset, _, _, mark, number) in enumerate(rows):
        alone = number == "1" and (i + 1 == len(rows) or rows[i + 1][5] == "1")
        if alone:
            stress = Stress.WEAK_WORD if mark == "0" else Stress.STRONG_WORD
        else:
            stress = {"1": Stress.PRIMARY, "2": Stress.SECONDARY}.get(mark, Stress.UNSTRESSED)
        syllables[round(float(onset), 2)] = Syllable(stress, starts_word=number == "1")
    return syllables
