"""Small pieces of music for tests."""

import io
from dataclasses import replace

import mido

from models.music.chords import Chord
from models.music.midi import Score, Text, Track
from models.music.notes import Note
from models.music.timeline import Meter, Tempo, Timeline


def comping(symbols, bar_length=4.0, start=0.0):
    """A bass note and a block chord for each bar."""
    notes = []
    for bar, symbol in enumerate(symbols.split()):
        chord, beat = Chord.parse(symbol), start + bar * bar_length
        pitches = [36 + chord.root, *(60 + pitch_class for pitch_class in chord.pitch_classes)]
        notes += [Note(beat, beat + bar_length, pitch) for pitch in pitches]
    return notes


def score_of(*tracks, meters=((0, 4, 4),), bpm=100):
    tracks = [track if isinstance(track, Track) else Track("Piano", 0, notes=track) for track in tracks]
    return Score(Timeline((Tempo(0, 60 / bpm),), tuple(Meter(*meter) for meter in meters)), tracks)


def raw_midi(*tracks, resolution=480, kind=1):
    """Tracks of (beat, message), written by mido alone."""
    file = mido.MidiFile(type=kind, ticks_per_beat=resolution, charset="utf-8")
    for events in tracks:
        track, previous = file.add_track(), 0
        for beat, message in sorted(events, key=lambda event: event[0]):
            track.append(message.copy(time=round(beat * resolution) - previous))
            previous = round(beat * resolution)
    data = io.BytesIO()
    file.save(file=data)
    return data.getvalue()


def note_events(notes, channel=0):
    ends = [(note.end, mido.Message("note_on", channel=channel, note=note.pitch, velocity=0)) for note in notes]
    return ends + [(note.start, mido.Message("note_on", channel=channel, note=note.pitch)) for note in notes]


def sung(path):
    """The (pitch, lyric) of each note of a take, read by mido alone. A lyric counts only on its note's tick."""
    pairs, lyric = [], None
    for message in mido.MidiFile(path, charset="utf-8").tracks[-1]:
        lyric = None if message.time else lyric
        if message.type == "lyrics":
            lyric = message.text
        elif message.type == "note_on":
            pairs.append((message.note, lyric))
            lyric = None
    return pairs


def band(form="intro verse chorus verse chorus bridge chorus outro", markers=False, bpm=100):
    """A song whose choruses have drums and a busier piano. "chorus+2" is two semitones up."""
    charts = {
        "intro": "C Csus4 C Csus4", "verse": "C Am Em G C Am Dm G", "chorus": "F G C Am F G C C",
        "bridge": "Dm Em Bb Bb Dm Em F E", "outro": "F Fm C C", "solo": "Am F Am E",
    }  # fmt: skip
    piano, drums, names, start = [], [], [], 0
    for part in form.split():
        name, _, higher = part.partition("+")
        chords = [replace(note, pitch=note.pitch + int(higher or 0)) for note in comping(charts[name], start=start)]
        end = chords[-1].end
        if name == "chorus":
            chords = [replace(n, start=n.start + beat, end=n.start + beat + 1) for n in chords for beat in range(4)]
            drums += [Note(beat, beat + 0.25, 36 + 2 * (beat % 2)) for beat in range(int(start), int(end))]
        names.append(Text(start, name.capitalize()))
        piano, start = piano + chords, end
    score = score_of(piano, *[Track("Drums", 9, notes=drums)] * bool(drums), bpm=bpm)
    return replace(score, markers=names * markers)
