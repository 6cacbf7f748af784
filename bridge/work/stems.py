"""The job that separates a recording."""

from bridge.library import STEMS, JobFolder
from bridge.protocol import Value
from bridge.requests.audio import AudioRequest, SeparateRequest
from bridge.settings import Settings
from bridge.work.reporting import Reporter
from models.audio import open_recording
from models.device import choose_device
from models.errors import blaming
from models.separating import Split, find_split, separate
from models.separation import demucs


def chosen_split(request: AudioRequest, settings: Settings, reporter: Reporter) -> Split:
    split = find_split(request.separator, choose_device(settings.device))
    reporter.notify([demucs.TERMS] * (request.separator == demucs.NAME))
    return split


def separate_stems(request: SeparateRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Returns what the final reply reports."""
    assert request.audio
    with blaming("audio", request.audio.name), open_recording(request.audio) as recording:
        split = chosen_split(request, settings, reporter)
        folder = JobFolder(settings.takes, request, {})
        vocal, accompaniment = (folder.stem(name) for name in STEMS)
        separate(recording, split, vocal, accompaniment, reporter.part(0, 1, "Separating the vocal"))
    return {"folder": str(folder.path), **folder.publish_stems(STEMS)}
