"""What an editing engine is asked and what it answers. Context, ranking and splicing are done for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

import numpy as np

from models.acestep.checkpoint import Job
from models.editing.context import Context
from models.editing.region import Region
from models.errors import InputError
from models.lyrics.sheet import TypedLine
from models.lyrics.writer import LyricWriter, Wish
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.music.midi import Score
from models.preview.mix import Player
from models.singer.voice import Voice
from models.songeditor.system import SongEditor
from models.transcription.alignment import TimedWord

if TYPE_CHECKING:
    from models.acestep.painter import Painter  # it needs an extra


class Change(StrEnum):
    VOCAL = "vocal"
    ACCOMPANIMENT = "accompaniment"
    BOTH = "both"


@dataclass(frozen=True)
class Wishes:
    """What the user asked for, beyond the region."""

    words: Wish  # for when words must be written
    change: Change = Change.VOCAL
    lyrics: Sequence[TypedLine] = ()
    melody: Score | None = None
    played: Callable[[], Score | None] = lambda: None  # what else plays in the DAW; heard only if it is needed
    voice: Voice | None = None  # in place of the recording's own
    pitches: tuple[int, int] | None = None  # the lowest and highest of a new tune
    key: str | None = None
    chords: str | None = None
    sound: str | None = None  # a description of the music


@dataclass(frozen=True)
class Task:
    context: Context
    wishes: Wishes
    # The words in the region, timed in the window, if their tune is to stay. Humming has none.
    old_words: Sequence[TimedWord] | None = None


@dataclass(frozen=True)
class Tools:
    """What takes long to load is fetched only by an engine that needs it."""

    melody_model: Callable[[], MelodyModel]
    lyric_writer: Callable[[], LyricWriter]
    player: Callable[[], Player | None]
    songeditor: Callable[[], SongEditor]
    painter: Callable[[Sequence[Job]], "Painter"]  # it refuses a checkpoint that cannot do these
    progress: Callable[[float], None]  # through the candidates that were asked for


@dataclass(frozen=True)
class Candidate:
    samples: Floats  # the whole window; past the region, how the new sound would go on
    lines: Sequence[str] = ()  # the words that should be heard in the region
    score: Score | None = None  # what was composed, on the song's timeline
    notices: Sequence[str] = ()
    doubt: float = 0  # the engine's own; a difference of 1 is a great one


def too_many_words(lyrics: Sequence[TypedLine], region: Region) -> InputError:
    syllables, seconds = sum(len(line.syllables) for line in lyrics), (region.end - region.start) / region.rate
    problem = f"{syllables} syllables are too many to sing in {seconds:.1f} seconds"
    return InputError("lyrics", f"{problem}; use fewer words or a longer region")


class Engine(Protocol):
    def candidates(self, count: int, chance: np.random.Generator) -> list[Candidate]:
        """Up to `count` that it has not offered before. Raises InputError for a task that it cannot do."""
