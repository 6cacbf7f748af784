"""Starting a daemon from another process, and stopping it."""

import filecmp
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bridge.client import Client
from bridge.settings import Settings
from models.errors import InputError

# -P keeps a folder named "models" in the working directory from standing in for ours.
_SONGBRIDGE = ["-P", "-m", "bridge"]
_PATIENCE, _POLL = 30, 0.005  # seconds

Process = subprocess.Popen[bytes]


def start_command(settings: Settings) -> list[str]:
    """For a DAW, which does not have the shell's environment. It is the same by whichever name Python was run."""
    own = Path(sys.executable)
    python = min((path for path in own.parent.glob("python*") if path.exists() and filecmp.cmp(path, own)), default=own)
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in vars(settings).items() if value)
    return [str(python), *_SONGBRIDGE, "start", *flags]


def _spawn(settings: Settings, *arguments: str, **options: Any) -> Process:
    command = [sys.executable, *_SONGBRIDGE, "serve", *arguments]
    return subprocess.Popen(command, env=settings.as_environment(), **options)


def _is_occupied(settings: Settings) -> bool:
    """A daemon holds the lock from before it answers until after it has ceased to."""
    try:
        with FileLock(settings.lock, blocking=False):
            return False
    except Timeout:
        return True


def _reach(settings: Settings, spawn: Callable[[], Process]) -> tuple[Process | None, Client]:
    """The home's daemon, with its process if it had to be spawned. Those who want one at once take turns."""
    if client := Client.find(settings):
        return None, client
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.home / "starting.lock"):
        process, deadline = None, time.monotonic() + _PATIENCE
        while not (client := Client.find(settings)):
            is_late = time.monotonic() > deadline
            if not process and not _is_occupied(settings):
                process = spawn()
            elif process and (is_late or (process.poll() is not None and not _is_occupied(settings))):
                process.kill()
                process.wait()
                raise InputError("serve", "the daemon did not start; run `songbridge serve` to see why")
            elif is_late:
                raise InputError("serve", f"the daemon of {settings.home} does not answer; end its process")
            time.sleep(_POLL)
    return process, client


def start_in_background(settings: Settings) -> Client:
    """The home's daemon. One that has to be started outlives this process, and writes to the home's log."""
    detached: dict[str, int] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {"creationflags": subprocess.CREATE_NO_WINDOW}

    def spawn() -> Process:
        with settings.log.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return _spawn(settings, "--any-port", cwd=settings.home, **streams, **detached)

    return _reach(settings, spawn)[1]


@contextmanager
def running_daemon(settings: Settings) -> Iterator[Client]:
    """The home's daemon, or one that is started for the occasion and stopped after it."""
    process, client = _reach(settings, lambda: _spawn(settings, "--port", "0", stdout=subprocess.DEVNULL))
    try:
        yield client
    finally:
        client.close()
        if process:
            process.terminate()
            process.wait()


def stop(settings: Settings) -> bool:
    """Whether one was running."""
    if not (client := Client.find(settings)):
        return False
    with closing(client):
        os.kill(int(client.pong["process"]), signal.SIGTERM)
    try:
        with FileLock(settings.lock, timeout=_PATIENCE):
            return True
    except Timeout:
        raise InputError("stop", f"the daemon is still running; end process {client.pong['process']}") from None
