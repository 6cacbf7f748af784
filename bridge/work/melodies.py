"""Reading a melody that a request names, with the harmony under it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bridge.requests.notes import BackedMelody, OwnMelody
from bridge.requests.options import is_audio
from bridge.work.inputs import read_clip_words, read_lyrics_file, read_score, read_selection, score_in, score_of
from models.errors import InputError
from models.hearing import Heard
from models.lyrics.sheet import TypedLine, read_sheet
from models.music.midi import Score
from models.music.vocal import vocal_track
from models.songs.backing import Corrections, hear_backing
from models.songs.reading import Existing, read_melody


@dataclass(frozen=True)
class Given:
    melody: Existing
    played: Score | None  # its accompaniment

    def heard(self, request: BackedMelody, bars: tuple[int, int] | None = None) -> Heard:
        typed = Corrections(request.backing_tracks, request.key, request.chords, request.sections)
        return hear_backing(self.melody, self.played, bars, typed)


def melody_in(
    request: OwnMelody, score: Score, with_words: bool = True, typed: list[TypedLine] | None = None
) -> Existing:
    sheet = []
    if with_words and not typed:
        typed = read_clip_words(request)
    if request.melody and with_words:
        with suppress(InputError):  # the text beside it counts only if it has the melody's own words
            sheet = read_sheet(read_lyrics_file(request.melody.with_suffix(".txt")))
    return read_melody(score, request.tracks, with_words, typed or (), sheet)


def read_given(request: BackedMelody, typed: list[TypedLine] | None = None) -> Given:
    """An accompaniment that is a MIDI file gives the tempo map, since a melody is often saved without one."""
    selection, path = read_selection(request), request.accompaniment
    played = score_in(path, "accompaniment", as_melody=False) if path and not is_audio(path) else None
    if selection:
        own, others = selection.parted()
        score = score_of(own, as_melody=True)
        played = played or (score_of(others, as_melody=False) if not path and others.is_sounding else None)
    elif played and request.melody:
        score = replace(score_in(request.melody, "melody", True, played.timeline), timeline=played.timeline)
    else:
        score = read_score(request)
        score = replace(score, timeline=played.timeline) if played and not (request.tempo or request.meter) else score
    if path and is_audio(path):
        played = score_in(path, "accompaniment", False, score.timeline)
    if not played and not selection and len(score.tracks) > 1:
        vocal = vocal_track(score, request.tracks)
        played = replace(score, tracks=[track for track in score.tracks if track is not vocal])
    return Given(melody_in(request, score, typed=typed), played and replace(played, timeline=score.timeline))
