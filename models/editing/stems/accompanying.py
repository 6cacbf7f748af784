"""A piano for a vocal that has no backing."""

import numpy as np

from models.arranging.piano import piano_part
from models.editing.context import Context
from models.editing.engine import Candidate
from models.editing.stems.room import Room
from models.hearing import Heard
from models.music.midi import Score, Track
from models.preview.band import Excerpt, Played
from models.preview.sketch import sketch
from models.preview.soundfont import SoundFont
from models.signals import at_loudness, excerpt, mono

_LEVEL, _ROOM = 0.3, 0.08  # powers: the piano's against the voice's, and its room's against its own


def piano(
    context: Context, heard: Heard, font: SoundFont | None, voice: float, chance: np.random.Generator
) -> Candidate:
    """`voice` is the loudness of the vocal."""
    region, timeline = context.region, heard.accompaniment.timeline
    notes = sorted(piano_part(heard.accompaniment, heard.bars, chance))
    spans = ([timeline.seconds(beat) - region.origin for beat in (note.start, note.end)] for note in notes)
    played = [Played(start, end, n.pitch, n.velocity, 0) for (start, end), n in zip(spans, notes, strict=True)]
    piece = Excerpt(region.origin, len(context.samples) / region.rate, played)
    dry = mono(np.concatenate(list(font.play(piece) if font else sketch(piece, region.rate))))
    room = Room(np.ones(context.recording.channels, dtype=np.float32), _ROOM)
    samples = room.placed(excerpt(dry, 0, len(context.samples)), region.rate, chance)
    bpm = 60 / timeline.seconds_per_beat(heard.bars[-1].start)
    return Candidate(
        at_loudness(samples, _LEVEL * voice, region.rate, region.inside),
        score=Score(timeline, [Track("Songbridge piano", 1, notes=notes)]),
        notices=[f"The piano plays {heard.accompaniment.chart(heard.bars)[:1000]} at {bpm:.0f} BPM."],
    )
