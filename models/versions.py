"""The format version that every stored file carries. One from a later Songbridge is neither read nor replaced."""

import json
from contextlib import suppress
from pathlib import Path

from models.errors import blaming

FORMAT = 1


class LaterFormat(ValueError):
    """Unlike a damaged file, it is worth keeping."""


def check_format(found: object, subject: object) -> None:
    """`found` is a number, or one as text. Whatever else it is, the file's own reader has to refuse."""
    if str(found).isdecimal() and int(str(found)) > FORMAT:
        raise LaterFormat(
            f"{subject} is from a later Songbridge (format {found}, where this one reads {FORMAT}); upgrade this one"
        )


def format_in(text: str | bytes) -> object:
    """Of a JSON object, whose other fields a later version may have changed. None if it is damaged."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return json.loads(text)["format"]
    return None


def refuse_later(path: Path, field: str) -> None:
    """For a JSON file that is about to be read or replaced. It need not exist."""
    with suppress(FileNotFoundError, NotADirectoryError), blaming(field):
        check_format(format_in(path.read_bytes()), path)
