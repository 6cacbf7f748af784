"""Starting and stopping the daemon."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

from filelock import FileLock, Timeout

from bridge.dispatch import Dispatcher
from bridge.jobs import Jobs
from bridge.settings import HOST, Settings
from bridge.transports.spool import Spool
from bridge.transports.tcp import TcpConnection
from bridge.transports.udp import UdpServer
from bridge.worker import Worker
from models.errors import InputError
from models.files import write_atomically


def serve(settings: Settings, port: int, ready: Callable[[int], None]) -> None:
    """Runs until interrupted or terminated. Port 0 takes any free one."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(FileLock(settings.home / "daemon.lock", blocking=False))
        except Timeout:
            raise InputError("serve", f"a daemon is already running for {settings.home}; use that one") from None
        stream, datagrams = (cleanup.enter_context(bound) for bound in _bind(port))
        cleanup.callback(settings.port_file.unlink, missing_ok=True)
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_run(settings, stream, datagrams, ready))


def _bind(port: int) -> tuple[socket.socket, socket.socket]:
    if port not in range(65536):
        raise InputError("port", "give a number from 1 to 65535, or 0 for any free port")
    # A port that is free for TCP can be taken for UDP.
    for _ in range(1 if port else 20):
        with ExitStack() as opened, suppress(OSError):
            stream = opened.enter_context(socket.create_server((HOST, port)))
            datagrams = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            datagrams.bind(stream.getsockname())
            opened.pop_all()
            return stream, datagrams
    raise InputError(
        "port", f"{port} is in use or not allowed; close the program that has it, or choose another with --port"
    )


async def _run(
    settings: Settings, stream: socket.socket, datagrams: socket.socket, ready: Callable[[int], None]
) -> None:
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(main.cancel))
    worker = Worker(settings)
    try:
        jobs = Jobs(worker)
        receive = Dispatcher(jobs, settings).receive
        spool = Spool(settings.spool, receive)
        await loop.create_server(lambda: TcpConnection(receive), sock=stream)
        await loop.create_datagram_endpoint(lambda: UdpServer(receive), sock=datagrams)
        port = stream.getsockname()[1]
        write_atomically(settings.port_file, f"{port}\n".encode())
        ready(port)
        await asyncio.gather(jobs.work(), spool.watch())
    finally:
        worker.stop()
