"""Finding the notes for a phrase that must be sung."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.errors import InputError
from models.lyrics.sheet import TypedLine, read_line
from models.music.grid import Grid
from models.music.prosody import breaths, misstressed, stress_costs, sung_strengths
from models.songs.take import Rows, lines_of, melody_of, with_words, word_spans

# Costs are in nats.
_MISSTRESS_COST, _BREATH_COST, _LINE_BREAK_COST = 7.0, 1.5, 8.0
_INNER_START_COST, _INNER_END_COST, _STUB_COST, _INNER_LINE_COST = 1.5, 1.5, 2.0, 1.5


def with_title(lines: Sequence[Rows], title: str, grid: Grid) -> list[Rows]:
    """A syllable a note, on notes that have no words. It belongs at an end of the first line or the last."""
    rows, phrase = [row for line in lines for row in line], read_line(title)
    melody, count = melody_of(rows), len(phrase.syllables)
    strengths = sung_strengths(melody.starts, melody.ends, grid)
    stresses = [syllable.stress for syllable in phrase.syllables]
    fits = stress_costs(strengths, melody.ends - melody.starts)
    breathes, opens = np.append(False, breaths(melody.starts, melody.ends) > 0), np.append(melody.opens, True)
    opens[0] = True
    line_numbers, inside_word = opens.cumsum(), np.array([not s.starts_word for s in phrase.syllables])
    words = list(word_spans(with_words(rows[:1] * count, [False] * count, [phrase])))

    def cost(first: int) -> float:
        own = slice(first, stop := first + count)
        if any(row.note.lyric for row in rows[own]) or (inside_word & (breathes[own] | opens[own])).any():
            return np.inf
        wrong = sum(misstressed(stresses[w.start : w.stop], strengths[own][w].tolist()) for w in words)
        stubs = (not opens[first] and opens[first - 1]) + (not opens[stop] and opens[stop + 1]) * 1
        return float(
            fits[stresses, range(first, stop)].sum()
            + _MISSTRESS_COST * wrong
            + _BREATH_COST * breathes[own][1:].sum()
            + _LINE_BREAK_COST * opens[own][1:].sum()
            + _INNER_START_COST * (not opens[first]) * (1 if opens[stop] else 3)
            + _INNER_END_COST * (not opens[stop])
            + _STUB_COST * stubs
            + _INNER_LINE_COST * (line_numbers[first] not in (1, len(lines)))
        )

    best, first = min(((cost(first), first) for first in range(len(rows) - count + 1)), default=(np.inf, 0))
    if best == np.inf:
        raise InputError("title", f"its {count} syllables fit nowhere on these notes; shorten it, or ask for more bars")
    opening, *others = phrase.words
    if opens[first]:
        opening = replace(opening, text=opening.text[0].upper() + opening.text[1:])
    rows[first : first + count] = with_words(
        rows[first : first + count], [False] * count, [TypedLine("", [opening, *others])]
    )
    return lines_of(rows)
