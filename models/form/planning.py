"""Settling the form of a draft, from whatever says most about it: names, the lyrics' headings, or the music."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from models.form.finding import FEWEST_BARS, find_sections
from models.form.laying import across_sections, bars_needed, on_accompaniment, on_sections
from models.form.likeness import Likeness
from models.form.roles import Role
from models.form.sections import Section, sections_named, with_doubles_split
from models.lyrics.sheet import Stanza
from models.music.timeline import Bar, Timeline

_ROOM_TO_CHOOSE = 2.5  # times the bars that lyrics with headings need


@dataclass(frozen=True)
class Form:
    sections: Sequence[Section] = ()
    source: str = ""  # "markers", "lyrics", "accompaniment" or "melody"
    notices: Sequence[str] = ()

    def __str__(self) -> str:
        """As `parse_sections` reads it."""
        return ", ".join(f"{section.bars[0].number}: {section.name}" for section in self.sections if section.name)


def bars_for(stanzas: Sequence[Stanza], bar: Bar, timeline: Timeline) -> int:
    """The most that a draft for these lyrics may take, if it has no other guide."""
    needed = sum(bars_needed(stanza.lines, bar, timeline) for stanza in stanzas)
    return needed if len(stanzas) == 1 else round(_ROOM_TO_CHOOSE * needed)


def plan_form(
    bars: Sequence[Bar],
    timeline: Timeline,
    names: Mapping[int, str] | None,
    stanzas: Sequence[Stanza],
    listen: Callable[[], Likeness],
    were_asked: bool,
) -> Form:
    """`names` are those of sections by their first bar. If it is None, sections may be looked for."""
    if names and min(names) <= bars[-1].number:
        return _named(names, bars, timeline, stanzas, were_asked)
    if len(stanzas) > 1:
        return Form(on_accompaniment(stanzas, listen(), bars, timeline, were_asked), "lyrics")
    if stanzas or names is not None or len(bars) < FEWEST_BARS:
        return Form([Section.whole(bars, stanzas[0].lines if stanzas else ())])
    return Form(find_sections(listen(), bars, may_rest=not were_asked), "accompaniment")


def _named(
    names: Mapping[int, str], bars: Sequence[Bar], timeline: Timeline, stanzas: Sequence[Stanza], were_asked: bool
) -> Form:
    sections, first = sections_named(names, bars), bars[0].number
    if min(names) > first and not were_asked and any(section.role == Role.VERSE for section in sections):
        sections[0] = Section.named(Role.INTRO.value, sections[0].bars)
    if not any(section.tune for section in sections):  # whoever asks for the intro alone wants it sung
        sections = [replace(section, tune=section.role.value) for section in sections]
    # A lone heading says little, unless it picks out some of these sections.
    tunes = {section.tune for section in sections}
    if len(stanzas) == 1 and (stanzas[0].role == Role.VERSE or stanzas[0].tune not in tunes):
        return Form(across_sections(stanzas[0].lines, sections, timeline, were_asked), "markers")
    if not stanzas:
        is_cut = were_asked and min(names) < first and first not in names
        if is_cut and sections[0].tune:  # the end of a section is not the tune that it returns with
            sections[0] = replace(sections[0], tune=f"end of {sections[0].tune}")
        return Form(with_doubles_split(sections), "markers")
    laid, notices = on_sections(stanzas, with_doubles_split(sections, choruses_only=True))
    return Form(laid, "markers", notices)
