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


class Worker:
    """Runs one request at a time. If the process dies, the next request starts another."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cancelled = _CONTEXT.RawValue(c_bool)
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
        send(reply)

    def cancel(self) -> None:
        self._cancelled.value = True

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection, cancelled: c_bool, settings: Settings) -> None:
    become_humble_child()
    from tqdm import tqdm

    tqdm.set_lock(RLock())  # its default is a semaphore, which would outlive a killed worker
    from bridge.work.runner import run
    from bridge.work.writing import warm_models

    models = warm_models(settings.device)
    models.melody()
    models.prepare_writer(settings.lyrics_model)
    with suppress(EOFError, BrokenPipeError):
        while True:
            request, own = pipe.recv()
            pipe.send(run(request, own, pipe.send, lambda: cancelled.value))


def become_humble_child() -> None:
    become_child()
    if sys.platform != "win32":
        os.nice(_NICENESS)  # the DAW and live play come first


def become_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the daemon ends us
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A daemon that is killed outright must not leave its models in memory."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
