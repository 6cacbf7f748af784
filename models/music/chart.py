"""Chord charts and keys as people type them: `Am | F | C G` and `Am, 17: C`."""

import math
import re
from collections.abc import Sequence
from itertools import cycle

from models.errors import blaming
from models.music.chords import Chord
from models.music.keys import Key
from models.music.timeline import Bar

AS_HEARD = "?"
_HOLDS = {"%", ".", "/", "-"}
_SILENCES = {"N.C.", "N.C", "NC"}

Slots = list[Chord | None]
Chart = list[Slots | None]  # a bar each; None keeps the chords that were heard


def parse_chart(text: str) -> Chart:
    """Bars are split by `|` or line ends. With neither, each chord gets a bar."""
    text = text.strip()
    cells = re.split(r"[|\n\r]", text) if re.search(r"[|\n\r]", text) else re.split(r"[\s,–—]+|\s-\s", text)
    chart: Chart = []
    sounding: Chord | None = None
    for symbols in filter(None, (cell.strip(": ").split() for cell in cells)):
        if symbols == [AS_HEARD]:
            chart.append(None)
        elif symbols == ["%"] and chart:
            chart.append(chart[-1])
        elif symbols != ["-"] or "|" in text:
            slots: Slots = []
            for symbol in symbols:
                if symbol.upper() in _SILENCES:
                    sounding = None
                elif symbol not in _HOLDS:
                    sounding = Chord.parse(symbol)
                slots.append(sounding)
            chart.append(slots)
    if not chart:
        raise ValueError("there are no chords; write them like Am | F | C G")
    return chart


def lay_out(chart: Chart, bars: Sequence[Bar]) -> dict[Bar, list[tuple[float, Chord | None]]]:
    """The beat at which each chord starts. A short chart repeats; a bar's chords share its beats."""
    placed = {}
    for bar, slots in zip(bars, cycle(chart)):
        if slots is None:
            continue
        length = bar.end - bar.start
        count = len(slots)
        if count <= _pulses(bar):
            offsets = [pulse * bar.meter.pulse for pulse in _shared_out(bar, count)]
        else:
            offsets = [i * length / count for i in range(count)]
        placed[bar] = [(bar.start + offset, chord) for offset, chord in zip(offsets, slots, strict=True)]
    return placed


def _pulses(bar: Bar) -> int:
    return math.ceil((bar.end - bar.start) / bar.meter.pulse)


def _shared_out(bar: Bar, chords: int) -> list[int]:
    """The pulse on which each chord starts. Earlier ones take the spare pulses: in 3/4, two and then one."""
    return [math.ceil(i * _pulses(bar) / chords) for i in range(chords)]


def write_bar(bar: Bar, names: Sequence[tuple[float, str]]) -> str:
    """One bar of a chart from (beat, name) pairs, with dots for held beats where `lay_out` needs them."""
    slots = {int((start - bar.start) / bar.meter.pulse): name for start, name in names}
    if len(slots) < len(names) or list(slots) == _shared_out(bar, len(names)):
        return " ".join(name for _, name in names)
    return " ".join(slots.get(pulse, ".") for pulse in range(_pulses(bar)))


def parse_keys(text: str) -> dict[int, Key]:
    """Keys by the bar at which each begins. One without a bar number begins at bar 1."""
    keys = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(?:(\d{1,5})\s*:)?(.*)", part, re.DOTALL)
        assert match
        bar = int(match[1] or 1)
        if bar in keys:
            raise ValueError(f"two keys begin at bar {bar}; give each later one its bar, like Am, 17: C")
        keys[bar] = Key.parse(match[2])
    return keys


def opening_key(text: str | None) -> Key | None:
    """Of the `key` option, for what cannot follow its changes."""
    with blaming("key"):
        return next(iter(parse_keys(text).values())) if text else None
