"""Counts how words are used in verse: how often, and how near the end of a line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from models.errors import InputError
from models.files import write_atomically
from models.lyrics.dictionary import is_vowel, look_up
from models.lyrics.vocabulary import DISTANCES
from models.lyrics.words import known_phones

_LONGEST_VERSE_LINE = 11  # words; longer rows are prose
_SHORT_WORDS = set("a i am an as at be by do go he if in is it me my no of oh on or so to up us we".split())


def verse_lines(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("gutenberg-verse/*.txt")):
        parts = re.split(r"\*\*\* ?(?:START|END) OF.*", path.read_text(encoding="utf-8", errors="replace"))
        yield from max(parts, key=len).splitlines()
    for path in sorted(folder.glob("standardebooks-verse/*.jsonl")):
        for poem in path.read_text(encoding="utf-8").splitlines():
            yield from "\n".join(json.loads(poem)["stanzas"]).splitlines()
    for path in sorted([*folder.glob("worshipcommons-hymns/*.chordpro"), *folder.glob("tom-lehrer/[a-z]*.txt")]):
        yield from re.sub(r"\[.*?\]|\{.*?\}", "", path.read_text(encoding="utf-8")).splitlines()


def count_words(folder: Path, out: Path) -> Path:
    """Each row is a word, its uses, then its uses with 0, 1, 2 and more syllables left before a stop."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * (1 + DISTANCES))
    common = set()  # seen without a capital, so not only a name
    for line in verse_lines(folder):
        words = re.findall(r"[A-Za-z]+(?:'[a-z]+)?", line.replace("’", "'"))
        if not 2 < len(words) <= _LONGEST_VERSE_LINE or not words[0][0].isupper():
            continue
        common |= {word.lower() for word in words if word.islower() or word.partition("'")[0] == "I"}
        closed = re.search(r"[,.;:!?]\W*$", line) is not None
        left = 0
        for word in map(str.lower, reversed(words)):
            counts[word][0] += 1
            counts[word][1 + min(left, DISTANCES - 1)] += closed
            left += max(sum(map(is_vowel, known_phones(word))), 1)
    common = {word for word in common if len(word) > 2} | _SHORT_WORDS  # the rest are scraps of dialect
    rows = [
        [word, *map(str, row)]
        for word, row in sorted(counts.items())
        if word in common and row[0] > 1 and look_up(word)
    ]
    if not rows:
        raise InputError("data", f"{folder} holds none of the verse corpora; see docs/training.md")
    path = out / "usage.tsv"
    write_atomically(path, "".join("\t".join(row) + "\n" for row in rows).encode())
    return path
