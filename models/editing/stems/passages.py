"""Which of the old words stay, and which new words go in each gap between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from models.lyrics.words import Word, syllable_count
from models.transcription.alignment import TimedWord

_MISMATCH_COST = 0.75  # for each syllable too many or too few, against one that is kept
_DRIFT, _LOOK_BACK = 25, 150  # words between a kept word's places, and pairs that may come just before another


@dataclass(frozen=True)
class Passage:
    old: Sequence[TimedWord]
    new: Sequence[Sequence[Word]]  # by line
    start: float  # seconds between the words that stay
    end: float


def passages(old: Sequence[TimedWord], lines: Sequence[Sequence[Word]], start: float, end: float) -> list[Passage]:
    """A word that both have stays, unless that would crowd the others or leave notes bare."""
    new, line_starts = [word for line in lines for word in line], list(accumulate(map(len, lines), initial=0))
    old_syllables, new_syllables = (
        list(accumulate((syllable_count([word]) for word in words), initial=0))
        for words in ([t.word for t in old], new)
    )

    def cost(before: tuple[int, int], after: tuple[int, int]) -> float:
        had = old_syllables[after[0]] - old_syllables[before[0] + 1]
        wanted = new_syllables[after[1]] - new_syllables[before[1] + 1]
        # An added word has no time of its own, so a neighbour is sung again with it.
        return float("inf") if wanted and not had else _MISMATCH_COST * (abs(had - wanted) + max(wanted - 2 * had, 0))

    def by_line(first: int, stop: int) -> list[list[Word]]:
        return [words for a, b in pairwise(line_starts) if (words := new[max(a, first) : min(b, stop)])]

    opening, closing = (-1, -1), (len(old), len(new))
    same = [
        (i, j) for i in range(len(old)) for j in _facing(i, len(old), len(new)) if _sounds_like(old[i].word, new[j])
    ]
    best = {opening: (0.0, [opening])}
    for pair in [*same, closing]:
        earlier = [p for p in best if p[0] < pair[0] and p[1] < pair[1]]
        before = min([opening, *earlier[-_LOOK_BACK:]], key=lambda p: best[p][0] + cost(p, pair))
        kept = syllable_count(new[pair[1] : pair[1] + 1])
        best[pair] = best[before][0] + cost(before, pair) - kept, [*best[before][1], pair]
    edges = [(start, start), *((timed.start, timed.end) for timed in old), (end, end)]
    return [
        Passage(old[i + 1 : k], by_line(j + 1, m), max(edges[i + 1][1], start), min(edges[k + 1][0], end))
        for (i, j), (k, m) in pairwise(best[closing][1])
        if k - i > 1 or m - j > 1
    ]


def _facing(index: int, count: int, other_count: int) -> range:
    middle = index * other_count // count
    return range(max(middle - _DRIFT, 0), min(middle + _DRIFT, other_count))


def _sounds_like(word: Word, other: Word) -> bool:
    return [phone.rstrip("012") for phone in word.phones] == [phone.rstrip("012") for phone in other.phones]
