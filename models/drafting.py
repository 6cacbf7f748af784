"""Entry point: melodies for accompaniments, as takes that are ready to save."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.form.sections import Section
from models.hearing import Heard
from models.lyrics.sheet import TypedLine
from models.melody.brief import Character
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.music.grid import to_ticks
from models.songs.filling import Filler
from models.songs.take import Take
from models.songs.whole import SongWriter


def draft_takes(filler: Filler, heard: Heard, sections: Sequence[Section], earliest: float = 0) -> Iterator[Take]:
    """Best first, for as long as they are asked for. Sections with words are written for them, and carry them."""
    accompaniment = heard.accompaniment
    while True:
        filler.composer.next_take()
        rows = SongWriter(filler, sections, earliest=to_ticks(earliest)).write()
        yield Take(rows, accompaniment.grid, accompaniment.timeline, heard.resolution, sections)


def draft_melody(
    model: MelodyModel,
    heard: Heard,
    voice: tuple[int, int],
    lyrics: Sequence[TypedLine],
    chance: np.random.Generator,
    earliest: float = 0,
) -> Take:
    """One take, with all the bars as one section. No note starts before the beat `earliest`."""
    filler = Filler(Composer(model, heard.accompaniment, chance), voice, Character())
    return next(draft_takes(filler, heard, [Section.whole(heard.bars, lyrics)], earliest))
