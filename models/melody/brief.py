"""What a melody is asked to be, and what it has to fit between."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from models.melody.passage import Controls, Style
from models.melody.tune import SILENCE, Melody
from models.music.grid import Bools, to_ticks
from models.music.prosody import Syllable
from models.music.timeline import Bar

Lines = Sequence[Sequence[Syllable]]


@dataclass(frozen=True)
class Character:
    """Each amount runs from 0 to 1, with 0.5 for what is usual. None leaves it to the accompaniment and to chance."""

    style: Style = Style.POP
    density: float | None = None
    syncopation: float | None = None
    adventurousness: float | None = None

    @property
    def controls(self) -> Controls:
        def level(amount: float | None, usual: int) -> int:
            return 0 if amount is None else round(np.interp(amount, (0, 0.5, 1), (1, usual, 7)))

        bold = level(self.adventurousness, 4)
        return Controls(level(self.density, 4), level(self.syncopation, 3), leaps=bold, compass=bold)


@dataclass(frozen=True)
class Variation:
    """A melody to write again note for note. Arrays have a row for each of its notes."""

    melody: Melody
    changes: Bools  # it must get another pitch or place; the others stay
    may_move: Bools


@dataclass(frozen=True)
class Brief:
    """Times are song ticks, without swing."""

    bars: Sequence[Bar]  # phrases are counted from the first
    lowest: int  # MIDI pitch
    highest: int
    character: Character = field(default_factory=Character)
    lines: Lines = ()  # the words to set, if there are any yet
    earliest: int = 0  # no note starts before it
    latest: int | None = None  # or ends after it
    before: Melody = SILENCE  # the notes that it follows
    after: int | None = None  # the pitch that it leads into
    joins: tuple[bool, bool] = (False, False)  # whether it starts, and ends, in the middle of a line
    register: float | None = None  # the mean pitch to aim for
    is_hook: bool = False
    like: Melody = SILENCE  # a tune to keep to as far as the words allow
    unlike: Melody = SILENCE  # the notes that it replaces
    variation: Variation | None = None

    @property
    def start(self) -> int:
        """A pickup may come before it."""
        return max(to_ticks(self.bars[0].start), self.earliest)

    @property
    def end(self) -> int:
        end = to_ticks(self.bars[-1].end)
        return end if self.latest is None else min(end, self.latest)
