"""A variation of a take: the same words, with a stated share of the notes on other pitches or pushed by an eighth."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.melody.brief import Variation
from models.melody.steps import MAX_GAP
from models.music.grid import EIGHTH, TICKS, Bools, to_ticks
from models.songs.filling import Filler
from models.songs.take import Row, Rows, Take, lines_of, melody_of, rows_of

_RUN = 3  # notes that change together
_OPENING_WORTH = 0.5  # a tune is known by how its lines begin
_LONGEST_PIECE = 36 * TICKS


class Variations:
    """They all change the same notes, of those that are `free`. What a section repeats still repeats in them."""

    def __init__(self, filler: Filler, take: Take, amount: float, free: Collection[int]) -> None:
        self.filler, self.take, self._sources = filler, take, _sources(take, free)
        # Two notes on one tick, as a grace note makes, are one to the model.
        apart = np.diff(take.melody.starts, prepend=-1) > 0
        own = [index for index, source in enumerate(self._sources) if source == index and apart[index]]
        count = round(amount * len(free))
        self._changes = _chosen(take, [i for i in own if i in free], self._sources, count, filler.composer.chance)
        self._pieces = [piece for piece in _pieces(take.rows, own) if self._changes[piece].any()]

    def next(self) -> Take:
        filler, old, rows = self.filler, self.take.rows, list(self.take.rows)
        for piece in self._pieces:
            for index, row in zip(piece, _rewritten(filler, rows, piece, self._changes), strict=True):
                rows[index] = row
        for index, source in enumerate(self._sources):
            pitch = old[index].note.pitch + rows[source].note.pitch - old[source].note.pitch
            if source != index and self._changes[source] and filler.voice[0] <= pitch <= filler.voice[1]:
                start = old[index].start + rows[source].start - old[source].start
                rows[index] = _moved(filler, old[index], start, pitch)
        return replace(self.take, rows=_joined_as_before(rows, old))


def _sources(take: Take, free: Collection[int]) -> list[int]:
    """For each row, the first that is the same note of the same line in a section that returns."""
    firsts: dict[Hashable, int] = {}
    sources: list[int] = []
    for line in lines_of(take.rows):
        first, section = len(sources), take.section_of(line)
        start = section.start if section else 0
        notes = ((r.start - start, r.note.pitch - line[0].note.pitch, first + i in free) for i, r in enumerate(line))
        source = firsts.setdefault((section.tune if section else "", *notes), first)
        sources += range(source, source + len(line))
    return sources


def _chosen(take: Take, free: list[int], sources: list[int], count: int, chance: np.random.Generator) -> Bools:
    """In short runs, and rather toward the ends of lines."""
    place = np.concatenate([np.arange(len(line)) for line in take.melody.lines])
    run = np.cumsum((place + chance.integers(_RUN)) % _RUN * place == 0)
    keenness = chance.random(run[-1] + 1)[run] - _OPENING_WORTH * (place < 2) + 1e-6 * place
    order = np.array(sorted(free, key=lambda row: -keenness[row]), dtype=int)
    changes = np.zeros(len(place), dtype=bool)
    changes[order[: np.searchsorted(np.bincount(sources)[order].cumsum(), count) + 1]] = True
    return changes


def _pieces(rows: Rows, indices: list[int]) -> Iterator[list[int]]:
    """Runs that the model can read at once."""
    piece = indices[:1]
    for before, index in pairwise(indices):
        length = rows[index].start - rows[piece[0]].start
        is_long = length > _LONGEST_PIECE * (0.8 if rows[index].line is not None else 1.5)
        if is_long or rows[index].start - rows[before].start > MAX_GAP - 2 * EIGHTH:
            yield piece
            piece = []
        piece.append(index)
    yield piece


def _rewritten(filler: Filler, rows: Rows, piece: list[int], changes: Bools) -> list[Row]:
    old = [rows[index] for index in piece]
    bars = [
        b for b in filler.accompaniment.bars if to_ticks(b.end) > old[0].start and to_ticks(b.start) <= old[-1].start
    ]
    # Moving a syllable of a longer word could put its stress in the wrong place.
    stands_alone = [not row.note.lyric or (row.word and len(row.word.stresses) == 1) for row in old]
    may_move = np.array(
        [bool(alone) and row.end - row.start >= EIGHTH for alone, row in zip(stands_alone, old, strict=True)]
    )
    may_move[[0, -1]] = False
    brief = filler.brief(bars, old[0].start, to_ticks(bars[-1].end), rows[: piece[0]])
    new = filler.composer.write(replace(brief, variation=Variation(melody_of(old), changes[piece], may_move)))
    places = zip(old, new.starts.tolist(), new.pitches.tolist(), changes[piece], strict=True)
    return [_moved(filler, row, start, pitch) if changed else row for row, start, pitch, changed in places]


def _moved(filler: Filler, row: Row, start: int, pitch: int) -> Row:
    note = replace(row.note, pitch=pitch)
    if start == row.start:
        return replace(row, note=note)
    end = max(row.end, start + EIGHTH)
    (placed,) = rows_of(melody_of([replace(row, start=start, end=end)]), filler.accompaniment)
    return replace(row, note=replace(note, start=placed.note.start, end=placed.note.end), start=start, end=end)


def _joined_as_before(rows: Rows, old: Rows) -> list[Row]:
    """A note makes way for one that comes sooner, and waits for one that it used to lead into."""
    joined = []
    for (row, following), (was, was_following) in zip(pairwise(rows), pairwise(old), strict=True):
        is_legato = was.end >= was_following.start
        if row.note.end > following.note.start or (following.start != was_following.start and is_legato):
            row = replace(row, note=replace(row.note, end=following.note.start), end=following.start)
        joined.append(row)
    return [*joined, rows[-1]]
