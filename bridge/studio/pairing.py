"""The host's side of a pairing. Each try is one guess at the code, and few are allowed."""

import math
import secrets
import time
from collections import deque
from collections.abc import Callable

from aiohttp import web
from spake2 import SPAKE2_B

from bridge.studio.guests import Guest, Guests
from bridge.studio.secret import CODE_DIGITS, Secret, own_name, terms

MOST_TRIES, TRIES_SECONDS = 5, 300  # from all addresses together, since a guesser can have many


class Pairing:
    def __init__(self, guests: Guests, fingerprint: str, announce: Callable[[str], None]) -> None:
        self._guests, self._fingerprint, self._announce = guests, fingerprint, announce
        self._tries = deque[float](maxlen=MOST_TRIES)
        self._offered = deque[str](maxlen=MOST_TRIES)  # tokens that only one with the code can have worked out
        self._code = ""

    def show_new_code(self) -> None:
        self._code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
        self._offered.clear()
        self._announce(f"Pairing code: {self._code[:4]}-{self._code[4:]}")

    async def begin(self, request: web.Request) -> web.Response:
        theirs, now = await request.read(), time.monotonic()
        if len(self._tries) == MOST_TRIES and (wait := self._tries[0] + TRIES_SECONDS - now) > 0:
            raise web.HTTPTooManyRequests(
                text=f"there were too many wrong codes; try again in {math.ceil(wait)} seconds"
            )
        self._tries.append(now)
        side = SPAKE2_B(**terms(self._code, self._fingerprint))
        ours = side.start()
        try:
            secret = Secret.of(side.finish(theirs))
        except Exception:  # the library's errors have no common base
            raise web.HTTPBadRequest(text="that is not how a pairing starts") from None
        self._offered.append(secret.token)
        return web.json_response({"message": ours.hex(), "proof": secret.proof, "name": own_name()})

    async def confirm(self, request: web.Request) -> web.Response:
        guest, token = Guest(name=await request.text()), token_of(request)
        if not any(secrets.compare_digest(token.encode(errors="replace"), own.encode()) for own in self._offered):
            raise web.HTTPUnauthorized(text="the code is wrong")
        self._guests.admit(token, guest)
        self._tries.clear()
        self._announce(f"Paired with {guest.name}; `songbridge unpair {guest.name}` ends that")
        self.show_new_code()
        return web.Response()


def token_of(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")
