"""The recordings to edit, and new words for them. A few singers and songs are for development, and never scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import soundfile
import soxr

from models.lyrics.sheet import TypedLine, read_line, read_sheet
from models.music.grid import Floats

RATE = 44_100
DEVELOPMENT = ("Actor_01", "Actor_02", "Actor_03", "Actor_04", "joshua-morin", "fairy-bot")
RAVDESS_LINES = {"01": "Kids are talking by the door", "02": "Dogs are sitting by the door"}
_CHART_LAG = 0.08  # seconds by which singers come after their karaoke charts


def in_split(folders: Iterator[Path], split: str) -> list[Path]:
    return sorted(path for path in folders if path.name.startswith(DEVELOPMENT) == (split == "validation"))


def read(path: Path) -> Floats:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples, rate, RATE)


@dataclass(frozen=True)
class Track:
    """Three lines by one singer, which is about ten seconds of their voice."""

    samples: Floats
    start: float  # seconds; of the line to edit
    end: float
    clip: Path  # that the line comes from
    others: list[Path]  # their recordings that are not in the track


def tracks(ravdess: Path, split: str, each: int, chance: np.random.Generator) -> Iterator[Track]:
    for singer in in_split(ravdess.glob("Actor_*"), split):
        clips = sorted(singer.glob("03-02-*"))
        for number in range(each):
            chosen = [clips[index] for index in chance.choice(len(clips), 3, replace=False)]
            lines = [read(path)[:, :1] for path in chosen]
            edges, place = np.cumsum([0, *map(len, lines)]) / RATE, number % 3
            loud = np.flatnonzero(np.abs(lines[place]) > 0.03 * np.abs(lines[place]).max()) / RATE
            start, end = edges[place] + max(loud[0] - 0.25, 0), min(edges[place] + loud[-1] + 0.25, edges[place + 1])
            yield Track(np.concatenate(lines), start, end, chosen[place], [c for c in clips if c not in chosen])


@dataclass(frozen=True)
class ChartLine:
    start: float  # seconds
    end: float
    text: str


def chart_lines(chart: Path) -> list[ChartLine]:
    """Of an UltraStar file."""
    rows = chart.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    facts = dict(row[1:].split(":", 1) for row in rows if row.startswith("#"))
    bpm, gap = (float(facts[name].replace(",", ".")) for name in ("BPM", "GAP"))
    lines = []
    for is_break, run in groupby((row for row in rows if row[:1] in tuple(":*FRG-")), lambda row: row[0] == "-"):
        if not is_break:
            notes = [[*row.split(" ", 4), ""][:5] for row in run]
            beats = int(notes[0][1]), int(notes[-1][1]) + int(notes[-1][2])
            text = "".join(note[4] for note in notes).replace("~", "").replace("\ufffd", "'")
            lines.append(ChartLine(*(gap / 1000 + beat * 15 / bpm + _CHART_LAG for beat in beats), text))
    return lines


def sung_regions(chart: Path, count: int) -> list[ChartLine]:
    """Lines of 6 to 14 syllables from all through the song, each with what room there is around it."""
    lines, found = chart_lines(chart), {}
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        start, end = max(line.start - 0.25, before.end), min(line.end + 0.3, after.start - 0.1)
        if 6 <= len(read_line(line.text).syllables) <= 14 and end > line.end - 0.05:
            found.setdefault(line.text, ChartLine(start, end, line.text))
    return [run[len(run) // 2] for run in np.array_split(list(found.values()), count) if len(run)]


class NewWords:
    """Real lyrics from other songs, a line or two at a time."""

    def __init__(self, data: Path, songs: Path, split: str) -> None:
        if split == "test":
            sheets = [read_sheet(p.read_text(encoding="utf-8")) for p in sorted(data.glob("jamendolyrics-cc/*.txt"))]
        else:
            sheets = [[read_line(line.text) for line in chart_lines(p)] for p in sorted(songs.glob("*/song.txt"))]
        pairs = [read_line(f"{a.text}, {b.text}") for sheet in sheets for a, b in pairwise(sheet)]
        singles = [line for sheet in sheets for line in sheet]
        varied = (line for line in singles + pairs if len({word.text for word in line.words}) > 0.8 * len(line.words))
        self._lines: list[TypedLine] = list({line.text.lower(): line for line in varied}.values())

    def like(self, old: str, chance: np.random.Generator) -> str:
        """Within a syllable of the old line, and with none of its words, so that all is sung anew."""
        had = read_line(old)
        sounds = {word.phones for word in had.words}
        fresh = [line for line in self._lines if not sounds & {word.phones for word in line.words}]
        fitting = [line.text for line in fresh if abs(len(line.syllables) - len(had.syllables)) <= 1]
        return fitting[chance.integers(len(fitting))]
