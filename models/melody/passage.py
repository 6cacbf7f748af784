"""The conditions of one stretch of melody, as the model sees them.

Everything is relative: time to the passage's origin, pitch to the middle of the voice, harmony to the key.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from models.melody.fields import Fields
from models.music.accompaniment import Accompaniment
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, Bools, Floats, Ints, to_ticks
from models.music.prosody import Syllable
from models.music.timeline import Bar

PICKUP = 2 * TICKS  # how early a melody may start
LEAD_IN = PICKUP + EIGHTH  # ticks from the origin, where no note can be, to the first bar
REACH = 18  # semitones either side of the centre
HEIGHTS = np.arange(-REACH, REACH + 1)
CONTROL_LEVELS = 7
FRAME_SIZE = 58  # features of each eighth note of the accompaniment
_LOOK_AHEAD = 4 * TICKS


class Style(IntEnum):
    POP = 0
    ROCK = 1
    STANDARD = 2  # Tin Pan Alley, early jazz and blues
    TRADITIONAL = 3  # folk songs, carols and hymns
    ART_SONG = 4


STYLES = dict(zip(("pop", "rock", "standard", "folk", "classical"), Style, strict=True))  # as users name them


@dataclass(frozen=True)
class Controls:
    """Each is a level from 1 to CONTROL_LEVELS, or 0 to leave it to the model."""

    density: int = 0
    syncopation: int = 0
    leaps: int = 0
    repetition: int = 0
    compass: int = 0


TICK_FIELDS = Fields(
    common_time=49, in_pulse=30, eighths_to_barline=17, strength=5, attacks=4, change=4, beats_to_end=18, bar=9
)
SETTING_FIELDS = Fields(
    style=len(Style), tempo=14, swing=3, played=2, anchor=2 * REACH + 2,
    **dict.fromkeys(Controls.__annotations__, CONTROL_LEVELS + 1),
)  # fmt: skip


@dataclass(frozen=True)
class Syllables:
    """A row for each syllable. Rows of zeros follow the last, so a passage without words has nothing else."""

    stress: Ints
    word_place: Ints  # 1 inside a word, 2 at its start
    line_place: Ints  # from 1
    left_in_line: Ints  # this and the next two count the syllable's own row
    lines_left: Ints
    left: Ints

    @property
    def starts_word(self) -> Bools:
        found: Bools = self.word_place == 2
        return found

    @property
    def continues_word(self) -> Bools:
        found: Bools = self.word_place == 1
        return found

    @property
    def starts_line(self) -> Bools:
        found: Bools = self.line_place == 1
        return found


@dataclass(frozen=True)
class Passage:
    accompaniment: Accompaniment
    first_bar: Bar
    end: int  # song ticks; every note starts before it
    centre: int  # MIDI pitch in the middle of the voice
    style: Style = Style.POP
    controls: Controls = field(default_factory=Controls)
    lines: Sequence[Sequence[Syllable]] = ()
    anchor: int | None = None  # the pitch of a fixed note at `end`, which the melody leads into
    hear_texture: bool = True  # training hides it at times, so that chord symbols alone work too

    @property
    def origin(self) -> int:
        return to_ticks(self.first_bar.start) - LEAD_IN

    @property
    def length(self) -> int:
        return self.end - self.origin

    @cached_property
    def song_ticks(self) -> Ints:
        """For each tick of the passage and a little past it; the song's edges repeat outward."""
        count = (self.length + _LOOK_AHEAD) // EIGHTH * EIGHTH
        return np.clip(self.origin + np.arange(count), 0, len(self.accompaniment.grid) - 1)

    @cached_property
    def _harmony(self) -> tuple[Ints, Ints, Floats]:
        """By tick: which change is in force, the key's `do`, and its mode, chord tones and root."""
        changes = self.accompaniment.changes
        index = np.searchsorted(self.accompaniment.change_ticks, self.song_ticks, side="right") - 1
        used = changes[index[0] : index[-1] + 1]
        table = np.zeros((len(used), 25), dtype=np.float32)
        for row, change in zip(table, used, strict=True):
            row[24] = change.key.minor
            if change.chord:
                row[[*change.chord.pitch_classes, 12 + change.chord.root]] = 1
        index -= index[0]
        return index, np.array([change.key.do for change in used])[index], table[index]

    @property
    def do(self) -> Ints:
        return self._harmony[1]

    @cached_property
    def support(self) -> Floats:
        """[tick, pitch class, 6]: chord tone, root, sounding, bass, chord tone an eighth and a beat later."""
        texture, table = self.accompaniment.texture, self._harmony[2]
        tones, roots = table[:, :12], table[:, 12:24]
        steps = self.song_ticks // SIXTEENTH
        soon = np.minimum(steps + 2, len(texture.chroma) - 1)
        chroma = np.minimum(texture.chroma[steps] + texture.chroma[soon], 3) / 2 * self.hear_texture
        bass = texture.bass[steps] * self.hear_texture
        return np.stack([tones, roots, chroma, bass, _later(tones, EIGHTH), _later(tones, TICKS)], axis=-1)

    @cached_property
    def colour(self) -> Floats:
        """[tick, 2, pitch class]: unit vectors of the chord now and over the next four beats."""
        tones = self.support[..., 0]
        both = np.stack([tones, sum(_later(tones, beat * TICKS) for beat in range(1, 5))], axis=1)
        unit: Floats = both / (np.linalg.norm(both, axis=-1, keepdims=True) + 1e-6)
        return unit

    @cached_property
    def lags(self) -> Floats:
        """[ticks, 7]: whether a distance in time is one at which melodies repeat."""
        lag, bar = np.arange(2 * len(self.song_ticks)), self.bar_length
        periods = (TICKS, max(bar // 2, 1), bar, 2 * bar, 4 * bar, 8 * bar)
        return np.stack([lag == bar, *(lag % period == 0 for period in periods)], axis=-1).astype(np.float32)

    @property
    def bar_length(self) -> int:
        return to_ticks(self.first_bar.meter.bar_length)

    @cached_property
    def _attacks(self) -> Ints:
        return (self.accompaniment.texture.attacks[self.song_ticks] * self.hear_texture).astype(int)

    def frames(self) -> Floats:
        """[eighth note, FRAME_SIZE], turned so that the key's `do` is pitch class 0."""
        ticks = np.arange(0, len(self.song_ticks), EIGHTH)
        turned = self.support[ticks[:, None], (self.do[ticks, None] + np.arange(12)) % 12, :4]
        columns = [
            turned.reshape(len(ticks), -1),
            np.eye(5)[self.accompaniment.grid.strength[self.song_ticks[ticks]]],
            np.minimum(self._attacks.reshape(-1, 2, SIXTEENTH).sum(axis=-1), 4) / 4,
            self._harmony[2][ticks, 24],
            np.diff(self._harmony[0][ticks], prepend=0) > 0,
            (ticks >= LEAD_IN) & (ticks < self.length),
        ]
        return np.column_stack(columns).astype(np.float32)

    def tick_rows(self) -> Ints:
        grid, song = self.accompaniment.grid, self.song_ticks
        ticks = np.arange(len(song))
        position, bar_length, compound = grid.position[song], grid.bar_length[song], grid.compound[song]
        change = self._harmony[0]
        bar = np.cumsum((position == 0) & (ticks >= LEAD_IN))
        return TICK_FIELDS.rows(
            ticks.shape,
            common_time=np.where((bar_length == 48) & ~compound, position + 1, 0),
            in_pulse=np.where(compound, TICKS + position % 18, position % TICKS),
            eighths_to_barline=(bar_length - position) // EIGHTH,
            strength=grid.strength[song],
            attacks=self._attacks,
            change=(np.diff(change, prepend=0) > 0) + 2 * (_later(change, EIGHTH) > change),
            beats_to_end=(self.length - ticks + TICKS - 1) // TICKS,
            bar=np.where(bar > 0, (bar - 1) % 8 + 1, 0),
        )

    def setting_rows(self) -> Ints:
        swing = self.accompaniment.swing
        seconds_per_beat = self.accompaniment.timeline.seconds_per_beat(self.first_bar.start)
        return SETTING_FIELDS.rows(
            (),
            style=self.style,
            tempo=round(6 * np.log2(60 / seconds_per_beat / 48)),
            swing=round(2 * swing.pair) if swing else 0,
            played=self.support[..., 2].any(),
            anchor=0 if self.anchor is None else max(self.anchor - self.centre + REACH, 0) + 1,
            **vars(self.controls),
        )

    @cached_property
    def syllables(self) -> Syllables:
        total = sum(map(len, self.lines))
        rows = [
            (syllable.stress, 1 + syllable.starts_word, 1 + place, len(line) - place, len(self.lines) - number)
            for number, line in enumerate(self.lines)
            for place, syllable in enumerate(line)
        ]
        return Syllables(*np.array([(*row, total - i) for i, row in enumerate(rows)] + [(0,) * 6] * 3).T)


def _later(values: np.ndarray, ticks: int) -> np.ndarray:
    return np.concatenate([values[ticks:], np.repeat(values[-1:], ticks, axis=0)])[: len(values)]
