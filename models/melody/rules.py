"""What a singer can sing and the request allows. Everything else is masked while sampling."""

import numpy as np

from models.melody.brief import Variation
from models.melody.passage import HEIGHTS, PICKUP, Passage
from models.melody.steps import END, GAPS, LEGATO, LENGTHS, MAX_GAP
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, TRIPLET, Bools, Ints

SHORTEST_SECONDS = 0.088  # a sixteenth at 170 BPM
BREATH_GAP = TICKS  # the least from a line's last note to the next line's first
_LONGEST_IN_WORD = 3 * TICKS
_LONGEST_IN_LINE = 5 * TICKS
_LONGEST_NOTE = 5 * TICKS


class TooManySyllables(Exception):
    """They would not fit even if every note were as short as can be sung."""


class Rules:
    """Times are passage ticks. The tune reaches `start`, may lead up to it, and lies within `room`.

    `sung` is the number of syllables that earlier notes have used.
    """

    def __init__(self, passage: Passage, lowest: int, highest: int, start: int, room: range, sung: int = 0) -> None:
        self.passage, self.start = passage, start
        offsets = passage.centre + HEIGHTS
        self._in_range: Bools = (offsets >= lowest) & (offsets <= highest)
        accompaniment = passage.accompaniment
        fastest = min(
            accompaniment.timeline.seconds_per_beat(tick / TICKS) for tick in passage.song_ticks[::TICKS].tolist()
        )
        self.shortest = next((gap for gap in (SIXTEENTH, TRIPLET) if gap * fastest / TICKS >= SHORTEST_SECONDS), EIGHTH)

        ticks = np.arange(passage.length + MAX_GAP + 1)
        song = np.clip(passage.origin + ticks, 0, len(accompaniment.grid) - 1)
        in_beat = accompaniment.grid.position[song] % TICKS
        earliest = max(start - PICKUP, room.start, -passage.origin)
        inside = (ticks >= earliest) & (ticks <= max(room.stop - EIGHTH, start))
        swing = accompaniment.swing
        # Swung eighths turn the second sixteenth into a triplet, and leave the fourth no room.
        crushed = (in_beat == 3 * SIXTEENTH) & bool(swing and swing.pair == 1)
        self._duple = inside & (in_beat % SIXTEENTH == 0) & ~crushed
        self._duple[start] |= not self._duple[start:].any()
        self._triple = inside & (in_beat % TRIPLET == 0) & ~accompaniment.grid.compound[song] & (not swing)
        self._next_beat = ticks - in_beat + TICKS
        self._in_beat = in_beat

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
        return np.where(self._starts_line[syllable], BREATH_GAP, self.shortest)

    def gaps(self, note: int, onsets: Ints, sung: Ints, holds: Bools) -> Bools:
        """[tune, gap] to the new note of this number, from 0, for tunes whose last notes start at `onsets`."""
        ticks = onsets[:, None] + GAPS
        in_beat = self._in_beat[onsets, None]
        # A beat is divided in two or in three, not both.
        new_beat = (ticks >= self._next_beat[onsets, None]) | (note == 0)
        duple = self._duple[ticks] & (new_beat | (in_beat % SIXTEENTH == 0))
        triple = self._triple[ticks] & (new_beat | (in_beat % TRIPLET == 0))
        if self.syllables:
            return self._for_words(note, ticks, duple, triple, sung, holds)
        allowed: Bools = (duple | triple) & ((self.shortest if note else 1) <= GAPS)
        near_end = self.passage.length - onsets <= min(2 * self.passage.bar_length, MAX_GAP)
        allowed[:, END] = (near_end & (onsets >= self.start) & (note > 0)) | ~allowed.any(axis=1)
        return allowed

    def _for_words(self, note: int, ticks: Ints, duple: Bools, triple: Bools, sung: Ints, holds: Bools) -> Bools:
        following = np.minimum(sung + ~holds, self.syllables)
        latest = self._latest[following, None]
        allowed: Bools = (duple | (triple & (self._next_beat[ticks] <= latest))) & (
            ticks + self._least_gap(following)[:, None] <= latest
        )
        if note:
            least = np.where(holds, self.shortest, self._least_gap(sung))
            most = np.select(
                [holds | ~self._starts_word[sung], self._starts_line[sung]],
                [_LONGEST_IN_WORD, MAX_GAP],
                _LONGEST_IN_LINE,
            )
            allowed &= (least[:, None] <= GAPS) & (most[:, None] >= GAPS)
        # A line that lay wholly in the pickup would pass for the last of the section before.
        reaching = allowed & (ticks >= self.start)
        closes = (self._starts_line[following] | (following == self.syllables)) & reaching.any(axis=1)
        allowed[closes] = reaching[closes]
        finished = (sung == self.syllables) & ~holds
        allowed[finished] = False
        allowed[:, END] = finished
        return allowed

    def pitches(self, note: int, onsets: Ints) -> Bools:
        """[tune, pitch] or [pitch], for the new note of this number when it starts at `onsets`."""
        return self._in_range

    @staticmethod
    def lengths(gaps: Ints, joined: Bools) -> Bools:
        """[note, length]. A note lasts until the next or leaves a real rest, and a `joined` one leaves none."""
        may_rest = (gaps > TICKS) & ~joined
        allowed: Bools = (SIXTEENTH * np.arange(LENGTHS) + EIGHTH <= gaps[:, None]) & may_rest[:, None]
        allowed[:, 1] = False  # a sixteenth before a rest is a hiccup
        allowed[:, LEGATO] = (gaps <= _LONGEST_NOTE) | joined
        return allowed


class VariationRules(Rules):
    """A note for each of the old melody's. One that changes gets another pitch, or starts an eighth away."""

    def __init__(self, passage: Passage, lowest: int, highest: int, start: int, variation: Variation) -> None:
        super().__init__(passage, lowest, highest, start, range(passage.length))
        self.shortest, self._old = 1, variation  # the old notes may be closer than we would write them
        self._onsets = np.append(variation.melody.starts - passage.origin, passage.length)
        self._heights = np.clip(variation.melody.pitches - passage.centre, HEIGHTS[0], HEIGHTS[-1])

    def gaps(self, note: int, onsets: Ints, sung: Ints, holds: Bools) -> Bools:
        if note == len(self._heights):
            return np.tile(GAPS == END, (len(onsets), 1))
        ticks, old = onsets[:, None] + GAPS, self._onsets[note]
        allowed: Bools = ticks == old
        if self._old.changes[note] and self._old.may_move[note]:
            has_room = (GAPS >= EIGHTH) & (ticks + EIGHTH <= self._onsets[note + 1])
            allowed |= (np.abs(ticks - old) == EIGHTH) & has_room & self._duple[ticks]
        return allowed

    def pitches(self, note: int, onsets: Ints) -> Bools:
        note = min(note, len(self._heights) - 1)
        old: Bools = self._heights[note] == HEIGHTS
        return self._in_range & ~(old & (onsets == self._onsets[note])[:, None]) if self._old.changes[note] else old
