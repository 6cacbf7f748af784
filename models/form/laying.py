"""Giving the user's lyrics their bars: on the sections that are named, or wherever they suit the accompaniment."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from models.errors import InputError
from models.form.likeness import Likeness
from models.form.roles import Role
from models.form.sections import Section
from models.lyrics.sheet import Stanza, TypedLine
from models.music.timeline import Bar, Timeline

_SECONDS_A_SYLLABLE, _SECONDS_A_BREATH = 0.27, 0.7
_INSTRUMENTAL_BARS = 4
_BEAM = 24
_WAITS = (0, 1, 2, 3, 4, 5, 6, 8, 9, 12, 16)  # bars that may go unsung before a section
_STRETCH_COST, _WAIT_COST, _INTRO_COST, _BAR_WAITED_COST, _UNUSED_COST = 3.0, 1.2, 0.3, 0.08, 0.6
_REPEAT_WORTH, _USUAL_LIKENESS, _OTHER_LENGTH_COST, _EDGE_WORTH, _LIFT_WORTH = 9.0, 0.75, 2.0, 0.8, 0.8


def seconds_to_sing(syllables: int) -> float:
    """A line at an easy pace, with its breath."""
    return syllables * _SECONDS_A_SYLLABLE + _SECONDS_A_BREATH


def bars_needed(lines: Sequence[TypedLine], bar: Bar, timeline: Timeline) -> int:
    """To sing them at an easy pace, in pairs of bars."""
    two_bars = 2 * bar.meter.bar_length * timeline.seconds_per_beat(bar.start)
    seconds = (seconds_to_sing(len(line.syllables)) for line in lines)
    return 2 * sum(math.ceil(line / two_bars - 0.15) or 1 for line in seconds) or _INSTRUMENTAL_BARS


def on_sections(stanzas: Sequence[Stanza], sections: Sequence[Section]) -> tuple[list[Section], list[str]]:
    """The second verse goes to the second section of that name, and so on. Also returns notices."""
    waiting: dict[str, list[Stanza]] = defaultdict(list)
    for stanza in stanzas:
        waiting[stanza.tune] += [stanza] * bool(stanza.lines)
    last: dict[str, Stanza] = {}
    laid, notices = [], []
    for section in sections:
        tune = section.tune or section.role.value
        if waiting[tune]:
            last[tune] = waiting[tune].pop(0)
        elif not (tune in last and section.role.repeats_words):
            if section.tune:
                notices.append(f"The lyrics have no words for {section.name} at bar {section.bars[0].number}.")
            laid.append(replace(section, tune=""))
            continue
        laid.append(replace(section, tune=tune, lines=last[tune].lines))
    for tune, left in waiting.items():
        if unsung := [stanza for stanza in left if tune not in last or stanza.sounds != last[tune].sounds]:
            count = sum(section.tune == tune for section in laid)
            remedy = "add a marker or more bars, or give --sections none to lay the words out afresh"
            raise InputError(
                "lyrics", f"{unsung[0].name} has no place, as these bars have {count} of its kind; {remedy}"
            )
    return laid, notices


def across_sections(
    lines: Sequence[TypedLine], sections: Sequence[Section], timeline: Timeline, must_fill: bool
) -> list[Section]:
    """Lines with no headings run on from one sung section to the next."""
    sung = [section for section in sections if section.tune]
    needs = np.cumsum([0, *(bars_needed([line], sung[0].bars[0], timeline) for line in lines)])
    rooms = np.cumsum([0, *(len(section.bars) for section in sung)])
    scale = needs[-1] / rooms[-1] if must_fill or needs[-1] > rooms[-1] else 1
    cuts = np.abs(needs - scale * rooms[:, None]).argmin(axis=1)
    cuts[-1] = len(lines)
    own = {section.start: lines[first:stop] for section, (first, stop) in zip(sung, pairwise(cuts), strict=True)}
    return [replace(s, lines=own.get(s.start, ()), tune=s.tune * bool(own.get(s.start))) for s in sections]


@dataclass(frozen=True)
class _Layout:
    worth: float
    places: tuple[range, ...]  # indices of each stanza's bars
    tunes: dict[str, tuple[range, int]]  # where each was first sung, and with how many lines

    @property
    def end(self) -> int:
        return self.places[-1].stop if self.places else 0


def on_accompaniment(
    stanzas: Sequence[Stanza], likeness: Likeness, bars: Sequence[Bar], timeline: Timeline, must_fill: bool
) -> list[Section]:
    """A beam search for places of about the right length, where a tune that returns finds its chords again."""
    needs = np.array([bars_needed(stanza.lines, bars[0], timeline) for stanza in stanzas], dtype=float)
    if len(bars) < len(stanzas):
        raise InputError("lyrics", f"{len(stanzas)} sections do not fit in {len(bars)} bars; ask for more bars")
    if must_fill or needs.sum() > len(bars):
        needs *= len(bars) / needs.sum()
    least = np.maximum(needs // 2, 1).astype(int) if needs.min() >= 2 else np.ones(len(needs), dtype=int)
    layouts = [_Layout(0, (), {})]
    for number, stanza in enumerate(stanzas):
        room, later = len(bars) - least[number + 1 :].sum(), needs[number + 1 :].sum()

        def promise(layout: _Layout, later: float = later) -> float:
            spare = len(bars) - layout.end
            if not later:
                return layout.worth - _UNUSED_COST * spare * must_fill
            stretch = math.log(spare / later)
            return layout.worth - _STRETCH_COST * (abs(stretch) if must_fill else max(-stretch, 0))

        options = (o for layout in layouts for o in _extended(layout, stanza, needs[number], room, likeness, must_fill))
        layouts = sorted(options, key=promise, reverse=True)[:_BEAM]

    sections, end = [], 0
    for stanza, place in zip(stanzas, layouts[0].places, strict=True):
        if place.start > end:
            sections.append(Section.named(str(Role.INSTRUMENTAL if end else Role.INTRO), bars[end : place.start]))
        tune, end = stanza.tune * bool(stanza.lines), place.stop
        sections.append(Section(stanza.name, stanza.role, tune, bars[place.start : end], stanza.lines))
    return sections


def _extended(
    layout: _Layout, stanza: Stanza, need: float, room: int, likeness: Likeness, must_fill: bool
) -> Iterator[_Layout]:
    earlier, its_lines = layout.tunes.get(stanza.tune, (None, 0)) if stanza.lines else (None, 0)
    step = 2 * math.ceil(need / 12)
    counts = {*range(step, round(2 * need) + 5, step), max(round(need), 1), len(earlier or ())}
    any_wait = 3 * _WAIT_COST if must_fill else _WAIT_COST if layout.end else _INTRO_COST
    for wait in _WAITS if stanza.lines else (0,):
        first = layout.end + wait
        waiting = any_wait + _BAR_WAITED_COST * wait if wait else 0
        for count in {min(count, room - first) for count in counts if count and first < room}:
            worth = _EDGE_WORTH * likeness.edges[first] - waiting - _oddness(count)
            worth -= _STRETCH_COST * abs(math.log(count / need)) * (1 if stanza.lines else 0.3)
            if earlier:
                alike = likeness.chords_alike(earlier.start, first, min(count, len(earlier)))
                worth += _REPEAT_WORTH * (alike - _USUAL_LIKENESS)
                worth -= _OTHER_LENGTH_COST * (its_lines == len(stanza.lines) and count != len(earlier))
            if stanza.role == Role.CHORUS:
                worth += _LIFT_WORTH * likeness.energy[first : first + count].mean()
            place = range(first, first + count)
            tunes = layout.tunes if earlier else layout.tunes | {stanza.tune: (place, len(stanza.lines))}
            yield _Layout(layout.worth + worth, (*layout.places, place), tunes)


def _oddness(count: int) -> float:
    return 0 if count % 8 == 0 else 0.3 if count % 4 == 0 else 0.9 if count % 2 == 0 else 1.5
