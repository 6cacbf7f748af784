"""OSC messages: an address, a job id, then names and values in pairs."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_packet import OscPacket, ParseError

from models.errors import InputError
from models.files import is_disk_full

PREFIX = "/songbridge/"
MOST_PACKET_BYTES = 4_000_000

JobId = str | int | float
Value = str | int | float | bool


class Caller(Protocol):
    """Where replies go. Two that reach the same place are equal."""

    def send(self, packet: bytes) -> None: ...


class Code(StrEnum):
    BAD_REQUEST = "bad_request"
    BUSY = "busy"
    CANCELLED = "cancelled"
    FAILED = "failed"
    OUT_OF_MEMORY = "out_of_memory"


@dataclass(frozen=True)
class Message:
    """A request or a reply. `kind` is the address without its prefix."""

    kind: str
    values: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def error(cls, code: Code, text: str) -> "Message":
        return cls("error", {"code": code.value, "text": text})

    @classmethod
    def refusal(cls, error: InputError) -> "Message":
        # The text can quote the caller's input, and must still fit a datagram.
        return cls("error", {"code": Code.BAD_REQUEST.value, "text": str(error)[:1500], "field": error.field[:100]})

    @classmethod
    def unwritten(cls, error: OSError) -> "Message":
        if is_disk_full(error):
            disk = f"The disk that holds {Path(error.filename).parent}" if error.filename else "A disk"
            return cls.error(Code.FAILED, f"{disk} is full; free some space there, and try again.")
        return cls.error(Code.FAILED, f"A file could not be written ({error}); check the space and permissions there.")

    @classmethod
    def crash(cls, error: Exception) -> "Message":
        return cls.error(Code.FAILED, f"Songbridge failed ({error!r:.300}); please report this, with the request.")

    @property
    def is_final(self) -> bool:
        return self.kind in ("done", "error")

    def encode(self, job: JobId) -> bytes:
        pairs = [_encodable(item) for pair in self.values.items() for item in pair]
        return build_msg(PREFIX + self.kind, [job, *pairs]).dgram


CANCELLED = Message.error(Code.CANCELLED, "The job was cancelled.")


def check_packet_size(size: int) -> None:
    if size > MOST_PACKET_BYTES:
        raise InputError("packet", f"it is over {MOST_PACKET_BYTES:,} bytes; select less, or name a file instead")


def _encodable(value: Value) -> Value:
    """OSC strings end at a zero byte, and file names can hold bytes that are not UTF-8."""
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else value


def unpack(packet: bytes) -> list[tuple[str, JobId, list[object]]]:
    """The address, id and remaining arguments of each message. A missing id is the empty string."""
    try:
        messages = [timed.message for timed in OscPacket(packet).messages]
    except (ParseError, ValueError, RecursionError) as error:
        raise InputError("packet", "it is not valid OSC; see docs/osc.md for the format") from error
    unpacked = []
    for message in messages:
        job, *arguments = message.params or [""]
        unpacked.append((message.address, job if isinstance(job, str | int | float) else "", arguments))
    return unpacked


def read_message(address: str, arguments: list[object]) -> Message:
    if len(arguments) % 2:
        raise InputError("arguments", "they do not pair up; send the job id, then each option's name and its value")
    values: dict[str, Value] = {}
    for name, value in zip(arguments[::2], arguments[1::2], strict=True):
        if not isinstance(name, str):
            raise InputError("arguments", f"{name!r} stands where an option's name should; send names as strings")
        if isinstance(value, bytes):  # python-osc reads a long string a byte at a time, but a blob at once
            value = value.decode(errors="replace")
        if name in values or not isinstance(value, str | int | float):
            raise InputError(name, "send it once, as a string, a number or a boolean")
        values[name] = value
    return Message(address.removeprefix(PREFIX), values)
