"""What the page plays."""

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import soundfile

from bridge.library import StoredJob
from bridge.panel.views.rolls import AROUND_EDIT, heard_under
from bridge.requests.options import is_audio
from bridge.settings import Settings
from bridge.work.inputs import parse_selection, score_in
from bridge.work.stored import melody_of, origin_of, region_of, unedited
from models.music.grid import Floats
from models.music.selection import Selection
from models.preview.mix import Backing
from models.preview.players import player_of
from models.recording import Piece, pieces_of


def wav_bytes(samples: Floats, rate: int) -> bytes:
    soundfile.write(file := io.BytesIO(), samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    return file.getvalue()


def around_edit(settings: Settings, folder: Path, number: int, edited: bool) -> bytes:
    region = region_of(job := StoredJob.read(folder), number)
    first = max(region.start - round(AROUND_EDIT * region.rate), 0)
    with unedited(job, region) as recording:
        samples = recording.read(first, region.end + round(AROUND_EDIT * region.rate))
    if edited:
        new, _ = soundfile.read(job.file(number, "audio"), always_2d=True)
        samples[region.start - first : region.end - first] = new
    return wav_bytes(samples, region.rate)


def accompanying(job: StoredJob) -> Selection | Path | None:
    """What was played under the first take of its thread."""
    origin = origin_of(job)
    if path := origin.request.get("accompaniment"):
        return Path(path)
    if text := origin.request.get("selection"):
        selection = parse_selection(text)
        others = selection if origin.command == "draft" else selection.parted()[1]
        return others if others.is_sounding else None
    return None


def write_preview(settings: Settings, job: StoredJob, number: int) -> None:
    """For a job that made none, as those of a DAW do not. With no accompaniment, the chords are played."""
    heard, music = heard_under(melody_of(job, number)), accompanying(job)
    rate, pieces = soundfile.info(job.file(number, "audio")).samplerate, list[Piece]()
    if isinstance(music, Selection):
        heard = replace(heard, playing=music.score(as_melody=False).tracks)
        pieces = [] if heard.playing else pieces_of(music.sounds)
    elif music and is_audio(music):
        pieces = [Piece([music])]
    elif music:
        heard = replace(heard, playing=score_in(music, "accompaniment", as_melody=False).tracks)
    player = player_of(settings.soundfont, rate, pieces)
    with closing(Backing(heard, rate, player, lambda _: None)) as backing:
        backing.mix([job.file(number, "audio")], job.file(number, "preview"), lambda _: None)
