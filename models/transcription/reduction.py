"""A recorded accompaniment reduced to a bass line and chord tones, so that it is heard as a MIDI file would be."""

import numpy as np

from models.music.grid import Floats
from models.music.notes import Note
from models.music.timeline import Timeline
from models.signals import runs
from models.transcription.features import FRAME, PITCHES, Features

_STEP = 0.5  # beats
_CHORD_SHARE, _BASS_SHARE = 0.36, 0.4  # of the strongest pitch class, and of the strongest low pitch
_DOUBLED = 0.7  # a pitch class this strong is played in two octaves
_HIGHEST_BASS = 57
_FAINT = 0.08  # of the usual strength


def reduced(features: Features, start: float, timeline: Timeline) -> list[Note]:
    """The features begin `start` seconds into the timeline."""
    skipped, last = (round(timeline.beat(second) / _STEP) for second in (start, start + len(features) * FRAME))
    count = max(last - skipped, 1)
    frames = (np.array([timeline.seconds((skipped + step) * _STEP) for step in range(count)]) - start) / FRAME
    chroma, salience = (_means(rows, frames) for rows in (features.chroma, features.salience))
    strongest = chroma.max(axis=1, keepdims=True)
    roll = np.zeros((count, 128), dtype=bool)
    roll[:, 60:72], roll[:, 72:84] = chroma > _CHORD_SHARE * strongest, chroma > _DOUBLED * strongest
    low = salience[:, PITCHES <= _HIGHEST_BASS]
    is_peak = (low > _BASS_SHARE * low.max(axis=1, keepdims=True)) & (low > 0.2 * salience.max(axis=1, keepdims=True))
    # Down there a note spills into its neighbours.
    is_peak &= (low >= np.roll(low, 1, axis=1)) & (low >= np.roll(low, -1, axis=1))
    roll[np.arange(count), 36 + PITCHES[is_peak.argmax(axis=1)] % 12] = is_peak.any(axis=1)
    roll &= strongest > _FAINT * strongest.mean()
    spans = ((pitch, span) for pitch in range(128) for span in (skipped + runs(roll[:, pitch])).tolist())
    return sorted(Note(first * _STEP, stop * _STEP, pitch) for pitch, (first, stop) in spans)


def _means(rows: Floats, starts: Floats) -> Floats:
    firsts = starts.round().astype(int).clip(0, len(rows) - 1)
    means: Floats = np.add.reduceat(rows, firsts) / np.maximum(np.diff(firsts, append=len(rows)), 1)[:, None]
    return means
