"""MIDI files with lyric events. As the paper does with Lakh, the vocal is the track that the lyrics fall on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.melody.passage import Style
from models.music.accompaniment import Accompaniment
from models.music.midi import Score, Text, Track, parse_midi
from models.music.notes import Note
from models.music.swing import hear_swing
from models.music.timeline import Meter
from models.music.tracks import is_unpitched, sounding_notes
from models.music.vocal import top_line
from models.training.corpora.index import index_of
from models.training.corpora.underlay import underlay
from models.training.song import FEWEST_NOTES, Song, Sung, make_song

_NEAR = 0.15  # beats between a lyric and its note


def read(path: Path) -> Song:
    score = parse_midi(path.read_bytes())
    vocal = find_vocal(score)
    # "Song.2.mid" is another arrangement of "Song.mid", and must land in the same split.
    title = re.sub(r"[\W_]*\d+\W*$", "", path.stem) or path.stem
    return make_song("karaoke", path.stem, title, Style.POP, backing(score, vocal), sung_notes(score, vocal))


def read_songbook(path: Path) -> Song:
    row = index_of(path.parent.parent)[f"{path.parent.name}/{path.name}"]
    score = with_pickup(parse_midi(path.read_bytes()), float(row["pickup_quarters"]))
    sopranos = [track for track in score.tracks if "sop" in track.name.lower()]
    if not sopranos:
        raise ValueError("has no soprano")
    vocal = max(sopranos, key=lambda track: len(track.notes))
    melody = sung_notes(score, vocal) if row["english"] == "1" else [Sung(note) for note in top_line(vocal.notes)]
    return make_song("bloomfield-songbooks", path.stem, row["title"], Style.TRADITIONAL, backing(score, vocal), melody)


def with_pickup(score: Score, beats: float) -> Score:
    """For files whose first note, not their first barline, is at tick 0."""
    first, *later = score.timeline.meters
    beats %= first.bar_length
    if beats < 0.25 or (later and later[0].start <= beats):
        return score
    meters = (Meter(0, round(4 * beats), 16), replace(first, start=beats), *later)
    return replace(score, timeline=replace(score.timeline, meters=meters))


def backing(score: Score, vocal: Track) -> Accompaniment:
    others = [track for track in score.tracks if track is not vocal and not is_unpitched(track)]
    notes = [note for track in others for note in sounding_notes(track)]
    if not notes:
        raise ValueError("has no accompaniment")
    swing = hear_swing([note for track in score.tracks for note in track.notes], score.timeline.bars(score.end))
    return Accompaniment.played(notes, score.timeline, score.end, swing)


def find_vocal(score: Score) -> Track:
    def likeness(track: Track) -> float:
        # Notes without a lyric count against it, or a busy piano would win by covering every beat.
        matched = max((len(_pieces(top_line(track.notes), texts)) for texts in score.lyrics), default=0)
        return matched - 0.2 * (len(track.notes) - matched)

    pitched = [track for track in score.tracks if not is_unpitched(track)]
    if not pitched:
        raise ValueError("has only drums")
    return max(pitched, key=likeness)


def sung_notes(score: Score, vocal: Track) -> list[Sung]:
    notes = top_line(vocal.notes)
    pieces = max((_pieces(notes, texts) for texts in score.lyrics), key=len, default={})
    if len(pieces) < FEWEST_NOTES:
        raise ValueError("has no lyric events on its notes")
    # Where a stretch has no words, as in a solo, its notes are not a held syllable.
    sung = [i for i in range(len(notes)) if any(i - back in pieces for back in range(6))]
    return underlay([notes[i] for i in sung], {new: pieces[i] for new, i in enumerate(sung) if i in pieces})


def _pieces(notes: Sequence[Note], texts: Sequence[Text]) -> dict[int, str]:
    """Lyrics by note index, ending in "-" where the word goes on."""
    texts = [text for text in texts if not re.match(r"[@%\[]|\w:", text.text)]
    sung = [text.text for text in texts if re.search(r"\w", text.text)]
    # Karaoke files mark the ends of words, with spaces; scores mark their insides, with hyphens.
    spaced = sum(text != text.strip() for text in sung) > 0.25 * len(sung)
    starts = np.array([note.start for note in notes])
    pieces: dict[int, str] = {}
    for text, following in zip(texts, [*texts[1:], Text(0, " ")], strict=False):
        piece = re.sub(r"^\W*\d+\.|[/\\_‿~]", " ", text.text).strip()
        index = int(np.abs(starts - text.start).argmin())
        if not re.search(r"\w", piece) or abs(starts[index] - text.start) > _NEAR:
            continue
        if spaced and not re.search(r"[\s/\\,.;!?]", text.text[-1] + following.text[:1].replace(",", "")):
            piece += "-"
        pieces[index] = piece
    return pieces
