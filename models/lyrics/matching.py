"""Laying any number of syllables on any number of notes, with holds and split notes where they differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.lyrics.words import Word, syllable_count
from models.music.grid import Floats
from models.music.prosody import Stress, break_worth, breaths, hold_costs, stress_costs, sung_strengths
from models.music.timeline import Timeline
from models.music.vocal import VocalPart

_QUICKEST = 0.06  # seconds a syllable, on a split note
_ON_ANY_NOTE, _MOST_ON_A_NOTE = 4, 24  # syllables
# Costs are in nats.
_SPLIT_COST, _HASTE = 2.5, 0.3  # for each extra syllable, and again for each syllable a second
_BROKEN_WORD_COST = 5.0  # a breath inside a word
_INNER_LINE_COST = 12.0  # a line that starts in the middle of a note
_KEPT_WORTH = 4.0  # a syllable or hold that stays where the melody already has it
_LA_COST, _FIRST_LA_COST = 1.6, 6.0  # notes left over after the last line


@dataclass(frozen=True)
class Matcher:
    """What each note of a melody makes of a syllable."""

    seconds: Floats
    starting: Floats  # [stress, note]
    holding: Floats
    line_start: Floats  # the worth of starting a line on it
    after_breath: Floats
    rooms: Sequence[int] = ()  # the most syllables that it can be split for, if time alone does not say

    @classmethod
    def of(cls, part: VocalPart, timeline: Timeline) -> "Matcher":
        starts, ends = part.starts, part.ends
        after_breath = np.append(0, np.minimum(breaths(starts, ends), 2))
        return cls(
            np.array([timeline.seconds(note.end) - timeline.seconds(note.start) for note in part.notes]),
            stress_costs(sung_strengths(starts, ends, part.grid), ends - starts),
            hold_costs(part.pitches) + 6 * np.sqrt(after_breath),
            np.append(0, break_worth(starts, ends).clip(-4, 6)),
            after_breath,
        )

    def counts(
        self, lines: Sequence[Sequence[Word]], notes: range, before: Sequence[str] = (), may_stop: bool = False
    ) -> list[int]:
        """How many syllables start on each note. Raises ValueError if there are too many to sing.

        `before` is the lyric that each note had, with "" for a hold. With `may_stop`, the words can end early
        and the result is then shorter than `notes`.
        """
        words = [word for line in lines for word in line]
        stresses = np.array([stress for word in words for stress in word.stresses])
        inside_word = np.array([i > 0 for word in words for i in range(len(word.stresses))])
        pieces = np.array([piece.lower() for word in words for piece in word.lyrics])
        total = len(stresses)
        opens_line = np.zeros(total)
        opens_line[np.cumsum([syllable_count(line) for line in lines[:-1]], dtype=int)] = 1
        lines_opened = np.append(0, opens_line.cumsum())
        after_weak = np.append(np.inf, stresses == Stress.WEAK_WORD)  # and nothing can be held before the first

        # costs[s] is the cheapest way to have sung s syllables on the notes so far.
        costs = np.append(0, np.full(total, np.inf))
        chosen = np.zeros((len(notes), total + 1), dtype=np.uint8)
        finishes = []
        for row, note in zip(chosen, notes, strict=True):
            start = self.starting[stresses, note] + _BROKEN_WORD_COST * inside_word * self.after_breath[note]
            start -= opens_line * self.line_start[note] - (1 - opens_line) * max(self.line_start[note], 0) / 2
            hold = self.holding[note] + after_weak
            if before:
                start -= _KEPT_WORTH * (pieces == before[note].lower())
                hold[1:] *= bool(before[note])
            start, best = costs[:-1] + start, costs + hold
            most = min(max(int(self.seconds[note] / _QUICKEST), _ON_ANY_NOTE), _MOST_ON_A_NOTE)
            for count in range(1, min(self.rooms[note] if self.rooms else most, total) + 1):
                inner_lines = lines_opened[count:] - lines_opened[1 : total + 2 - count]
                splitting = (count - 1) * (_SPLIT_COST + _HASTE * count / self.seconds[note])
                cost = start[: total + 1 - count] + splitting + _INNER_LINE_COST * inner_lines
                row[count:][cost < best[count:]] = count
                best[count:] = np.minimum(best[count:], cost)
            costs = best
            left = notes.stop - note - 1
            stopping = _FIRST_LA_COST + _LA_COST * left - self.line_start[note + 1] if left else 0
            finishes.append(costs[-1] + (stopping if may_stop or not left else np.inf))
        if not np.isfinite(min(finishes)):
            raise ValueError(f"{total} syllables are too many to sing on {len(notes)} note{'s' * (len(notes) > 1)}")
        counts = []
        for row in chosen[int(np.argmin(finishes)) :: -1]:
            counts.append(int(row[total]))
            total -= counts[-1]
        return counts[::-1]
