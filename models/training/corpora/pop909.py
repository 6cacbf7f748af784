"""POP909 with the bars and phrases of its hierarchical structure analysis."""

import math
import re
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from models.melody.passage import Style
from models.music.accompaniment import Accompaniment, ChordAt
from models.music.chords import Chord
from models.music.grid import Floats
from models.music.keys import Key
from models.music.midi import Score, parse_midi
from models.music.notes import Note
from models.music.swing import hear_swing
from models.music.timeline import Meter, Tempo, Timeline
from models.music.tracks import sounding_notes
from models.training.corpora.index import index_of
from models.training.song import Song, Sung, make_song

_INTRO_BARS = 8  # added before the analysis's first bar, which often comes after the first notes
_QUALITIES = {"hdim7": "m7b5", "minmaj7": "mmaj7", "maj6": "6"}


class Recording:
    """One song's files, on a grid of real beats and bars; the MIDI file's own ticks follow neither."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.row = index_of(folder.parent)[folder.name]
        self._beat_times = np.loadtxt(folder / "beat_midi.txt", usecols=0)
        phrases = re.findall(r"([A-Za-z])(\d+)", self._read("structure/human_label1.txt"))
        *starts, bars = accumulate((int(length) for _, length in phrases), initial=_INTRO_BARS)
        self.phrase_starts = np.array(starts)  # bars, from 0
        self.sections = [start for start, (letter, _) in zip(starts, phrases, strict=True) if letter.isupper()]
        self._written_chords = [row.split() for row in self._read("structure/finalized_chord.txt").splitlines()]
        beats_per_bar = sum(int(row[-1]) for row in self._written_chords) / (bars - _INTRO_BARS)
        meter = Meter(numerator=3 if abs(beats_per_bar - 3) < 0.3 else 4)
        self.timeline = Timeline((Tempo(0, float(np.median(np.diff(self._beat_times)))),), (meter,))
        self._first_beat = _INTRO_BARS * meter.bar_length

    @property
    def aligned(self) -> bool:
        """Whether one offset lays the analysis over the whole performance."""
        return float(self.row["structure_match"]) >= 0.9

    def performance(self) -> dict[str, list[Note]]:
        score = parse_midi((self.folder / f"{self.folder.name}.mid").read_bytes())
        return {track.name: self._on_grid(sounding_notes(track), score) for track in score.tracks}

    def annotated_chords(self) -> list[ChordAt]:
        rows = [row.split() for row in self._read("chord_midi.txt").splitlines()]
        beats = self._beats(np.array([float(row[0]) for row in rows]))
        return [(round(4 * beat) / 4, _chord(row[2])) for beat, row in zip(beats.tolist(), rows, strict=True)]

    def annotated_keys(self) -> list[tuple[float, Key]]:
        rows = [row.split() for row in self._read("key_audio.txt").splitlines()]
        beats = self._beats(np.array([float(row[0]) for row in rows]))
        return [(beat, Key.parse(row[2])) for beat, row in zip(beats.tolist(), rows, strict=True)]

    def lead_sheet(self) -> tuple[list[Note], list[ChordAt]]:
        """The analysis's own melody and chords, which always share its grid."""
        pitches, sixteenths = np.loadtxt(self.folder / "structure/melody.txt", dtype=int).T.tolist()
        times = list(accumulate((length / 4 for length in sixteenths), initial=self._first_beat))
        starts = accumulate((int(row[-1]) for row in self._written_chords), initial=self._first_beat)
        return (
            [Note(times[i], times[i + 1], pitch) for i, pitch in enumerate(pitches) if pitch],
            [(start, _chord(row[0])) for start, row in zip(starts, self._written_chords, strict=False)],
        )

    def _on_grid(self, notes: list[Note], score: Score) -> list[Note]:
        seconds = score.timeline.seconds
        beats = self._beats(np.array([(seconds(note.start), seconds(note.end)) for note in notes])).tolist()
        moved = [replace(note, start=start, end=end) for note, (start, end) in zip(notes, beats, strict=True)]
        return [note for note in moved if note.start >= 0 and note.end > note.start]

    def _beats(self, seconds: Floats) -> Floats:
        beats: Floats = np.interp(seconds, self._beat_times, np.arange(len(self._beat_times)))
        return beats + self._first_beat - int(self.row["structure_offset"]) / 4

    def _read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8").strip()


def _chord(label: str) -> Chord | None:
    root, _, quality = re.split(r"[/(\x01]", label)[0].partition(":")
    return None if root == "N" else Chord.parse(f"{root}:{_QUALITIES.get(quality, quality)}")


def read(folder: Path) -> Song:
    recording = Recording(folder)
    timeline = recording.timeline
    if recording.aligned:
        tracks = recording.performance()
        melody, piano = tracks["MELODY"], tracks["PIANO"]
        end = math.ceil(max(note.end for note in melody + piano))
        accompaniment = Accompaniment.played(piano, timeline, end, hear_swing(piano + melody, timeline.bars(end)))
    else:
        melody, chords = recording.lead_sheet()
        accompaniment = Accompaniment.written(chords, timeline, melody[-1].end + 4)
    sung = [Sung(note) for note in melody]
    return make_song("pop909", folder.name, recording.row["name"], Style.POP, accompaniment, sung, recording.sections)
