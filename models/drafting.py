"""Entry point: melodies for accompaniments and words for melodies, as takes that are ready to save."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.errors import InputError
from models.hearing import Heard
from models.lyrics.fit import Phrase
from models.lyrics.setting import SetLine, on_la, set_words
from models.lyrics.sheet import TypedLine
from models.lyrics.words import read_words
from models.lyrics.writer import LyricWriter, Wish, line_text
from models.melody.composer import Brief, Melody, compose
from models.melody.model import MelodyModel
from models.melody.rules import Kept, TooManySyllables
from models.music.grid import TICKS, Grid, to_ticks
from models.music.midi import Score, Track, midi_bytes
from models.music.notes import Note
from models.music.prosody import HOLD, split_lines
from models.music.timeline import Timeline
from models.music.vocal import VocalPart

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Take:
    notes: list[Note]  # as they sound, swing included
    melody: Melody  # the same notes on the straight grid
    grid: Grid
    timeline: Timeline
    resolution: int
    lines: Sequence[str] = ()

    def midi(self) -> bytes:
        return midi_bytes(Score(self.timeline, [Track("Songbridge vocal", 0, notes=self.notes)], [], self.resolution))

    def setting(self) -> list[SetLine]:
        """The words on their notes, or "la" if there are none."""
        spans = [self.notes[line.start : line.stop] for line in self.melody.lines]
        if not self.lines:
            return [on_la(notes) for notes in spans]
        return [
            set_words(read_words(text), notes, [int(note.lyric != HOLD) for note in notes])
            for text, notes in zip(self.lines, spans, strict=True)
        ]

    def with_words(self, lyrics: Sequence[str], lines: Sequence[str]) -> "Take":
        notes = [replace(note, lyric=lyric) for note, lyric in zip(self.notes, lyrics, strict=True)]
        melody = replace(self.melody, holds=np.array(lyrics) == HOLD)
        return replace(self, notes=notes, melody=melody, lines=lines)


def draft_melody(
    model: MelodyModel,
    heard: Heard,
    voice: tuple[int, int],
    lyrics: Sequence[TypedLine],
    chance: np.random.Generator,
    progress: Progress = lambda fraction: None,
    kept: Kept | None = None,
    earliest: float = 0,
) -> Take:
    """With `lyrics`, the melody is written for those words and carries them. No note starts before `earliest`."""
    accompaniment = heard.accompaniment
    brief = Brief(heard.bars, *voice, lines=[line.syllables for line in lyrics], kept=kept, earliest=to_ticks(earliest))
    try:
        melody = compose(model, accompaniment, brief, chance, progress)
    except TooManySyllables:
        place = f"bars {heard.bars[0].number}-{heard.bars[-1].number}"
        problem = f"{sum(map(len, brief.lines))} syllables in {len(lyrics)} lines cannot be sung in {place}"
        raise InputError("lyrics", f"{problem}; ask for more bars or use fewer words") from None
    rows = zip(melody.starts.tolist(), melody.ends.tolist(), melody.pitches.tolist(), strict=True)
    notes = [Note(start / TICKS, end / TICKS, pitch) for start, end, pitch in rows]
    if accompaniment.swing:
        notes = accompaniment.swing.apply(notes, accompaniment.bars)
    take = Take(notes, melody, accompaniment.grid, accompaniment.timeline, heard.resolution)
    if not lyrics:
        return take
    syllables = (lyric for line in lyrics for word in line.words for lyric in word.lyrics)
    return take.with_words([HOLD if hold else next(syllables) for hold in melody.holds], [line.text for line in lyrics])


def existing_melody(score: Score, tracks: Sequence[str] = ()) -> Take:
    """The user's own melody, with its timing as played."""
    part = VocalPart.of(score, tracks)
    holds = np.zeros(len(part.notes), dtype=bool)
    melody = Melody(part.starts, part.ends, part.pitches, holds, split_lines(part.starts, part.ends))
    return Take(part.notes, melody, part.grid, score.timeline, score.resolution)


def write_words(
    writer: LyricWriter,
    take: Take,
    wish: Wish,
    chance: np.random.Generator,
    progress: Progress = lambda fraction: None,
) -> Take:
    melody = take.melody
    phrases = [Phrase.of(melody.starts[n], melody.ends[n], melody.pitches[n], take.grid) for n in melody.lines]
    lines = writer.write(phrases, wish, chance, progress)
    lyrics = [lyric for phrase, words in zip(phrases, lines, strict=True) for lyric in phrase.lyrics(words)]
    return take.with_words(lyrics, [line_text(words) for words in lines])
