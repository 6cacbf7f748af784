"""Asking the panel what its page would, while a stand-in for a DAW is kept ticking."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import urlopen

from tests.waiting import eventually


class Panel:
    def __init__(self, status, tick):
        """`status` is what the DAW showed for its panel action."""
        self._url, self._tick = status.rpartition(" ")[2], tick

    def ask(self, path, body=None):
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(urlopen, self._url + path, None if body is None else json.dumps(body).encode())
            eventually(lambda: (self._tick(), answer.done())[1], patience=60)
        if isinstance(error := answer.exception(), HTTPError):
            raise AssertionError(error.read())
        return json.load(answer.result())

    def make(self, command, **options):
        """A take of the selection, as its path."""

        def newest():
            return next((thread["takes"][-1] for thread in self.ask("history")["threads"]), {})

        before = newest()
        self.ask("jobs", {"command": command, "daw": True, "options": options})
        take = eventually(lambda: (take := newest()) != before and take["stage"] == ".wav" and take, patience=120)
        return f"takes/{take['job']}/{take['number']}"

    def send(self, take):
        return self.ask(f"{take}/send", {})["daw"]
