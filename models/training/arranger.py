"""Counting the chords and piano figures of POP909's training songs."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from models.arranging.habits import Figure, Habits, slots, sung_in
from models.music.accompaniment import Accompaniment
from models.music.chords import Chord
from models.music.grid import Floats
from models.music.notes import Note
from models.training.corpora.pop909 import Recording
from models.training.song import split_of

_FEWEST_SLOTS = 0.004  # share of them that a chord must have
_FEWEST_SONGS = 2  # so that a figure is common property, and no song's own
_FEWEST_ATTACKS, _FEWEST_NOTES = 2, 6

Shape = tuple[tuple[int, int], ...]  # the sixteenth and the rung of each note


def learn_habits(folder: Path) -> Habits:
    """Raises ValueError if the folder holds no songs."""
    sung, moves = np.zeros((24, 12)), np.zeros((2, 24, 24))
    played: dict[Shape, dict[str, tuple[float, list[Note]]]] = defaultdict(dict)
    for song in map(Recording, sorted(folder.glob("[0-9][0-9][0-9]"))):
        if not song.aligned or split_of(song.row["name"]) != "train":
            continue
        tracks = song.performance()
        keys = {int(beat // song.timeline.meters[0].bar_length) + 1: key for beat, key in song.annotated_keys()}
        harmony = Accompaniment.written(song.annotated_chords(), song.timeline, tracks["MELODY"][-1].end, keys)
        _count_chords(harmony, tracks["MELODY"], sung, moves)
        for shape, notes in _figures(harmony, tracks["PIANO"]):
            played[shape][song.row["name"]] = song.timeline.seconds_per_beat(0), notes
    if not moves.any():
        raise ValueError("holds none of POP909's training songs; see docs/training.md")
    uses = moves.sum(axis=(0, 1))
    common = np.argsort(-uses)[: np.count_nonzero(uses > _FEWEST_SLOTS * uses.sum())]
    return Habits(
        chords=[(index % 12, "m" * (index // 12)) for index in common.tolist()],
        sung=_odds(sung[common]).tolist(),
        moves=_odds(moves[:, common][..., common]).tolist(),
        figures=[_typical(shape, list(own.values())) for shape, own in played.items() if len(own) >= _FEWEST_SONGS],
    )


def _count_chords(harmony: Accompaniment, melody: list[Note], sung: Floats, moves: Floats) -> None:
    starts, barlines = zip(*slots(harmony.bars), strict=True)
    now = np.searchsorted([change.start for change in harmony.changes], np.add(starts, 0.5)) - 1
    before = None
    for index, is_barline, notes in zip(
        now, barlines, sung_in(melody, list(starts), harmony.bars[-1].end), strict=True
    ):
        chord, do = harmony.changes[index].chord, harmony.changes[index].key.do
        number = (chord.root - do) % 12 + 12 * (3 in chord.intervals) if chord else None
        if number is not None and before is not None and notes.any():
            sung[number] += np.roll(notes, -do)
            moves[int(not is_barline), before, number] += 1
        before = number


def _figures(harmony: Accompaniment, piano: list[Note]) -> Iterator[tuple[Shape, list[Note]]]:
    """Of each bar that has one chord, its root in the bass, and nothing but that chord's triad."""
    by_bar = defaultdict(list)
    for note in piano:
        by_bar[round(4 * note.start) // 16].append(note)
    for bar in harmony.bars:
        change, *others = harmony.changes_in(bar)
        notes = sorted(by_bar[bar.number - 1], key=lambda note: (round(4 * note.start), note.pitch))
        if change.chord and not others and bar.end - bar.start == 4 and len(notes) >= _FEWEST_NOTES:
            rungs = [_rung(note.pitch, notes[0].pitch, change.chord) for note in notes]
            starts = [round(4 * (note.start - bar.start)) for note in notes]
            if min(rungs) == starts[0] == 0 and len(set(starts)) >= _FEWEST_ATTACKS and max(rungs) >= 4:
                yield tuple(zip(starts, rungs, strict=True)), notes


def _rung(pitch: int, bass: int, chord: Chord) -> int:
    """How many chord tones above the bass, or below 0 if it is no chord tone."""
    triad = [0, 3 if 3 in chord.intervals else 4, 7]
    octave, step = divmod(pitch - bass, 12)
    return 3 * octave + triad.index(step) if step in triad and bass % 12 == chord.root else -1


def _typical(shape: Shape, uses: list[tuple[float, list[Note]]]) -> Figure:
    touch = np.median([[(4 * note.length, note.velocity) for note in notes] for _, notes in uses], axis=0)
    rows = zip(shape, touch.round().astype(int).tolist(), strict=True)
    return Figure(
        notes=[(start, max(length, 1), rung, velocity) for (start, rung), (length, velocity) in rows],
        songs=len(uses),
        seconds_per_beat=round(float(np.median([pace for pace, _ in uses])), 3),
    )


def _odds(counts: Floats) -> Floats:
    odds: Floats = np.log((counts + 0.5) / (counts + 0.5).sum(axis=-1, keepdims=True)).round(2)
    return odds
