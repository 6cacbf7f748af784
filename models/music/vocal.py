"""A sung part: one note at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from models.music.notes import Note

_TOGETHER = 0.08  # beats between the notes of a played chord


def top_line(notes: Sequence[Note]) -> list[Note]:
    """Keep the highest note of each chord, and end every note by the start of the next."""
    line: list[Note] = []
    for note in sorted(note for note in notes if note.length > 0):
        if not line or note.start - line[-1].start > _TOGETHER:
            line.append(note)
        elif note.pitch > line[-1].pitch:
            line[-1] = replace(note, lyric=note.lyric or line[-1].lyric)
    return [replace(note, end=min(note.end, after.start)) for note, after in pairwise(line)] + line[-1:]
