"""The job that writes a melody in other programs' formats. It needs no torch."""

from collections.abc import Sequence
from dataclasses import replace

from bridge.library import JobFolder, StoredJob
from bridge.protocol import Message, Value
from bridge.requests.notes import ExportRequest
from bridge.settings import Settings
from bridge.work.inputs import read_lyrics
from bridge.work.melodies import read_given
from bridge.work.reporting import Reporter, report_heard
from models.exporting import exported
from models.files import write_atomically
from models.hearing import Heard
from models.songs.take import Take


def save_formats(
    folder: JobFolder | StoredJob,
    number: int,
    formats: Sequence[str],
    take: Take,
    heard: Heard | None,
    title: str | None,
) -> None:
    for name in formats:
        data = exported(name, take, heard, title or (take.lines[0] if take.lines else "Melody"))
        write_atomically(folder.file(number, name), data)


def export_melody(request: ExportRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    given = read_given(request, read_lyrics(request, reporter.notify))
    reporter.notify(given.melody.notices)
    take, heard = given.melody.take, None
    if "musicxml" in request.formats:
        report_heard(heard := given.heard(request), reporter)
        take = replace(take, sections=heard.form.sections)
    folder = JobFolder(settings.takes, request, {})
    for name in request.formats:
        reporter.check()
        save_formats(folder, 1, [name], take, heard, request.title)
    reporter.send(Message("take", {"take": 1, "stage": "export", **folder.publish(1)}))
    return {"takes": 1, "folder": str(folder.path), "exported": str(request.out or folder.path)}
