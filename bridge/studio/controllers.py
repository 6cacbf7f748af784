"""OSC controllers elsewhere in the studio. They can press the DAW's actions, and nothing else."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network

from bridge.daemon.transports.udp import UdpCaller, UdpServer
from bridge.daws.hosts import ACTIONS
from bridge.daws.link import Link
from bridge.protocol import PREFIX, JobId, Message, Value, read_message, unpack
from bridge.requests.plain import check_plain
from bridge.settings import Settings
from models.errors import InputError, blaming
from models.versions import FORMAT, check_format

_ACTIONS = [action for action in ACTIONS if action not in ("panel", "selftest")]
_OF_ONE_PLACE = ("heard", "lock", "lines")
_WORDS = {"theme", "lyrics", "lyrics_text", "no_lyrics"}


class Controllers(UdpServer):
    def __init__(self, allowed: Sequence[IPv4Network], settings: Settings, link: Link) -> None:
        self._allowed, self._settings, self._link = allowed, settings, link
        self._pressing: asyncio.Task[None] | None = None

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        if not any(IPv4Address(addr[0]) in network for network in self._allowed):
            return
        with suppress(InputError):
            for address, job, arguments in unpack(data):
                is_release = job == 0 and not arguments  # a button sends 1 and then 0
                is_free = not self._pressing or self._pressing.done()
                if address.removeprefix(PREFIX) in _ACTIONS and is_free and not is_release:
                    caller = UdpCaller(self._transport, addr)
                    self._pressing = asyncio.create_task(self._press(address, job, arguments, caller))

    async def _press(self, address: str, job: JobId, arguments: list[object], caller: UdpCaller) -> None:
        try:
            message = read_message(address, arguments)
            given = {name.replace("-", "_"): value for name, value in message.values.items()}
            caller = caller.at_port(given.pop("reply_port")) if "reply_port" in given else caller
            check_plain(given)
            kept = {
                n: v for n, v in self._remembered(message.kind).items() if not (n in _WORDS and given.keys() & _WORDS)
            }
            reply = Message("done", {"daw": await self._link.act(message.kind, kept | given)})
        except InputError as error:
            reply = Message.refusal(error)
        caller.send(reply.encode(job))

    def _remembered(self, action: str) -> dict[str, Value]:
        """The options that were last typed in the DAW."""
        path = self._settings.daws / str(self._link.daw) / f"{action}.osc"
        try:
            address, _, arguments = unpack(path.read_bytes())[0]
            values = read_message(address, arguments).values
        except (OSError, InputError, IndexError):
            return {}
        with blaming("daw"):
            check_format(values.pop("file_format", FORMAT), path.name)
        return {name: value for name, value in values.items() if name not in _OF_ONE_PLACE}
