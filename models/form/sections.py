"""A song's sections, from markers or as typed."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from models.form.roles import Role, read_name
from models.lyrics.sheet import TypedLine
from models.melody.passage import PICKUP
from models.music.grid import to_ticks
from models.music.midi import Text
from models.music.timeline import Bar


@dataclass(frozen=True)
class Section:
    name: str
    role: Role
    tune: str  # sections that share it are sung to one tune; it is empty where nothing is sung
    bars: Sequence[Bar]
    lines: Sequence[TypedLine] = ()  # the user's words

    @classmethod
    def named(cls, name: str, bars: Sequence[Bar]) -> "Section":
        role, tune = read_name(name) or (Role.PART, name.lower())
        return cls(name, role, tune * role.is_sung, bars)

    @classmethod
    def whole(cls, bars: Sequence[Bar], lines: Sequence[TypedLine] = ()) -> "Section":
        return cls("", Role.PART, "whole", bars, lines)

    @property
    def start(self) -> int:
        return to_ticks(self.bars[0].start)

    @property
    def end(self) -> int:
        return to_ticks(self.bars[-1].end)


def parse_sections(text: str) -> dict[int, str]:
    """`1: intro, 5: verse`, as names by their first bar. `none` gives no names."""
    names: dict[int, str] = {}
    for entry in [] if text.strip().lower() == "none" else filter(str.strip, re.split(r"[,;\n]", text)):
        match = re.fullmatch(r"(\d{1,5})(?: ?[-–] ?\d+)? ?[:= ] ?(.+)", " ".join(entry.split()))
        if not match or not read_name(match[2]):
            remedy = f"write them like 1: intro, 5: verse, with the names {', '.join(Role)} and A to H"
            raise ValueError(f"{entry.strip()[:60]!r} is not a section; {remedy}")
        if int(match[1]) <= max(names, default=0):
            raise ValueError(f"{entry.strip()!r:.80} is out of order; count bars from 1, and give each a later one")
        names[int(match[1])] = match[2]
    return names


def names_in(markers: Sequence[Text], bars: Sequence[Bar]) -> dict[int, str]:
    """A marker names the bar whose start is nearest. Those that name no section are the user's notes to self."""
    middles = [(bar.start + bar.end) / 2 for bar in bars]
    return {bisect_right(middles, marker.start) + 1: marker.text for marker in markers if read_name(marker.text)}


def sections_named(names: Mapping[int, str], bars: Sequence[Bar]) -> list[Section]:
    """Those that `bars` lie in, cut to them. Bars before the first name are a part of their own."""
    first = bars[0].number
    opening = {0: "Part"} | {max(number - first, 0): names[number] for number in sorted(names)}
    edges = [*(index for index in opening if index < len(bars)), len(bars)]
    return [Section.named(opening[start], bars[start:stop]) for start, stop in pairwise(edges)]


def with_doubles_split(sections: Sequence[Section], choruses_only: bool = False) -> list[Section]:
    """A section that is twice as long as it first was is sung twice."""
    lengths: dict[str, int] = {}
    split = []
    for section in sections:
        usual, count = lengths.setdefault(section.tune, len(section.bars)), len(section.bars)
        if not section.tune or usual < 4 or count < 2 * usual or (choruses_only and not section.role.repeats_words):
            usual = count
        edges = [*range(0, count - usual + 1, usual), count]
        split += [replace(section, bars=section.bars[start:stop]) for start, stop in pairwise(edges)]
    return split


def section_at(sections: Sequence[Section], first: int, last: int) -> Section | None:
    """The one that a line belongs to, from the ticks of its first and last notes. A pickup belongs to the next."""
    place = max((first + last) // 2, min(first + PICKUP, last))
    index = bisect_right(sections, place, key=lambda section: section.start)
    near = (own for own in sections[max(index - 1, 0) : index + 1] if own.start - PICKUP <= place < own.end)
    return max(near, key=lambda section: bool(section.tune), default=None)


def sections_called(name: str, sections: Sequence[Section]) -> list[Section]:
    """Of those that are sung: "verse 2", or every "chorus"."""
    wanted, number = read_name(name), re.search(r"\d+", name)
    found = [section for section in sections if wanted and section.tune and section.role == wanted[0]]
    found = [section for section in found if section.role != Role.PART or read_name(section.name) == wanted]
    return found[int(number[0]) - 1 : int(number[0])] if number else found
