"""New notes for a gap in a take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.errors import InputError
from models.lyrics.sheet import TypedLine
from models.melody.brief import Brief, Character
from models.melody.composer import Composer
from models.melody.rules import TooManySyllables
from models.music.accompaniment import Accompaniment
from models.music.timeline import Bar
from models.songs.take import Row, Rows, melody_of, rows_of, with_words

_REMEMBERED = 200  # notes; more than any block before the gap can hold


@dataclass(frozen=True)
class Filler:
    composer: Composer
    voice: tuple[int, int]  # the lowest and highest pitch
    character: Character

    @property
    def accompaniment(self) -> Accompaniment:
        return self.composer.accompaniment

    def brief(self, bars: Sequence[Bar], earliest: int, latest: int, before: Rows = (), after: Rows = ()) -> Brief:
        """For notes between two ticks, with their neighbours."""
        return Brief(
            bars,
            *self.voice,
            self.character,
            earliest=max(earliest, 0),
            latest=latest,
            before=melody_of(before[-_REMEMBERED:]),
            after=after[0].note.pitch if after else None,
        )

    def fill(self, brief: Brief, lines: Sequence[TypedLine] = ()) -> list[Row]:
        """Raises InputError if the lines cannot fit."""
        try:
            if brief.start >= brief.end:
                raise TooManySyllables
            melody = self.composer.write(replace(brief, lines=[line.syllables for line in lines]))
        except TooManySyllables:
            if not lines:
                return []
            count, place = sum(len(line.syllables) for line in lines), f"{brief.bars[0].number}-{brief.bars[-1].number}"
            problem = f"{count} syllables in {len(lines)} lines cannot be sung in bars {place}"
            raise InputError("lyrics", f"{problem}; ask for more bars or use fewer words") from None
        rows = rows_of(melody, self.accompaniment)
        return with_words(rows, melody.holds.tolist(), lines) if lines else rows
