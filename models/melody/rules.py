"""What a singer can sing and the request allows. Everything else is masked while sampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.melody.passage import HEIGHTS, LEAD_IN, PICKUP, Passage
from models.melody.steps import END, GAPS, LEGATO, LENGTHS, MAX_GAP
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, TRIPLET, Bools, Ints

_SHORTEST_SECONDS = 0.088  # a sixteenth at 170 BPM
_BREATH_GAP = TICKS  # the least from a line's last note to the next line's first
_LONGEST_IN_WORD = 3 * TICKS
_LONGEST_IN_LINE = 5 * TICKS
_LONGEST_NOTE = 5 * TICKS
_NEVER = 10**9  # ticks


class TooManySyllables(Exception):
    """They would not fit even if every note were as short as can be sung."""


@dataclass(frozen=True)
class Kept:
    """Notes that must come back as they are, and where new ones may start. Times are song ticks, without swing."""

    starts: Ints
    ends: Ints
    pitches: Ints
    free: Sequence[range]


class Rules:
    """`start` is the tick of the first bar to write, and `sung` the syllables that kept notes have used."""

    def __init__(
        self,
        passage: Passage,
        lowest: int,
        highest: int,
        start: int = LEAD_IN,
        sung: int = 0,
        last_onset: int = 0,
        kept: Kept | None = None,
        song_start: int = 0,
    ) -> None:
        self.passage, self.start = passage, start
        offsets = passage.centre + HEIGHTS
        self._in_range: Bools = (offsets >= lowest) & (offsets <= highest)
        accompaniment = passage.accompaniment
        fastest = min(
            accompaniment.timeline.seconds_per_beat(tick / TICKS) for tick in passage.song_ticks[::TICKS].tolist()
        )
        self.shortest = next(
            (gap for gap in (SIXTEENTH, TRIPLET) if gap * fastest / TICKS >= _SHORTEST_SECONDS), EIGHTH
        )

        ticks = np.arange(passage.length + MAX_GAP + 1)
        song = np.clip(passage.origin + ticks, 0, len(accompaniment.grid) - 1)
        in_beat = accompaniment.grid.position[song] % TICKS
        earliest = max(start - PICKUP, song_start - passage.origin, last_onset + _BREATH_GAP * (last_onset > 0))
        inside = (ticks >= earliest) & (ticks <= max(passage.length - EIGHTH, start))
        swing = accompaniment.swing
        # Swung eighths turn the second sixteenth into a triplet, and leave the fourth no room.
        crushed = (in_beat == 3 * SIXTEENTH) & bool(swing and swing.pair == 1)
        self._duple = inside & (((in_beat % SIXTEENTH == 0) & ~crushed) | (ticks == start))
        self._triple = inside & (in_beat % TRIPLET == 0) & ~accompaniment.grid.compound[song] & (not swing)
        self._next_beat = ticks - in_beat + TICKS
        self._in_beat = in_beat

        self._kept_pitch = np.zeros(len(ticks), dtype=np.int64)
        if kept:
            here = (kept.starts > passage.origin + last_onset) & (kept.starts < passage.end)
            self._kept_pitch[kept.starts[here] - passage.origin] = kept.pitches[here]
            free = np.isin(passage.origin + ticks, [tick for span in kept.free for tick in span])
            self._duple, self._triple = self._duple & free, self._triple & free
        kept_onsets = np.append(np.flatnonzero(self._kept_pitch), _NEVER)
        self._next_kept = kept_onsets[np.searchsorted(kept_onsets, ticks, side="right")]

        self.syllables = sum(map(len, passage.lines))
        self._starts_word = passage.syllables.starts_word
        self._starts_line = passage.syllables.starts_line
        self._latest = self._latest_onsets(sung)

    def _latest_onsets(self, sung: int) -> Ints:
        """For each syllable, the last tick that still leaves room for all that follow it."""
        latest = np.full(self.syllables + 1, len(self._duple) + MAX_GAP)
        places = np.flatnonzero(self._duple)
        for syllable in range(self.syllables - 1, sung - 1, -1):
            fitting = int(np.searchsorted(places, latest[syllable + 1] - self._least_gap(syllable + 1), side="right"))
            if not fitting:
                raise TooManySyllables
            latest[syllable] = places[fitting - 1]
        return latest

    def _least_gap(self, syllable: int | Ints) -> Ints:
        return np.where(self._starts_line[syllable], _BREATH_GAP, self.shortest)

    def gaps(self, onsets: Ints, sung: Ints, holds: Bools) -> Bools:
        """[tune, gap], for tunes whose last notes start at `onsets`."""
        ticks = onsets[:, None] + GAPS
        in_beat = self._in_beat[onsets, None]
        # A beat is divided in two or in three, not both.
        new_beat = ticks >= self._next_beat[onsets, None]
        duple = self._duple[ticks] & (new_beat | (in_beat % SIXTEENTH == 0))
        triple = self._triple[ticks] & (new_beat | (in_beat % TRIPLET == 0))
        if self.syllables:
            return self._for_words(ticks, duple, triple, sung, holds)
        next_kept = self._next_kept[onsets, None]
        allowed: Bools = (duple | triple) & (self.shortest <= GAPS) & (ticks + self.shortest <= next_kept)
        allowed |= ticks == next_kept
        near_end = self.passage.length - onsets <= min(2 * self.passage.bar_length, MAX_GAP)
        allowed[:, END] = (near_end & (onsets >= self.start) & (next_kept[:, 0] == _NEVER)) | ~allowed.any(axis=1)
        return allowed

    def _for_words(self, ticks: Ints, duple: Bools, triple: Bools, sung: Ints, holds: Bools) -> Bools:
        onsets = ticks[:, 0]
        following = np.minimum(sung + ~holds, self.syllables)
        latest = self._latest[following, None]
        allowed: Bools = (duple | (triple & (self._next_beat[ticks] <= latest))) & (
            ticks + self._least_gap(following)[:, None] <= latest
        )
        least = np.where(holds | (onsets == 0), self.shortest, self._least_gap(sung))
        most = np.select(
            [holds | ~self._starts_word[sung], self._starts_line[sung]], [_LONGEST_IN_WORD, MAX_GAP], _LONGEST_IN_LINE
        )
        allowed &= (least[:, None] <= GAPS) & (most[:, None] >= GAPS)
        finished = (sung == self.syllables) & ~holds
        allowed[finished] = False
        allowed[:, END] = finished
        return allowed

    def pitches(self, onsets: Ints) -> Bools:
        """[tune, pitch], for notes that start at `onsets`."""
        kept = self._kept_pitch[onsets, None]
        height = np.clip(kept - self.passage.centre, HEIGHTS[0], HEIGHTS[-1])
        return np.where(kept > 0, height == HEIGHTS, self._in_range)

    @staticmethod
    def lengths(gaps: Ints, joined: Bools) -> Bools:
        """[note, length]. A note lasts until the next or leaves a real rest, and a `joined` one leaves none."""
        allowed: Bools = (SIXTEENTH * np.arange(LENGTHS) + EIGHTH <= gaps[:, None]) & ((gaps > TICKS) & ~joined)[
            :, None
        ]
        allowed[:, 1] = False  # a sixteenth before a rest is a hiccup
        allowed[:, LEGATO] = (gaps <= _LONGEST_NOTE) | joined
        return allowed
