"""A sung part: which track it is, and its notes one at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import mean

import numpy as np

from models.errors import InputError
from models.music.grid import Grid, Ints, to_ticks
from models.music.midi import Score, Text, Track
from models.music.notes import Note
from models.music.swing import Swing, hear_swing
from models.music.tracks import choose_tracks, is_unpitched, numbered, without_keyswitches

MOST_NOTES = 10_000
_TOGETHER = 0.08  # beats between the notes of a played chord
_STUCK = 8  # beats; a note held longer does not hide those under it
_NEAR = 0.15  # beats between a lyric and its note
_TEXT_SHARE = 0.4  # of the notes that plain text events must fall on to be taken as words
_VOCAL_NAME = re.compile(r"vocal|voice|vox|melody|topline", re.IGNORECASE)


@dataclass(frozen=True)
class VocalPart:
    notes: list[Note]  # as played
    starts: Ints  # ticks, quantised and without swing
    ends: Ints
    pitches: Ints
    grid: Grid
    texts: list[Text]  # its lyric events
    swing: Swing | None = None
    is_ours: bool = False  # so its lyric events are known to mark the words that go on

    @classmethod
    def of(cls, score: Score, tracks: Sequence[str] = (), swing: Swing | None = None) -> "VocalPart":
        """`swing` is the melody's, if that is known."""
        track = vocal_track(score, tracks)
        notes = top_line(without_keyswitches(track.notes))
        if not 0 < len(notes) <= MOST_NOTES:
            raise InputError("melody", f"it has {len(notes):,} notes to sing; give a melody of 1 to {MOST_NOTES:,}")
        bars = score.timeline.bars(notes[-1].end + 1)
        grid, swing = Grid.of(bars), swing or hear_swing(notes, bars)
        straight = swing.remove(notes, bars) if swing else notes
        starts = grid.snap(np.array([note.start for note in straight]))
        ends = np.maximum([to_ticks(note.end) for note in straight], starts + 1)
        pitches = np.array([note.pitch for note in notes])
        return cls(
            notes, starts, ends, pitches, grid, lyrics_of(track, score), swing, track.name.startswith("Songbridge")
        )


def top_line(notes: Sequence[Note]) -> list[Note]:
    """Keep the highest note of each chord, drop what is played under a held note, and end each by the next."""
    line: list[Note] = []
    for note in sorted(note for note in notes if note.length > 0):
        if line and note.start - line[-1].start <= _TOGETHER:
            if note.pitch > line[-1].pitch:
                line[-1] = replace(note, lyric=note.lyric or line[-1].lyric)
        elif not (line and note.pitch < line[-1].pitch and note.end <= line[-1].end and line[-1].length <= _STUCK):
            line.append(note)
    return [replace(note, end=min(note.end, after.start)) for note, after in pairwise(line)] + line[-1:]


def nearest_notes(texts: Sequence[Text], notes: Sequence[Note]) -> list[int]:
    starts = np.array([note.start for note in notes])
    nearest: list[int] = np.searchsorted((starts[1:] + starts[:-1]) / 2, [text.start for text in texts]).tolist()
    return nearest


def is_on(text: Text, note: Note) -> bool:
    return abs(text.start - note.start) <= _NEAR


def lyrics_of(track: Track, score: Score) -> list[Text]:
    """The track's own lyric events, or else the run of events that falls on most of its notes."""
    notes = top_line(track.notes)

    def claim(texts: list[Text]) -> float:
        count = _worded_notes(texts, notes)
        if not texts[0].is_lyric:
            return count * (count >= max(_TEXT_SHARE * len(notes), 4))
        # One line an event falls on few notes, and events that were not quantised with their notes on none.
        is_own = any(texts is own for own in track.lyrics) and any(re.search(r"\w", text.text) for text in texts)
        return 2 * count + 1 if is_own else count

    return max([[], *score.lyrics], key=lambda texts: claim(texts) if texts else 0)


def most_worded(tracks: Sequence[Track], score: Score) -> Track:
    """As the paper does with Lakh, the vocal is the track that the lyrics fall on. In a choir it is the highest."""

    lyrics = {track: lyrics_of(track, score) for track in tracks}

    def likeness(track: Track) -> float:
        # Notes without a lyric count against it, or a busy piano would win by covering every beat.
        worded = _worded_notes(lyrics[track], top_line(track.notes))
        return worded - 0.2 * (len(track.notes) - worded) if worded else -np.inf

    def rank(track: Track) -> tuple[bool, float]:
        owns_words = any(texts is lyrics[track] for texts in track.lyrics)
        return owns_words, mean(note.pitch for note in track.notes)

    scores = list(map(likeness, tracks))
    near_best = max(scores) - 0.2 * abs(max(scores))
    return max((track for track, own in zip(tracks, scores, strict=True) if own >= near_best), key=rank)


def _worded_notes(texts: Sequence[Text], notes: Sequence[Note]) -> int:
    placed = zip(texts, nearest_notes(texts, notes), strict=True) if notes else []
    return len({index for text, index in placed if is_on(text, notes[index]) and re.search(r"\w", text.text)})


def vocal_track(score: Score, wanted: Sequence[str]) -> Track:
    if wanted:
        found = choose_tracks(score.tracks, wanted)
    else:
        pitched = [track for track in score.tracks if not is_unpitched(track)] or score.tracks
        found = [track for track in pitched if _VOCAL_NAME.search(track.name)] or pitched
        if len(found) > 1 and lyrics_of(worded := most_worded(found, score), score):
            return worded
    if len(found) > 1:
        raise InputError(
            "tracks", f"several tracks could be the melody; name one of {', '.join(numbered(score.tracks))}"
        )
    return found[0]
