"""A local stand-in for the Hugging Face hub, which serves one folder."""

import hashlib
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

COMMIT = "1" * 40


@contextmanager
def serving(folder):
    """The server has its `url`, the files that were `fetched`, and an event that is cleared to stall them."""
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    digests = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name = path.partition("/resolve/")[2].partition("/")[2]
            tree = [{"type": "file", "path": n, "size": len(data), "oid": digests[n]} for n, data in files.items()]
            about = {"id": "own/tiny", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            body = files.get(name) or json.dumps(tree if "/tree/" in path else about).encode()
            self.send_response(200)
            for header in {"Content-Length": len(body), "ETag": digests.get(name), "X-Repo-Commit": COMMIT}.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                if name:
                    server.fetched.append(name)
                    server.flowing.wait()
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.fetched, server.flowing = f"http://127.0.0.1:{server.server_port}", [], Event()
        server.flowing.set()
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.shutdown()
