"""The guest's side of the link: reaching the host, pairing with it, and knowing it again by its certificate."""

import re
import secrets
import ssl
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError
from spake2 import SPAKE2_A

from bridge.settings import SHARE_PORT, Settings
from bridge.studio.parcels import FORMAT
from bridge.studio.secret import CODE_DIGITS, Name, Secret, digest, own_name, terms
from models.errors import InputError
from models.files import write_privately
from models.versions import refuse_later

_CONNECTING, _SILENCE = 1.5, 5  # seconds; a host at work sends something five times a second
_MOST_ANSWER_BYTES = 1000


class Unreachable(Exception):
    """The partner cannot have the job. The text is a clause that says why."""


class _Refusal(Unreachable):
    """It is there, so there is no need to look for it."""


class _Offer(BaseModel):
    message: str
    proof: str
    name: Name


class Partner(BaseModel):
    format: Literal[1] = 1
    name: Name
    addresses: list[str]
    port: int
    was_found: bool = False  # then it is looked for again if it has moved
    fingerprint: str = ""
    token: str = ""

    @classmethod
    def at(cls, address: str) -> "Partner":
        with suppress(ValueError):
            if (parts := urlsplit(f"//{address}")).hostname:
                return cls(name=parts.hostname, addresses=[parts.hostname], port=parts.port or SHARE_PORT)
        raise InputError("address", f"{address[:80]!r} is not one; write it like 192.168.1.30 or tower.local:7665")

    @classmethod
    def found(cls) -> "Partner":
        match hosts := list(_searched()):
            case []:
                remedy = "run `songbridge serve --share` on it, or give the address that it shows"
                raise InputError("address", f"no machine is sharing itself on this network; {remedy}")
            case [host]:
                return host
        choices = ", ".join(f"{host.addresses[0]}:{host.port} ({host.name})" for host in hosts)
        raise InputError("address", f"several machines are sharing themselves; give one of {choices}")

    @classmethod
    def load(cls, settings: Settings) -> "Partner":
        refuse_later(settings.partner, "pair")
        try:
            return cls.model_validate_json(settings.partner.read_bytes())
        except ValidationError:
            raise InputError("pair", f"{settings.partner} is damaged; delete it, or run `songbridge pair`") from None

    def save(self, settings: Settings) -> None:
        write_privately(settings.partner, self.model_dump_json().encode())

    def paired(self, code: str) -> "Partner":
        if len(re.findall(r"[0-9]", code)) != CODE_DIGITS:
            raise InputError("code", f"it has {CODE_DIGITS} digits; type it as {self.name} shows it")
        connection, fingerprint = self._connect()
        connection.close()
        host, side = self.model_copy(update={"fingerprint": fingerprint}), SPAKE2_A(**terms(code, fingerprint))
        try:
            offer = _Offer.model_validate_json(host._ask("POST", "/pairing", side.start()))
            secret = Secret.of(side.finish(bytes.fromhex(offer.message)))
        except Unreachable as error:
            raise InputError("code", str(error)) from None
        except Exception:  # the library's errors have no common base
            raise Unreachable(f"{self.name} does not answer as Songbridge does") from None
        if not secrets.compare_digest(offer.proof.encode(errors="replace"), secret.proof.encode()):
            raise InputError("code", f"it is not the one that {offer.name} shows now; check it and try again")
        host = host.model_copy(update={"token": secret.token, "name": offer.name})
        host._ask("PUT", "/pairing", own_name().encode())
        return host

    def reached(self) -> "Partner":
        """At its old address or a new one, and willing to work."""
        try:
            self._ask("GET", f"/pairing?format={FORMAT}")
            return self
        except Unreachable as error:
            for other in _searched() if self.was_found and not isinstance(error, _Refusal) else ():
                moved = self.model_copy(update={"addresses": other.addresses, "port": other.port})
                with suppress(Unreachable):
                    moved._ask("GET", f"/pairing?format={FORMAT}")
                    return moved
            raise

    def state(self) -> str:
        try:
            return f"is ready at {self.reached().addresses[0]}"
        except Unreachable as error:
            return f"cannot now ({error})"

    def leave(self) -> None:
        with suppress(Unreachable):  # then its owner can still revoke this machine
            self._ask("DELETE", "/pairing")

    @contextmanager
    def asking(self, method: str, path: str, body: bytes | Iterable[bytes] | None = None) -> Iterator[HTTPResponse]:
        """Leaving the block hangs up."""
        with closing(self._connect()[0]) as connection:
            with self.holding():
                connection.request(method, path, body, {"Authorization": f"Bearer {self.token}"})
                response = connection.getresponse()
                refusal = response.read(_MOST_ANSWER_BYTES) if response.status != 200 else None
            if refusal is not None:
                reason = "".join(filter(str.isprintable, refusal.decode(errors="replace")))
                raise _Refusal(f"{self.name} refuses, as {reason}")
            with response:
                yield response

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Around whatever uses the link."""
        try:
            yield
        except (OSError, HTTPException):
            raise Unreachable(f"{self.name} went away") from None

    def _ask(self, method: str, path: str, body: bytes | None = None) -> bytes:
        with self.asking(method, path, body) as response, self.holding():
            return response.read(_MOST_ANSWER_BYTES)

    def _connect(self) -> tuple[HTTPSConnection, str]:
        """No authority vouches for the host, so its certificate is compared instead, before anything is sent."""
        tls, problem = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "cannot be reached"
        tls.check_hostname, tls.verify_mode, tls.minimum_version = False, ssl.CERT_NONE, ssl.TLSVersion.TLSv1_3
        for address in list(self.addresses):
            with suppress(OSError, HTTPException, UnicodeError):
                connection = HTTPSConnection(address, self.port, timeout=_CONNECTING, context=tls)
                connection.connect()
                fingerprint = digest(connection.sock.getpeercert(binary_form=True) or b"")
                if self.fingerprint in ("", fingerprint):
                    connection.sock.settimeout(_SILENCE)
                    connection.auto_open = False  # a second connection would go unchecked
                    self.addresses.sort(key=lambda each: each != address)
                    return connection, fingerprint
                connection.close()
                problem = "is not the machine that was paired"
        raise Unreachable(f"{self.name} {problem}")


def _searched() -> Iterator[Partner]:
    from bridge.studio.discovery import search  # zeroconf is slow to import

    return (Partner(**host._asdict(), was_found=True) for host in search() if host.addresses)
