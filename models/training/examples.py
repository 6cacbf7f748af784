"""Random passages of songs, as batches of model inputs and targets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from models.melody.passage import CONTROL_LEVELS, REACH, Controls, Passage
from models.melody.steps import END, MAX_GAP, Steps, Tunes, length_class
from models.music.grid import TICKS, Ints, Strength, to_ticks
from models.music.prosody import Syllable, breaths
from models.music.timeline import Bar
from models.training.corpora import CORPORA
from models.training.placeholder import placeholder_syllables
from models.training.song import Song

IGNORED = -100  # a target that carries no loss
_TARGETS = ("hold_targets", "gap_targets", "pitch_targets", "length_targets")
_BAR_COUNTS = {2: 0.04, 3: 0.01, 4: 0.1, 5: 0.02, 6: 0.03, 7: 0.02, 8: 0.55, 10: 0.03, 12: 0.05, 16: 0.15}
_LONGEST_WAIT = 7 * TICKS
_MOST_NOTES = 120
_MOST_TICKS = 100 * TICKS

Example = dict[str, np.ndarray]


class Examples:
    """Draws songs so that each corpus gets its share, whatever its size."""

    def __init__(self, songs: Sequence[Song]) -> None:
        self.songs = songs
        sizes = Counter(song.corpus for song in songs)
        weights = np.array([CORPORA[song.corpus].share / sizes[song.corpus] for song in songs])
        self.odds = weights / weights.sum()

    def batches(self, count: int, size: int, chance: np.random.Generator) -> list[dict[str, Tensor]]:
        """Passages of like length go together, which saves a third of the padding."""
        examples: list[Example] = []
        while len(examples) < count * size:
            drawn = chance.choice(len(self.songs), size=count * size - len(examples), p=self.odds)
            examples += filter(None, (_random_example(self.songs[index], chance) for index in drawn))
        examples.sort(key=lambda example: len(example["onsets"]))
        return [_collate(examples[i * size : (i + 1) * size]) for i in chance.permutation(count)]


def random_bars(song: Song, chance: np.random.Generator, count: int | None = None) -> list[Bar]:
    """From the start of a section or a line. Near the song's end there may be fewer, or none."""
    bars = song.accompaniment.bars
    if song.sections and chance.random() < 0.88:
        first = int(chance.choice(song.sections))
    else:
        onset = song.starts[song.lines[chance.integers(len(song.lines))][0]] / TICKS
        first = next((i for i, bar in enumerate(bars) if onset < bar.end - 2 or onset <= bar.start), len(bars))
    return bars[first : first + (count or chance.choice(list(_BAR_COUNTS), p=list(_BAR_COUNTS.values())))]


def _random_example(song: Song, chance: np.random.Generator) -> Example | None:
    if not (chosen := random_bars(song, chance)):
        return None
    start, end = to_ticks(chosen[0].start), to_ticks(chosen[-1].end)
    lines = song.lines_in(start, end)
    if not lines or end - start > _MOST_TICKS:
        return None

    anchor = None
    if chance.random() < 0.15 and len(lines[-1]) > 1:
        # The melody has to lead into a note that stays, as when the user redoes bars or locks notes.
        fixed = int(chance.choice(lines[-1][1:]))
        if song.starts[fixed] > start:
            lines[-1], end, anchor = (range(lines[-1].start, fixed), int(song.starts[fixed]), int(song.pitches[fixed]))
    notes = np.concatenate(lines)
    pitches = song.pitches[notes]
    centre = round((pitches.min() + pitches.max()) / 2 + chance.normal(0, 2))
    passage = Passage(
        song.accompaniment, chosen[0], end, centre, song.style, anchor=anchor, hear_texture=chance.random() < 0.8
    )
    onsets = np.append(0, song.starts[notes] - passage.origin)
    words = words_of(song, lines, chance) if chance.random() < 0.45 else []
    # Asked bars are to be sung throughout, unless there are too few words to fill them.
    silent = np.diff(onsets, append=passage.length).max() > (MAX_GAP if words else _LONGEST_WAIT)
    if silent or not 3 <= len(notes) <= _MOST_NOTES or np.abs(pitches - centre).max() > REACH:
        return None

    passage = replace(
        passage,
        lines=[[syllable for syllable in line if syllable] for line in words],
        controls=Controls(*_control_levels(song, notes, end - start) * (chance.random(5) < 0.25)),
    )
    begins = [syllable is not None for line in words for syllable in line] or [False] * len(notes)
    tunes = Tunes(onsets[None], np.append(0, pitches - centre)[None], np.cumsum([0, *begins])[None])
    return _example(passage, tunes, song.ends[notes] - passage.origin if song.has_lengths else None)


def words_of(song: Song, lines: list[range], chance: np.random.Generator) -> list[list[Syllable | None]]:
    real = [song.syllables[line.start : line.stop] for line in lines]
    if all(line[0] for line in real):
        return real
    grid = song.accompaniment.grid
    return [placeholder_syllables(song.starts[n], song.ends[n], song.pitches[n], grid, chance) for n in lines]


def _control_levels(song: Song, notes: Ints, ticks: int) -> Ints:
    """In the order of the fields of `Controls`."""
    pitches = song.pitches[notes]
    runs = [tuple(pitches[i : i + 4]) for i in range(max(len(notes) - 3, 1))]
    off_beat = song.accompaniment.grid.strength[song.starts[notes]] < Strength.BEAT
    shares = (
        len(notes) * TICKS / ticks / 2.4,
        (np.mean(off_beat[:-1] & (np.diff(song.starts[notes]) > -song.starts[notes[:-1]] % TICKS))) / 0.5,
        np.mean(np.abs(np.diff(pitches)) > 2) / 0.6,
        (1 - len(set(runs)) / len(runs)) / 0.55,
        (np.ptp(pitches) - 5) / 15,
    )
    levels: Ints = np.clip(1 + np.array(shares) * CONTROL_LEVELS, 1, CONTROL_LEVELS).astype(int)
    return levels


def _example(passage: Passage, tunes: Tunes, ends: Ints | None) -> Example:
    steps = Steps(passage, tunes)
    onsets, heights, sung = tunes.onsets[0], tunes.heights[0], tunes.sung[0]
    gaps = np.diff(onsets, append=passage.length)
    holds = np.append((np.diff(sung) == 0) & (sung[1:] > 0), False).astype(int)
    lengths = np.full(len(onsets), IGNORED)
    if ends is not None:
        legato = breaths(np.append(onsets[1:], passage.length), np.append(ends, 0)) == 0
        lengths[1:] = length_class(ends - onsets[1:], legato)
    gap_echo, pitch_echo = steps.gap_echo(), steps.pitch_echo((onsets + gaps)[None])
    choices = steps.pitch_choices((onsets + gaps)[None])
    return {
        "frames": passage.frames(),
        "tick_rows": passage.tick_rows(),
        "setting_rows": passage.setting_rows(),
        "rows": steps.rows()[0],
        "onsets": onsets,
        "holds": holds,
        "gaps": gaps,
        "gap_evidence": gap_echo.evidence[0],
        "gap_proposals": gap_echo.proposals[0],
        "pitch_evidence": pitch_echo.evidence[0],
        "pitch_proposals": pitch_echo.proposals[0],
        "pitch_rows": choices.rows[0],
        "pitch_support": choices.support[0],
        "hold_targets": np.where(sung > 0, holds, IGNORED),
        "gap_targets": np.append(gaps[:-1], END),
        "pitch_targets": np.append(heights[1:] + REACH, IGNORED),
        "length_targets": lengths,
    }


def _collate(examples: Sequence[Example]) -> dict[str, Tensor]:
    batch = {}
    for name, first in examples[0].items():
        shape = np.max([example[name].shape for example in examples], axis=0)
        padded = np.full((len(examples), *shape), IGNORED if name in _TARGETS else 0, dtype=first.dtype)
        for row, example in zip(padded, examples, strict=True):
            row[tuple(map(slice, example[name].shape))] = example[name]
        batch[name] = torch.from_numpy(padded)
    return batch
