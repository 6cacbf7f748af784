"""Writes melodies for any number of bars: a block at a time, each the best of several, each knowing the last."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from models.melody.blocks import blocks_of, set_up
from models.melody.brief import Brief
from models.melody.judging import ratings
from models.melody.model import MelodyModel
from models.melody.rules import BREATH_GAP
from models.melody.sampling import sample
from models.melody.tune import SILENCE, Melody
from models.music.accompaniment import Accompaniment
from models.music.prosody import split_lines

FIRST_CANDIDATES, _CANDIDATES = 8, 5  # the first block is the one that a take is known by
_TAKES_A_DRAW = 4
LEAST_DIFFERENCE = 0.5  # between takes, in each block
_TRIES = 4


class Composer:
    """It serves one request. Each take's first block is the best that is left of one draw, so the best comes first."""

    def __init__(
        self,
        model: MelodyModel,
        accompaniment: Accompaniment,
        chance: np.random.Generator,
        takes: int = 1,
        working: Callable[[], None] = lambda: None,
    ) -> None:
        """`working` is called for each block, and may raise to stop the work."""
        self.model, self.accompaniment, self.chance, self._working = model, accompaniment, chance, working
        self._draws = math.ceil(takes / _TAKES_A_DRAW)
        self._openings: list[Melody] = []  # best first
        self._opened = False
        self._given: dict[int, list[Melody]] = defaultdict(list)  # by the bar of their block

    def next_take(self) -> None:
        """What is written next must be what was written first."""
        self._opened = False

    def write(self, brief: Brief) -> Melody:
        """Raises TooManySyllables if the lines cannot fit."""
        melody, is_free = SILENCE, not (brief.lines or brief.variation)
        for block in blocks_of(brief):
            self._working()
            if len(melody):
                block = replace(block, before=brief.before + melody, earliest=int(melody.starts[-1]) + BREATH_GAP)
            melody += self._choose(block)
        melody = melody.with_breaths(brief.end)
        if is_free:  # a pickup is no line of its own
            bias = np.where(melody.starts[:-1] < brief.start, -np.inf, 0)
            lines = split_lines(melody.starts, melody.ends, bias)
            melody = Melody.of(melody.starts, melody.ends, melody.pitches, lines)
        return replace(melody, opens=np.append(not brief.joins[0], melody.opens[1:])).with_breaths(brief.end)

    def _choose(self, block: Brief) -> Melody:
        if self._opened:
            pool = self._draw(block, 1, _CANDIDATES)
        else:
            pool = self._openings = self._openings or self._draw(block, self._draws, FIRST_CANDIDATES)
        rivals, self._opened = self._given[block.bars[0].number], True
        changed = block.variation.changes if block.variation else slice(None)

        def novelty(melody: Melody) -> float:
            # A verse that follows another's tune is as unlike the other takes as that is.
            own = [] if len(block.like) else [melody[changed].difference(rival) for rival in (*rivals, block.unlike)]
            return min([LEAST_DIFFERENCE, *own])

        for _ in range(_TRIES):
            if novelty(best := max(pool, key=novelty)) == LEAST_DIFFERENCE:
                break
            pool += self._draw(block, 1, FIRST_CANDIDATES)
        pool[:] = [melody for melody in pool if melody is not best]
        rivals.append(best[changed])
        return best

    def _draw(self, block: Brief, draws: int, size: int) -> list[Melody]:
        """Best first."""
        rules, earlier = set_up(self.accompaniment, block)
        candidates = [c for _ in range(draws) for c in sample(self.model, block, rules, earlier, size, self.chance)]
        order = np.argsort(-ratings(candidates, rules.passage, block), kind="stable")
        return [candidates[index].melody for index in order]
