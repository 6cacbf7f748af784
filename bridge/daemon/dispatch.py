"""What the daemon does with a packet, whichever transport it came by."""

import logging
import os

from bridge import __version__
from bridge.daemon.jobs import Jobs
from bridge.daemon.transports.udp import UdpCaller
from bridge.daws.link import Link
from bridge.daws.version import mismatch, scripts_version
from bridge.live.stage import Stage
from bridge.panel.door import Door
from bridge.protocol import PREFIX, Caller, JobId, Message, Value, read_message, unpack
from bridge.requests.commands import REQUESTS
from bridge.settings import Settings
from models.errors import InputError

log = logging.getLogger(__name__)

_LONGEST_ID = 200
_REPLY_KINDS = "pong", "progress", "heard", "region", "engine", "notice", "take", "clips", "done", "error"
_REPLIES = {PREFIX + kind for kind in _REPLY_KINDS}
_ADDRESSES = [PREFIX + command for command in (*REQUESTS, "live", "panel", "cancel", "ping")]


class Dispatcher:
    def __init__(self, jobs: Jobs, stage: Stage, link: Link, door: Door, settings: Settings) -> None:
        self.jobs, self.stage, self.link, self.door, self.settings = jobs, stage, link, door, settings
        self._version = scripts_version()  # read now, since an upgrade changes the files under a running daemon

    def receive(self, packet: bytes, caller: Caller) -> None:
        try:
            messages = unpack(packet)
        except InputError as error:
            caller.send(Message.refusal(error).encode(""))
            return
        for address, job, arguments in messages:
            # Answering a reply could start an endless exchange with a host that echoes.
            if address not in _REPLIES:
                self._receive_message(address, job, arguments, caller)

    def _receive_message(self, address: str, job: JobId, arguments: list[object], caller: Caller) -> None:
        try:
            if len(str(job)) > _LONGEST_ID or job != job:  # a float id can be NaN
                job = ""
                raise InputError("id", f"use a number, or a string of up to {_LONGEST_ID} characters")
            message = read_message(address, arguments)
            port = message.values.pop("reply_port", None)
            if port is not None and isinstance(caller, UdpCaller):
                caller = caller.at_port(port)
            if message.kind == "show":
                self.link.receive(job, message.values)
                return
            if stale := mismatch(message.values.pop("script", self._version), self._version):
                raise InputError("script", f"it {stale}")
            self.link.called_by(job)
            if address not in _ADDRESSES:
                raise InputError("address", f"{address!r} is unknown; use one of {', '.join(_ADDRESSES)}")
            self._act(message, job, caller)
        except InputError as error:
            caller.send(Message.refusal(error).encode(job))
        except OSError as error:
            caller.send(Message.unwritten(error).encode(job))
        except Exception as error:
            log.exception("A request could not be handled")
            caller.send(Message.crash(error).encode(job))

    def _act(self, message: Message, job: JobId, caller: Caller) -> None:
        if message.kind == "ping":
            facts: dict[str, Value] = {"version": __version__, "scripts": self._version, "process": os.getpid()}
            facts |= {"home": str(self.settings.home), "jobs": self.jobs.unfinished, "midi": self.stage.state}
            caller.send(Message("pong", facts).encode(job))
        elif job == "":
            raise InputError("id", "it is missing; send a job id of your choice as the first argument")
        elif message.kind == "live":
            caller.send(Message("done", self.stage.configure(message.values)).encode(job))
        elif message.kind == "panel":
            self.door.answer(message.values, lambda reply: caller.send(reply.encode(job)))
        elif message.kind == "cancel":
            self.jobs.cancel(job, caller)
        else:
            self.jobs.submit(job, REQUESTS[message.kind].parse(message.values), caller)
