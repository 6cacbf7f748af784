"""Starting and stopping the daemon."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, closing, suppress

from filelock import FileLock, Timeout

from bridge.daemon.dispatch import Dispatcher
from bridge.daemon.jobs import Jobs
from bridge.daemon.transports.spool import Spool
from bridge.daemon.transports.tcp import TcpConnection
from bridge.daemon.transports.udp import UdpServer
from bridge.daemon.worker import Worker
from bridge.daws.link import Link
from bridge.live.stage import Stage
from bridge.panel.door import Door
from bridge.settings import HOST, Settings
from bridge.studio import Sharing
from models.errors import InputError
from models.files import sweep, write_atomically


def serve(settings: Settings, ports: Sequence[int], sharing: Sharing | None, announce: Callable[[str], None]) -> None:
    """Runs until interrupted or terminated, on the first of `ports` that is free. Port 0 takes any."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(FileLock(settings.lock, blocking=False))
        except Timeout:
            raise InputError("serve", f"a daemon is already running for {settings.home}; use that one") from None
        settings.port_file.unlink(missing_ok=True)  # of one that was killed
        sweep(settings.home)
        stream, datagrams = (cleanup.enter_context(bound) for bound in _bind(ports))
        cleanup.callback(settings.port_file.unlink, missing_ok=True)
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_run(settings, stream, datagrams, sharing, announce))


def _bind(ports: Sequence[int]) -> tuple[socket.socket, socket.socket]:
    if ports[0] not in range(65536):
        raise InputError("port", "give a number from 1 to 65535, or 0 for any free port")
    # A port that is free for TCP can be taken for UDP.
    for port in (wanted for wanted in ports for _ in range(1 if wanted else 20)):
        with ExitStack() as opened, suppress(OSError):
            stream = opened.enter_context(socket.create_server((HOST, port)))
            datagrams = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            datagrams.bind(stream.getsockname())
            opened.pop_all()
            return stream, datagrams
    raise InputError(
        "port", f"{ports[0]} is in use or not allowed; close the program that has it, or choose another with --port"
    )


async def _run(
    settings: Settings,
    stream: socket.socket,
    datagrams: socket.socket,
    sharing: Sharing | None,
    announce: Callable[[str], None],
) -> None:
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(main.cancel))
    sys.setswitchinterval(0.001)  # or a MIDI pulse could wait 5 ms for this thread to let go
    async with AsyncExitStack() as cleanup:
        worker = Worker(settings)
        cleanup.callback(worker.stop)
        jobs = Jobs(worker)
        stage = cleanup.enter_context(closing(Stage(settings, jobs, announce)))
        link = Link(settings)
        door = await cleanup.enter_async_context(Door(settings, jobs, link))
        receive = Dispatcher(jobs, stage, link, door, settings).receive
        if sharing:
            from bridge.studio.host import hosting  # its libraries are slow to import

            await cleanup.enter_async_context(hosting(settings, sharing, jobs, link, announce))
        spool = Spool(settings.spool, receive)
        await loop.create_server(lambda: TcpConnection(receive), sock=stream)
        await loop.create_datagram_endpoint(lambda: UdpServer(receive), sock=datagrams)
        port = stream.getsockname()[1]
        write_atomically(settings.port_file, f"{port}\n".encode())
        announce(f"Songbridge is listening on {HOST}:{port} (UDP and TCP) and in {settings.spool}")
        announce(f"MIDI: {stage.state}")
        await asyncio.gather(jobs.work(), spool.watch())
