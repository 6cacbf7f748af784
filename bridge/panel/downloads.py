"""How far the first downloads are. The hub's cache tells, whichever process is fetching them."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants

from bridge.settings import Settings
from models.transcription import WHISPER

_WEIGHTS = (".safetensors", ".bin")


def downloads(settings: Settings) -> list[dict[str, object]]:
    """Each model that has begun to arrive, with its megabytes so far."""
    found: list[dict[str, object]] = []
    for title, name in {"lyric model": settings.lyrics_model, "speech model": WHISPER}.items():
        folder = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
        with suppress(OSError):  # files are renamed as they finish
            if folder.is_dir() and not any(path.suffix in _WEIGHTS for path in folder.glob("snapshots/*/*")):
                size = sum(path.stat().st_size for path in folder.glob("blobs/*"))
                found.append({"title": title, "megabytes": round(size / 1e6)})
    return found
