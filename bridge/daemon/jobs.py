"""The queue of jobs, and who is waiting to hear about each."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from bridge.daemon.worker import Worker
from bridge.protocol import CANCELLED, Caller, Code, JobId, Message, read_message, unpack
from bridge.requests.notes import Request
from bridge.settings import Settings
from models.errors import InputError

Watcher = Callable[[JobId, str, Message], None]  # it hears every reply, with the command that it is to

MOST_WAITING = 64
_REMEMBERED = 2048  # finished jobs whose ids still run only once


class Inbox(asyncio.Queue[Message]):
    """A caller inside the daemon."""

    def send(self, packet: bytes) -> None:
        for address, _, arguments in unpack(packet):
            self.put_nowait(read_message(address, arguments))


@dataclass
class _Job:
    id: JobId
    digest: bytes
    callers: list[Caller]
    watch: Callable[[Message], None]
    settings: Settings | None
    replies: list[Message] = field(default_factory=list)  # all but progress, for a caller that asks again

    @property
    def finished(self) -> bool:
        return bool(self.replies) and self.replies[-1].is_final

    def reply(self, message: Message) -> None:
        if self.finished:
            return  # cancelled, though the worker has not yet stopped
        if message.kind != "progress":
            self.replies.append(message)
        self.watch(message)
        for caller in self.callers:
            caller.send(message.encode(self.id))
        if message.is_final:
            self.callers.clear()


class Jobs:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._jobs: OrderedDict[JobId, _Job] = OrderedDict()
        self._waiting: dict[JobId, Request] = {}
        self._running: _Job | None = None
        self._arrived = asyncio.Event()
        self.watchers: list[Watcher] = []

    @property
    def unfinished(self) -> int:
        return len(self._waiting) + bool(self._running)

    def submit(self, job_id: JobId, request: Request, caller: Caller, settings: Settings | None = None) -> None:
        """`settings` take the place of the daemon's own."""
        digest = hashlib.sha256(repr(request).encode()).digest()
        if job := self._jobs.get(job_id):
            if job.digest != digest:
                raise InputError("id", f"{job_id!r} was already used for another request; choose a new id")
            self._rejoin(job, caller)
        elif len(self._waiting) >= MOST_WAITING:
            busy = Message.error(Code.BUSY, f"{MOST_WAITING} jobs are already waiting; cancel some or try again later.")
            caller.send(busy.encode(job_id))
        else:
            watch = partial(self._tell_watchers, job_id, request.command)
            job = self._jobs[job_id] = _Job(job_id, digest, [caller], watch, settings)
            ahead = f"Waiting behind {self.unfinished} other job{'s' * (self.unfinished > 1)}"
            job.reply(Message("progress", {"fraction": 0.0, "text": ahead if self.unfinished else "Starting"}))
            self._waiting[job_id] = request
            self._arrived.set()
            while len(self._jobs) > _REMEMBERED and next(iter(self._jobs.values())).finished:
                self._jobs.popitem(last=False)

    def _tell_watchers(self, job_id: JobId, command: str, message: Message) -> None:
        for watcher in self.watchers:
            watcher(job_id, command, message)

    def _rejoin(self, job: _Job, caller: Caller) -> None:
        """An id sent again is a retry: the caller hears what it may have missed, and nothing runs twice."""
        if caller in job.callers:
            return
        for message in job.replies:
            caller.send(message.encode(job.id))
        if not job.finished:
            job.callers.append(caller)

    def cancel(self, job_id: JobId, caller: Caller) -> None:
        job = self._jobs.get(job_id)
        if not job:
            raise InputError("id", f"there is no job {job_id!r}; cancel with the id that started it")
        if job.finished:
            return  # its caller already has the one final reply
        if job is self._running:
            self._worker.cancel()
        self._waiting.pop(job_id, None)
        if caller not in job.callers:
            job.callers.append(caller)
        job.reply(CANCELLED)

    def knows(self, job_id: JobId) -> bool:
        return job_id in self._jobs

    def is_running(self, job_id: JobId) -> bool:
        """One that was cancelled runs on until the worker notices."""
        return bool(self._running and self._running.id == job_id)

    async def work(self) -> None:
        try:
            while await self._arrived.wait():
                while self._waiting:
                    job = self._running = self._jobs[next(iter(self._waiting))]
                    await self._worker.run(self._waiting.pop(job.id), job.settings, job.reply)
                    self._running = None
                self._arrived.clear()
        finally:
            for job in self._jobs.values():
                job.reply(Message.error(Code.FAILED, "The daemon stopped; start it and send the job again."))
