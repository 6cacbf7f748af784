"""What travels between two machines: a line of JSON, then the bytes of each file that it lists."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bridge.protocol import Value

FORMAT = 1
CHUNK = 1 << 18  # bytes
HEARTBEAT = b"\n"
MOST_LINE_BYTES, MOST_BYTES = 8_000_000, 4_000_000_000


class Part(BaseModel):
    """It says what a file is for. The receiver chooses where to keep it."""

    model_config = ConfigDict(extra="forbid")

    role: str = Field(pattern=r"^[a-z]{1,20}$")
    suffix: str = Field(pattern=r"^(\.[a-z0-9]{1,10})?$")
    size: int = Field(ge=0)
    section: str = Field(default="", max_length=100)  # of the song, for a reference

    @classmethod
    def of(cls, role: str, path: Path, section: str = "") -> "Part":
        suffix = path.suffix.lower()
        is_usual = suffix[1:].isascii() and suffix[1:].isalnum() and len(suffix) <= 11
        return cls(role=role, suffix=suffix if is_usual else "", size=path.stat().st_size, section=section)

    def place_in(self, folder: Path, number: int) -> Path:
        (folder / str(number)).mkdir(parents=True, exist_ok=True)
        return folder / str(number) / f"{self.role}{self.suffix}"


class Parcel(BaseModel):
    model_config = ConfigDict(extra="forbid")

    parts: list[Part] = Field(default=[], max_length=100)

    def chunks(self, paths: Sequence[Path]) -> Iterator[bytes]:
        yield self.model_dump_json().encode() + b"\n"
        for path in paths:
            with path.open("rb") as file:
                while chunk := file.read(CHUNK):
                    yield chunk


class Order(Parcel):
    command: Literal["edit", "compose", "separate"]
    options: dict[str, Value]
    offset: float = 0  # the second of the song at which its audio starts
    selection: str = ""  # a DAW's, without its audio clips


class Reply(Parcel):
    kind: str = Field(pattern=r"^[a-z]{1,20}$")
    values: dict[str, Value]
