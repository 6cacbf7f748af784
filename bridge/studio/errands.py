"""For each heavy job, what is sent to the partner, and how its results become takes of this machine."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from bridge.daws.edits import Edited
from bridge.library import STEMS, SUFFIXES, JobFolder
from bridge.protocol import Message, Value
from bridge.requests.audio import ComposeRequest, EditRequest, SeparateRequest
from bridge.settings import Settings
from bridge.studio.parcels import Order, Part
from bridge.studio.partner import Unreachable
from bridge.work.edit_delivery import EditDelivery
from bridge.work.inputs import read_lyrics_file
from bridge.work.regions import Place
from bridge.work.reporting import Reporter
from bridge.work.takes import seed_of
from models.audio import open_recording
from models.editing.region import MARGIN, REACH, Region
from models.editing.writing import write_region
from models.errors import InputError, blaming
from models.files import atomically
from models.recording import REFERENCE_SECONDS, Piece, Recording, pieces_of, playing

# Those that stay here, or travel in another form.
HANDLED = {"out", "media", "no_clips", "lyrics", "selection", "offset"}
HANDLED |= {"audio", "vocal", "accompaniment", "melody", "reference"}
_VOCAL_CONTEXT = 30  # seconds to each side; a new backing is looked for much further away

Heavy = EditRequest | ComposeRequest | SeparateRequest
Files = Mapping[str, Path]  # by kind


class Errand(ABC):
    def __init__(self, request: Heavy, settings: Settings, reporter: Reporter, scratch: Path, files: ExitStack) -> None:
        self.request, self.settings, self.reporter, self.scratch, self.files = (
            request,
            settings,
            reporter,
            scratch,
            files,
        )
        self.choices: dict[str, Value] = {} if isinstance(request, SeparateRequest) else {"seed": seed_of(request)}
        options = {name: value for name, value in request.given.items() if name not in HANDLED} | self.choices
        if lyrics := getattr(request, "lyrics", None):
            options["lyrics_text"] = read_lyrics_file(lyrics)
        self.order, self.paths = Order(command=request.command, options=options), list[Path]()  # type: ignore[arg-type]
        self.made = 0  # takes

    @abstractmethod
    def pack(self) -> None:
        """Adds the job's files to its order."""

    @abstractmethod
    def take(self, values: Mapping[str, Value], files: Files) -> None:
        """Keeps one that has arrived."""

    @abstractmethod
    def finish(self, values: Mapping[str, Value], files: Files) -> dict[str, Value]:
        """From the partner's final reply to ours."""

    def _add(self, role: str, path: Path, section: str = "") -> None:
        self.order.parts.append(Part.of(role, path, section))
        self.paths.append(path)

    def _add_excerpt(self, role: str, recording: Recording, part: Region, subtype: str, section: str = "") -> None:
        path = self.scratch / f"{len(self.paths)}.wav"
        write_region(recording.at_rate(part.start, part.end, part.rate), part, subtype, path)
        self._add(role, path, section)


class SeparateErrand(Errand):
    def pack(self) -> None:
        assert self.request.file
        with blaming("audio", self.request.file.name):
            open_recording(self.request.file).close()
        self._add("audio", self.request.file)

    def take(self, values: Mapping[str, Value], files: Files) -> None:
        """It has none; the stems come with the final reply."""

    def finish(self, values: Mapping[str, Value], files: Files) -> dict[str, Value]:
        folder = JobFolder(self.settings.takes, self.request, {})
        for name in STEMS:
            _keep(files[name], folder.stem(name))
        return {"folder": str(folder.path), **folder.publish_stems(STEMS)}


class EditErrand(Errand):
    request: EditRequest

    def pack(self) -> None:
        request, place = self.request, Place.opened(self.request, self.files)
        self._delivery = EditDelivery(request, place, self.settings, self.reporter, self.reporter.check)
        region, rate = place.region, place.region.rate
        reach = round(rate * (MARGIN + (_VOCAL_CONTEXT if request.change == "vocal" else REACH)))
        part = Region(max(region.start - reach, 0), min(region.end + reach, place.recording.length), rate)
        self.order.offset = part.start / rate
        self.order.options |= {"start": f"{region.start / rate:.7f}", "end": f"{region.end / rate:.7f}"}
        recordings = {"audio": place.recording, "vocal": place.vocal, "accompaniment": place.accompaniment}
        for role, recording in recordings.items():
            if recording:
                self._add_excerpt(role, recording, part, recording.subtype)
        if selection := place.selection:
            self.order.selection = selection.model_copy(update={"sounds": []}).model_dump_json()
            if others := [sound for sound in selection.sounds if sound.plain and not sound.chosen]:
                try:
                    with playing("selection", pieces_of(others)) as beside:
                        self._add_excerpt("beside", beside, part, "PCM_16")
                except InputError:  # it is read only for its harmony, which many edits do not need
                    raise Unreachable("A clip on another track cannot be sent") from None
        if request.melody:
            if not request.melody.is_file():
                raise InputError(
                    "melody", f"{request.melody.name} is not a file in {request.melody.parent}; check the path"
                )
            self._add("melody", request.melody)

    def take(self, values: Mapping[str, Value], files: Files) -> None:
        self.made += 1
        self._delivery.deliver(
            self.made, Edited.read(lambda kind: files.get(kind, self.scratch / "none")), self.choices
        )

    def finish(self, values: Mapping[str, Value], files: Files) -> dict[str, Value]:
        assert self._delivery.folder
        return {**values, "folder": str(self._delivery.folder.path)}


class ComposeErrand(Errand):
    request: ComposeRequest
    _folder: JobFolder | None = None

    def pack(self) -> None:
        for section, path in self.request.reference.items():
            with playing("reference", [Piece([Path(path)])]) as recording:
                part = Region(0, min(recording.length, REFERENCE_SECONDS * recording.rate), recording.rate)
                self._add_excerpt("reference", recording, part, recording.subtype, section)

    def take(self, values: Mapping[str, Value], files: Files) -> None:
        if values["stage"] != "song":  # if the link then broke, its notes would be left without their sound
            return
        self.made += 1
        folder = self._folder = self._folder or JobFolder(self.settings.takes, self.request, self.choices)
        for kind in filter(files.__contains__, SUFFIXES):
            _keep(files[kind], folder.file(self.made, kind))
        self.reporter.send(Message("take", {"take": self.made, "stage": "song", **folder.publish(self.made)}))

    def finish(self, values: Mapping[str, Value], files: Files) -> dict[str, Value]:
        assert self._folder
        return {**values, "folder": str(self._folder.path)}


ERRANDS: dict[str, type[Errand]] = {"separate": SeparateErrand, "edit": EditErrand, "compose": ComposeErrand}


def _keep(arrived: Path, path: Path) -> None:
    with atomically(path) as partial:
        shutil.move(arrived, partial)
