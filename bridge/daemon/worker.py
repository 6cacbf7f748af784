"""The process that holds the models, so that the one that listens never waits on them."""

import asyncio
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_bool
from multiprocessing.connection import Connection
from threading import RLock, Thread

from bridge.protocol import Code, Message
from bridge.requests.notes import Request
from bridge.settings import Settings

_CONTEXT = multiprocessing.get_context("spawn")
_NICENESS = 10
_LULL = 0.5  # seconds
_GRACE = 5  # seconds that a cancelled job has to stop in, if it is stuck in a download, say


class Worker:
    """Runs one request at a time. If the process dies, the next request starts another."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cancelled = _CONTEXT.RawValue(c_bool)
        self._ultimatum: asyncio.TimerHandle | None = None
        self._start()

    def _start(self) -> None:
        self._pipe, far_end = _CONTEXT.Pipe()
        self.process = _CONTEXT.Process(target=_serve, args=(far_end, self._cancelled, self._settings), daemon=True)
        self.process.start()
        far_end.close()

    async def run(self, request: Request, settings: Settings | None, send: Callable[[Message], None]) -> None:
        if not self.process.is_alive():
            self._start()
        self._cancelled.value = False
        try:
            await asyncio.to_thread(self._pipe.send, (request, settings or self._settings))
            while not (reply := await asyncio.to_thread(self._pipe.recv)).is_final:
                send(reply)
        except (EOFError, OSError):
            self.stop()
            reply = Message.error(Code.FAILED, "The worker stopped, perhaps for lack of memory; send the job again.")
        if self._ultimatum:
            self._ultimatum.cancel()
        send(reply)

    def cancel(self) -> None:
        self._cancelled.value = True
        self._ultimatum = asyncio.get_running_loop().call_later(_GRACE, self.process.kill)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection, cancelled: c_bool, settings: Settings) -> None:
    become_humble_child()
    from tqdm import tqdm

    tqdm.set_lock(RLock())  # its default is a semaphore, which would outlive a killed worker
    from bridge.work.runner import run

    def answer() -> None:
        request, own = pipe.recv()
        pipe.send(run(request, own, pipe.send, lambda: cancelled.value))

    with suppress(EOFError, BrokenPipeError):
        while pipe.poll(_LULL):  # the job that the daemon was started for may need other models, or none
            answer()
        from models.warm import warm_models

        warm_models(settings.device).prepare_drafting(settings.lyrics_model)
        while True:
            answer()


def become_humble_child() -> None:
    """The DAW and live play come first."""
    become_child()
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)


def become_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the daemon ends us
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A daemon that is killed outright must not leave its models in memory."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
