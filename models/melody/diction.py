"""The nudges, in nats, that given words add while sampling.

Left alone, the model spends its time too freely and has to rush the last line. Lines of unlike length also pull it
toward recitative, where a songwriter would repeat the tune and hold a syllable over the notes that are to spare.
"""

from collections.abc import Iterator

import numpy as np

from models.melody.passage import HEIGHTS, Passage
from models.melody.steps import GAPS, Tunes
from models.music.grid import EIGHTH, TICKS, Bools, Floats, Ints, Strength
from models.music.prosody import Stress, sung_strengths

ECHO_GAIN = 1.25  # on the model's own votes for repeating a rhythm
_LINE_START_WORTH = 2.0  # for starting where the echoed line did
_GROOVE_WORTH = {1: 0.15, 2: 0.2, 4: 0.5}  # for a note where there was one so many bars ago
_MISSTRESS_COST = 4.0
_IN_LINE, _BETWEEN_LINES, _WAIT_COST = 1.5, 3.5, 1.0  # beats from a note to the next, and the cost of each beat more
_BREATH_SYLLABLES = 3.0  # the time between lines
_LAST_NOTE_BARS, _LAST_NOTE_SHARE = 1.0, 0.3  # from the last onset of a stretch to its end, at most
_EVEN, _ENTRY_COST = 0.1, 1.5
_SLOWEST = 1.5 * TICKS  # a syllable; fewer words than that end early
_PACING, _PACING_SLACK = 0.5, 8  # the weight of being off schedule, and the syllables of doubt that always remain
_SPARE_NOTE_WORTH, _MOST_SPARE_NOTES, _OTHER_HOLD_COST = 3.0, 3, 0.8
_LINE_END_WORTH = 1.2  # for a chord tone
_CHANT_COST, _LEVEL_HOLD_COST = 0.15, 8.0  # for a new syllable, and a held one, on the same pitch


class Diction:
    """For tunes that set the passage's syllables from number `sung` on, beginning about its tick `start`."""

    def __init__(self, passage: Passage, start: int, sung: int, leads_on: bool) -> None:
        self.passage, syllables = passage, passage.syllables
        self._start, self._sung = start, sung
        # For each syllable: the time from it to the last of its stretch, in syllables, and when that one is due.
        self._to_last, self._due = np.zeros((2, len(syllables.left)))
        self._paces = np.ones(len(syllables.left))  # ticks a syllable
        self._opens_at = np.zeros(len(syllables.left), dtype=np.int64)  # ticks after `start`, if it opens a stretch
        needs = syllables.left + _BREATH_SYLLABLES * syllables.lines_left
        for own, first, end in self._stretches(range(sung, syllables.left[0]), needs, start, passage.length):
            last_note = EIGHTH if leads_on and end == passage.length else _LAST_NOTE_BARS * passage.bar_length
            self._due[own] = due = end - min(last_note, _LAST_NOTE_SHARE * (end - first))
            self._to_last[own] = needs[own] - needs[own[-1]]
            self._paces[own] = min((due - first) / max(self._to_last[own[0]], 1), _SLOWEST)
            self._opens_at[own[0]] = first - start

    def _stretches(self, own: range, needs: Floats, start: int, end: int) -> Iterator[tuple[range, int, int]]:
        """Syllables with their ticks. Lines that divide evenly share the bars by halves, so that they can repeat."""
        cuts = [syllable for syllable in own[1:] if self.passage.syllables.starts_line[syllable]]
        shares = (needs[own.start] - needs[cuts]) / (needs[own.start] - needs[own.stop] + 1e-9)
        if cuts and (end - start) % (4 * self.passage.bar_length) == 0 and np.abs(shares - 0.5).min() <= _EVEN:
            cut, middle = cuts[np.abs(shares - 0.5).argmin()], (start + end) // 2
            yield from self._stretches(range(own.start, cut), needs, start, middle)
            yield from self._stretches(range(cut, own.stop), needs, middle, end)
        elif own:
            yield own, start, end

    def _off_schedule(self, tunes: Tunes, ticks: Ints, syllables: Ints) -> Floats:
        """The cost of starting these syllables, [tune, 1], at these ticks. Early on there is time to make up."""
        opening = np.where(tunes.sung > self._sung, tunes.onsets, self.passage.length).min(axis=1, keepdims=True)
        entry = np.where(opening < self.passage.length, opening - self._start, 0)
        left, pace, opens_at = self._to_last[syllables], self._paces[syllables], self._opens_at[syllables]
        due = self._due[syllables] + np.minimum(entry, 0) / 2
        late = (ticks - due) / pace + left
        costs = _PACING * np.where(pace == _SLOWEST, np.maximum(late, 0), late) ** 2 / (left + _PACING_SLACK)
        # A later stretch enters as the first did.
        off_entry = np.minimum(np.abs(ticks - self._start - opens_at - entry) / TICKS, 3)
        found: Floats = np.where((opens_at > 0) & (syllables == tunes.sung[:, -1:]), _ENTRY_COST * off_entry, costs)
        return found

    def openings(self, tunes: Tunes, ticks: Ints) -> Bools:
        """Whether each tune began a line at each of its ticks."""
        began = np.zeros((len(ticks), len(self.passage.song_ticks)), dtype=bool)
        rows, starts_line = np.arange(len(ticks))[:, None], self.passage.syllables.starts_line
        began[rows, tunes.onsets[:, 1:]] = starts_line[tunes.sung[:, 1:] - 1] & (np.diff(tunes.sung) > 0)
        found: Bools = began[rows, ticks]
        return found

    def holds(self, tunes: Tunes, lags: Ints) -> Floats:
        """[tune]: toward a hold where the line being echoed has more notes left than this one has syllables."""
        syllables, now, sung = self.passage.syllables, tunes.onsets[:, -1], tunes.sung[:, -1]
        line, then = syllables.lines_left[tunes.sung - 1], now[:, None] - lags
        echoed = (tunes.onsets == then) & (lags > 0)
        same_line = line == (line * echoed).max(axis=1, keepdims=True)
        spare = (same_line & (tunes.onsets >= then)).sum(axis=1) - syllables.left_in_line[sung - 1]
        wanted = echoed[:, 1:].any(axis=1) & (spare > 0) & (spare <= _MOST_SPARE_NOTES)
        (delay,) = np.diff(self._off_schedule(tunes, np.stack([now, now + EIGHTH], axis=1), sung[:, None] - 1)).T
        leaning: Floats = np.where(wanted, _SPARE_NOTE_WORTH, -_OTHER_HOLD_COST) - delay
        return leaning

    def gaps(self, tunes: Tunes, holds: Bools, echoes_opening: Bools) -> Floats:
        """[tune, gap]"""
        passage, sung, ticks = self.passage, tunes.sung[:, -1], tunes.onsets[:, -1:] + GAPS
        new_line = (passage.syllables.starts_line[sung] & ~holds & (sung > 0))[:, None]
        leaning: Floats = (
            _LINE_START_WORTH * (new_line & echoes_opening)
            - _WAIT_COST
            * np.maximum(GAPS / TICKS - np.where(new_line, _BETWEEN_LINES, _IN_LINE), 0)
            * (sung > self._sung)[:, None]
            + self._grooves(tunes.onsets, ticks)
            - self._off_schedule(tunes, ticks, (sung - holds)[:, None])
            - _MISSTRESS_COST * self._misstresses(tunes, holds, passage.song_ticks[np.minimum(ticks, passage.length)])
        )
        return leaning

    def _grooves(self, onsets: Ints, ticks: Ints) -> Floats:
        bar, rows = self.passage.bar_length, np.arange(len(onsets))[:, None]
        worths = np.zeros((len(onsets), self.passage.length + len(GAPS) + max(_GROOVE_WORTH) * bar))
        for bars, worth in _GROOVE_WORTH.items():
            worths[rows, onsets[:, 1:] + bars * bar] += worth
        grooves: Floats = worths[rows, ticks]
        return grooves

    def _misstresses(self, tunes: Tunes, holds: Bools, song_ticks: Ints) -> Bools:
        """Whether a gap sets two syllables of a word against their stress: the last two, or this and the next.

        A gap fixes the next note's place, and also whether this note is held over a stronger one.
        """
        passage = self.passage
        grid, stress, continues = passage.accompaniment.grid, passage.syllables.stress, passage.syllables.continues_word
        sung, earlier = tunes.sung[:, -1], max(tunes.sung.shape[1] - 2, 0)
        now, before = song_ticks[:, :1], passage.song_ticks[tunes.onsets[:, earlier, None]]
        this, previous = sung_strengths(now, now + GAPS[: EIGHTH + 2], grid), sung_strengths(before, now, grid)
        this = this[:, np.minimum(GAPS, EIGHTH + 1)]

        def against(first: Ints, applies: Bools, one: Ints, other: Ints, other_at_best: Ints) -> Bools:
            falls = (stress[first] == Stress.PRIMARY) & (stress[first + 1] == Stress.UNSTRESSED)
            rises = (stress[first] == Stress.UNSTRESSED) & (stress[first + 1] == Stress.PRIMARY)
            wrong: Bools = (falls[:, None] & (other > one)) | (rises[:, None] & (other_at_best < one))
            wrong &= (applies & continues[first + 1])[:, None]
            return wrong

        began: Bools = sung > tunes.sung[:, earlier]
        following = grid.strength[song_ticks]
        # A stressed syllable off the beat can still be held over it.
        at_best = np.where(following < Strength.BEAT, Strength.BAR, following)
        wrong: Bools = against(sung - 2, began, previous, this, this)
        wrong |= against(sung - 1, began & ~holds, this, following, at_best)
        return wrong

    def pitches(self, tunes: Tunes, sung: Ints, chord_tones: Floats) -> Floats:
        """[tune, pitch]"""
        ends_line = self.passage.syllables.left_in_line[sung - 1] == 1
        costs = np.where(sung == tunes.sung[:, -1], _LEVEL_HOLD_COST, _CHANT_COST)
        level = tunes.heights[:, -1:] == HEIGHTS
        leaning: Floats = _LINE_END_WORTH * ends_line[:, None] * chord_tones - costs[:, None] * level
        return leaning
