"""Two machines of the test's own: network namespaces, with a cable between them and to nothing else."""

import ctypes
import os
import re
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bridge.client import Client
from bridge.protocol import Message
from bridge.settings import Settings
from tests.waiting import eventually, require, started, unavailable


@dataclass
class Machine:
    namespace: str
    address: str
    settings: Settings

    def ip(self, command):
        subprocess.run(["ip", "-n", self.namespace, *command.split()], check=True)

    def inside(self, work, *arguments):
        """On a thread that has only this machine's network."""

        def entered():
            with Path("/run/netns", self.namespace).open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
            return work(*arguments)

        with ThreadPoolExecutor(1) as pool:
            return pool.submit(entered).result()

    def _command(self, arguments):
        return ["ip", "netns", "exec", self.namespace, Path(sys.executable).with_name("songbridge"), *arguments]

    def songbridge(self, *arguments):
        options = {"capture_output": True, "text": True, "timeout": 120, "stdin": subprocess.DEVNULL}
        result = subprocess.run(self._command(arguments), env=self.settings.as_environment(), **options)
        return result.stdout + result.stderr

    @contextmanager
    def serving(self, *arguments):
        self.settings.home.mkdir(exist_ok=True)
        command, environment = self._command(["serve", *arguments]), self.settings.as_environment()
        with self.settings.log.open("w") as log, started(command, env=environment, stdout=log, stderr=log) as process:
            eventually(lambda: "MIDI" in self.settings.log.read_text() or process.poll(), patience=60)
            assert process.poll() is None, self.settings.log.read_text()
            yield

    @property
    def code(self):
        return re.findall("Pairing code: (.*)", self.settings.log.read_text())[-1]

    def replies(self, command, **options):
        values = {name: str(value) for name, value in options.items()}
        with closing(self.inside(Client.find, self.settings)) as client:
            yield from client.ask(Message(command, values))

    def ask(self, command, **options):
        return by_kind(self.replies(command, **options))


def by_kind(replies):
    kinds = {}
    for reply in replies:
        kinds.setdefault(reply.kind, []).append(reply.values)
    return kinds


@contextmanager
def two_machines(folder):
    """Neither has a lyric model, and both take the others from the cache."""
    require("ip")
    with ExitStack() as cleanup:
        machines = []
        for number, name in enumerate(("tower", "laptop"), 1):
            namespace = f"songbridge-{name}-{uuid.uuid4().hex[:8]}"
            if subprocess.run(["ip", "netns", "add", namespace], capture_output=True).returncode:
                unavailable("the right to make network namespaces")
            cleanup.callback(subprocess.run, ["ip", "netns", "delete", namespace], check=True)
            machines.append(Machine(namespace, f"10.77.0.{number}", Settings(folder / name, os.devnull, "cpu")))
        machines[0].ip(f"link add cable type veth peer name cable netns {machines[1].namespace}")
        for machine in machines:
            for command in ("link set lo up", f"address add {machine.address}/24 dev cable", "link set cable up"):
                machine.ip(command)
        yield machines
