"""A piano for a vocal that has no backing."""

import numpy as np

from models.arranging.piano import piano_part
from models.editing.context import Context
from models.editing.engine import Candidate
from models.editing.mixing import ADDED_BACKING
from models.editing.room import Room
from models.hearing import Heard
from models.music.midi import Score, Track
from models.preview.band import Excerpt, Played
from models.preview.mix import Player
from models.preview.sketch import sketch
from models.signals import at_loudness, excerpt, mono

_ROOM = 0.08  # its power against the piano's


def piano(context: Context, heard: Heard, play: Player | None, chance: np.random.Generator) -> Candidate:
    region, timeline = context.region, heard.accompaniment.timeline
    notes = sorted(piano_part(heard.accompaniment, heard.bars, chance))
    spans = ([timeline.seconds(beat) - region.origin for beat in (note.start, note.end)] for note in notes)
    played = [Played(start, end, n.pitch, n.velocity, 0) for (start, end), n in zip(spans, notes, strict=True)]
    piece = Excerpt(region.origin, len(context.samples) / region.rate, played)
    dry = mono(np.concatenate(list(play(piece) if play else sketch(piece, region.rate))))
    room = Room(np.ones(context.recording.channels, dtype=np.float32), _ROOM)
    samples = room.placed(excerpt(dry, 0, len(context.samples)), region.rate, chance)
    bpm = 60 / timeline.seconds_per_beat(heard.bars[-1].start)
    return Candidate(
        at_loudness(samples, ADDED_BACKING * context.voice_level, region.rate, region.inside),
        score=Score(timeline, [Track("Songbridge piano", 1, notes=notes)]),
        notices=[f"The piano plays {heard.accompaniment.chart(heard.bars)[:1000]} at {bpm:.0f} BPM."],
    )
