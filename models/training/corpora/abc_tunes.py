"""ABC tunes, which `abc2midi` from the abcMIDI package turns into karaoke-style MIDI."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import mode

from models.errors import InputError
from models.melody.passage import Style
from models.music.midi import Score, parse_midi
from models.music.vocal import top_line
from models.training.corpora.karaoke import backing, sung_notes, with_pickup
from models.training.song import Song, Sung, make_song


def read_hymn(path: Path) -> Song:
    score = _render(path)
    vocal = score.tracks[0]
    tune = path.stem.rpartition("-")[2]  # tunes recur under different words
    return make_song("open-hymnal", path.stem, tune, Style.TRADITIONAL, backing(score, vocal), sung_notes(score, vocal))


def read_anthology(path: Path) -> Song:
    score = _render(path)
    vocal = score.tracks[0]
    melody = [Sung(note) for note in top_line(vocal.notes)]
    return make_song("pd-song-anthology", path.stem, path.stem, Style.STANDARD, backing(score, vocal), melody)


def _render(path: Path) -> Score:
    if not shutil.which("abc2midi"):
        raise InputError("data", f"{path.name} needs abc2midi; install the abcmidi package, or remove that corpus")
    with tempfile.TemporaryDirectory() as folder:
        midi = Path(folder, "tune.mid")
        log = subprocess.run(["abc2midi", path.resolve(), "-o", midi], capture_output=True, check=False).stdout
        if not midi.exists() or re.search(rb"Bar \d\d+ has", log):
            raise ValueError("has bars that abc2midi cannot read")
        score = parse_midi(midi.read_bytes())
    # abc2midi starts a pickup at tick 0, but it accents every downbeat.
    notes, bar_length = score.tracks[0].notes, score.timeline.meters[0].bar_length
    loudest = max(note.velocity for note in notes)
    return with_pickup(
        score, mode(round(4 * note.start) / 4 % bar_length for note in notes if note.velocity == loudest)
    )
