"""A local stand-in for the Hugging Face hub, which serves one folder."""

import hashlib
import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.waiting import eventually

COMMIT = "1" * 40


@contextmanager
def serving(folder):
    """The server has its `url`, the files that were `fetched`, and an event that is cleared to stall them.

    It lists all that was `asked`. A file that is in `cut` or `held` gets half way, and then it hangs up or waits.
    """
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    digests = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            path = self.path.partition("?")[0]
            name = path.partition("/resolve/")[2].partition("/")[2]
            tree = [{"type": "file", "path": n, "size": len(data), "oid": digests[n]} for n, data in files.items()]
            about = {"id": "own/tiny", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            body = files.get(name) or json.dumps(tree if "/tree/" in path else about).encode()
            is_missing = name and name not in files
            self.send_response(404 if is_missing else 200)
            if is_missing:
                self.send_header("X-Error-Code", "EntryNotFound")
            for header in {"Content-Length": len(body), "ETag": digests.get(name), "X-Repo-Commit": COMMIT}.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                if name:
                    server.fetched.append(name)
                    server.flowing.wait()
                with suppress(ConnectionError):
                    self.wfile.write(body[: len(body) // 2])
                    eventually(lambda: name not in server.held)
                    if name not in server.cut:
                        self.wfile.write(body[len(body) // 2 :])

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.fetched, server.flowing = f"http://127.0.0.1:{server.server_port}", [], Event()
        server.asked, server.cut, server.held = [], set(), set()
        server.flowing.set()
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.held.clear()
            server.shutdown()
