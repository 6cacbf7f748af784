"""Downloading a checkpoint, once the user has agreed. It runs in a process of its own, so that it can be stopped."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from huggingface_hub import constants, snapshot_download
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils.tqdm import disable_progress_bars

from models.acestep.checkpoint import Checkpoint
from models.errors import InputError
from models.files import sweep

_WANTED = ["*.json", "*.safetensors", "*.txt", "*.jinja"]


def fetch(checkpoint: Checkpoint, agreed: bool, progress: Callable[[float], None]) -> None:
    """Does nothing if it is here already. `progress` may raise to stop; the files that are whole are kept."""
    if checkpoint.folder:
        return
    name, unusable = checkpoint.name, f"{checkpoint.name} is not a whole ACE-Step 1.5 checkpoint in diffusers' format"
    if checkpoint.is_local:
        raise InputError("checkpoint", f"{unusable}; check the folder")
    try:
        with disable_progress_bars():
            files = snapshot_download(name, allow_patterns=_WANTED, dry_run=True)
    except Exception as error:  # the hub's errors have no common base
        raise InputError("checkpoint", f"{name} cannot be found on the hub; check the name and the network") from error
    if not any(file.filename == "model_index.json" for file in files):
        raise InputError("checkpoint", f"{unusable}; check the name")
    if not agreed:
        missing = sum(file.file_size or 0 for file in files if file.will_download)
        raise InputError("download", f"{name} is a download of {missing / 1e9:.1f} GB; add --download to allow it")
    _download(name, sum(file.file_size or 0 for file in files), progress)
    if not checkpoint.folder:
        raise InputError("checkpoint", f"{unusable}; check the name")


def _download(name: str, size: int, progress: Callable[[float], None]) -> None:
    blobs = Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=name, repo_type="model") / "blobs"
    sweep(blobs, r".*\.incomplete")  # of a download that was stopped, which the hub's client never resumes
    command = [sys.executable, "-P", "-m", __name__, name]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as child:
        while child.poll() is None:
            with suppress(subprocess.TimeoutExpired, FileNotFoundError):  # files are renamed as they finish
                progress(min(sum(path.stat().st_size for path in blobs.glob("*")) / size, 1))
                child.wait(0.25)
        if child.returncode:
            log.seek(0)
            cause = log.read().strip().rpartition("\n")[2][:300]
            raise InputError("checkpoint", f"the download stopped ({cause}); check the network and the free space")


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_leave_with_parent, daemon=True).start()
    snapshot_download(sys.argv[1], allow_patterns=_WANTED)
