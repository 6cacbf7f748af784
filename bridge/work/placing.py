"""The job that gives a DAW a take that was made earlier, perhaps for another tempo or sample rate."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bridge.daws.clips import HARMONY_TRACKS, Placement
from bridge.daws.edits import WHOLE_TRACK, Edited, edit_clips, track_for
from bridge.library import CLIP_PREFIX, StoredJob, clip_stem
from bridge.protocol import Message, Value
from bridge.requests.notes import PlaceRequest
from bridge.settings import Settings
from bridge.work.inputs import parse_selection
from bridge.work.reporting import Reporter
from bridge.work.stored import is_on_a_recording, melody_of, region_of, unedited
from bridge.work.takes import named_voice
from models.errors import InputError
from models.lyrics.setting import SetLine, with_notes
from models.melody.passage import PICKUP
from models.music.grid import TICKS
from models.music.selection import Selection, Sound
from models.singer.memory import PhraseMemory
from models.singer.performance import Delivery
from models.singer.voices import suited_to
from models.singing import check_length, sing
from models.songs.backing import bars_of

_NEAR = 2e-3  # seconds


def place_take(request: PlaceRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    job, selection = StoredJob.read(request.folder), parse_selection(request.selection)
    stem = clip_stem(job.path, request.take, request.media)
    stem = stem.with_name(f"{stem.name}_{secrets.token_hex(2)}")  # the project may be playing an earlier copy
    if job.command == "edit":
        clips = _edit(job, request.take, selection, stem)
    else:
        clips = _melody(job, request, selection, stem, settings, reporter)
    reporter.send(Message("clips", {"take": request.take, **clips}))
    return {"takes": 1}


def _melody(
    job: StoredJob, request: PlaceRequest, selection: Selection, stem: Path, settings: Settings, reporter: Reporter
) -> dict[str, Value]:
    melody, timeline = melody_of(job, request.take), selection.timeline
    take, bars, by_seconds = melody.take, bars_of(melody), is_on_a_recording(job)

    def moved(beat: float) -> float:
        return timeline.beat(take.timeline.seconds(beat)) if by_seconds else beat

    lines, start, end = [_moved(line, moved) for line in take.setting()], moved(bars[0].start), moved(bars[-1].end)
    first, last = min(moved(take.notes[0].start) + PICKUP / TICKS, start), max(moved(take.notes[-1].end), end)
    span = selection.model_copy(update={"start": start, "end": end})
    placement, tracks = Placement.around(span, timeline, first, last, PICKUP / TICKS), dict[str, Value]()
    tracks |= HARMONY_TRACKS if job.command == "harmony" else {}
    if job.request.get("no_sing"):
        return placement.clips(lines, True, None, stem) | tracks
    check_length(timeline, last, "take", "speed the project up")
    name = voice if isinstance(voice := job.request.get("voice"), str) else suited_to(take.melody.pitches.tolist())
    delivery = Delivery(named_voice(name, settings, reporter), request.sample_rate, job.request["expression"], 0)
    with TemporaryDirectory() as scratch:
        guide, progress = Path(scratch) / "guide.wav", reporter.part(0, 1, "Singing it at the project's tempo")
        sing(lines, timeline, delivery, PhraseMemory(settings.phrases), guide, progress)
        return placement.clips(lines, True, guide, stem) | tracks


def _moved(line: SetLine, moved: Callable[[float], float]) -> SetLine:
    return with_notes(line, lambda note: replace(note, start=moved(note.start), end=moved(note.end)))


def _edit(job: StoredJob, number: int, selection: Selection, stem: Path) -> dict[str, Value]:
    region, track = region_of(job, number), track_for(job.request["source"], job.request["change"])
    start, end = region.start / region.rate, region.end / region.rate
    if "selection" not in job.request:
        track = track or WHOLE_TRACK
    elif not _is_unmoved(parse_selection(job.request["selection"]), selection, start, end):
        raise InputError("take", "the audio that it was made from has moved or gone, so nothing was written; edit anew")
    span = selection.model_copy(update={"start": selection.timeline.beat(start), "end": selection.timeline.beat(end)})
    with unedited(job, region) as old:
        return edit_clips(span, old, region, Edited.read(partial(job.file, number)), track, stem)


def _is_unmoved(then: Selection, now: Selection, start: float, end: float) -> bool:
    """All the old audio that touched the region lies as it did, or else an earlier take has replaced it."""

    def touching(selection: Selection) -> list[Sound]:
        return [
            s for s in selection.sounds if s.chosen and s.start < end + _NEAR and s.start + s.length > start - _NEAR
        ]

    def is_same(old: Sound, new: Sound) -> bool:
        return old.files == new.files and abs(old.start - old.offset - new.start + new.offset) < _NEAR

    if any(Path(s.files[0]).name.startswith(CLIP_PREFIX) and abs(s.start - start) < _NEAR for s in touching(now)):
        return True
    is_kept = all(any(is_same(old, new) for new in touching(now)) for old in touching(then))
    return is_kept and any(sound.chosen for sound in now.sounds)
