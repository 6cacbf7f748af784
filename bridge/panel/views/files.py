"""A take's files, of which some are only made once they are asked for."""

from pathlib import Path

import soundfile

from bridge.library import SUFFIXES, StoredJob
from bridge.panel.views.rolls import heard_under
from bridge.panel.views.sounds import write_preview
from bridge.requests.options import FORMATS
from bridge.settings import Settings
from bridge.work.exports import save_formats
from bridge.work.stored import melody_of, region_of
from models.editing.writing import write_whole
from models.errors import InputError, blaming


def made(settings: Settings, folder: Path, number: int, kind: str) -> Path:
    job = StoredJob.read(folder)
    if kind == "whole" and job.command == "edit" and "audio" in job.request:
        return _whole(job, number)
    if kind not in SUFFIXES:
        raise InputError("format", f"{kind[:80]!r} is not one that this take has; choose another")
    if (path := job.file(number, kind)).exists():
        return path
    if kind in FORMATS and job.file(number, "midi").exists():
        melody = melody_of(job, number)
        save_formats(job, number, [kind], melody.take, heard_under(melody), job.request.get("title"))
    elif kind == "preview" and job.file(number, "audio").exists():
        write_preview(settings, job, number)
    else:
        raise InputError("format", f"this take has no {kind}; choose another")
    return path


def _whole(job: StoredJob, number: int) -> Path:
    source, region, path = Path(job.request["audio"]), region_of(job, number), job.path / f"take-{number}.whole.wav"
    if not path.exists():
        samples, _ = soundfile.read(job.file(number, "audio"), always_2d=True)
        with blaming("audio", source.name):
            write_whole(source, samples, region, path, lambda _: None)
    return path
