"""Entry point: new takes from a melody that exists. They come best first, for as long as they are asked for.

Where words are still to be written, a take's notes have none.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from models.arranging.second_voice import second_voice
from models.errors import InputError
from models.form.laying import across_sections
from models.lyrics.sheet import TypedLine
from models.melody.composer import LEAST_DIFFERENCE
from models.music.accompaniment import Accompaniment
from models.music.grid import to_ticks
from models.songs import redoing
from models.songs.choosing import Choice, Gap
from models.songs.filling import Filler
from models.songs.take import Take, melody_of
from models.songs.varying import Variations
from models.songs.whole import SongWriter

_NARROWEST = 12  # semitones
_HARMONY_TRIES = 20


def voice_of(take: Take) -> tuple[int, int]:
    """The melody's own range, or an octave around it."""
    lowest, highest = int(take.melody.pitches.min()), int(take.melody.pitches.max())
    lack = max(_NARROWEST - (highest - lowest), 0)
    return max(lowest - lack // 2, 1), min(highest + (lack + 1) // 2, 127)


def with_new_words(filler: Filler, take: Take, gaps: Sequence[Gap], typed: Sequence[TypedLine]) -> Iterator[Take]:
    """No gap may be empty."""
    if not typed:
        return repeat(redoing.without_words(take, {row for gap in gaps for row in gap.rows}))
    return repeat(redoing.with_own_words(filler, take, gaps, redoing.shared_out(take, gaps, typed, line_for_line=True)))


def with_new_notes(
    filler: Filler, take: Take, gaps: Sequence[Gap], keeps_words: bool, typed: Sequence[TypedLine]
) -> Iterator[Take]:
    words = [redoing.words_in(take, gap) if keeps_words else [] for gap in gaps]
    words = redoing.shared_out(take, gaps, typed, line_for_line=False) if typed else words
    while True:
        filler.composer.next_take()
        yield redoing.with_new_notes(filler, take, gaps, words)


def variations(filler: Filler, take: Take, choice: Choice, amount: float) -> Iterator[Take]:
    varied = Variations(filler, take, amount, choice.rows(take))
    while True:
        filler.composer.next_take()
        yield varied.next()


def continuations(filler: Filler, take: Take, bars: tuple[int, int], typed: Sequence[TypedLine]) -> Iterator[Take]:
    first, last = filler.accompaniment.bars[bars[0] - 1], filler.accompaniment.bars[bars[1] - 1]
    if take.notes[-1].end > last.end - 2:
        raise InputError("bars", "the melody already reaches their end; ask for later ones, or use redo")
    earliest = to_ticks(first.start - 2)
    sections = [replace(s, bars=own) for s in take.sections if (own := [b for b in s.bars if b.end <= last.end])]
    ahead = [section for section in sections if section.end > max(take.rows[-1].end, earliest) + to_ticks(2)]
    if not any(section.tune for section in ahead):
        ahead = [replace(section, tune=section.role.value) for section in ahead]
    if typed:
        ahead = across_sections(typed, ahead, take.timeline, must_fill=True)
    sections = [*sections[: len(sections) - len(ahead)], *ahead]
    while True:
        filler.composer.next_take()
        yield replace(take, rows=SongWriter(filler, sections, take.rows, earliest).write())


def harmonies(
    lead: Take, accompaniment: Accompaniment, chosen: Collection[int], above: bool, chance: np.random.Generator
) -> Iterator[Take]:
    """For the chosen rows, with their words. The first is the closest blend."""
    rows = [
        replace(row, line=row.line or "") if index - 1 not in chosen else row
        for index, row in enumerate(lead.rows)
        if index in chosen
    ]
    melody = melody_of(rows)
    given = [np.array(second_voice(melody, accompaniment, above, None))]
    while True:
        pitched = zip(rows, given[-1].tolist(), strict=True)
        yield replace(lead, rows=[replace(row, note=replace(row.note, pitch=pitch)) for row, pitch in pitched])
        tries = [np.array(second_voice(melody, accompaniment, above, chance)) for _ in range(_HARMONY_TRIES)]
        given.append(max(tries, key=lambda new: min(LEAST_DIFFERENCE, *(float(np.mean(new != old)) for old in given))))
