"""Entry point: a recording as a score, so that it can stand wherever a MIDI file does."""

from collections.abc import Sequence

import numpy as np

from models.errors import InputError, blaming
from models.music.grid import Floats
from models.music.midi import Score, Track, within_limits
from models.music.notes import Note
from models.music.timeline import Pulse, Timeline
from models.recording import Recording
from models.signals import SILENT, SPEECH_RATE, as_speech, power
from models.transcription.beats import timeline_of_melody, timeline_of_music
from models.transcription.features import Features
from models.transcription.pitch import PitchTrack
from models.transcription.reduction import reduced

MOST_MINUTES = 15
_GAP = 0.12  # seconds between sung notes that are only a consonant or a glide


def check_duration(option: str, seconds: float) -> None:
    if seconds > 60 * MOST_MINUTES:
        raise InputError(option, f"it is longer than {MOST_MINUTES} minutes; use a part of it")


def score_of_recording(
    recording: Recording, as_melody: bool, pulse: Pulse = None, seconds: tuple[float, float] | None = None
) -> Score:
    """On the recording's own timeline, though only some `seconds` of it are heard."""
    start, end = seconds or (0, recording.length / recording.rate)
    check_duration(recording.option, end - start)
    speech = recording.speech(start, end)
    if power(speech) < SILENT:
        raise InputError(recording.option, "it is silent; check that the right tracks were exported")
    speech = as_speech(speech[:, None], SPEECH_RATE)
    if as_melody:
        score = score_of_melody(PitchTrack.of(speech).notes, start, pulse)
    else:
        score = score_of_music(speech, start, pulse)
    if not score.tracks:
        wanted = "a voice alone, sung or hummed" if as_melody else "music with chords or a bass line"
        raise InputError(recording.option, f"no notes were heard in it; give a recording of {wanted}")
    with blaming(recording.option, "it"):
        return within_limits(score)


def score_of_music(speech: Floats, start: float, pulse: Pulse) -> Score:
    """Of music that begins `start` seconds into the song. It has no tracks if no pitch is heard."""
    features = Features(speech)
    timeline = pulse if isinstance(pulse, Timeline) else timeline_of_music(features, start, pulse)
    notes = reduced(features, start, timeline)
    return Score(timeline, [Track("Recording", 0, notes=notes)] * bool(notes))


def score_of_melody(sung: Sequence[Note], start: float, pulse: Pulse) -> Score:
    """As `score_of_music`, from notes in seconds. They keep their timing."""
    if not sung:
        return Score(pulse if isinstance(pulse, Timeline) else Timeline(), [])
    timeline = pulse if isinstance(pulse, Timeline) else timeline_of_melody(sung, start, pulse)
    notes = []
    for note, following in zip(sung, [*(note.start for note in sung[1:]), np.inf], strict=True):
        end = following if following - note.end < _GAP else note.end
        notes.append(Note(timeline.beat(start + note.start), timeline.beat(start + end), note.pitch))
    return Score(timeline, [Track("Melody", 0, notes=notes)])
