"""Making things go wrong for a real daemon, and checking what it leaves."""

import hashlib
import os
import re
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mido
import psutil

from bridge.client import Client
from tests.waiting import eventually, require, unavailable

_TAKE_FILE = re.compile(r"(take-\d+|vocal|accompaniment)\b.*")


def daemon_process(settings):
    with closing(Client.find(settings)) as client:
        return psutil.Process(client.pong["process"])


def worker_of(settings):
    children = daemon_process(settings).children()
    (worker,) = (child for child in children if "resource_tracker" not in " ".join(child.cmdline()))
    return worker


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    return True


def kill(process):
    process.kill()
    eventually(lambda: has_ended(process), patience=30)


def freeze_when(process, condition):
    """Lets it run in short steps, and leaves it stopped at a moment when the condition holds."""
    deadline = time.monotonic() + 60
    while True:
        process.suspend()
        while process.status() != psutil.STATUS_STOPPED:
            time.sleep(0.0005)
        if condition():
            return
        process.resume()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def left_over(*folders):
    return [path for folder in folders for kind in ("partial", "claim") for path in folder.rglob(f".*.{kind}")]


def age(*paths, hours=2):
    for path in paths:
        os.utime(path, (0, time.time() - 3600 * hours))


def whole_takes(*folders):
    """The digest of every file that has a take's name. Each must be whole."""
    paths = [path for folder in folders for path in folder.rglob("*") if _TAKE_FILE.fullmatch(path.name)]
    digests = {}
    for path in paths:
        data = path.read_bytes()
        if path.suffix == ".wav":  # its header is given the length last
            assert len(data) == 8 + int.from_bytes(data[4:8], "little") > 1000, path
        elif path.suffix == ".mid":
            assert mido.MidiFile(path).length, path
        else:
            assert data.rstrip().endswith(b"</svg>") if path.suffix == ".svg" else data.endswith(b"\n"), path
        digests[path] = hashlib.sha1(data).digest()
    return digests


@contextmanager
def losing_nothing(*folders):
    before = whole_takes(*folders)
    assert before
    yield
    assert before.items() <= whole_takes(*folders).items()


@contextmanager
def small_disk(folder: Path, kilobytes):
    require("mount")
    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", folder]).returncode:
        unavailable("the right to mount a file system")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder, spare=0):
    """With only that many bytes left on its disk."""
    (ballast := folder / "ballast").write_bytes(bytes(psutil.disk_usage(folder).free - spare))
    yield
    ballast.unlink()
