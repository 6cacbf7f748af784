"""Reading what a request names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from bridge.requests.notes import MOST_LYRIC_CHARACTERS, MidiRequest, OwnMelody, OwnPulse, OwnWords, TimedRequest
from bridge.requests.options import is_audio
from models.errors import InputError, blaming
from models.lyrics.english import is_foreign
from models.lyrics.sheet import Stanza, TypedLine, read_sheet, read_stanzas
from models.music.inline import parse_meters, parse_notes, parse_tempos
from models.music.midi import Score, Track, parse_midi, within_limits
from models.music.selection import Selection
from models.music.timeline import Pulse, Timeline

MOST_MIDI_BYTES = 4_000_000
_MOST_LYRIC_BYTES = 4 * (MOST_LYRIC_CHARACTERS + 1)  # in UTF-8, with its mark
_TOO_MUCH_MIDI = f"is larger than the limit of {MOST_MIDI_BYTES:,} bytes; use a part of it"
_TOO_MANY_WORDS = f"has over {MOST_LYRIC_CHARACTERS:,} characters; use a part of the words"
_KEY_CONTEXT = 20  # seconds of audio to each side of a selection

Notify = Callable[[Sequence[str]], None]

# Another take of the same accompaniment need not parse it again.
_parse_midi = lru_cache(maxsize=4)(parse_midi)
_parse_selection = lru_cache(maxsize=1)(Selection.parse)


def read_selection(request: TimedRequest) -> Selection | None:
    return parse_selection(request.selection) if request.selection else None


def parse_selection(text: str) -> Selection:
    with blaming("selection", "it"):
        return _parse_selection(text)


def read_score(request: MidiRequest) -> Score:
    as_melody = isinstance(request, OwnMelody)
    if selection := read_selection(request):
        return score_of(selection, as_melody)
    if request.file:
        return score_in(request.file, request.subject, as_melody, read_pulse(request))
    timeline = typed_timeline(request)
    if not request.notes:
        return Score(timeline, [])
    with blaming("notes"):
        notes = parse_notes(request.notes)
        return within_limits(Score(timeline, [Track("Notes", 0, notes=notes)] if notes else []))


def score_in(path: Path, option: str, as_melody: bool, pulse: Pulse = None) -> Score:
    """Of a MIDI file, or of a recording."""
    if not is_audio(path):
        with blaming(option, path.name):
            return _parse_midi(_read(path, MOST_MIDI_BYTES, _TOO_MUCH_MIDI))
    # Imported here because only audio needs SciPy and ONNX.
    from models.recording import Piece, playing
    from models.transcribing import score_of_recording

    with playing(option, [Piece([path])]) as recording:
        return score_of_recording(recording, as_melody, pulse)


def score_beside(selection: Selection | None) -> Score | None:
    """Of what plays with the audio that is to be edited."""
    if not selection:
        return None
    others = selection.model_copy(update={"sounds": [s for s in selection.sounds if s.plain and not s.chosen]})
    with blaming("selection", "it"):
        score = selection.score(as_melody=False)
    return score if score.tracks else score_of(others, as_melody=False) if others.sounds else None


def score_of(selection: Selection, as_melody: bool) -> Score:
    with blaming("selection", "it"):
        score = selection.score(as_melody)
    if score.tracks:
        return score
    from models.recording import pieces_of, playing
    from models.transcribing import score_of_recording

    (start, end), around = selection.seconds_selected, 0 if as_melody else _KEY_CONTEXT
    with playing("selection", pieces_of(selection.sounds)) as recording:
        heard = score_of_recording(recording, as_melody, score.timeline, (max(start - around, 0), end + around))
    return replace(score, tracks=heard.tracks)


def read_pulse(request: TimedRequest) -> Pulse:
    if selection := read_selection(request):
        return selection.timeline
    timeline = typed_timeline(request)
    return timeline if request.tempo else timeline.meters[0] if request.meter else None


def typed_timeline(request: OwnPulse, usual: int = 120) -> Timeline:
    with blaming("tempo"):
        tempos = parse_tempos(request.tempo or str(usual))
    with blaming("meter"):
        return Timeline(tempos, parse_meters(request.meter or "4/4"))


def read_stanzas_of(request: OwnWords, notify: Notify) -> list[Stanza]:
    """Empty if the request has no words of its own."""
    text = read_lyrics_file(request.lyrics) if request.lyrics else request.lyrics_text
    stanzas = [] if text is None else read_stanzas(text)
    foreign = {line.text: None for stanza in stanzas for line in stanza.lines if is_foreign(line.words)}
    notify([f'"{text}" is not English, and is sounded out as if it were.' for text in foreign])
    return stanzas


def read_lyrics(request: OwnWords, notify: Notify) -> list[TypedLine]:
    return [line for stanza in read_stanzas_of(request, notify) for line in stanza.lines]


def read_lyrics_file(path: Path) -> str:
    with blaming("lyrics", path.name):
        try:
            data = _read(path, _MOST_LYRIC_BYTES, _TOO_MANY_WORDS)
            text = _within_limit(data.decode("utf-8-sig").replace("\r\n", "\n"))
        except UnicodeDecodeError:
            raise ValueError("is not plain UTF-8 text; save it again with that encoding") from None
    if text.startswith("{\\rtf") or "\0" in text:
        raise InputError("lyrics", f"{path.name} is not plain UTF-8 text; save it again as that")
    return text


def read_clip_words(request: TimedRequest) -> list[TypedLine]:
    """Those that a host with no lyric events keeps in the names of the melody's clips."""
    selection = read_selection(request)
    with blaming("selection", "the text of its clips"):
        text = _within_limit(selection.parted()[0].words) if selection else ""
    return read_sheet(text) if any(map(str.isalnum, text)) else []


def _within_limit(words: str) -> str:
    if len(words) > MOST_LYRIC_CHARACTERS:
        raise ValueError(_TOO_MANY_WORDS)
    return words


def _read(path: Path, most_bytes: int, too_large: str) -> bytes:
    try:
        if not path.is_file():
            raise ValueError(f"is not a file in {path.parent}; check the path")
        if path.stat().st_size > most_bytes:
            raise ValueError(too_large)
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror}); check the path and its permissions") from error
