"""Announcing a host on the local network, and finding one, by multicast DNS."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import ifaddr
from zeroconf import ServiceBrowser, ServiceInfo, Zeroconf
from zeroconf.asyncio import AsyncZeroconf

from bridge.studio.secret import own_name

_SERVICE = "_songbridge._tcp.local."
_SEARCH = 1.5  # seconds


class Found(NamedTuple):
    name: str
    addresses: list[str]
    port: int


def own_addresses() -> list[str]:
    every = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    return [address for address in every if isinstance(address, str) and not address.startswith("127.")]


@asynccontextmanager
async def announcing(port: int, fingerprint: str) -> AsyncIterator[None]:
    label = f"songbridge-{fingerprint[:12]}"
    facts = {"port": port, "properties": {"name": own_name()}, "parsed_addresses": own_addresses()}
    async with AsyncZeroconf() as network:
        service = ServiceInfo(_SERVICE, f"{label}.{_SERVICE}", server=f"{label}.local.", **facts)  # type: ignore[arg-type]
        await network.async_register_service(service, cooperating_responders=True)  # no other has this name
        yield


def search() -> list[Found]:
    """Anyone can claim anything here. It is the code, and later the certificate, that says which is ours."""
    names, found = set[str](), list[Found]()
    with suppress(OSError, RuntimeError), Zeroconf(unicast=True) as network:  # it hears only answers, if any
        ServiceBrowser(network, _SERVICE, handlers=[lambda name, **_: names.add(name)])
        time.sleep(_SEARCH)
        for name in sorted(names):
            if (service := network.get_service_info(_SERVICE, name, timeout=500)) and service.port:
                found.append(
                    Found(service.decoded_properties.get("name") or "", service.parsed_addresses(), service.port)
                )
    return found
