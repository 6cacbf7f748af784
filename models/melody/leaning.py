"""Nudges, in nats, that are added to the model's own odds while sampling.

They hold a tune to its outline, to the character that was asked for, and to the notes that it has to meet.
"""

import numpy as np

from models.melody.brief import Brief
from models.melody.diction import Diction
from models.melody.outline import Outline
from models.melody.passage import HEIGHTS, Passage
from models.melody.steps import END, GAPS, MAX_GAP, Tunes
from models.music.grid import EIGHTH, TICKS, Bools, Floats, Ints, Strength, to_ticks

LEGATO_WORTH = 1.0
_NONE = -99  # the height where no note starts
_RHYTHM_WORTH, _NEXT_ECHO_WORTH, _REPEAT_GAIN = 0.1, 0.5, 3.0  # any echoed place, the next one, and in a repeat
_PITCH_WORTH, _SHAPE_WORTH = 3.5, 0.3  # the echoed pitch, and about the echoed interval
_WORDS_GAIN = 2.0  # on the rhythm's, since words pull against it
_ENDING_WORTH = 0.5  # or a tune would crowd its last bar
# By the whole of each control, from 0 to 1, and by chance where it is not set.
_DENSITY, _SYNCOPATION, _BOLDNESS = 2.0, 3.6, 0.5
_WHIMS = np.array([[-0.02, 0.08], [0.07, 0.13], [0.05, 0.08]])  # mean and spread
_ON_BEAT_WORTH, _CADENCE_WORTH = 0.15, 0.5  # for a chord tone
_TRITONE_COST = 1.5
_REGISTER_PULL = 0.035  # for each semitone of a note, and each that the tune so far is off
_JOIN_COST, _EASY_JOIN = 0.45, 3  # for each semitone past these
_STRAYING_COST = 0.2  # for each semitone from the note that is being varied


class Leaning:
    """For several tunes, which each follow the `earlier` notes."""

    def __init__(self, passage: Passage, brief: Brief, earlier: Tunes, tunes: int, chance: np.random.Generator) -> None:
        self.passage, self.brief, self._earlier = passage, brief, earlier.onsets.shape[1]
        self._diction = Diction(passage, brief.start - passage.origin, int(earlier.sung[0, -1]), brief.joins[1])
        self._rows = np.arange(tunes)[:, None]
        first = to_ticks(brief.bars[0].start) - passage.origin
        self._outline = Outline.draw(passage, first, tunes, brief.is_hook, chance)
        self._last_tick = len(passage.song_ticks) - 1

        character = brief.character
        asked = character.density, character.syncopation, character.adventurousness
        whims = chance.normal(_WHIMS[:, 0], _WHIMS[:, 1], size=(tunes, len(asked))).T
        density, syncopation, boldness = (
            (whim if amount is None else np.full(tunes, amount - 0.5))[:, None]
            for amount, whim in zip(asked, whims, strict=True)
        )
        self._pace = -_DENSITY * density * np.log(np.clip(GAPS, 1, 2 * TICKS) / EIGHTH)
        self._pace[:, END] = self._pace[:, -1]
        self._density, self._syncopation, self._boldness = density, _SYNCOPATION * syncopation, _BOLDNESS * boldness
        self._in_pulse = passage.accompaniment.grid.strength[passage.song_ticks] >= Strength.BEAT
        self._pulses = self._in_pulse.cumsum()

        self._like = np.full(self._last_tick + 1, _NONE)
        like = brief.like[(brief.like.starts > passage.origin) & (brief.like.starts < passage.end)]
        self._like[like.starts - passage.origin] = like.pitches - passage.centre
        self._like_opens = np.isin(np.arange(len(self._like)), like.starts[like.opens] - passage.origin)

    def _echoes(self, tunes: Tunes, ticks: Ints) -> tuple[Ints, Floats, Ints]:
        """For each tick: the height of the note to take up there, how exactly, and that note's own tick."""
        ticks = np.minimum(ticks, self._last_tick)
        if len(self.brief.like):
            return self._like[ticks], np.ones(ticks.shape), ticks
        sung = np.full((len(ticks), self._last_tick + 1), _NONE)
        sung[self._rows, tunes.onsets] = tunes.heights
        sung[:, 0] = _NONE
        lags = self._outline.lags[self._rows, ticks]
        sources = np.maximum(ticks - lags, 0) * (lags > 0)
        return sung[self._rows, sources], self._outline.same_pitches[self._rows, ticks], sources

    def holds(self, tunes: Tunes) -> Floats:
        """[tune]"""
        lags = self._outline.lags[self._rows, tunes.onsets[:, -1:]]
        leaning: Floats = self._diction.holds(tunes, lags) + 2 * _DENSITY * self._density[:, 0]
        return leaning

    def gaps(self, tunes: Tunes, holds: Bools) -> Floats:
        """[tune, gap]"""
        now = tunes.onsets[:, -1:]
        ticks = np.minimum(now + GAPS, self._last_tick)
        heights, exactly, sources = self._echoes(tunes, ticks)
        echoed = (heights != _NONE) & (GAPS > 0) & (ticks < self.passage.length)
        leaning: Floats = echoed * (_RHYTHM_WORTH + _NEXT_ECHO_WORTH * (echoed.cumsum(axis=1) == 1))
        leaning *= 1 + _REPEAT_GAIN * exactly
        if self.passage.lines:
            opened = self._like_opens[ticks] if len(self.brief.like) else self._diction.openings(tunes, sources)
            leaning = _WORDS_GAIN * leaning + self._diction.gaps(tunes, holds, echoed & opened)
        else:
            leaning[:, END] = _ENDING_WORTH

        # A syncopation is a note off the beat that lasts over the next one. Some of its worth is paid on getting there.
        off_beat = ~self._in_pulse[ticks]
        crosses = off_beat[:, :1] & (self._pulses[ticks - 1] > self._pulses[now])
        leaning += self._syncopation * (crosses + 0.4 * off_beat) * (GAPS > 0)
        if tunes.onsets.shape[1] > self._earlier:
            leaning += self._pace
        elif self.brief.joins[0]:
            leaning -= np.maximum(GAPS - TICKS, 0) / EIGHTH
        if self.brief.joins[1]:
            leaning[:, END] -= np.maximum(self.passage.length - now[:, 0] - TICKS, 0) / EIGHTH
        return leaning

    def pitches(self, tunes: Tunes, onsets: Ints, sung: Ints, chord_tones: Floats) -> Floats:
        """[tune, pitch], for next notes at `onsets` that bring the syllables sung to `sung`."""
        passage, brief, note = self.passage, self.brief, tunes.onsets.shape[1] - self._earlier
        moves = HEIGHTS - tunes.heights[:, -1:]
        sizes = np.abs(moves)
        at_cadence = (passage.length - onsets <= passage.bar_length) & self._in_pulse[onsets] & (not brief.joins[1])
        worth = _ON_BEAT_WORTH * self._in_pulse[onsets] + _CADENCE_WORTH * at_cadence
        leaning: Floats = (worth[:, None] - 2 * self._boldness) * chord_tones
        leaning += self._boldness * np.minimum(sizes, 7) - _TRITONE_COST * (sizes == 6)
        if passage.lines:
            leaning += self._diction.pitches(tunes, sung, chord_tones)

        heights, exactly, _ = self._echoes(tunes, np.stack([tunes.onsets[:, -1], onsets], axis=1))
        before, source = heights[:, :1], heights[:, 1:]
        leaning += _PITCH_WORTH * exactly[:, 1:] * (source == HEIGHTS)
        leaning += _SHAPE_WORTH * ((before != _NONE) & (source != _NONE) & (np.abs(moves - source + before) <= 1))

        if brief.register is not None:
            aim = brief.register - passage.centre
            off = (tunes.heights[:, self._earlier :] - aim).sum(axis=1, keepdims=True) / (note + 4)
            leaning -= _REGISTER_PULL * (off * HEIGHTS + (HEIGHTS - aim) ** 2 / (8 if note else 1))
        if note == 0 and self._earlier > 1:
            leaning -= _awkwardness(moves) * (1 if brief.joins[0] else 0.3)
        if brief.variation and note < len(old := brief.variation.melody.pitches - passage.centre):
            leaning -= _STRAYING_COST * np.abs(HEIGHTS - old[note])
            if note + 1 < len(old) and not brief.variation.changes[note + 1]:
                leaning -= _awkwardness(HEIGHTS - old[note + 1])
        if brief.after is not None:
            nearness = np.clip(1.25 - (passage.length - onsets) / (MAX_GAP / 2), 0, 1)[:, None]
            leaning -= nearness * _awkwardness(HEIGHTS + passage.centre - brief.after) * (1 if brief.joins[1] else 0.3)
        return leaning


def _awkwardness(moves: Ints) -> Floats:
    costs: Floats = _JOIN_COST * np.maximum(np.abs(moves) - _EASY_JOIN, 0)
    return costs
