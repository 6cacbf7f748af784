"""The harmony under a melody that exists, from the best that is at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from models.arranging.harmonising import harmonise
from models.errors import InputError, blaming
from models.form.planning import Form
from models.form.sections import Section
from models.hearing import Heard, check_bars, hear
from models.melody.blocks import BLOCK_BARS
from models.melody.passage import PICKUP
from models.music.chart import opening_key, parse_chart
from models.music.grid import TICKS, to_ticks
from models.music.midi import Score
from models.music.timeline import Bar
from models.music.tracks import is_unpitched
from models.songs.reading import Existing


@dataclass(frozen=True)
class Corrections:
    tracks: Sequence[str] = ()
    key: str | None = None
    chords: str | None = None
    sections: str | None = None


def bars_of(melody: Existing) -> list[Bar]:
    """Those that it was drafted for, and any others that it has notes in, but for a pickup."""
    notes = melody.take.notes
    bars = melody.take.timeline.bars(max(notes[-1].start, melody.take.rows[-1].start / TICKS) + 0.01)
    full = (bar for bar in bars if bar.downbeat == bar.start)
    opening = next(
        (bar for bar in full if bar.end - notes[0].start > min(PICKUP / TICKS, (bar.end - bar.start) / 2)), bars[-1]
    )
    first, last = (melody.memo and melody.memo.bars) or (opening.number, len(bars))
    return list(islice(melody.take.timeline.endless_bars(), min(first, opening.number) - 1, max(last, len(bars))))


def bars_to_continue(melody: Existing, played: Score | None) -> tuple[int, int]:
    """To the end of the eight that it is in, or if fewer than four are left, eight more. They stop with the music."""
    bars = bars_of(melody)
    left = -len(bars) % BLOCK_BARS
    last = bars[-1].number + (left if left >= BLOCK_BARS // 2 else left + BLOCK_BARS)
    last = min(last, len(played.timeline.bars(played.last_bar_end))) if played else last
    return bars[-1].number + 1, last


def hear_backing(melody: Existing, played: Score | None, bars: tuple[int, int] | None, typed: Corrections) -> Heard:
    """For the melody's bars and any others. Typed chords start at the first of them."""
    take, memo, own = melody.take, melody.memo, bars_of(melody)
    span = min(own[0].number, bars[0] if bars else own[0].number), max(own[-1].number, bars[1] if bars else 0)
    check_bars(*span)
    chords, key, notices = typed.chords, typed.key, []
    if played and not (typed.tracks or chords) and all(map(is_unpitched, played.tracks)):
        played = None
    if not played and not chords:
        known, chords, own_key = _remembered(melody) or _chosen(melody, own, key)
        if not (memo and memo.chords):
            notices.append("No accompaniment was given, so chords were chosen to suit the melody.")
        if span[0] < known[0] or span[1] > known[1]:
            notices.append(
                f"Only bars {known[0]}-{known[1]} have chords, so these repeat; give the accompaniment for others."
            )
        cells = chords.split(" | ")
        chords = "".join(f"{cells[(number - known[0]) % len(cells)]} |" for number in range(span[0], span[1] + 1))
        key = key or own_key
    elif not played and chords:
        with blaming("chords"):
            span = span[0], max(span[1], span[0] + len(parse_chart(chords)) - 1)
    score = played or Score(take.timeline, [], resolution=take.resolution)
    if played and take.notes[-1].start >= played.last_bar_end:
        raise InputError("accompaniment", f"it ends before the melody does, in bar {span[1]}; give all of it")
    heard = hear(score, span, typed.tracks if played else (), key, chords, sections=typed.sections)
    if not heard.accompaniment.swing and melody.part.swing:
        heard = replace(heard, accompaniment=replace(heard.accompaniment, swing=melody.part.swing))

    form = heard.form
    if take.sections and not typed.sections and (memo or form.source != "markers"):
        later = [section for section in form.sections if section.start >= take.sections[-1].end]
        rest = [
            bar
            for bar in heard.bars
            if take.sections[-1].end <= to_ticks(bar.start) < (later[0].start if later else 10**9)
        ]
        unnamed = [Section.whole(rest)] if rest else []
        form = Form([*take.sections, *unnamed, *later], "melody")
    return replace(heard, resolution=take.resolution, form=replace(form, notices=notices))


def _remembered(melody: Existing) -> tuple[tuple[int, int], str, str] | None:
    memo = melody.memo
    return (memo.bars, memo.chords, memo.keys) if memo and memo.bars and memo.chords else None


def _chosen(melody: Existing, bars: Sequence[Bar], key: str | None) -> tuple[tuple[int, int], str, str]:
    chosen = harmonise(melody.take.notes, melody.take.timeline, bars[0].start, bars[-1].end, opening_key(key))
    return (bars[0].number, bars[-1].number), chosen.chart(bars), chosen.key_names(bars)
