"""Splitting a written word into the pieces that stand under its notes."""

import re
import unicodedata
from itertools import pairwise

_ONSETS = re.compile(r"(s?[cpt]r|s?pl|[bcfg]l|[bdfg]r|thr|[cpstw]h|qu|[^aeiou])$")
_SILENT_E = re.compile(r"(?<=[^aeiou])e(?=[sd]?$|'|ly$|ful|less|ness|ment|[^aeiouy][^aeiouy]?[aeiouy])")


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def split_spelling(word: str, syllables: int) -> list[str]:
    """Exactly that many pieces. They join to the word, unless it has fewer letters than syllables."""
    if syllables == 1:
        return [word]
    if len(word) < syllables:
        return [*word, *word[-1] * (syllables - len(word))]
    letters = "".join(without_accents(character).lower()[:1] or "e" for character in word)
    nuclei = _nuclei(letters, syllables)
    if len(nuclei) == syllables:
        cuts = [_cut(letters, before, after) for before, after in pairwise(nuclei)]
    else:
        cuts = [round(i * len(word) / syllables) for i in range(1, syllables)]
    return [word[start:stop] for start, stop in pairwise([0, *cuts, len(word)])]


def _nuclei(letters: str, syllables: int) -> list[tuple[int, int]]:
    """Where the sounded vowels are written."""
    spans = [
        match.span()
        for match in re.finditer(r"(?<!q)[aeiou]+(?:[yw](?![aeiou]))?|(?<=qu)[aeiouy]+|(?<=[^aeiou])y", letters)
    ]
    silent = [match.span() for match in _SILENT_E.finditer(letters) if match.span() in spans[1:]]
    if re.search(r"[^aeioul]le[sd]?$", letters):
        silent = silent[:-1]
    while len(spans) > syllables:
        spans.remove(silent.pop() if silent else spans[-2])
    while len(spans) < syllables:
        wide = [span for span in spans if span[1] - span[0] > 1]
        if (
            re.search(r"[^aeiouy](n't|m)$", letters)
            and spans
            and spans[-1][1] < letters.rfind("n't") + (letters[-1] == "m") * len(letters)
        ):
            last = len(letters) - (1 if letters[-1] == "m" else 3)  # rhy-thm, did-n't
            spans.append((last, len(letters)))
        elif wide:
            # Prefer a pair that is rarely one sound: the "io" of "radio" to the "ea" of "season".
            start, stop = max(wide, key=lambda span: (letters[span[1] - 1] == "i" or letters[span[0]] in "iu", span))
            cut = stop - 1 if letters[stop - 1] == "i" else start + 1
            spans = sorted({*spans, (start, cut), (cut, stop)} - {(start, stop)})
        else:
            break
    return spans


def _cut(letters: str, before: tuple[int, int], after: tuple[int, int]) -> int:
    between = letters[before[1] : after[0]]
    if letters.startswith("n't", after[0]) or between in ("", "x", "ck"):
        return after[0]
    ending = letters[after[0] :]
    if between.endswith("l") and len(between) > 1 and re.fullmatch("e[sd]?", ending) and not between.endswith("ckl"):
        return after[0] - 2 + between.endswith("ll")  # lit-tle
    if re.fullmatch(r"in[g']s?|ed", ending) and len(set(between[-2:])) > 1 and not between.endswith("th"):
        return after[0]  # walk-ing, but run-ning and no-thing
    onset = _ONSETS.search(between)
    return before[1] + onset.start() if onset else after[0]


def as_ascii(text: str) -> str:
    """For a transcript, which may stray into other scripts."""
    return without_accents(text).replace("’", "'").encode("ascii", "ignore").decode()
