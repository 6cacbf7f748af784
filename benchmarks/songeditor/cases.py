"""Songs by our own band that no checkpoint was trained on, each with a line to edit."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.lyrics.sheet import Stanza, TypedLine, read_line, read_sheet
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.songeditor.own_songs import own_song
from models.songeditor.script import FRAME_RATE
from models.songeditor.sound import HOP, RATE, as_stems, level_of

_LINES, _EDITED = 4, 2


@dataclass(frozen=True)
class Case:
    stems: Floats
    first: int  # frames; of the line to edit, from the rest before it to the rest after
    stop: int
    old: TypedLine
    new: TypedLine

    @property
    def inside(self) -> slice:
        return slice(HOP * self.first, HOP * self.stop)


def _lines(data: Path, split: str) -> list[TypedLine]:
    if split == "test":
        lines = [line for p in sorted(data.glob("jamendolyrics-cc/*.txt")) for line in read_sheet(p.read_text("utf-8"))]
    else:
        rows = (row for path in sorted(data.glob("tom-lehrer/*.txt")) for row in path.read_text("utf-8").splitlines())
        lines = [read_line(row) for row in rows if row.isascii() and len(row) < 50]
    varied = (line for line in lines if len({word.text for word in line.words}) > 0.7 * len(line.words))
    return list({line.text.lower(): line for line in varied if 5 <= len(line.syllables) <= 12}.values())


def cases(data: Path, split: str, count: int) -> Iterator[Case]:
    """The voices take turns. A new line is within a syllable of the old one."""
    lines, model = _lines(data, split), MelodyModel.load()
    chance = np.random.default_rng([1, split == "test"])  # training songs are drawn from [seed, number]
    for number, index in enumerate(np.resize(chance.permutation(len(lines)), count)):
        words, old = [lines[i] for i in chance.choice(len(lines), _LINES, replace=False)], lines[index]
        words[_EDITED] = old
        alike = [line for line in lines if abs(len(line.syllables) - len(old.syllables)) <= 1 and line not in words]
        song = own_song([Stanza(lines=tuple(words))], ("high", "low")[number % 2], model, chance)
        stems = as_stems(song.vocal[:, None], song.backing[:, None], RATE)
        before, line, after = (each.edges for each in song.lines[_EDITED - 1 : _EDITED + 2])
        start = max(line[0] - 0.4, (before[-1] + line[0]) / 2)
        end = min(line[-1] + 0.4, (line[-1] + after[0]) / 2)
        frames = round(start * FRAME_RATE), round(end * FRAME_RATE)
        yield Case(stems / np.float32(level_of(stems)), *frames, old, alike[chance.integers(len(alike))])
