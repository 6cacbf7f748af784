"""What both sides of a pairing work out from its code, by SPAKE2, so that one who stands between learns nothing."""

import hashlib
import hmac
import re
import socket
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

CODE_DIGITS = 8

# Another machine's name is printed in a terminal.
Name = Annotated[str, AfterValidator(lambda name: re.sub(r"[^\w .-]", "_", name)[:60] or "_")]


class Secret(NamedTuple):
    proof: str  # by which the host shows that it has the code
    token: str  # by which the guest gets in from then on

    @classmethod
    def of(cls, key: bytes) -> "Secret":
        return cls(*(hmac.digest(key, purpose.encode(), "sha256").hex() for purpose in cls._fields))


def terms(code: str, fingerprint: str) -> dict[str, bytes]:
    """For either side of SPAKE2. The host's certificate is a part, so the two agree only if they mean the same one."""
    return {"password": re.sub(r"\D", "", code).encode(), "idA": b"songbridge guest", "idB": fingerprint.encode()}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def own_name() -> str:
    return socket.gethostname().partition(".")[0]
