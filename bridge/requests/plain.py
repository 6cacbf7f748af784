"""The options that a caller may give who must not name anything on this machine: the panel, a controller or a guest."""

import re
from collections.abc import Mapping

from models.errors import InputError

_PLAIN = frozenset(
    """adventurousness amount avoid bars change chords density download effort end engine expression formats heard key
    lines lock lyrics_text meter new_tune no_lyrics no_sing part range rhyme sample_rate sections seed side sound source
    start style syncopation takes tempo theme title tracks""".split()
)
# These also take a path.
_BY_NAME = {"voice": re.compile(r"(?:(?:[\w -]++:)? ?(?:high|low)(?:, ?+|$))++"), "separator": re.compile("(?i)demucs")}


def first_unplain(options: Mapping[str, object]) -> str | None:
    def is_plain(name: str, value: object) -> bool:
        by_name = name in _BY_NAME and (not value or _BY_NAME[name].fullmatch(str(value)))
        return isinstance(value, str | int | float) and bool(name in _PLAIN or by_name)

    return next((name for name, value in options.items() if not is_plain(name, value)), None)


def check_plain(options: Mapping[str, object]) -> None:
    if name := first_unplain(options):
        raise InputError(name[:80], "it cannot be set from here, since it could name a file; use the command line")
