"""Pitch, rhythm, harmony and repetition traits of a melody, for the forest that tells drafts from human lines."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.windows import Window
from models.melody.tune import Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import TICKS, Floats, Ints, to_ticks
from models.music.harmony import Change
from models.music.prosody import breaths


def traits(melody: Melody, window: Window) -> dict[str, float]:
    return {
        name: float(value)
        for group in (_pitch(melody), _rhythm(melody, window), _harmony(melody, window), _repetition(melody, window))
        for name, value in group.items()
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0


def _entropy(values: Ints) -> float:
    shares = np.array(list(Counter(values.tolist()).values())) / len(values)
    return float(-(shares * np.log2(shares)).sum())


def _distinct(items: Sequence[object], length: int) -> float:
    runs = [tuple(items[i : i + length]) for i in range(len(items) - length + 1)]
    return len(set(runs)) / len(runs) if runs else 1.0


def _pitch(melody: Melody) -> dict[str, float | Floats]:
    pitches = melody.pitches
    moves = np.diff(pitches)
    sizes, directions = np.abs(moves), np.sign(moves[moves != 0])
    return {
        "steps": _mean((sizes > 0) & (sizes <= 2)),
        "repeated pitch": _mean(sizes == 0),
        "leaps above a fifth": _mean(sizes > 7),
        "range": np.ptp(pitches),
        "thirds": _mean((sizes > 2) & (sizes <= 4)),
        "fourths and fifths": _mean((sizes > 4) & (sizes <= 7)),
        "semitones": _mean(sizes == 1),
        "tritones": _mean(sizes == 6),
        "mean move": _mean(sizes),
        "largest move": sizes.max(),
        "rising": _mean(directions > 0),
        "turns": _mean(np.diff(directions) != 0),
        "leaps answered": _mean((moves[:-1] * moves[1:] < 0)[sizes[:-1] > 4]),
        "pitch spread": pitches.std(),
        "pitches used": len(set(pitches.tolist())),
        "pitch entropy": _entropy(pitches),
        "drift": _mean(pitches[len(pitches) // 2 :]) - _mean(pitches[: len(pitches) // 2]),
        "peak place": pitches.argmax() / len(pitches),
        "last note height": pitches[-1] - pitches.mean(),
    }


def _rhythm(melody: Melody, window: Window) -> dict[str, float | Floats]:
    starts, gaps = melody.starts, np.diff(melody.starts)
    start, end = to_ticks(window.bars[0].start), to_ticks(window.bars[-1].end)
    position = window.song.accompaniment.grid.position[starts]
    per_bar = np.histogram(starts, bins=len(window.bars), range=(start, end))[0]
    phrase_lengths = np.diff([-1, *np.flatnonzero(gaps >= 1.5 * TICKS), len(gaps)])
    rests = breaths(starts, melody.ends)
    return {
        "notes": len(starts),
        "sixteenths": _mean(gaps <= 3),
        "eighths": _mean(gaps == 6),
        "dotted": _mean((gaps == 9) | (gaps == 18)),
        "quarters": _mean(gaps == 12),
        "long gaps": _mean(gaps > 18),
        "longest gap": gaps.max(),
        "gap entropy": _entropy(gaps),
        "even runs": _mean(np.diff(gaps) == 0),
        "on the downbeat": _mean(position == 0),
        "on the beat": _mean(position % 12 == 0),
        "on odd sixteenths": _mean(position % 6 == 3),
        "triplets": _mean(position % 3 != 0),
        "syncopations": _mean((position[:-1] % 12 > 0) & (position[:-1] % 12 + gaps > 12)),
        "position entropy": _entropy(position),
        "first onset": starts[0] - start,
        "last onset": end - starts[-1],
        "unevenness of bars": per_bar.std(),
        "phrases": len(phrase_lengths),
        "longest phrase": phrase_lengths.max(),
        "unevenness of phrases": phrase_lengths.std(),
        "rests of a beat": np.count_nonzero(rests >= 1),
        "time in those rests": rests[rests >= 1].sum(),
    }


def _harmony(melody: Melody, window: Window) -> dict[str, float | Floats]:
    def in_force(accompaniment: Accompaniment) -> list[Change]:
        starts = [change.start for change in accompaniment.changes]
        return [accompaniment.changes[i - 1] for i in np.searchsorted(starts, (melody.starts + 0.5) / TICKS)]

    chords = [change.chord for change in in_force(window.annotated)]
    keys = [change.key for change in in_force(window.song.accompaniment)]
    pitch_classes = melody.pitches % 12
    in_chord = np.array([bool(c and p in c.pitch_classes) for p, c in zip(pitch_classes, chords, strict=True)])
    above_root = np.array([(p - c.root) % 12 if c else -1 for p, c in zip(pitch_classes, chords, strict=True)])
    degrees = (pitch_classes - [key.do for key in keys]) % 12
    long = np.diff(melody.starts, append=melody.starts[-1] + TICKS) >= TICKS
    position = window.song.accompaniment.grid.position[melody.starts]
    return {
        "chord fit": _mean(in_chord),
        "chord fit of long notes": _mean(in_chord[long]),
        "chord fit on beats": _mean(in_chord[position % TICKS == 0]),
        "last note in chord": in_chord[-1],
        "dissonances left by step": _mean(np.abs(np.diff(melody.pitches))[~in_chord[:-1]] <= 2),
        "roots": _mean(above_root == 0),
        "fifths": _mean(above_root == 7),
        "out of scale": _mean(np.isin(degrees, (1, 3, 6, 8, 10))),
        "with the piano": _mean(window.song.accompaniment.texture.attacks[melody.starts] > 0),
        **{f"degree {degree}": _mean(degrees == degree) for degree in (0, 2, 4, 5, 7, 9, 11)},
    }


def _repetition(melody: Melody, window: Window) -> dict[str, float | Floats]:
    pitches, starts = melody.pitches.tolist(), melody.starts.tolist()
    gaps, moves = np.diff(melody.starts).tolist(), np.diff(melody.pitches).tolist()
    sung = dict(zip(starts, pitches, strict=True))
    found: dict[str, float | Floats] = {
        "distinct 4-pitch runs": _distinct(pitches, 4),
        "distinct 8-pitch runs": _distinct(pitches, 8),
        "distinct 3-move runs": _distinct(moves, 3),
        "distinct 4-gap runs": _distinct(gaps, 4),
        "distinct 8-gap runs": _distinct(gaps, 8),
        "distinct 4-note figures": _distinct(list(zip(gaps, moves, strict=True)), 4),
    }
    for bars in (1, 2, 4):
        lag = bars * to_ticks(window.bars[0].meter.bar_length)
        found[f"rhythm again after {bars} bars"] = _mean(np.array([start - lag in sung for start in starts]))
        found[f"notes again after {bars} bars"] = _mean(np.array([sung.get(s - lag) == p for s, p in sung.items()]))
    return found
