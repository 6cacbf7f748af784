"""A piano part: one figure, with another to round off each four bars, played on each chord in turn."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from models.arranging.habits import Figure, shipped_habits
from models.music.accompaniment import Accompaniment
from models.music.chords import Chord
from models.music.notes import Note
from models.music.timeline import Bar

LOWEST_BASS = 38
_HIGHEST = 79
_TEMPO_SPREAD = 0.25  # octaves
_FIGURE_BEATS = 4


def piano_part(accompaniment: Accompaniment, bars: Sequence[Bar], chance: np.random.Generator) -> list[Note]:
    figures = shipped_habits().figures
    paces = np.log2(
        [figure.seconds_per_beat / accompaniment.timeline.seconds_per_beat(bars[0].start) for figure in figures]
    )
    odds = np.array([figure.songs for figure in figures]) * np.exp(-0.5 * (paces / _TEMPO_SPREAD) ** 2) + 1e-30
    main = figures[chance.choice(len(figures), p=odds / odds.sum())]
    turn = max((figure for figure in figures if figure is not main), key=lambda figure: _kinship(figure, main))
    notes: list[Note] = []
    for bar in bars:
        changes = accompaniment.changes_in(bar)
        for change, (start, end) in zip(changes, pairwise([*(c.start for c in changes), bar.end]), strict=True):
            for beat in np.arange(start, end - 1e-6, _FIGURE_BEATS).tolist() if change.chord else ():
                figure = turn if (bar.number - bars[0].number) % 4 == 3 else main
                assert change.chord
                notes += _played(figure, change.chord, beat, min(beat + _FIGURE_BEATS, end))
    return accompaniment.swing.apply(notes, accompaniment.bars) if accompaniment.swing else notes


def _kinship(figure: Figure, other: Figure) -> float:
    own, others = ({(start, rung) for start, _, rung, _ in each.notes} for each in (figure, other))
    return len(own & others) / len(own | others) + 0.01 * len(own)


def _played(figure: Figure, chord: Chord, start: float, end: float) -> Iterator[Note]:
    """As much of it as fits. A seventh takes the place of the root on top."""
    root, steps = LOWEST_BASS + (chord.root - LOWEST_BASS) % 12, sorted(chord.intervals)
    triad = [0, min(steps, key=lambda step: abs(step - 3.6)), min(steps, key=lambda step: abs(step - 7))]
    colour = next((step - 12 for step in steps[::-1] if step not in triad and step > 7), 0)
    ends: dict[int, float] = {}
    for sixteenth, length, rung, velocity in reversed(figure.notes):
        pitch = root + 12 * (rung // 3) + triad[rung % 3] + colour * (rung >= 6 and rung % 3 == 0)
        if rung == 0 and chord.bass is not None:
            pitch = LOWEST_BASS + (chord.bass - LOWEST_BASS) % 12
        pitch, beat = pitch - 12 * (pitch > _HIGHEST), start + sixteenth / 4
        if beat < (stop := min(beat + length / 4, ends.get(pitch, end))):
            ends[pitch] = beat
            yield Note(beat, stop, pitch, velocity)
