"""What a job or a DAW must be told to go on from a take."""

from dataclasses import replace
from pathlib import Path

from bridge.library import StoredJob
from bridge.panel.views.sounds import accompanying
from bridge.protocol import Value
from bridge.requests.options import is_audio
from bridge.settings import Settings
from bridge.work.inputs import parse_selection, score_in, score_of
from bridge.work.stored import melody_of, origin_of, region_of
from models.files import write_atomically
from models.music.midi import midi_bytes
from models.music.selection import Selection
from models.music.tracks import sounding_notes
from models.songs.backing import bars_of

_MOST_BEATS_A_SECOND, _MOST_BEATS = 5, 19_000  # the second is within what a script will read


def options(settings: Settings, folder: Path, number: int, goes_on: bool = False) -> dict[str, object]:
    """It keeps its voice, its accompaniment and any corrections to that. Past its end, the take's own chords repeat."""
    job = StoredJob.read(folder)
    origin, music = origin_of(job), accompanying(job)
    if isinstance(music, Selection):
        music = _as_file(music, origin.path / "accompaniment.mid")
    if music and not is_audio(music):
        last_bar = bars_of(melody_of(job, number))[-1]
        needed = last_bar.end if goes_on else last_bar.start
        music = music if score_in(music, "accompaniment", as_melody=False).last_bar_end > needed else None
    kept = {name: job.request.get(name) for name in ("voice", *("key", "chords") * bool(music))}
    tracks = origin.request.get("tracks" if origin.command == "draft" else "backing_tracks", ())
    backing = {"accompaniment": music, "backing_tracks": ",".join(tracks)} if music else {}
    return {"melody": job.file(number, "midi"), **backing, **(kept if job.command != "compose" else {})}


def _as_file(selection: Selection, path: Path) -> Path:
    if not path.exists():
        score = score_of(selection, as_melody=False)
        tracks = [replace(track, notes=sounding_notes(track)) for track in score.tracks]
        write_atomically(path, midi_bytes(replace(score, tracks=tracks)))
    return path


def ticket(settings: Settings, folder: Path, number: int) -> dict[str, Value]:
    """`reach` is how many beats of the project's tempo map are needed."""
    job = StoredJob.read(folder)
    selection = parse_selection(text) if (text := origin_of(job).request.get("selection")) else None
    if job.command == "edit":
        region = region_of(job, number)
        reach = _MOST_BEATS_A_SECOND * region.end / region.rate
    else:
        take = melody_of(job, number).take
        reach = max(take.notes[-1].end, _MOST_BEATS_A_SECOND * take.timeline.seconds(take.notes[-1].end))
    return {
        "folder": str(folder),
        "take": number,
        "reach": min(round(reach) + 16, _MOST_BEATS),
        "track": next((sound.track for sound in selection.sounds if sound.chosen), "") if selection else "",
        # Only Live says whether clips must be tight, and they need not be in its Session view.
        "in_session": bool(selection and "tight" in selection.model_fields_set and not selection.tight),
    }
