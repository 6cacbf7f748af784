"""Handing over the takes of an edit, whichever machine made them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bridge.daws.edits import Edited, edit_clips, track_for
from bridge.library import JobFolder
from bridge.protocol import Message, Value
from bridge.requests.audio import EditRequest
from bridge.settings import Settings
from bridge.work.regions import Place
from bridge.work.reporting import Reporter
from models.editing.writing import write_region, write_whole
from models.errors import blaming
from models.files import write_atomically
from models.music.midi import midi_bytes


@dataclass
class EditDelivery:
    request: EditRequest
    place: Place
    settings: Settings
    reporter: Reporter
    working: Callable[[], None]
    folder: JobFolder | None = None  # made with the first take, so that what is refused leaves none behind

    def deliver(self, number: int, take: Edited, choices: Mapping[str, Value]) -> None:
        request, place, region = self.request, self.place, self.place.region
        source = None if request.offset else request.audio  # a part of a song cannot be built into the whole
        facts = {**choices, "first_sample": region.start, "sample_rate": region.rate}
        folder = self.folder = self.folder or JobFolder(self.settings.takes, request, facts)
        if take.lines:
            write_atomically(folder.file(number, "text"), "".join(f"{line}\n" for line in take.lines).encode())
        if take.score:
            write_atomically(folder.file(number, "midi"), midi_bytes(take.score))
        write_region(take.samples, region, place.recording.subtype, folder.file(number, "audio"))

        def build(path: Path) -> None:
            assert source
            with blaming("audio", source.name):
                write_whole(source, take.samples, region, path, lambda _: self.working())

        paths: dict[str, Value] = {**folder.publish(number, build if source else None)}
        if not (source and request.out):
            paths["start"] = f"{region.start / region.rate:.6f}"
        self.reporter.send(Message("take", {"take": number, "stage": "audio", **paths}))
        if place.selection and not request.no_clips:
            track = track_for(str(choices["source"]), request.change)
            clips = edit_clips(place.selection, place.recording, region, take, track, folder.clip_stem(number))
            self.reporter.send(Message("clips", {"take": number, **clips}))
