"""The process that writes live lines. It is not the worker, so that a line never waits behind a job."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread

from bridge.daemon.worker import become_child
from bridge.live.session import LiveTake
from models.errors import InputError
from models.music.loops import Loop
from models.music.notes import Note

Wish = tuple[Loop, float, tuple[int, int], list[Note] | None]  # the arguments of `line_for`


class Composer:
    """It starts at the first sign of MIDI, so that those who never play live do not pay for its memory."""

    def __init__(self, deliver: Callable[[LiveTake], None], tell: Callable[[str], None]) -> None:
        self._deliver, self._tell = deliver, tell
        self._wishes: SimpleQueue[Wish] = SimpleQueue()
        self._thread: Thread | None = None

    def wake(self) -> None:
        if not self._thread:
            self._thread = Thread(target=self._attend, daemon=True)
            self._thread.start()

    def ask(self, wish: Wish) -> None:
        self._wishes.put(wish)
        self.wake()

    def _attend(self) -> None:
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        context.Process(target=_serve, args=(far_end,), daemon=True).start()
        far_end.close()
        try:
            while wish := self._wishes.get():
                if self._wishes.empty():  # or a newer one has overtaken it
                    pipe.send(wish)
                    answer: list[Note] | str = pipe.recv()
                    if isinstance(answer, str):
                        self._tell(answer)
                    else:
                        self._deliver(LiveTake(wish[0], wish[1], answer))
        except (EOFError, OSError):
            self._thread = None
            self._tell("The line could not be written; ask for a new take")


def _serve(pipe: Connection) -> None:
    become_child()
    import gc

    from models.looping import line_for, shipped_model

    shipped_model()
    gc.freeze()  # sweeping torch's objects would make a line late
    while True:
        try:
            pipe.send(line_for(*pipe.recv()))
        except InputError as error:
            pipe.send(str(error))
        except (EOFError, BrokenPipeError):
            return
