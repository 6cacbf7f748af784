"""Other words on a tune, as a second verse has them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.lyrics.matching import Matcher
from models.lyrics.sheet import TypedLine
from models.melody.rules import SHORTEST_SECONDS
from models.melody.tune import Melody
from models.music.accompaniment import Accompaniment
from models.music.grid import EIGHTH, SIXTEENTH, TICKS, TRIPLET
from models.music.prosody import HOLD
from models.music.vocal import VocalPart
from models.songs.take import Row, Rows, melody_of, rows_of, typed_line, with_words

_FEWEST_SYLLABLES, _MOST_SYLLABLES = 0.55, 1.6  # for each note


def refitted(rows: Rows, line: TypedLine, accompaniment: Accompaniment) -> list[Row] | None:
    """One line's notes, held or divided to suit the words. None if the tune would not be known again."""
    old = melody_of(rows)
    if [word.phones for word in typed_line(rows).words] == [word.phones for word in line.words]:
        return with_words(rows, old.holds.tolist(), [line])
    if not _FEWEST_SYLLABLES * np.count_nonzero(~old.holds) <= len(line.syllables) <= _MOST_SYLLABLES * len(rows):
        return None
    timeline = accompaniment.timeline
    part = VocalPart([row.note for row in rows], old.starts, old.ends, old.pitches, accompaniment.grid, [])
    matcher = Matcher.of(part, timeline)
    shortest = SHORTEST_SECONDS * TICKS / timeline.seconds_per_beat(rows[0].note.start)
    steps = [step for step in (EIGHTH, TRIPLET, SIXTEENTH) if step >= shortest] or [EIGHTH]
    rooms = [max(_pieces(row, steps), default=1) for row in rows]
    # A note that held a syllable can go on doing so for nothing.
    matcher = replace(matcher, holding=matcher.holding * ~old.holds, rooms=rooms)
    try:
        counts = matcher.counts([line.words], range(len(rows)))
    except ValueError:
        return None

    divided: list[Row] = []
    for row, count in zip(rows, counts, strict=True):
        if count > 1:
            starts = row.start + _pieces(row, steps)[count] * np.arange(count)
            pieces = Melody.of(starts, np.append(starts[1:], row.end), np.full(count, row.note.pitch), [])
            first, *others = rows_of(pieces, accompaniment)
            divided += [replace(first, line=row.line).sung_to(""), *others]
        else:
            divided.append(row.sung_to("" if count else HOLD))
    return with_words(divided, [row.note.lyric == HOLD for row in divided], [line])


def _pieces(row: Row, steps: Sequence[int]) -> dict[int, int]:
    """For each number of pieces that the note can be cut into on the grid, the longest step in ticks."""
    usable = [step for step in steps if row.start % (TRIPLET if step == TRIPLET else SIXTEENTH) == 0]
    usable = [step for step in usable if step != TRIPLET or row.start % SIXTEENTH]
    return {count: step for step in usable[::-1] for count in range(2, min((row.end - row.start) // step, 4) + 1)}
