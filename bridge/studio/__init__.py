"""Passing heavy jobs between machines. A host shares itself with guests, each of which calls it their partner."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network

from models.errors import InputError

EVERYWHERE = "0.0.0.0"


@dataclass(frozen=True)
class Sharing:
    port: int
    controllers: Sequence[IPv4Network]

    @classmethod
    def parse(cls, port: int, allowed: Sequence[str]) -> "Sharing":
        if port not in range(1, 65536):
            raise InputError("share_port", "give a number from 1 to 65535")
        try:
            return cls(port, [IPv4Network(address) for address in allowed])
        except ValueError as error:
            raise InputError("allow", f"{error}; give a controller's address, like 192.168.1.20") from None
