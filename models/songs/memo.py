"""What a take's MIDI file remembers of how it was drafted, in an event that other programs pass over."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from models.errors import InputError, blaming
from models.form.roles import Role, name_of
from models.form.sections import Section
from models.hearing import Heard
from models.music.midi import Score
from models.music.selection import Beat
from models.music.swing import Swing
from models.music.timeline import Bar
from models.songs.take import Take, lines_of
from models.versions import check_format, format_in

_NEAR = 0.02  # beats

BarNumber = Annotated[int, Field(ge=1, le=100_000)]


class Memo(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    format: Literal[1] = 1
    lines: list[Beat]  # the beat at which each starts
    end: Beat  # the beat at which the last note does
    sections: list[tuple[BarNumber, BarNumber, Role, str]] = []  # first bar, last bar, role and tune
    bars: tuple[BarNumber, BarNumber] | None = None  # those of the chords
    chords: str = ""
    keys: str = ""
    swing: Swing | None = None
    theme: str = ""

    @classmethod
    def of(cls, take: Take, heard: Heard | None, theme: str) -> "Memo":
        memo = cls(
            lines=[round(line[0].note.start, 4) for line in lines_of(take.rows)],
            end=round(take.notes[-1].start, 4),
            sections=[(s.bars[0].number, s.bars[-1].number, s.role, s.tune) for s in take.sections if s.name],
            theme=theme,
        )
        if not heard:
            return memo
        accompaniment, bars = heard.accompaniment, heard.bars
        harmony = {
            "chords": accompaniment.chart(bars),
            "keys": accompaniment.key_names(bars),
            "swing": accompaniment.swing,
        }
        return memo.model_copy(update={"bars": (bars[0].number, bars[-1].number), **harmony})

    @classmethod
    def read(cls, score: Score, starts: Sequence[float]) -> "Memo | None":
        """None if there is none, or if the notes, which start at these beats, have been moved since."""
        if not score.memo:
            return None
        with blaming("melody"):
            check_format(format_in(score.memo), "it")
        try:
            memo = cls.model_validate_json(score.memo)
        except ValidationError:
            remedy = "export the notes again from your DAW"
            raise InputError("melody", f"the record of how it was drafted cannot be read; {remedy}") from None
        return memo if 2 * len(memo.openings(starts)) > len(memo.lines) else None

    def openings(self, starts: Sequence[float]) -> set[int]:
        """The notes that start lines."""
        places = {round(start / _NEAR): index for index, start in enumerate(starts)}
        near = (round(beat / _NEAR) + shift for beat in self.lines for shift in (-1, 0, 1))
        return {places[place] for place in near if place in places}

    def sections_in(self, bars: Sequence[Bar]) -> list[Section]:
        """`bars` are all the song's."""
        found = ((role, tune, bars[max(first - 1, 0) : last]) for first, last, role, tune in self.sections)
        return [Section(name_of(role, tune), role, tune, own) for role, tune, own in found if own]
