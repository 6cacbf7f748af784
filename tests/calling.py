"""Calling a real daemon by UDP and through its spool, with python-osc alone."""

import socket
import uuid

from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from models.files import write_atomically
from tests.waiting import PATIENCE, eventually

LONG_JOB = ("chords", "C G Am F", "bars", "1-900", "takes", 16, "no_lyrics", 1)


def port_of(settings):
    return int(settings.port_file.read_text())


def packet(command, job, *arguments):
    return build_msg(f"/songbridge/{command}", [job, *arguments]).dgram


def reply_of(data):
    message = OscMessage(data)
    job, *pairs = message.params
    return {
        "kind": message.address.removeprefix("/songbridge/"),
        "id": job,
        **dict(zip(pairs[::2], pairs[1::2], strict=True)),
    }


class Udp:
    def __init__(self, settings):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(PATIENCE)
        self.daemon = "127.0.0.1", port_of(settings)

    def send(self, *message):
        self.socket.sendto(packet(*message), self.daemon)

    def until(self, *kinds):
        replies = [reply_of(self.socket.recv(65535))]
        while replies[-1]["kind"] not in (*kinds, "error"):
            replies.append(reply_of(self.socket.recv(65535)))
        return replies

    def run(self, command, *arguments):
        self.send(command, uuid.uuid4().hex, *arguments)
        return self.until("done")

    def close(self):
        self.socket.close()


def post(settings, name, data):
    write_atomically(path := settings.spool / "requests" / f"{name}.osc", data)
    return path


def spooled(settings, name):
    """The replies to a spooled request, once the last has come."""

    def replies():
        paths = sorted((settings.spool / "replies").glob(f"{name}.*.osc"), key=lambda path: int(path.suffixes[-2][1:]))
        found = [reply_of(path.read_bytes()) for path in paths]
        return found if found and found[-1]["kind"] in ("done", "error", "pong") else None

    return eventually(replies)
