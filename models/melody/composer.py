"""Writes a melody for any number of bars: a section at a time, each the best of several, each knowing the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from models.melody.judging import choose
from models.melody.model import MelodyModel
from models.melody.passage import Controls, Passage, Style
from models.melody.rules import Kept, Rules
from models.melody.sampling import Candidate, sample
from models.melody.steps import MAX_GAP, Tunes
from models.music.accompaniment import Accompaniment
from models.music.grid import EIGHTH, TICKS, Bools, Ints, to_ticks
from models.music.prosody import Syllable, split_lines
from models.music.timeline import Bar

_SECTION_BARS = 8
_CANDIDATES, _CANDIDATES_FOR_WORDS = 4, 8

Lines = Sequence[Sequence[Syllable]]


@dataclass(frozen=True)
class Brief:
    bars: Sequence[Bar]
    lowest: int  # MIDI pitch
    highest: int
    style: Style = Style.POP
    controls: Controls = field(default_factory=Controls)
    lines: Lines = ()  # the words to set, if there are any yet
    kept: Kept | None = None  # only without words
    earliest: int = 0  # the song tick before which no note may start


@dataclass(frozen=True)
class Melody:
    """Arrays have a row for each note. Times are song ticks, without swing."""

    starts: Ints
    ends: Ints
    pitches: Ints
    holds: Bools  # the note carries on the syllable before it
    lines: list[range]


@dataclass(frozen=True)
class _Section:
    bars: Sequence[Bar]
    lines: Lines


@dataclass(frozen=True)
class _Written:
    section: _Section
    starts: Ints  # song ticks
    notes: Candidate


def compose(
    model: MelodyModel,
    accompaniment: Accompaniment,
    brief: Brief,
    chance: np.random.Generator,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Melody:
    """Raises TooManySyllables if the lines cannot fit the bars."""
    sections = _sections(brief)
    written: list[_Written] = []
    for number, section in enumerate(sections):
        progress(number / len(sections))
        written.append(_write(model, accompaniment, brief, section, written[-1] if written else None, chance))
    starts = np.concatenate([part.starts for part in written])
    lengths, pitches, holds = (
        np.concatenate([getattr(part.notes, name) for part in written]) for name in ("lengths", "pitches", "holds")
    )
    if kept := brief.kept:
        # The kept notes come first, and so win over their sampled copies.
        starts, order = np.unique(np.append(kept.starts, starts), return_index=True)
        lengths, pitches = np.append(kept.ends - kept.starts, lengths)[order], np.append(kept.pitches, pitches)[order]
        holds = np.zeros(len(starts), dtype=bool)
    ends = np.minimum(starts + lengths, np.append(starts[1:], to_ticks(brief.bars[-1].end)))
    if brief.lines:
        first_notes = np.append(np.flatnonzero(~holds), len(holds))[list(accumulate(map(len, brief.lines), initial=0))]
        lines = [range(first, stop) for first, stop in pairwise(first_notes.tolist())]
    else:
        lines = split_lines(starts, ends)
    for line in lines[:-1]:
        last, following = line[-1], starts[line.stop]
        ends[last] = min(ends[last], following - min(EIGHTH, (following - starts[last]) // 2))
    return Melody(starts, ends, pitches, holds, lines)


def _sections(brief: Brief) -> list[_Section]:
    bars, lines = brief.bars, brief.lines
    count = max((len(bars) + _SECTION_BARS // 2) // _SECTION_BARS, 1)
    if not lines:
        cuts = [*range(0, count * _SECTION_BARS, _SECTION_BARS), len(bars)]
        return [_Section(bars[first:stop], ()) for first, stop in pairwise(cuts)]

    # Each group of lines gets bars in proportion to the time it needs, cut at an even bar.
    count = min(count, len(lines))
    line_cuts = [round(i * len(lines) / count) for i in range(count + 1)]
    needs = np.cumsum([0, *(len(line) + 6 for line in lines)])
    shares = needs[line_cuts] / needs[-1] * (bars[-1].end - bars[0].start)
    even_bars = np.array([bar.start - bars[0].start for bar in bars[::2]])
    bar_cuts = {
        2 * int(np.abs(even_bars - share).argmin()): cut
        for share, cut in zip(shares[1:-1], line_cuts[1:-1], strict=True)
    }
    edges = sorted({**bar_cuts, 0: 0, len(bars): len(lines)}.items())
    return [_Section(bars[a:b], lines[first:stop]) for (a, first), (b, stop) in pairwise(edges)]


def _write(
    model: MelodyModel,
    accompaniment: Accompaniment,
    brief: Brief,
    section: _Section,
    before: _Written | None,
    chance: np.random.Generator,
) -> _Written:
    start = to_ticks(section.bars[0].start)
    if before and start - before.starts[-1] > MAX_GAP - 2 * TICKS:
        before = None  # so long a silence starts afresh
    opening = before.section if before else _Section(section.bars, ())
    centre = (brief.lowest + brief.highest) // 2
    lines = [*opening.lines, *section.lines]
    passage = Passage(
        accompaniment, opening.bars[0], to_ticks(section.bars[-1].end), centre, brief.style, brief.controls, lines
    )

    kept = np.zeros((3, 1, 1), dtype=np.int64)
    if before:
        sung = np.cumsum(~before.notes.holds) * bool(lines)
        kept = np.dstack(
            [kept, np.stack([before.starts - passage.origin, before.notes.pitches - centre, sung])[:, None]]
        )
    last_onset, _, syllables_sung = kept[:, 0, -1].tolist()
    place = start - passage.origin, syllables_sung, last_onset
    rules = Rules(passage, brief.lowest, brief.highest, *place, brief.kept, brief.earliest)
    candidates = sample(model, rules, Tunes(*kept), _CANDIDATES_FOR_WORDS if lines else _CANDIDATES, chance)
    best = choose(candidates, passage, section.lines, chance)
    return _Written(section, best.onsets + passage.origin, best)
