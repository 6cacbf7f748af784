"""Opening the audio that a request names, and finding its region. It needs no torch."""

from contextlib import ExitStack
from dataclasses import dataclass

from bridge.requests.audio import RegionRequest, check_region
from bridge.work.inputs import read_selection
from models.editing.region import Region
from models.errors import InputError
from models.music.selection import Selection
from models.recording import Piece, Recording, pieces_of, playing


@dataclass(frozen=True)
class Place:
    recording: Recording
    region: Region
    selection: Selection | None  # it starts and ends with the region
    vocal: Recording | None
    accompaniment: Recording | None

    @classmethod
    def opened(cls, request: RegionRequest, files: ExitStack) -> "Place":
        def named(option: str) -> Recording | None:
            path = getattr(request, option)
            return files.enter_context(playing(option, [Piece([path], request.offset)])) if path else None

        recording, start, end = named("audio"), request.start or 0, request.end or 0
        if selection := read_selection(request):
            if end:
                beat = selection.timeline.beat
                selection = selection.model_copy(update={"start": beat(start), "end": beat(end)})
            else:
                start, end = selection.seconds_selected
            check_region(start, end, "selection")
            recording = files.enter_context(playing("selection", chosen_pieces(selection, start, end)))
        assert recording
        return cls(recording, Region.of(recording, start, end), selection, named("vocal"), named("accompaniment"))


def chosen_pieces(selection: Selection, start: float, end: float) -> list[Piece]:
    """A clip that cannot be read matters only between these seconds."""
    if not (chosen := [sound for sound in selection.sounds if sound.chosen]):
        raise InputError("selection", "it has no audio to edit; select an audio clip, or a part of one")
    return pieces_of([s for s in chosen if s.plain or (s.start < end and s.start + s.length > start)] or chosen)
