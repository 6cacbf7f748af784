"""Entry point: a vocal line for chords that come round, and variations of it."""

from functools import cache

import numpy as np

from models.drafting import draft_melody
from models.hearing import hear
from models.melody.brief import Character
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.music.loops import Loop
from models.music.midi import Score, Track
from models.music.notes import Note
from models.music.timeline import Tempo, Timeline
from models.reworking import variations
from models.songs.choosing import Choice
from models.songs.filling import Filler
from models.songs.reading import read_melody

_VARIED = 0.35  # share of the notes that a variation changes

shipped_model = cache(MelodyModel.load)


def line_for(loop: Loop, bpm: float, voice: tuple[int, int], like: list[Note] | None = None) -> list[Note]:
    """From the loop's start. With `like`, most of those notes stay."""
    timeline, length = Timeline((Tempo(0, 60 / bpm),), (loop.meter,)), len(loop.bars) * loop.meter.bar_length
    # A last bar of silence is still part of the loop, and a note off the piano is not heard.
    piano = Track("Piano", 0, notes=[*loop.notes, Note(length - 1, length, 0)])
    heard, chance = hear(Score(timeline, [piano]), (1, len(loop.bars)), ["Piano"]), np.random.default_rng()
    if not like:
        return draft_melody(shipped_model(), heard, voice, [], chance).notes
    filler = Filler(Composer(shipped_model(), heard.accompaniment, chance), voice, Character())
    take = read_melody(Score(timeline, [Track("Vocal", 0, notes=like)])).take
    return next(variations(filler, take, Choice(), _VARIED)).notes
