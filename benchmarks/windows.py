"""Eight-bar windows of POP909 songs that the melody model was not trained on."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.melody.tune import Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import to_ticks
from models.music.prosody import breaths
from models.music.timeline import Bar
from models.training.corpora import pop909
from models.training.song import Song, split_of

BARS = 8
WINDOWS_A_SONG = 4
FEWEST_NOTES = 16


@dataclass(frozen=True)
class Window:
    song: Song
    bars: list[Bar]
    human: Melody
    annotated: Accompaniment  # the corpus's own chords, which the model never sees


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of unpacked corpora")
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="tune on validation only")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def recordings(data: Path, split: str) -> Iterator[pop909.Recording]:
    for folder in sorted(data.glob("pop909/[0-9][0-9][0-9]")):
        recording = pop909.Recording(folder)
        if recording.aligned and split_of(recording.row["name"]) == split:
            yield recording


def windows(data: Path, split: str) -> Iterator[Window]:
    """From the starts of labelled sung phrases, without overlap."""
    for recording in recordings(data, split):
        song = pop909.read(recording.folder)
        all_bars = song.accompaniment.bars
        annotated = Accompaniment.written(recording.annotated_chords(), recording.timeline, all_bars[-1].end)
        found: list[int] = []
        for first in song.sections:
            bars = all_bars[first : first + BARS]
            if len(bars) < BARS or len(found) == WINDOWS_A_SONG or (found and first < found[-1] + BARS):
                continue
            start, end = to_ticks(bars[0].start), to_ticks(bars[-1].end)
            lines = song.lines_in(start, end)
            # A window must be sung throughout, as a draft is.
            if sum(map(len, lines)) >= FEWEST_NOTES and song.starts[lines[-1][-1]] >= bars[-3].start * 12:
                found.append(first)
                yield Window(song, bars, _as_melody(song, lines, end), annotated)


def _as_melody(song: Song, lines: list[range], end: int) -> Melody:
    """POP909 was played on a keyboard, with gaps after most notes. Only its breaths are kept."""
    notes = range(lines[0].start, lines[-1].stop)
    starts, ends = song.starts[notes], np.minimum(song.ends[notes], end)
    ends[:-1] = np.where(breaths(starts, ends) > 0, ends[:-1], starts[1:])
    own_lines = [range(line.start - notes.start, line.stop - notes.start) for line in lines]
    return Melody.of(starts, ends, song.pitches[notes], own_lines)
