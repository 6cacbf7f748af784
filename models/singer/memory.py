"""Phrases that have been sung, kept on disk so that changing one line sings only that line again."""

import hashlib
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from models.files import sweep, write_atomically
from models.music.grid import Floats
from models.singer.expression import DATA
from models.singer.performance import Delivery, perform
from models.singer.phrase import SungPhrase

log = logging.getLogger(__name__)

MOST_BYTES = 256_000_000  # about twenty minutes at 48 kHz


class PhraseMemory:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sung = self.recalled = 0  # phrases
        self._has_warned = False

    def sing(self, phrase: SungPhrase, delivery: Delivery) -> Floats:
        key = _singer_digest(), delivery.voice.digest, delivery.rate, delivery.expression, delivery.seed, phrase
        path = self.folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.f32"
        with suppress(OSError):
            samples: Floats = np.fromfile(path, dtype=np.float32)
            if len(samples) == phrase.sample_count(delivery.rate):  # a power cut can leave it short
                path.touch()
                self.recalled += 1
                return samples
        samples = perform(phrase, delivery)
        try:
            write_atomically(path, samples.tobytes())
        except OSError as error:  # the take may be on another disk, and needs no copy here
            if not self._has_warned:
                log.warning("Sung phrases cannot be kept, so they will be sung afresh: %s", error)
            self._has_warned = True
        self.sung += 1
        return samples

    def trim(self) -> None:
        """Forget the phrases that were used longest ago."""
        sweep(self.folder)
        with suppress(FileNotFoundError):  # another command is trimming too
            files = [(path.stat(), path) for path in self.folder.glob("*.f32")]
            total = 0
            for facts, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
                total += facts.st_size
                if total > MOST_BYTES:
                    path.unlink()


@cache
def _singer_digest() -> str:
    """A newer Songbridge must not play back what an older one sang."""
    sources = [*sorted(DATA.parent.glob("*.py")), DATA / "expression.json"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
