"""OSC over UDP: a packet a datagram."""

import asyncio
from dataclasses import dataclass, replace

from bridge.daemon.transports import Receiver
from bridge.protocol import Value
from models.errors import InputError


@dataclass(frozen=True)
class UdpCaller:
    transport: asyncio.DatagramTransport
    address: tuple[str, int]

    def send(self, packet: bytes) -> None:
        self.transport.sendto(packet, self.address)

    def at_port(self, port: Value) -> "UdpCaller":
        """Max and TouchOSC listen on another port than they send from."""
        if port not in range(1024, 65536):
            raise InputError("reply_port", "give a port as a number from 1024 to 65535")
        return replace(self, address=(self.address[0], int(port)))


class UdpServer(asyncio.DatagramProtocol):
    def __init__(self, receive: Receiver) -> None:
        self._receive = receive

    def connection_made(self, transport: asyncio.DatagramTransport) -> None:  # type: ignore[override]
        self._transport = transport

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        self._receive(data, UdpCaller(self._transport, addr))
