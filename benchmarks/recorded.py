"""Beats, keys and chords heard in POP909's rendered piano parts, the arranger's chords, and PJS's sung notes."""

from pathlib import Path

import numpy as np

from benchmarks.hearing import triad
from benchmarks.windows import arguments, recordings
from models.arranging.harmonising import harmonise
from models.hearing import hear
from models.music.grid import Floats
from models.music.midi import parse_midi
from models.music.timeline import Timeline
from models.preview.band import Excerpt, Played
from models.preview.soundfont import SoundFont
from models.recording import Piece, playing
from models.signals import SPEECH_RATE, as_speech
from models.training.corpora import pop909
from models.transcribing import score_of_music, score_of_recording

SECONDS = 40
NEAR = 0.07  # seconds
PROGRAMS = (0, 4, 25, 27)  # two pianos and two guitars


def matched(wanted: Floats, found: Floats, near: float = NEAR) -> float:
    """The F-measure of two sets of moments."""
    close = np.abs(np.subtract.outer(wanted, found)) < near
    return 2 * min(close.any(axis=0).sum(), close.any(axis=1).sum()) / (len(wanted) + len(found))


def at(beat: float, timed: list) -> object:
    return [timed[0][1], *(value for start, value in timed if start <= beat)][-1]


def accompaniment(recording: pop909.Recording, font: SoundFont, program: int) -> list[float]:
    bars, seconds = recording.timeline.bars(2000), recording.timeline.seconds
    start = seconds(bars[recording.sections[0]].start) - 0.9
    piano = [(seconds(n.start) - start, seconds(n.end) - start, n) for n in recording.performance()["PIANO"]]
    notes = [Played(a, min(b, SECONDS), n.pitch, n.velocity, program) for a, b, n in piano if 0 <= a < SECONDS - 1]
    speech = as_speech(np.concatenate(list(font.play(Excerpt(0, SECONDS, notes)))), SPEECH_RATE)
    heard = hear(score_of_music(speech, 0, None)).accompaniment

    def moments(timeline: Timeline, beats: Floats, origin: float = 0) -> Floats:
        times = np.array([timeline.seconds(beat) for beat in beats]) - origin
        return times[(times > 0.5) & (times < SECONDS - 1)]

    beats, found = moments(recording.timeline, np.arange(2000), start), moments(heard.timeline, np.arange(200))
    # Twice or half the tempo is the same pulse, counted otherwise.
    readings = (found, found[::2], found[1::2], moments(heard.timeline, np.arange(0, 200, 0.5)))
    barlines = moments(recording.timeline, np.array([bar.start for bar in bars]), start)
    own_barlines = moments(heard.timeline, np.array([bar.start for bar in heard.bars]))
    chords, keys, middles = [], [], beats[:-1] + np.diff(beats) / 2
    annotated = recording.annotated_chords(), recording.annotated_keys()
    for middle in middles:
        change = [c for c in heard.changes if c.start <= heard.timeline.beat(middle)][-1]
        beat = recording.timeline.beat(start + middle)
        chord, key = at(beat, annotated[0]), at(beat, annotated[1])
        chords += [bool(change.chord) and triad(change.chord) == triad(chord)] if chord else []
        keys.append(change.key.do == key.do)
    pulse = max(matched(beats, reading) for reading in readings)
    return [matched(beats, found), pulse, matched(barlines, own_barlines), np.mean(chords), np.mean(keys)]


def harmonised(recording: pop909.Recording) -> float:
    """The share of sung beats on which the arranger, given the melody alone, has the annotated root and third."""
    tune, chords = recording.performance()["MELODY"], recording.annotated_chords()
    changes = harmonise(tune, recording.timeline, tune[0].start, tune[-1].end).changes
    beats = sorted({int(note.start) + 0.5 for note in tune})
    pairs = ((at(beat, chords), at(beat, [(change.start, change.chord) for change in changes])) for beat in beats)
    return float(np.mean([bool(own) and triad(own) == triad(wanted) for wanted, own in pairs if wanted]))


def melody(audio: Path, midi: Path) -> float:
    """The F-measure of notes that start within 0.12 s and have the written pitch, in any octave."""
    with playing("melody", [Piece([audio.absolute()])]) as recording:
        scores = parse_midi(midi.read_bytes()), score_of_recording(recording, as_melody=True)
    # Pitch classes lie 1000 s apart, so that only the same one can be near.
    return matched(
        *(np.array([s.timeline.seconds(n.start) + 1000 * (n.pitch % 12) for n in s.tracks[0].notes]) for s in scores),
        near=0.12,
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("soundfont", type=Path)
    parser.add_argument("pjs", type=Path, help="the PJS corpus")
    options = parser.parse_args()
    font, songs = SoundFont(options.soundfont, SPEECH_RATE), list(recordings(options.data, options.split))
    rows = [accompaniment(song, font, PROGRAMS[number % len(PROGRAMS)]) for number, song in enumerate(songs)]
    names = ("beats", "beats at any level", "barlines", "root and third", "key signature")
    print(f"{len(rows)} songs:", ", ".join(f"{n} {v:.2f}" for n, v in zip(names, np.mean(rows, axis=0), strict=True)))
    print(f"chords chosen for the melody alone: root and third {np.mean(list(map(harmonised, songs))):.2f}")
    files = sorted(options.pjs.glob("*.mid"))[options.split == "test" :: 2]
    notes = [melody(path.with_name(f"{path.stem}_song.opus"), path) for path in files]
    print(f"{len(notes)} melodies: notes {np.mean(notes):.2f}")


if __name__ == "__main__":
    main()
