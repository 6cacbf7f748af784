"""What the takes of the library hold, and what they were made from. It needs no torch."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import soundfile

from bridge.library import EARLY_NOTES, StoredJob
from bridge.requests.notes import ExportRequest
from bridge.requests.options import is_audio
from bridge.work.inputs import parse_selection
from bridge.work.melodies import read_given
from bridge.work.regions import chosen_pieces
from models.editing.region import Region
from models.errors import InputError
from models.recording import Piece, Recording, playing
from models.songs.reading import Existing


def origin_of(job: StoredJob) -> StoredJob:
    """The job that began the line of reworks which led to this one."""
    with suppress(InputError):  # the user may have deleted it
        while parent := parent_of(job):
            job = StoredJob.read(parent)
    return job


def parent_of(job: StoredJob) -> Path | None:
    folder = Path(job.request.get("melody", "")).parent
    return folder if job.command != "edit" and folder.parent == job.path.parent else None


def is_on_a_recording(job: StoredJob) -> bool:
    """Then its beats are those that were heard, and it is its seconds that a DAW shares."""
    request = origin_of(job).request
    return is_audio(Path(request.get("accompaniment") or request.get("melody") or ""))


def notes_file(job: StoredJob, number: int) -> Path:
    path = job.file(number, "midi")
    return path if path.exists() else job.path / f"take-{number}{EARLY_NOTES}"


def melody_of(job: StoredJob, number: int) -> Existing:
    return read_given(ExportRequest.parse({"melody": notes_file(job, number)})).melody


def region_of(job: StoredJob, number: int) -> Region:
    if not (path := job.file(number, "audio")).exists():
        raise InputError("take", f"{job.path.name} has no take {number}; choose another")
    first = job.request["first_sample"]
    return Region(first, first + soundfile.info(path).frames, job.request["sample_rate"])


def unedited(job: StoredJob, region: Region) -> AbstractContextManager[Recording]:
    """The audio that an edit was made from, which may since have gone."""
    return audio_named(job.request, (region.start / region.rate, region.end / region.rate))


def audio_named(
    options: Mapping[str, Any], seconds: tuple[float, float] | None = None
) -> AbstractContextManager[Recording]:
    """That of a request's selection or file. Clips must be readable between those `seconds`, or the selected ones."""
    if text := options.get("selection"):
        selection = parse_selection(text)
        return playing("audio", chosen_pieces(selection, *seconds or selection.seconds_selected))
    return playing("audio", [Piece([Path(options["audio"])], options.get("offset", 0))])
