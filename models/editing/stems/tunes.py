"""A new tune for the region, drafted or given, with its words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.drafting import draft_melody
from models.editing.engine import Task, Tools, too_many_words
from models.editing.stems.voicing import SECONDS
from models.errors import InputError
from models.hearing import Heard
from models.lyrics.setting import SetLine, notes_with_lyrics, with_notes
from models.lyrics.sheet import TypedLine
from models.lyrics.underlay import underlay
from models.music.grid import Floats
from models.music.midi import Score, Track
from models.music.notes import Note
from models.music.timeline import Timeline
from models.music.vocal import VocalPart
from models.songs.take import VOCAL_TRACK
from models.songs.wording import write_words

_USUAL_RANGE = 57, 76
_NARROWEST = 10  # semitones
_CONSONANTS = 0.1  # seconds that a line needs before its first note and after its last


@dataclass(frozen=True)
class Tune:
    lines: list[SetLine]
    timeline: Timeline  # of the notes; it starts with the song
    notices: Sequence[str] = ()

    @property
    def texts(self) -> list[str]:
        return [" ".join(word.text for word, _ in line) for line in self.lines]

    @property
    def score(self) -> Score:
        notes = [note for line in self.lines for note in notes_with_lyrics(line)]
        return Score(self.timeline, [Track(VOCAL_TRACK, 0, notes=notes)])

    def moved(self, timeline: Timeline, later: float, higher: int = 0) -> "Tune":
        """On another timeline, `later` by some seconds."""

        def move(note: Note) -> Note:
            start, end = (timeline.beat(self.timeline.seconds(beat) + later) for beat in (note.start, note.end))
            return replace(note, start=start, end=end, pitch=note.pitch + higher)

        return replace(self, lines=[with_notes(line, move) for line in self.lines], timeline=timeline)


def drafted(
    task: Task, tools: Tools, heard: Heard, lyrics: Sequence[TypedLine], sung: Floats, chance: np.random.Generator
) -> Tune:
    """`sung` are pitches that the singer has been heard on. With no lyrics, some are written."""
    region, timeline = task.context.region, heard.accompaniment.timeline
    earliest = timeline.beat(region.start / region.rate + _CONSONANTS)
    model, pitches = tools.melody_model(), task.wishes.pitches or _range(sung)
    task.context.working()
    try:
        take = draft_melody(model, heard, pitches, lyrics, chance, earliest=earliest)
    except InputError:
        raise too_many_words(lyrics, region) from None
    last = take.notes[-1]
    latest = max(timeline.beat(region.end / region.rate - _CONSONANTS), last.start + last.length / 2)
    take = replace(take, rows=[*take.rows[:-1], replace(take.rows[-1], note=replace(last, end=min(last.end, latest)))])
    if not lyrics:
        take = write_words(tools.lyric_writer(), take, task.wishes.words, chance, lambda _: task.context.working())
    return Tune(take.setting(), timeline)


def _range(sung: Floats) -> tuple[int, int]:
    if not len(sung):
        return _USUAL_RANGE
    lowest, highest = np.quantile(sung, (0.05, 0.95))
    lack = max(_NARROWEST - (highest - lowest), 0)
    return round(lowest - lack / 2), round(highest + lack / 2)


def given(task: Task, melody: Score, sung: Floats) -> Tune:
    """The notes that fall in the region. A melody that is no longer than the region may also start with it."""
    region, part, seconds = task.context.region, VocalPart.of(melody), melody.timeline.seconds
    start, end = region.start / region.rate, region.end / region.rate
    opens, closes = seconds(part.notes[0].start), seconds(part.notes[-1].start)
    later = start if opens < start - _CONSONANTS and closes < end - start else 0.0
    first, last = (melody.timeline.beat(second - later) for second in (start - _CONSONANTS / 2, end - _CONSONANTS))
    inside = [replace(note, end=min(note.end, last)) for note in part.notes if first <= note.start < last]
    if not inside:
        problem = f"its notes lie from {opens:.1f} to {closes:.1f} s, and none in the region"
        raise InputError("melody", f"{problem}; export it from the song's start or from the region's")
    texts = [text for text in part.texts if inside[0].start - 0.15 <= text.start < last]
    track = Track("Melody", 0, notes=inside, lyrics=[texts] * bool(texts))
    words = underlay(VocalPart.of(Score(melody.timeline, [track], track.lyrics)), melody.timeline, task.wishes.lyrics)
    octaves = round((np.median(sung) - np.median([note.pitch for note in inside])) / 12) if len(sung) else 0
    notices = [*words.notices, *["The melody starts with the region."] * bool(later)]
    notices += [f"The melody is moved by {12 * octaves:+} semitones to suit the singer."] * bool(octaves)
    return Tune(words.lines, melody.timeline, notices).moved(SECONDS if later else melody.timeline, later, 12 * octaves)
