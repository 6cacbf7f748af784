"""The pitch and the notes of one voice, by SwiftF0."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import ndimage
from swift_f0 import PitchResult, SwiftF0, concat, segment_notes

from models.music.grid import Bools, Floats
from models.music.notes import Note
from models.signals import SPEECH_RATE
from models.singer.spectrum import note_number
from models.threads import thread_count

_LOWEST, _HIGHEST = 65.0, 1400.0  # hertz
_SURE = 0.5
_FAINT = 32.0  # decibels under the loudest singing, where only echoes and spill are left
_STRAY = 2.0  # semitones
_SHORTEST_NOTE = 0.07  # seconds
_PIECE = 15 * SPEECH_RATE

_detector = cache(lambda: SwiftF0(threads=thread_count(), spin=False))


@dataclass(frozen=True)
class PitchTrack:
    """Times are seconds."""

    found: PitchResult

    @classmethod
    def of(cls, speech: Floats, working: Callable[[], None] = lambda: None) -> "PitchTrack":
        """`working` is called for each piece, and may raise to give up."""
        stream, pieces = _detector().stream(_LOWEST, _HIGHEST), []
        for first in range(0, len(speech), _PIECE):
            working()
            pieces.append(stream.push(speech[first : first + _PIECE], SPEECH_RATE))
        found = concat([*pieces, stream.flush()])
        loudest = found.loudness_db[found.confidence > _SURE].max(initial=-np.inf)
        found.confidence[found.loudness_db < loudest - _FAINT] = 0
        return cls(found)

    @cached_property
    def _sure(self) -> Bools:
        return self.found.confidence > _SURE

    def voiced(self, times: Floats) -> Bools:
        sure: Bools = np.interp(times, self.found.timestamps, self.found.confidence) > _SURE
        return sure

    def pitches(self, times: Floats) -> Floats:
        """MIDI note numbers, carried across what has no pitch. Something must be voiced."""
        moments, pitches = self.found.timestamps[self._sure], note_number(self.found.pitch_hz[self._sure])
        # For a frame or two the tracker may jump an octave, or to an instrument.
        steady = np.abs(pitches - ndimage.median_filter(pitches, 9, mode="nearest")) < _STRAY
        curve: Floats = np.interp(times, moments[steady], pitches[steady])
        return curve

    @cached_property
    def notes(self) -> list[Note]:
        """In seconds. A singer who is flat or sharp throughout is rounded as if in tune."""
        found = [note for note in segment_notes(self.found) if note.end - note.start >= _SHORTEST_NOTE]
        pitches = note_number(np.array([note.pitch_hz for note in found]))
        turns = np.exp(2j * np.pi * pitches) @ np.array([note.end - note.start for note in found])
        tuned = np.rint(pitches - np.angle(turns) / (2 * np.pi)).astype(int).tolist()
        return [Note(float(n.start), float(n.end), pitch) for n, pitch in zip(found, tuned, strict=True)]
