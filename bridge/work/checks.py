"""Refusing input that is missing, unreadable or past a limit, before a job waits seconds for torch."""

from pathlib import Path

from bridge.requests.audio import AudioRequest
from bridge.requests.notes import MidiRequest, OwnWords, Request, TimedRequest
from bridge.requests.options import is_audio
from bridge.work.inputs import read_score, read_selection, read_stanzas_of, score_in
from models.audio import open_recording
from models.errors import blaming
from models.hearing import check_bars


def check_inputs(request: Request) -> None:
    """Raises InputError. It reads only what is quick to read again."""
    if bars := getattr(request, "bars", None):
        check_bars(*bars)
    if isinstance(request, TimedRequest):
        read_selection(request)
    if isinstance(request, MidiRequest) and request.notes:
        read_score(request)
    for option in ("accompaniment", "melody", "audio", "vocal"):
        if path := getattr(request, option, None):
            _check_file(path, option, gives_notes=option == "melody" or not isinstance(request, AudioRequest))
    if isinstance(request, OwnWords):
        read_stanzas_of(request, lambda notices: None)


def _check_file(path: Path, option: str, gives_notes: bool) -> None:
    if gives_notes and not is_audio(path):
        score_in(path, option, as_melody=False)
        return
    with blaming(option, path.name), open_recording(path) as file:
        seconds = file.frames / file.samplerate
    if gives_notes:
        from models.transcribing import check_duration  # SciPy is slow to import

        check_duration(option, seconds)
