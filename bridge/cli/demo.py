"""The demo's accompaniment: eight bars of a piano ballad in C major, with bass and quiet drums."""

from models.music.midi import Score, Track, midi_bytes
from models.music.notes import Note, parse_pitch
from models.music.timeline import Tempo, Timeline

THEME = "driving home at night"
_BPM = 88
# A bass note, then the piano's right hand, for each half bar.
_HARMONY = (
    "C2 G3 C4 E4", "C2 G3 C4 E4", "B1 G3 B3 D4", "B1 G3 B3 D4",
    "A1 A3 C4 E4", "A1 G3 C4 E4", "F1 A3 C4 F4", "F1 A3 C4 E4",
    "E2 G3 C4 E4", "E2 G3 C4 E4", "F2 A3 C4 F4", "D2 A3 D4 F4",
    "G1 G3 C4 D4", "G1 G3 B3 D4", "C2 G3 C4 E4", "C2 G3 C4 E4",
)  # fmt: skip
_KICK, _RIM, _HI_HAT = 36, 37, 42


def demo_accompaniment() -> bytes:
    piano, bass, drums = Track("Piano", 0), Track("Bass", 1, program=32), Track("Drums", 9)
    for half_bar, voicing in enumerate(_HARMONY):
        root, *chord = map(parse_pitch, voicing.split())
        beat = 2 * half_bar
        piano.notes += [Note(beat, beat + 0.95, pitch, 70) for pitch in chord]
        piano.notes += [Note(beat + 1, beat + 1.95, pitch, 60) for pitch in chord[1:]]
        piano.notes.append(Note(beat + 1.5, beat + 1.95, chord[0], 52))
        bass.notes += [Note(beat, beat + 1.45, root, 84), Note(beat + 1.5, beat + 1.95, root, 66)]
        drums.notes += [Note(beat, beat + 0.25, _KICK, 72), Note(beat + 1, beat + 1.25, _RIM, 64)]
        drums.notes += [Note(beat + i / 2, beat + i / 2 + 0.25, _HI_HAT, 48 - 14 * (i % 2)) for i in range(4)]
    return midi_bytes(Score(Timeline((Tempo(0, 60 / _BPM),)), [piano, bass, drums]))
