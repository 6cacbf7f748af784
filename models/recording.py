"""Audio on a song's timeline: one file, or the clips of a DAW's tracks. Only what is asked for is read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from models.audio import open_recording, read_samples
from models.errors import InputError, blaming
from models.music.grid import Floats
from models.music.selection import Sound
from models.signals import SPEECH_RATE, excerpt, mono, resampled

REFERENCE_SECONDS = 60  # that are read of a recording whose sound is to be followed
_BLOCK = 20  # seconds


@dataclass(frozen=True)
class Piece:
    """A stretch of a file. Times are seconds."""

    paths: Sequence[Path]  # one file, or one for each channel
    start: float = 0  # in the song
    offset: float = 0  # in the file
    length: float | None = None
    gain: float = 1
    track: str = ""
    opaque: bool = False  # it hides the pieces of its track that are listed before it


def pieces_of(sounds: Sequence[Sound]) -> list[Piece]:
    """Of a DAW's clips, whose files can be read only as they are."""
    if altered := next((sound for sound in sounds if not sound.plain), None):
        problem = f'a clip on "{altered.track[:80]}" is stretched, transposed, looped or reversed'
        raise InputError("selection", f"{problem}; glue or consolidate it first, or mute it")
    return [Piece(list(map(Path, s.files)), s.start, s.offset, s.length, s.gain, s.track, s.opaque) for s in sounds]


class Recording:
    """Its rate is that of its first piece. `option` is blamed for whatever cannot be read."""

    def __init__(self, option: str, pieces: Sequence[Piece], files: dict[Path, soundfile.SoundFile]) -> None:
        self.option, self._pieces, self._files = option, pieces, files
        first = files[pieces[0].paths[0]]
        self.rate: int = first.samplerate
        self.subtype: str = first.subtype
        self.channels: int = min(max(sum(files[path].channels for path in piece.paths) for piece in pieces), 2)
        self.length = max(self._span(piece)[1] for piece in pieces)  # samples

    def read(self, first: int, stop: int) -> Floats:
        """[sample, channel], with silence wherever there is no sound."""
        first_track, *others = (self._track(own, first, stop) for _, own in groupby(self._pieces, lambda p: p.track))
        return sum(others, first_track)

    def _track(self, pieces: Iterator[Piece], first: int, stop: int) -> Floats:
        samples = np.zeros((stop - first, self.channels), dtype=np.float32)
        for piece in pieces:
            start, end = self._span(piece)
            begin, finish = max(first, start), min(stop, end)
            if begin < finish:
                skipped = round(piece.offset * self.rate) + begin - start
                sound = np.hstack([self._from_file(path, skipped, finish - begin) for path in piece.paths])[:, :2]
                samples[begin - first : finish - first] *= not piece.opaque
                samples[begin - first : finish - first] += sound * np.float32(piece.gain)
        return samples

    def at_rate(self, first: int, stop: int, rate: int) -> Floats:
        """As `read`, with the samples counted at another rate."""
        own = self.read(first * self.rate // rate, -(-stop * self.rate // rate))
        return excerpt(resampled(own, self.rate, rate), 0, stop - first)

    def speech(self, start: float, end: float) -> Floats:
        """Mono at `SPEECH_RATE`, between two seconds. A long stretch is never held at its own rate."""
        first, stop, step = round(start * self.rate), round(end * self.rate), _BLOCK * self.rate
        blocks = (self.read(each, min(each + step, stop)) for each in range(first, stop, step))
        return np.concatenate([resampled(mono(block), self.rate, SPEECH_RATE) for block in blocks])

    def _span(self, piece: Piece) -> tuple[int, int]:
        file, start = self._files[piece.paths[0]], round(piece.start * self.rate)
        length = file.frames / file.samplerate - piece.offset if piece.length is None else piece.length
        return start, start + round(length * self.rate)

    def _from_file(self, path: Path, first: int, count: int) -> Floats:
        file = self._files[path]
        begin, wanted = first * file.samplerate // self.rate, -(-count * file.samplerate // self.rate)
        with blaming(self.option, path.name):
            own = read_samples(file, max(wanted + min(begin, 0), 0), min(max(begin, 0), file.frames))
        placed = excerpt(own, min(begin, 0), min(begin, 0) + wanted)
        return excerpt(resampled(placed, file.samplerate, self.rate), 0, count)


@contextmanager
def playing(option: str, pieces: Sequence[Piece]) -> Iterator[Recording]:
    with ExitStack() as opened:
        files = {}
        for path in dict.fromkeys(path for piece in pieces for path in piece.paths):
            if not path.is_absolute():
                raise InputError(option, f"{str(path)[:80]!r} is not a full path")
            with blaming(option, path.name):
                files[path] = opened.enter_context(open_recording(path))
        yield Recording(option, pieces, files)
