"""From lyrics alone to a song's bars, sections and chords."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise

import numpy as np

from models.arranging.progressions import Loop, chord_loop, tonic_of
from models.errors import InputError, blaming
from models.form.laying import bars_needed
from models.form.planning import Form
from models.form.roles import Role
from models.form.sections import Section
from models.hearing import MOST_BARS, Heard
from models.lyrics.sheet import Stanza
from models.music.accompaniment import Accompaniment, ChordAt
from models.music.chart import Chart, lay_out, parse_chart, parse_keys
from models.music.keys import Key
from models.music.timeline import Timeline

MOST_MINUTES = 10
_EDGE_BARS = 2  # of an intro or an outro that the lyrics do not name
_LONGEST_LOOP = 8  # bars
_RESOLUTION = 480
_USUAL_TONICS = (0, 2, 3, 4, 5, 7, 9, 10)


def sections_for(stanzas: Sequence[Stanza], timeline: Timeline) -> list[Section]:
    """A song that would begin or end on a word gets a short intro or outro."""
    opening = next(timeline.endless_bars())
    needs = [bars_needed(stanza.lines, opening, timeline) for stanza in stanzas]
    longest: dict[tuple[str, int], int] = {}  # verses with as many lines share a tune, and so a length
    for stanza, need in zip(stanzas, needs, strict=True):
        longest[stanza.tune, len(stanza.lines)] = max(need, longest.get((stanza.tune, len(stanza.lines)), 0))
    parts = [
        *[(Stanza(Role.INTRO.value, Role.INTRO), _EDGE_BARS)] * bool(stanzas[0].lines),
        *((stanza, longest[stanza.tune, len(stanza.lines)]) for stanza in stanzas),
        *[(Stanza(Role.OUTRO.value, Role.OUTRO), _EDGE_BARS)] * bool(stanzas[-1].lines),
    ]
    edges = list(accumulate((count for _, count in parts), initial=0))
    bars = list(islice(timeline.endless_bars(), min(edges[-1], MOST_BARS)))
    if edges[-1] > MOST_BARS or timeline.seconds(bars[-1].end) > 60 * MOST_MINUTES:
        raise InputError(
            "lyrics", f"they need over {MOST_MINUTES} minutes or {MOST_BARS} bars; compose a part of the song"
        )
    return [
        Section(stanza.name, stanza.role, stanza.tune * bool(stanza.lines), bars[first:stop], stanza.lines)
        for (stanza, _), (first, stop) in zip(parts, pairwise(edges), strict=True)
    ]


def seconds_of(sections: Sequence[Section], timeline: Timeline) -> float:
    return timeline.seconds(sections[-1].bars[-1].end) - timeline.seconds(sections[0].bars[0].start)


def any_key(chance: np.random.Generator) -> Key:
    do, minor = int(chance.choice(_USUAL_TONICS)), bool(chance.random() < 0.3)
    return Key((do - 3 * minor) % 12, minor)


def harmonised(
    sections: Sequence[Section], timeline: Timeline, key: str | None, chords: str | None, chance: np.random.Generator
) -> Heard:
    """With the typed chords, or else with some that are drawn for each tune."""
    with blaming("key"):
        keys = parse_keys(key) if key else None
    bars = [bar for section in sections for bar in section.bars]
    if chords:
        placed = _typed(chords, sections)
    else:
        keys = keys or {1: any_key(chance)}
        placed = _drawn(sections, keys, chance)
    accompaniment = Accompaniment.written(placed, timeline, bars[-1].end, keys)
    return Heard(accompaniment, bars, _RESOLUTION, [], [], form=Form(sections, "lyrics"))


def _typed(chords: str, sections: Sequence[Section]) -> list[ChordAt]:
    """A short chart starts again with each section, and a long one runs through the song."""
    bars = [bar for section in sections for bar in section.bars]
    with blaming("chords"):
        chart: Chart = parse_chart(chords)
        if None in chart:
            raise ValueError("nothing is played yet for ? to keep; type all the chords")
        if len(chart) > max(len(bars), _LONGEST_LOOP):
            raise ValueError(f"there are {len(chart)} bars of chords for a song of {len(bars)}; shorten the chart")
    stretches = [section.bars for section in sections] if len(chart) <= _LONGEST_LOOP else [bars]
    return [chord for stretch in stretches for placed in lay_out(chart, stretch).values() for chord in placed]


def _drawn(sections: Sequence[Section], keys: dict[int, Key], chance: np.random.Generator) -> list[ChordAt]:
    """What is not sung borrows the first tune's chords. The song ends at home."""
    home, loops = keys[min(keys)], dict[str, Loop]()
    for tune in dict.fromkeys(section.tune for section in sections if section.tune):
        loops[tune] = chord_loop(home, chance, list(loops.values()))
    placed: list[ChordAt] = []
    for section in sections:
        loop = loops.get(section.tune) or next(iter(loops.values()))
        for index, bar in enumerate(section.bars):
            key = keys[max((first for first in keys if first <= bar.number), default=min(keys))]
            chord = loop[(index - len(section.bars) * (section.role == Role.INTRO)) % len(loop)]
            moved = replace(chord, root=(chord.root + key.do - home.do) % 12)
            placed.append((bar.start, tonic_of(key) if bar is sections[-1].bars[-1] else moved))
    return placed
