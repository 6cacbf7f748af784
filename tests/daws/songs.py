"""What the tests of all three hosts put into a project, and what they expect back."""

import json

import numpy as np
import soundfile

from models.music.selection import Selection
from tests import recordings
from tests.making import comping

VOCAL, GUIDE = "Songbridge vocal", "Songbridge guide"
WORDS = "Oh, Zoë's café / I'm on my way"
SYLLABLES = ["Oh", "Zo-", "ë's", "ca-", "fé", "I'm", "on", "my", "way"]
TUNE = [(0, 1, 64), (1, 1, 65), (2, 1, 67), (3, 0.5, 69), (4, 2, 67)]


def chords(symbols):
    """The start, length and pitch of each note."""
    return [(note.start, note.length, note.pitch) for note in comping(symbols)]


def crowded():
    """20,000 notes in 16 bars."""
    return [(index * 64 / 20_000, 0.01, (48, 52, 55)[index % 3] + 12 * (index // 3 % 3)) for index in range(20_000)]


def seconds(beat):
    """At 100 BPM, and 140 from beat 12."""
    return min(beat, 12) * 0.6 + max(beat - 12, 0) * 60 / 140


def lua(value):
    if isinstance(value, list | tuple):
        return "{" + ",".join(map(lua, value)) + "}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def last_request(settings):
    newest = max(settings.takes.glob("*/request.json"), key=lambda path: path.stat().st_mtime_ns)
    return json.loads(newest.read_text(encoding="utf-8"))["request"]


def heard(settings):
    """The score that the daemon made of the last selection."""
    return Selection.parse(last_request(settings)["selection"]).score(as_melody=False)


def onsets(track):
    return [(round(note.start, 3), note.pitch) for note in track.notes]


def assert_sings(path, clip_seconds, notes):
    """The guide, placed at `clip_seconds`, has each (seconds, pitch) just after that time, and no voice long before."""
    sound, rate = soundfile.read(path)
    for seconds, pitch in notes:
        start = round((seconds + 0.05 - clip_seconds) * rate)
        piece = sound[start : start + rate // 25]
        lags = np.arange(*(round(rate / (440 * 2 ** ((pitch + step - 69) / 12))) for step in (5, -5)))
        period = lags[np.argmin([np.mean((piece[lag:] - piece[:-lag]) ** 2) for lag in lags])]
        assert abs(69 + 12 * np.log2(rate / period / 440) - pitch) < 1
    first_loud = clip_seconds + np.argmax(np.abs(sound) > 0.05) / rate
    assert -0.25 < first_loud - notes[0][0] < 0.07


NEW_WORDS = "I run along the river"
OLD_WORDS = recordings.LINES[1][0]


def sung_file(folder):
    """Twelve seconds at 100 BPM. Its first line lies in its first eight beats."""
    return recordings.saved(folder / "Zoë's vocal.wav", recordings.part(recordings.vocal(), 0, 12), "PCM_24")


def assert_one_word_changed(path, first_beat, gain=1):
    """In an edit of the sung file that starts at that beat of it."""
    new = recordings.read(path)
    old = gain * recordings.vocal()[round(first_beat * recordings.BEAT * recordings.RATE) :][: len(new)]
    changed = first_beat + np.flatnonzero(np.abs(new - old) > 1e-5) / recordings.RATE / recordings.BEAT
    assert 1.5 < changed[0] < 2 and 2.8 < changed[-1] < 3.2
