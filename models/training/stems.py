"""Voices alone and music alone, for the separator to hear mixed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count, takewhile
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from models.lyrics.dictionary import usage
from models.lyrics.setting import set_words
from models.lyrics.words import read_words, syllable_count
from models.music.grid import Floats
from models.music.midi import parse_midi
from models.music.notes import Note
from models.music.timeline import Tempo, Timeline
from models.music.tracks import is_unpitched, sounding_notes
from models.preview.band import Excerpt, Played
from models.preview.soundfont import SoundFont
from models.singer.performance import Delivery, perform
from models.singer.phrase import SungPhrase
from models.singer.phrasing import phrases
from models.singer.voices import SHIPPED, shipped_voice

AUDIO = (".wav", ".flac", ".aif", ".aiff", ".mp3", ".ogg", ".opus")
_PIECE, _MOST_PIECES = 30, 6  # seconds; and how many are taken from a long file
_RATE = 32_000  # for what is made here
# General MIDI's keyboards, guitars (twice, as songs favour them), strings, brass, reeds, leads and pads.
_PROGRAMS = [*range(23), *range(24, 32), *range(24, 32), *range(40, 52), *range(56, 85), *range(88, 91)]


@dataclass(frozen=True)
class Stem:
    name: str  # pieces of one recording share it
    samples: NDArray[np.int16]  # [sample, channel]
    rate: int

    @property
    def folder(self) -> str:
        return self.name.partition("/")[0] if "/" in self.name else ""

    @classmethod
    def of(cls, name: str, samples: Floats, rate: int) -> "Stem":
        scaled = samples.reshape(len(samples), -1)[:, :2] * (32_000 / max(np.abs(samples).max(), 1e-3))
        return cls(name, scaled.astype(np.int16), rate)


def recorded(folder: Path, report: Callable[[str], None]) -> Iterator[Stem]:
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in AUDIO):
        name = path.relative_to(folder).as_posix()
        try:
            with soundfile.SoundFile(path) as file:
                piece = _PIECE * file.samplerate
                for start in range(0, file.frames, max(piece, file.frames // _MOST_PIECES + 1)):
                    file.seek(start)
                    if len(samples := file.read(piece, "float32")) > file.samplerate and np.abs(samples).max() > 0.01:
                        yield Stem.of(name, samples, file.samplerate)
        except soundfile.LibsndfileError as error:
            report(f"skipped the rest of {name}: {error.error_string}")


def rendered(folder: Path, chance: np.random.Generator, report: Callable[[str], None]) -> Iterator[Stem]:
    """A piece of each MIDI file, on random instruments of the folder's SoundFont."""
    paths, fonts = sorted(folder.rglob("*.mid")), sorted(folder.rglob("*.sf2"))
    if paths and not fonts:
        raise ValueError("has MIDI files, but no .sf2 file to play them with; add one")
    font = SoundFont(fonts[0], _RATE) if paths else None
    for path in paths:
        try:
            score = parse_midi(path.read_bytes())
        except ValueError as error:
            report(f"skipped {path.name}: {error}")
            continue
        seconds, notes = score.timeline.seconds, []
        first = chance.uniform(0, max(seconds(score.end) - _PIECE, 0))
        for track in score.tracks:
            program = None if is_unpitched(track) else int(chance.choice(_PROGRAMS))
            for note in sounding_notes(track):
                if 0 <= (start := seconds(note.start) - first) < _PIECE - 1:
                    end = min(seconds(note.end) - first, _PIECE - 1)
                    notes.append(Played(start, end, note.pitch, note.velocity, program))
        assert font
        yield Stem.of(
            path.relative_to(folder).as_posix(), np.concatenate(list(font.play(Excerpt(0, _PIECE, notes)))), _RATE
        )


def sung(lines: int, chance: np.random.Generator) -> Iterator[Stem]:
    for phrase, delivery in takewhile(lambda pair: pair[1].seed < lines, random_phrases(chance)):
        yield Stem.of(f"sung {delivery.seed}", perform(phrase, delivery), delivery.rate)


def random_phrases(chance: np.random.Generator) -> Iterator[tuple[SungPhrase, Delivery]]:
    """For our own singer: random words on random tunes, without end. The seed counts the lines."""
    known = sorted(word for word in usage() if word.isalpha())
    voices = [(shipped_voice(name), own.pitches) for name, own in SHIPPED.items()]
    for number in count():
        voice, pitches = voices[number % 3 == 0]  # mostly high, since recordings of women are scarce
        words = read_words(" ".join(chance.choice(known, 5)))
        lengths = chance.choice([0.5, 1, 1.5, 3], syllable_count(words), p=[0.45, 0.3, 0.15, 0.1]).tolist()
        walk = np.clip(
            chance.choice(pitches) + np.cumsum(chance.integers(-4, 5, len(lengths))), pitches[0], pitches[-1]
        )
        notes = [
            Note(2 + end - n, 2 + end, p) for end, n, p in zip(accumulate(lengths), lengths, walk.tolist(), strict=True)
        ]
        timeline = Timeline((Tempo(0, chance.uniform(0.3, 0.7)),))
        for _, phrase in phrases([set_words(words, notes, [1] * len(notes))], timeline):
            yield phrase, Delivery(voice, _RATE, chance.uniform(0.5, 2), number)
