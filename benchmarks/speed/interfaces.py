"""The ways to call Songbridge. Each carries a request out, and returns when it is done."""

import json
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from bridge.client import Client
from bridge.library import JobFolder
from bridge.protocol import Message, read_message, unpack
from bridge.requests.commands import REQUESTS
from bridge.requests.options import FORMATS
from bridge.settings import HOST, Settings
from models.files import write_atomically

SONGBRIDGE = str(Path(sys.executable).with_name("songbridge"))
# A child's peak memory starts from its parent's, so a small process has to stand between us and the command.
_PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True, check=True); "
_PEAK += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"

_fetch = build_opener(ProxyHandler({})).open


def decoded(packet: bytes) -> Message:
    ((address, _, arguments),) = unpack(packet)
    return read_message(address, arguments)


def finished(replies: Iterable[Message]) -> Message:
    final = next(reply for reply in replies if reply.is_final)
    if final.kind != "done":
        raise RuntimeError(final.values["text"])
    return final


def address_of(settings: Settings) -> tuple[str, int]:
    return HOST, int(settings.port_file.read_text())


def over_tcp(settings: Settings, request: Message) -> Message:
    client = Client.find(settings)
    assert client
    with closing(client):
        return finished(client.ask(request))


def over_udp(settings: Settings, request: Message) -> Message:
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(request.encode(uuid.uuid4().hex), address_of(settings))
        return finished(map(decoded, iter(partial(sender.recv, 65535), b"")))


def over_spool(settings: Settings, request: Message) -> Message:
    def replies() -> Iterator[Message]:
        for number in count(1):
            while not (reply := settings.spool / "replies" / f"{name}.{number}.osc").exists():
                time.sleep(0.005)
            yield decoded(reply.read_bytes())

    name = uuid.uuid4().hex
    write_atomically(settings.spool / "requests" / f"{name}.osc", request.encode(name))
    return finished(replies())


def songbridge(settings: Settings, *arguments: str) -> None:
    subprocess.run([SONGBRIDGE, *arguments], env=settings.as_environment(), check=True, capture_output=True)


def as_command(settings: Settings, request: Message) -> None:
    songbridge(settings, *_arguments(request))


def peak_megabytes(settings: Settings, request: Message) -> int:
    command = [sys.executable, "-c", _PEAK, SONGBRIDGE, *_arguments(request)]
    return round(int(subprocess.check_output(command, env=settings.as_environment())) / 1000)


def _arguments(request: Message) -> list[str]:
    subject, arguments = REQUESTS[request.kind].subject, [request.kind]
    for name, value in request.values.items():
        flag = f"--{name.replace('_', '-')}"
        arguments.append(str(value) if name == subject else flag if value is True else f"{flag}={value}")
    return arguments


def through_panel(settings: Settings, request: Message) -> None:
    """With the calls that the page makes, from dropping the file on. An export is a take's five downloads."""
    url, options = over_tcp(settings, Message("panel", {"no_browser": 1})).values["url"], dict(request.values)
    path = Path(str(options.pop(REQUESTS[request.kind].subject)))

    def post(route: str, body: bytes) -> Any:
        with _fetch(f"{url}{route}", body) as response:
            return json.load(response)

    if request.kind == "export":
        folder = JobFolder(settings.takes, REQUESTS["draft"].parse({"chords": "C"}), {})
        write_atomically(folder.file(1, "midi"), path.read_bytes())
        for name in FORMATS:
            with _fetch(f"{url}takes/{folder.path.name}/1/files/{name}") as response:
                response.read()
        return
    file = post(f"files?name={quote(path.name)}", path.read_bytes())["file"]
    asked = post("jobs", json.dumps({"command": request.kind, "file": file, "options": options}).encode())
    with _fetch(f"{url}events") as events:
        states = (json.loads(row[5:]) for row in events if row.startswith(b"data:"))
        jobs = (job for state in states for job in state["jobs"] if job["id"] == asked["id"])
        if error := next(job for job in jobs if job["done"] or job["error"])["error"]:
            raise RuntimeError(error["text"])


Interface = Callable[[Settings, Message], object]
PANEL_OFFERS = ("draft", "words", "edit", "export")
INTERFACES: dict[str, Interface] = {
    "TCP": over_tcp,
    "UDP": over_udp,
    "spool": over_spool,
    "panel": through_panel,
    "command": as_command,
}
