"""What the panel refuses to other sites, and to its own page."""

import json
import socket
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import psutil
import pytest

from bridge.client import Client
from bridge.frames import Frames
from bridge.protocol import Message
from bridge.requests.commands import REQUESTS
from bridge.requests.plain import first_unplain
from tests import recordings

pytestmark = pytest.mark.panel

QUICK = {"chords": "C | G", "no_lyrics": 1, "no_sing": 1}
_ATTEMPTS = """async ([url, oscPort, packet, job]) => {
  const outcome = (promise) => promise.then(() => "got through", () => "refused");
  const events = new EventSource(url + "events"), osc = `127.0.0.1:${oscPort}`;
  await fetch(url + "jobs", { method: "POST", mode: "no-cors", body: JSON.stringify(job) }).catch(() => {});
  document.body.append(Object.assign(document.createElement("iframe"), { src: url }));
  return Promise.all([
    outcome(fetch(url + "history")),
    outcome(new Promise((onmessage, onerror) => Object.assign(events, { onmessage, onerror }))),
    outcome(Object.assign(new Image(), { src: url + "icon.svg" }).decode()),
    outcome(fetch(`http://${osc}/`, { method: "POST", mode: "no-cors", body: new Uint8Array(packet) })),
    outcome(new Promise((onopen, onerror) => Object.assign(new WebSocket(`ws://${osc}/`), { onopen, onerror }))),
  ]);
}"""


def ask(url, path, body=None, **headers):
    """The path goes as it is written, which a browser would tidy."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        connection.request("POST" if body else "GET", address.path + path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")


@contextmanager
def another_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "other.test"])
def test_another_site_gets_nowhere_even_with_the_key(browser, page, url, studio, tmp_path, host):
    packet = list(Frames().wrap(Message("draft", QUICK).encode("from a site")))
    with another_site(tmp_path) as port, browser.new_context() as context:
        (other := context.new_page()).goto(f"http://{host}:{port}/")
        outcomes = other.evaluate(_ATTEMPTS, [url, studio.port_file.read_text().strip(), packet, {"options": QUICK}])
        assert outcomes == ["refused"] * 5
        other.wait_for_timeout(300)
        assert not other.frames[1].locator("#takes").count()
        assert other.goto(url.replace("127.0.0.1", "rebound.test")).status == 403
    with closing(Client.find(studio)) as client:
        assert client.pong["jobs"] == 0 and not list(studio.takes.glob("*/request.json"))


def test_the_key_and_our_own_origin_are_each_needed(url):
    assert ask(url, "history")[0] == 200
    assert ask(url[:-2] + "_/", "history")[0] == ask(url.rpartition("/")[0].rpartition("/")[0], "/")[0] == 403
    assert ask(url, "jobs", {"options": QUICK}, Origin="http://127.0.0.1:1")[0] == 403


def test_osc_that_follows_what_webrtc_sends_is_not_read(studio):
    stun = b"\x00\x00\x00\x10\x21\x12\xa4\x42" + bytes(12)
    with socket.create_connection(("127.0.0.1", int(studio.port_file.read_text())), timeout=10) as connection:
        connection.sendall(stun + Frames(prefixed=True).wrap(Message("ping").encode(1)))
        assert connection.recv(4096) == b""


def test_nothing_listens_beyond_loopback(url, studio):
    with closing(Client.find(studio)) as client:
        daemon = psutil.Process(client.pong["process"])
    sockets = [each for process in (daemon, *daemon.children()) for each in process.net_connections() if not each.raddr]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"} and len(sockets) == 3


def test_no_file_outside_the_library_is_served_or_read(url, studio, song, tmp_path):
    (secret := tmp_path / "take-1.txt").write_text("a secret")
    folder = studio.takes / recordings.ask(studio, "draft", **QUICK)["done"][0]["folder"]
    (folder / "take-1.txt").symlink_to(secret)
    (tmp_path / "request.json").write_bytes((folder / "request.json").read_bytes())
    (studio.takes / "linked").symlink_to(tmp_path)
    assert ask(url, f"takes/{folder.name}/1/files/midi")[0] == 200
    paths = [f"takes/{folder.name}/1/files/text", "takes/linked/1/files/text", "takes/../1/files/text"]
    for path in (*paths, "../panel.json", "..%2fserver.py", "%2e%2e%2f%2e%2e%2fsettings.py", str(secret)):
        status, text = ask(url, path)
        assert status in (400, 403, 404) and "secret" not in text
    outside = [{"file": f"../../../../../../..{song}"}, {"job": str(tmp_path)}, {"job": "linked"}]
    outside += [{"options": QUICK | {name: str(song)}} for name in ("accompaniment", "lyrics", "out", "voice")]
    for body in outside:
        assert ask(url, "jobs", body)[0] == ask(url, "source", body)[0] == 400


def test_no_option_that_takes_a_path_or_a_models_name_counts_as_plain():
    fields = {(name, field) for kind in REQUESTS.values() for name, field in kind.model_fields.items()}
    naming = {name for name, field in fields if "Path" in str(field.annotation) or field.title in ("FILE", "DIR")}
    for name in naming | {"voice", "checkpoint", "lyrics_model", "selection"}:
        assert first_unplain({name: "/etc/low"}) == name
    assert first_unplain({"voice": "low, verse 2: high", "separator": "demucs", "theme": "/etc"}) is None
    assert first_unplain({"voice": "low, " * 300 + "verse: /etc"}) == "voice"
