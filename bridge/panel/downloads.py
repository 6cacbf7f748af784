"""How far the first downloads are. The hub's cache tells, whichever process is fetching them."""

import time
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants

from bridge.settings import Settings
from models.transcription import WHISPER

_WEIGHTS = (".safetensors", ".bin")
_STALLED = 60  # seconds without a byte


def downloads(settings: Settings) -> list[dict[str, object]]:
    """Each model that is arriving, with its megabytes so far."""
    found: list[dict[str, object]] = []
    for title, name in {"lyric model": settings.lyrics_model, "speech model": WHISPER}.items():
        folder = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
        with suppress(OSError):  # files are renamed as they finish
            if folder.is_dir() and not any(path.suffix in _WEIGHTS for path in folder.glob("snapshots/*/*")):
                files = [path.stat() for path in folder.glob("blobs/*")]
                if time.time() - max(file.st_mtime for file in (folder.stat(), *files)) < _STALLED:
                    found.append({"title": title, "megabytes": round(sum(file.st_size for file in files) / 1e6)})
    return found
