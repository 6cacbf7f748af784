"""Finding a voice: one of the two that ship, or a Piper voice, which is learned the first time that it is used."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from statistics import median

from models.errors import blaming
from models.music.notes import parse_pitch
from models.singer.expression import DATA
from models.singer.voice import Voice

_HUB = "rhasspy/piper-voices"
_HUB_NAME = re.compile(r"(en_[A-Z]{2})-(\w+)-(x_low|low|medium|high)", re.ASCII)


@dataclass(frozen=True)
class Shipped:
    lowest: str
    highest: str

    @property
    def pitches(self) -> range:
        return range(parse_pitch(self.lowest), parse_pitch(self.highest) + 1)


SHIPPED = {"low": Shipped("G2", "G4"), "high": Shipped("G3", "G5")}


def suited_to(pitches: Sequence[int]) -> str:
    """The shipped voice whose range holds most of the notes, or else has them nearest its middle."""

    def strain(name: str) -> tuple[int, float]:
        own = SHIPPED[name].pitches
        return sum(pitch not in own for pitch in pitches), abs(median(pitches) - median(own))

    return min(SHIPPED, key=strain)


def shipped_voice(name: str) -> Voice:
    return find_voice(name, DATA, lambda fraction: None)


def find_voice(name: str, learned: Path, progress: Callable[[float], None]) -> Voice:
    """`learned` is the folder that keeps voices once they have been learned."""
    with blaming("voice"):
        if name in SHIPPED:
            path = DATA / f"{name}.safetensors"
        elif name.endswith(".safetensors") and Path(name).is_absolute() and os.path.isfile(name):  # noqa: PTH113
            path = Path(name)
        elif not (path := learned / f"{_learned_name(name)}.safetensors").exists():
            # Imported here because only learning needs torch, WORLD and ONNX.
            from models.singer.learning.lesson import learn_voice

            progress(0)
            learn_voice(piper_model(name), progress).save(path)
        return _load(path, path.stat().st_mtime)


def piper_model(name: str) -> Path:
    """The ONNX file of a Piper voice, given its name on the Hugging Face hub or its place on disk."""
    if match := _HUB_NAME.fullmatch(name):
        from huggingface_hub import hf_hub_download

        remote = f"en/{match[1]}/{match[2]}/{match[3]}/{name}.onnx"
        try:
            hf_hub_download(_HUB, f"{remote}.json")
            return Path(hf_hub_download(_HUB, remote))
        except Exception as error:  # the hub's errors have no common base
            raise ValueError(f"{name} cannot be fetched from {_HUB}; check the name and the network") from error
    place = Path(name)
    if not (place.is_absolute() and os.path.exists(place)):  # noqa: PTH110 (Path raises for a long name)
        raise ValueError(
            f"{name!r} is unknown; give high, low, an English Piper voice such as en_GB-cori-high, or its folder"
        )
    models = sorted(place.glob("*.onnx")) if place.is_dir() else [place]
    if len(models) != 1:
        raise ValueError(f"{place} holds {len(models)} .onnx files; name the one to use")
    return models[0]


def _learned_name(name: str) -> str:
    if _HUB_NAME.fullmatch(name):
        return name
    with (model := piper_model(name)).open("rb") as file:
        return f"{model.stem}-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"


@lru_cache(maxsize=4)
def _load(path: Path, modified: float) -> Voice:
    return Voice.load(path)
