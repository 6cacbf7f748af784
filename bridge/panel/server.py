"""The panel's web server, and what keeps other sites out of it."""

import json
import logging
import secrets
import socket
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Literal

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import BaseModel, Field, ValidationError

from bridge.daemon.jobs import Jobs
from bridge.daws.link import Link
from bridge.panel.desk import Desk
from bridge.panel.feed import Feed
from bridge.panel.viewer import Viewer
from bridge.protocol import Message
from bridge.settings import HOST, PANEL_PORT, Settings
from models.errors import InputError
from models.files import write_privately
from models.versions import refuse_later

log = logging.getLogger(__name__)

_PAGE = Path(__file__).with_name("page")
# Windows takes types from its registry, where that of scripts is often wrong.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Address(BaseModel):
    """The key is in the path, since a cookie would also go to every other port of this machine."""

    format: Literal[1] = 1
    port: int = Field(default=PANEL_PORT, ge=1, le=65535)
    key: str = Field(default_factory=lambda: secrets.token_urlsafe(18), pattern=r"^[\w-]{24}$")


async def serve(settings: Settings, jobs: Jobs, link: Link, cleanup: AsyncExitStack) -> str:
    """Returns the page's address, which stays the same for as long as its port is free."""
    refuse_later(settings.panel, "panel")
    address = _Address()
    with suppress(OSError, ValidationError):
        address = _Address.model_validate_json(settings.panel.read_bytes())
    try:
        listener = socket.create_server((HOST, address.port))
    except OSError:  # whatever has that port may have been told the key
        listener = socket.create_server((HOST, 0))
        address = _Address(port=listener.getsockname()[1])
    cleanup.enter_context(listener)
    write_privately(settings.panel, address.model_dump_json().encode())

    viewer, app = cleanup.enter_context(Viewer(settings)), web.Application(middlewares=[_guard(address), _errors])
    feed = Feed(settings, link)
    jobs.watchers.append(feed.hear)
    app.add_routes([web.get("/{key}/events", feed.stream), *Desk(settings, jobs, link, viewer).routes()])
    app.add_routes([web.get("/{key}/", _page), web.get(r"/{key}/{name:\w+\.(css|js|svg)}", _page)])
    app.on_response_prepare.append(_add_headers)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    cleanup.push_async_callback(runner.cleanup)
    await web.SockSite(runner, listener).start()
    return f"http://{HOST}:{address.port}/{address.key}/"


def _guard(address: _Address) -> Middleware:
    hosts = {f"{name}:{address.port}" for name in (HOST, "localhost")}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        """Another site has no key. If it learns it, its name or the browser's own headers still give it away."""
        has_key = secrets.compare_digest(
            request.match_info.get("key", "").encode(errors="replace"), address.key.encode()
        )
        is_ours = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        origin = f"http://{request.host}"
        if not (has_key and is_ours and request.host in hosts and request.headers.get("Origin", origin) == origin):
            raise web.HTTPForbidden(text="Open the panel with `songbridge panel`, or with the action in your DAW.")
        return await handler(request)

    return guard


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        return web.json_response(Message.refusal(error).values, status=400)
    except (ValidationError, json.JSONDecodeError):
        return web.json_response({"text": "The page is out of date; load it again."}, status=400)
    except OSError as error:
        return web.json_response(Message.unwritten(error).values, status=500)
    except web.HTTPException:
        raise
    except Exception as error:
        log.exception("The panel failed")
        return web.json_response(Message.crash(error).values, status=500)


async def _page(request: web.Request) -> web.FileResponse:
    path = _PAGE / request.match_info.get("name", "index.html")
    return web.FileResponse(path, headers={"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
