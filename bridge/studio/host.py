"""All that `--share` opens to the network."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web

from bridge.daemon.jobs import Jobs
from bridge.daws.link import Link
from bridge.settings import Settings
from bridge.studio import EVERYWHERE, Sharing
from bridge.studio.controllers import Controllers
from bridge.studio.discovery import announcing, own_addresses
from bridge.studio.guests import Guests
from bridge.studio.identity import identity
from bridge.studio.pairing import Pairing, token_of
from bridge.studio.parcels import FORMAT
from bridge.studio.secret import own_name
from bridge.studio.visits import Visits
from models.errors import InputError
from models.versions import LaterFormat, check_format, format_in

_MOST_STRANGERS_BYTES = 1024  # in a request; a job is streamed, and has its own limit


@asynccontextmanager
async def hosting(
    settings: Settings, sharing: Sharing, jobs: Jobs, link: Link, announce: Callable[[str], None]
) -> AsyncIterator[None]:
    (tls, fingerprint), guests, everywhere = identity(settings), Guests(settings), (EVERYWHERE, sharing.port)
    pairing = Pairing(guests, fingerprint, announce)
    runner = web.AppRunner(
        _app(pairing, guests, Visits(settings, jobs)), access_log=None, handler_cancellation=True, shutdown_timeout=0.1
    )
    async with AsyncExitStack() as cleanup:
        try:
            listener = cleanup.enter_context(socket.create_server(everywhere))
            if sharing.controllers:
                controllers = Controllers(sharing.controllers, settings, link)
                datagrams, _ = await asyncio.get_running_loop().create_datagram_endpoint(
                    lambda: controllers, everywhere
                )
                cleanup.callback(datagrams.close)
        except OSError:
            raise InputError("share_port", f"{sharing.port} is in use or not allowed; choose another") from None
        await runner.setup()
        cleanup.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener, ssl_context=tls).start()
        await cleanup.enter_async_context(announcing(sharing.port, fingerprint))
        addresses = ", ".join(f"{address}:{sharing.port}" for address in own_addresses()) or "no network yet"
        announce(f"Sharing as {own_name()} on {addresses}; run `songbridge pair` on the other machine")
        if sharing.controllers:
            announce(f"OSC controllers at {', '.join(map(str, sharing.controllers))} may use that port too, by UDP")
        pairing.show_new_code()
        yield


def _app(pairing: Pairing, guests: Guests, visits: Visits) -> web.Application:
    def pass_of(request: web.Request) -> Path:
        if not (file := guests.file_of(token_of(request))).exists():
            raise web.HTTPUnauthorized(text="it is no longer paired with this machine; run `songbridge pair` again")
        try:
            check_format(format_in(file.read_bytes()), "the record of this pairing")
        except LaterFormat as error:  # it may hold terms that this version would not keep to
            raise web.HTTPConflict(text=f"it says: {error}") from None
        return file

    async def check(request: web.Request) -> web.Response:
        pass_of(request)
        if request.query.get("format") != str(FORMAT):
            raise web.HTTPConflict(text="it runs another version of Songbridge; upgrade the older of the two")
        return web.Response()

    async def leave(request: web.Request) -> web.Response:
        pass_of(request).unlink()
        return web.Response()

    async def work(request: web.Request) -> web.StreamResponse:
        return await visits.serve(request, pass_of(request))

    app = web.Application(client_max_size=_MOST_STRANGERS_BYTES)
    app.add_routes([web.post("/pairing", pairing.begin), web.put("/pairing", pairing.confirm)])
    app.add_routes([web.get("/pairing", check), web.delete("/pairing", leave), web.post("/jobs", work)])
    return app
