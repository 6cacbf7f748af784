"""Each candidate's place in the lyrics. The decoder moves it on, within what a singer would do."""

from collections.abc import Sequence

import numpy as np

from models.music.grid import Bools, Floats, Ints
from models.songeditor import script
from models.songeditor.layout import Prompt

_NEVER = np.iinfo(np.int32).max
# Frames for a consonant, a vowel, a breath and an unsung second. Left free, a small decoder gabbles and stalls.
_FEWEST, _UNHURRIED, _MOST = (1, 2, 1, 1), (2, 4, 5, 1), (4, 30, 20, script.FRAME_RATE)
_MOST_TO_FILL = (_MOST[0], _NEVER, _NEVER, _NEVER)  # a given length needs something to take up the slack


def fits(symbols: Ints, frames: int) -> bool:
    return bool(_by_kind(symbols, _FEWEST, 1).sum() <= frames)


def _by_kind(symbols: Ints, frames: tuple[int, ...], otherwise: int) -> Ints:
    vowels = script.is_vowel(symbols)
    kinds = script.is_phone(symbols) & ~vowels, vowels, symbols == script.BREATH, symbols == script.UNSUNG
    return np.select(kinds, frames, otherwise)


class Cursor:
    def __init__(self, prompt: Prompt, starts: Sequence[Ints], follows: bool) -> None:
        """`starts` has, for each candidate, the frames at which the entries that were already reached began."""
        symbols = prompt.entries[:, 0] if follows and len(prompt.entries) else np.array([script.UNTOLD])
        self._starts = np.full((len(starts), len(symbols)), _NEVER)
        for row, own in zip(self._starts, starts, strict=True):
            row[: len(own)] = own
        fewest, unhurried = _by_kind(symbols, _FEWEST, 1), _by_kind(symbols, _UNHURRIED, 1)
        room = (prompt.length - fewest.sum()) / max((unhurried - fewest).sum(), 1) if prompt.length else 1
        self._least = fewest + (np.clip(room, 0, 1) * (unhurried - fewest)).astype(np.int64)
        self._most = _by_kind(symbols, _MOST_TO_FILL if prompt.length else _MOST, _NEVER)
        self._needs, self._last = np.cumsum(self._least[::-1])[::-1], len(symbols) - 1

    def at(self, first: int, stop: int) -> tuple[Ints, Ints]:
        """For each candidate's steps in turn: the entry, and for how long it has been held."""
        steps = np.arange(first, stop)
        entries = (self._starts[:, None] <= steps[:, None]).sum(axis=2) - 1
        return entries.ravel(), (steps - np.take_along_axis(self._starts, entries, axis=1)).ravel()

    def ends(self, step: int, wants_to: Bools) -> Bools:
        """Not before the last entry, nor long after it."""
        held = step - self._starts[:, -1]
        ending: Bools = held >= np.where(wants_to, 0, self._most[-1])
        return ending

    def move(self, step: int, logits: Floats, length: int, chance: np.random.Generator) -> None:
        entries, held = self.at(step, step + 1)
        following = np.minimum(entries + 1, self._last)
        must = (length - step - 1 <= self._needs[following]) | (held + 1 >= self._most[entries])
        wants_to = (chance.logistic(size=len(logits)) < logits) & (held + 1 >= self._least[entries])
        moving = np.flatnonzero((must | wants_to) & (entries < self._last))
        self._starts[moving, following[moving]] = step + 1

    def starts(self, candidate: int) -> Ints:
        return self._starts[candidate, :]
