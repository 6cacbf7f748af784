"""Cutting a brief into blocks of about eight bars, and setting the model up for one."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.melody.brief import Brief, Lines
from models.melody.outline import PHRASE_BARS, PHRASES
from models.melody.passage import LEAD_IN, PICKUP, Passage
from models.melody.rules import Rules, VariationRules
from models.melody.steps import MAX_GAP, Tunes
from models.melody.tune import SILENCE, Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import EIGHTH, TICKS, to_ticks
from models.music.prosody import Stress, Syllable
from models.music.timeline import Bar

BLOCK_BARS = PHRASE_BARS * PHRASES
_LONGEST_WAIT = MAX_GAP - 2 * TICKS  # after a longer silence the model starts afresh
_BREATH_SYLLABLES = 6  # the time that a line needs beyond its syllables


def blocks_of(brief: Brief) -> list[Brief]:
    """Each has the whole brief's `earliest` and `before`, for the composer to bring up to date."""
    if brief.variation:
        return [brief]
    passed = sum(to_ticks(bar.end) <= brief.start for bar in brief.bars)
    bars = [bar for bar in brief.bars[passed - passed % BLOCK_BARS :] if to_ticks(bar.start) < brief.end]
    bars = bars or list(brief.bars[:1])
    count = max((len(bars) + BLOCK_BARS // 2) // BLOCK_BARS, 1)
    if brief.lines:
        edges = _shared_out(brief, bars, min(count, len(brief.lines)))
    else:
        edges = [(bar, 0) for bar in (*range(0, count * BLOCK_BARS, BLOCK_BARS), len(bars))]
    return [
        replace(
            brief,
            bars=bars[first:stop],
            lines=brief.lines[first_line:line_stop],
            after=brief.after if stop == len(bars) else None,
            joins=(brief.joins[0] and first == 0, brief.joins[1] and stop == len(bars)),
        )
        for (first, first_line), (stop, line_stop) in pairwise(edges)
    ]


def _shared_out(brief: Brief, bars: list[Bar], count: int) -> list[tuple[int, int]]:
    """The first bar and line of each block. Lines get bars in proportion to the time they need, cut at an even bar."""
    line_cuts = [round(i * len(brief.lines) / count) for i in range(1, count)]
    needs = np.cumsum([0, *(len(line) + _BREATH_SYLLABLES for line in brief.lines)])
    ticks = brief.start + needs[line_cuts] / needs[-1] * (brief.end - brief.start)
    even = {i: to_ticks(bar.start) for i, bar in enumerate(bars) if i % 2 == 0 and to_ticks(bar.start) > brief.start}
    cuts = {
        min(even, key=lambda bar: abs(even[bar] - tick)): line
        for tick, line in zip(ticks, line_cuts, strict=True)
        if even
    }
    return sorted({**cuts, 0: 0, len(bars): len(brief.lines)}.items())


def set_up(accompaniment: Accompaniment, block: Brief) -> tuple[Rules, Tunes]:
    """The rules for the new notes, and the notes before them as the model reads them."""
    first_bar, before = _opening(accompaniment, block)
    centre = (block.lowest + block.highest) // 2
    earlier_lines = _stand_in_words(before) if block.lines else []
    lines: Lines = [*earlier_lines, *block.lines]
    if earlier_lines and block.joins[0]:
        lines = [*earlier_lines[:-1], [*earlier_lines[-1], *block.lines[0]], *block.lines[1:]]
    anchor = block.after if block.joins[1] else None
    character = block.character
    # A line that only makes room for the next one's pickup still closes as at the barline.
    barline = next(to_ticks(bar.end) for bar in block.bars if to_ticks(bar.end) >= block.end)
    end = barline if anchor is None and barline - block.end <= PICKUP + EIGHTH else block.end
    passage = Passage(accompaniment, first_bar, end, centre, character.style, character.controls, lines, anchor)

    sung = np.cumsum(~before.holds) * bool(lines)
    columns = before.starts - passage.origin, before.pitches - centre, sung
    earlier = Tunes(*(np.append(0, column)[None] for column in columns))
    start = block.start - passage.origin
    if block.variation:
        return VariationRules(passage, block.lowest, block.highest, start, block.variation), earlier
    room = range(max(block.earliest - passage.origin, int(earlier.onsets[0, -1]) + 1), block.end - passage.origin)
    return Rules(passage, block.lowest, block.highest, start, room, int(earlier.sung[0, -1])), earlier


def _opening(accompaniment: Accompaniment, block: Brief) -> tuple[Bar, Melody]:
    """Where the model starts to listen, which is a block earlier if there was singing there, and what it hears."""
    first = block.bars[0]
    if len(block.before) and block.start - block.before.starts[-1] <= _LONGEST_WAIT:
        earlier = accompaniment.bars[max(first.number - 1 - BLOCK_BARS, 0) : first.number]
        for bar in earlier:
            before = block.before.since(to_ticks(bar.start) - PICKUP)
            before = before[int(before.holds.argmin()) :] if len(before) else before
            if len(before) and before.starts[0] < to_ticks(bar.end) and not before.holds[0]:
                return bar, before
        if len(before := block.before.since(to_ticks(first.start) - PICKUP)) and not before.holds[0]:
            return first, before
    bar = next(bar for bar in block.bars if to_ticks(bar.end) > block.start or bar is block.bars[-1])
    if block.start - to_ticks(bar.start) + LEAD_IN > _LONGEST_WAIT:
        bar = replace(bar, start=bar.start + math.floor(block.start / TICKS - bar.start))
    return bar, SILENCE


def _stand_in_words(melody: Melody) -> list[list[Syllable]]:
    """What was sung before matters to the model only by its lines and their lengths."""
    counts = (int(np.count_nonzero(~melody.holds[line])) for line in melody.lines)
    return [[Syllable(Stress.STRONG_WORD)] * count for count in counts if count]
