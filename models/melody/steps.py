"""Notes as model inputs. Training describes every step at once and sampling only the newest, with this same code.

One step is one note. From the notes so far the model chooses whether the next note holds the syllable,
how many ticks later it starts (or that there is none), and its pitch.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.melody.fields import Fields
from models.melody.passage import HEIGHTS, REACH, Passage
from models.music.grid import SIXTEENTH, TICKS, Floats, Ints

END = 0  # the gap that says no note follows
MAX_GAP = 10 * TICKS
GAPS = np.arange(MAX_GAP + 1)
PITCHES = 2 * REACH + 1
LEGATO = 0  # the length of a note that lasts until the next; other lengths are in sixteenths
LENGTHS = 33
GAP_ECHO_SIZE, PITCH_ECHO_SIZE = 34, 27  # features of each pair of notes
_MEMORY = 5  # notes compared when asking whether two moments resemble each other

STEP_FIELDS = Fields(
    is_note=2, degree=12, height=PITCHES, interval=27, gap=50, in_chord=4, bars_to_end=18, hold=2, sung_stress=6,
    stress=6, next_stress=6, third_stress=6, starts_word=3, place=14, left_in_line=18, lines_left=10, pace=32,
    line_room=26,
)  # fmt: skip
PITCH_FIELDS = Fields(degree=12, interval=27, height=PITCHES, to_anchor=28)


@dataclass(frozen=True)
class Tunes:
    """Arrays of [tune, note]. Note 0 is a silent one at the passage's origin."""

    onsets: Ints  # passage ticks
    heights: Ints  # semitones from the passage's centre
    sung: Ints  # syllables begun so far; a hold repeats the count

    def __getitem__(self, index: tuple[slice, slice]) -> "Tunes":
        return Tunes(self.onsets[index], self.heights[index], self.sung[index])


class Echo(NamedTuple):
    """What repeating each earlier note would mean for the next one. Arrays of [tune, step, earlier note, ...]."""

    evidence: Floats  # for and against this being a repeat of that moment
    proposals: Ints  # the choices that would make it one


class PitchChoices(NamedTuple):
    """Arrays of [tune, step, pitch, ...]."""

    rows: Ints
    support: Floats


class Steps:
    """Describes the steps of `tunes` from `first` on."""

    def __init__(self, passage: Passage, tunes: Tunes, first: int = 0) -> None:
        self.passage, self.tunes, self.first = passage, tunes, first
        notes = np.arange(tunes.onsets.shape[1])
        self._before = np.maximum(notes - 1, 0)
        self._following = np.minimum(notes + 1, notes[-1])
        self._intervals = tunes.heights - tunes.heights[:, self._before]
        self._gaps = tunes.onsets - tunes.onsets[:, self._before]
        recent = np.maximum(notes[:, None] - np.arange(_MEMORY), 0)
        memory = np.concatenate([trait[:, recent] for trait in (tunes.heights, self._intervals, self._gaps)], -1)
        self._resemblance = memory[:, first:, None] == memory[:, None]
        self._age = np.log1p(np.maximum(notes[first:, None] - notes, 0)) / 4
        self._sources = tunes.onsets[:, None, self._following]
        self._source_colours = passage.colour[self._sources[:, 0]]

    def rows(self) -> Ints:
        passage, now = self.passage, slice(self.first, None)
        onsets, heights, sung = self.tunes.onsets[:, now], self.tunes.heights[:, now], self.tunes.sung[:, now]
        pitch_class = (heights + passage.centre) % 12
        support = passage.support[onsets, pitch_class]
        syllables = passage.syllables
        lines_left, left = syllables.lines_left[sung], syllables.left[sung]
        room = passage.length - onsets
        stresses = syllables.stress
        return STEP_FIELDS.rows(
            onsets.shape,
            is_note=onsets > 0,
            degree=(pitch_class - passage.do[onsets]) % 12,
            height=heights + REACH,
            interval=self._intervals[:, now] + 13,
            gap=self._gaps[:, now],
            in_chord=support[..., 0] + 2 * support[..., 4],
            bars_to_end=room // passage.bar_length,
            hold=(sung > 0) & (sung == self.tunes.sung[:, self._before[now]]),
            sung_stress=stresses[sung - 1],
            stress=stresses[sung],
            next_stress=stresses[sung + 1],
            third_stress=stresses[sung + 2],
            starts_word=syllables.word_place[sung],
            place=syllables.line_place[sung],
            left_in_line=syllables.left_in_line[sung],
            lines_left=lines_left,
            pace=(left > 0) * 6 * np.log2(np.maximum(room / (left + 1) / 2, 1)),
            line_room=(left > 0) * 5 * np.log2(np.maximum(room / (lines_left + 1e-3) / TICKS, 1)),
        )

    def gap_echo(self) -> Echo:
        """Each earlier note proposes its own gap, and the gap that lands on its place in the bar."""
        passage = self.passage
        now, before = self.tunes.onsets[:, self.first :, None], self.tunes.onsets[:, None]
        to_same_place = (self._sources - now - 1) % passage.bar_length + 1
        landing = np.minimum(now + to_same_place, passage.length)
        lag = np.maximum(landing - self._sources, 0)
        evidence = self._evidence(
            GAP_ECHO_SIZE,
            passage.lags[np.maximum(now - before, 0)],
            passage.lags[lag],
            (before + lag <= now)[..., None],
            np.einsum("bijkc,bjkc->bijk", passage.colour[landing], self._source_colours),
        )
        return Echo(evidence, _proposals(MAX_GAP, self._gaps[:, None, self._following], to_same_place))

    def pitch_echo(self, next_onsets: Ints) -> Echo:
        """Each earlier note proposes its own pitch, and its interval from the current pitch."""
        passage = self.passage
        gaps = next_onsets - self.tunes.onsets[:, self.first :]
        evidence = self._evidence(
            PITCH_ECHO_SIZE,
            passage.lags[np.maximum(next_onsets[..., None] - self._sources, 0)],
            (gaps[..., None] == self._gaps[:, None, self._following])[..., None],
            np.einsum("bikc,bjkc->bijk", passage.colour[next_onsets], self._source_colours),
        )
        same = self.tunes.heights[:, None, self._following]
        moved = self.tunes.heights[:, self.first :, None] + self._intervals[:, None, self._following]
        return Echo(evidence, _proposals(PITCHES - 1, same + REACH, moved + REACH))

    def _evidence(self, size: int, *columns: np.ndarray) -> Floats:
        evidence = np.zeros((*self._resemblance.shape[:3], size), dtype=np.float32)
        evidence[..., 0] = self._age
        evidence[:, :, 0, 1] = 1  # the note that would be repeated opens the passage
        np.concatenate([self._resemblance, *columns], axis=-1, out=evidence[..., 2:])
        return evidence

    def pitch_choices(self, next_onsets: Ints) -> PitchChoices:
        passage = self.passage
        pitches, onsets = passage.centre + HEIGHTS, next_onsets[..., None]
        near_anchor = (passage.anchor is not None) & (passage.length - onsets <= 2 * TICKS)
        rows = PITCH_FIELDS.rows(
            (*next_onsets.shape, PITCHES),
            degree=(pitches - passage.do[onsets]) % 12,
            interval=HEIGHTS - self.tunes.heights[:, self.first :, None] + 13,
            height=HEIGHTS + REACH,
            to_anchor=near_anchor * np.maximum((passage.anchor or 0) - pitches + 14, 1),
        )
        return PitchChoices(rows, passage.support[onsets, pitches % 12])


def _proposals(largest: int, first: Ints, second: Ints) -> Ints:
    proposals = np.empty((*second.shape, 2), dtype=np.int64)
    proposals[..., 0], proposals[..., 1] = first, second
    return np.minimum(np.maximum(proposals, 0), largest)


def length_class(ticks: Ints, legato: np.ndarray) -> Ints:
    return np.where(legato, LEGATO, np.clip(ticks // SIXTEENTH, 1, LENGTHS - 1))
