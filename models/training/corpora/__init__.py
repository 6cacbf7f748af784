"""Readers for the corpora that a data folder may hold, each in a subfolder of its own name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from models.training.corpora import abc_tunes, karaoke, pop909, rock, scores
from models.training.song import Song


@dataclass(frozen=True)
class Corpus:
    pattern: str  # matches one path for each song
    read: Callable[[Path], Song]
    share: float  # of the training examples, if every corpus is present


CORPORA = {
    "pop909": Corpus("[0-9][0-9][0-9]", pop909.read, 0.56),
    "rock-corpus": Corpus("*/notes.txt", rock.read, 0.16),
    "openewld": Corpus("early/*.mxl", scores.read_lead_sheet, 0.08),  # later/ is partly in copyright
    "pd-song-anthology": Corpus("*/*.abc", abc_tunes.read_anthology, 0.015),
    "bloomfield-songbooks": Corpus("*/*.mid", karaoke.read_songbook, 0.05),
    "open-hymnal": Corpus("*.abc", abc_tunes.read_hymn, 0.015),
    "openscore-lieder": Corpus("*/*.mxl", scores.read_art_song, 0.12),
    "karaoke": Corpus("**/*.[mMkK][iIaA][dDrR]*", karaoke.read, 0.5),
}


def read_songs(folder: Path, report: Callable[[str], None], only: str | None = None) -> Iterator[Song]:
    """Every song under `folder`. One that holds no known corpus is read as karaoke files."""
    present = {name: folder / name for name in CORPORA if (folder / name).is_dir()} or {"karaoke": folder}
    for name, root in present.items():
        if only not in (None, name):
            continue
        count = 0
        for path in sorted(root.glob(CORPORA[name].pattern)):
            try:
                yield CORPORA[name].read(path)
                count += 1
            except ValueError as error:
                report(f"skipped {path.relative_to(folder)}: {error}")
        report(f"{name}: {count} songs")
