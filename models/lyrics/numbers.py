"""Digits as they are sung."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth",
    "eight": "eighth", "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_NUMBER = re.compile(
    r"(?P<currency>[$£€])?(?P<whole>\d{1,3}(?:,\d{3})+|\d+)(?::(?P<minutes>\d\d)|\.(?P<decimals>\d+))?"
    r"(?P<suffix>(?:st|nd|rd|th|'?s)\b|%| ?[ap]\.?m\b)?",
    re.ASCII | re.IGNORECASE,
)
_FRACTIONS = {"½": "a half", "¼": "a quarter", "¾": "three quarters"}
_FRACTION = re.compile(rf"(?:(\d) ?)?([{''.join(_FRACTIONS)}])")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}


def spell_numbers(text: str) -> str:
    text = _FRACTION.sub(lambda match: f"{match[1] or ''} {'and ' * bool(match[1])}{_FRACTIONS[match[2]]} ", text)
    return _NUMBER.sub(lambda match: f" {' '.join(_words(match))} ", text)


def _words(match: re.Match[str]) -> list[str]:
    digits, suffix = match["whole"], (match["suffix"] or "").lower()
    if len(digits) > 12 or (digits[0] == "0" and len(digits) > 1):
        words = [_SMALL[int(digit)] for digit in digits.replace(",", "")]
    elif re.fullmatch(r"1[1-9]\d\d|20[1-9]\d", digits) and not match["currency"]:
        words = _cardinal(int(digits[:2])) + (_second_pair(int(digits[2:])) or ["hundred"])
    else:
        words = _cardinal(int(digits.replace(",", "")))
    if match["minutes"]:
        words += _second_pair(int(match["minutes"]))
    if match["decimals"]:
        words += ["point", *(_SMALL[int(digit)] for digit in match["decimals"])]
    if match["currency"]:
        words.append(_CURRENCIES[match["currency"]] + "s" * (digits != "1"))

    stem = re.sub("y$", "ie", words[-1])
    if suffix in ("st", "nd", "rd", "th"):
        words[-1] = _ORDINALS.get(words[-1], stem + "th")
    elif suffix.endswith("s"):
        words[-1] = stem + "s"
    elif suffix == "%":
        words.append("percent")
    elif suffix:
        words.append(f"{suffix.strip()[0]}.m.")
    return words


def _second_pair(number: int) -> list[str]:
    """The "oh five" of 1905 and 9:05."""
    return ["oh"] * (number < 10) + _cardinal(number) if number else []


def _cardinal(number: int) -> list[str]:
    if number < 20:
        return [_SMALL[number]]
    if number < 100:
        head, rest = [_TENS[number // 10]], number % 10
    else:
        scale, name = next(pair for pair in _SCALES if number >= pair[0])
        head, rest = [*_cardinal(number // scale), name], number % scale
    return head + (_cardinal(rest) if rest else [])
