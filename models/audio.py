"""Audio files, a block at a time."""

import os
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from models.files import atomically
from models.music.grid import Floats
from models.opus import with_exact_stamps

BLOCK = 65_536  # samples
CEILING = 0.89  # the highest peak that is written: 1 dB under full scale
MOST_HOURS = 3
RATES = range(8_000, 192_001)
_MOST_WAV_BYTES = 4_000_000_000


def open_recording(path: Path) -> soundfile.SoundFile:
    """Raises ValueError, with the rest of a sentence that begins with the file's name."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path raises for a long name)
        raise ValueError(f"is not a file in {path.parent}; check the path")
    try:
        file = soundfile.SoundFile(path)
        if file.subtype == "OPUS":
            file.close()
            file = soundfile.SoundFile(with_exact_stamps(path))
    except (soundfile.LibsndfileError, TypeError):  # a name that ends in .raw gives a TypeError
        raise ValueError("cannot be read as audio; save it as WAV, AIFF, FLAC, MP3 or Ogg") from None
    faults = {
        "holds no sound": not file.frames,
        f"has {file.channels} channels; mix it down to stereo": file.channels > 2,
        f"is at {file.samplerate} Hz; save it at {RATES[0]} to {RATES[-1]} Hz": file.samplerate not in RATES,
        f"is longer than {MOST_HOURS} hours; use a part of it": file.frames > 3600 * MOST_HOURS * file.samplerate,
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        file.close()
        raise ValueError(fault)
    return file


def read_samples(file: soundfile.SoundFile, count: int, first: int | None = None, dtype: str = "float32") -> Floats:
    """[sample, channel], and fewer at the end. Raises ValueError, as `open_recording` does."""
    first = file.tell() if first is None else first
    damaged = ValueError(f"cannot be decoded past {first // file.samplerate} seconds; convert it to WAV")
    try:
        if first != file.tell():
            file.seek(first)
        samples: Floats = file.read(count, dtype, always_2d=True)
    except soundfile.LibsndfileError:
        raise damaged from None
    if not np.isfinite(samples).all():
        raise damaged
    return samples


@contextmanager
def writing_wav(
    path: Path, rate: int, channels: int, subtype: str, comment: str = "", expected: int = 0
) -> Iterator[Callable[[Floats], int]]:
    """Gives a function that appends samples and returns how many. Raises OSError, as any other file would.

    If more samples are `expected` than a plain WAV file can hold, it is written as RF64.
    """
    kind = "RF64" if 4 * channels * expected > _MOST_WAV_BYTES else "WAV"

    def write(samples: Floats) -> int:
        with _writing_to(partial):
            file.write(samples)
        return len(samples)

    with atomically(path) as partial:
        with _writing_to(partial):
            file = soundfile.SoundFile(partial, "w", rate, channels, subtype, format=kind)
        with file:
            if comment:
                file.comment = comment
            yield write


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    """soundfile says only "System error", or asserts that all was written. Writing once more shows the cause."""
    try:
        yield
    except (soundfile.LibsndfileError, AssertionError) as error:
        with path.open("ab") as file:
            file.write(bytes(BLOCK))
        raise OSError(f"{path.parent}: {error!r}") from error


def first_sound(path: Path, after: float) -> float:
    """The second at which digital silence next ends."""
    with soundfile.SoundFile(path) as file:
        position = file.seek(min(round(after * file.samplerate), file.frames))
        for block in file.blocks(BLOCK, dtype="int32", always_2d=True):
            if (sounding := block.any(axis=1)).any():
                position += int(sounding.argmax())
                break
            position += len(block)
        return float(position / file.samplerate)


def copy_from(source: Path, second: float, path: Path) -> float:
    """The rest of a WAV file of integers, byte for byte. Returns its length in seconds."""
    with wave.open(str(source)) as file, atomically(path) as partial, wave.open(str(partial), "wb") as copy:
        copy.setparams(file.getparams())
        file.setpos(min(round(second * file.getframerate()), file.getnframes()))
        while block := file.readframes(BLOCK):
            copy.writeframesraw(block)
        return float(copy.tell() / file.getframerate())
