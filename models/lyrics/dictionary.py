"""The CMU Pronouncing Dictionary."""

from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"

Phones = tuple[str, ...]  # ARPAbet; a vowel ends in its stress: 1 primary, 2 secondary, 0 none


@cache
def entries() -> dict[str, str]:
    """Each word's first pronunciation, unsplit: most are never looked up."""
    rows = (row.partition(" ") for row in (DATA / "cmudict.dict").read_text(encoding="utf-8").splitlines())
    return {word: phones.partition(" #")[0] for word, _, phones in rows if not word.endswith(")")}


def look_up(word: str) -> Phones:
    """Empty if the word is unknown."""
    return tuple(entries().get(word, "").split())


def is_vowel(phone: str) -> bool:
    return phone[-1].isdigit()
