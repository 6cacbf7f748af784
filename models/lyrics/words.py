"""From typed text to words with sounds, syllables and stress."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from models.lyrics.dictionary import VOICELESS, Phones, is_vowel, look_up
from models.lyrics.guesser import shipped_guesser
from models.lyrics.numbers import spell_numbers
from models.lyrics.spelling import split_spelling, without_accents
from models.music.prosody import Stress, Syllable

# Words of one syllable that speech passes over. The dictionary marks them stressed all the same.
WEAK_WORDS = frozenset(
    """a an the and but or nor if as than that of to in on at by for from with i me my you your he him his
    she her it its we us our they them their am is are was were be been has have had do does did can
    could will would shall should i'm i'll i'd i've you're you'll you'd you've he's she's it's we're
    we'll we've they're there's that's so when till 'til 'cause 'em thy thee thou""".split()
)
# Where the dictionary's first entry is not what a singer means.
_AS_SUNG = {
    "every": "EH1 V R IY0", "everything": "EH1 V R IY0 TH IH2 NG", "different": "D IH1 F R AH0 N T",
    "our": "AA1 R", "ours": "AA1 R Z", "live": "L IH1 V", "wind": "W IH1 N D", "winds": "W IH1 N D Z",
    "tears": "T IH1 R Z", "read": "R IY1 D", "lead": "L IY1 D", "wound": "W UW1 N D", "favorite": "F EY1 V R IH0 T",
    "mmm": "AH1 M", "mm": "AH1 M", "hmm": "HH AH1 M", "hm": "HH AH1 M", "shh": "SH AH1", "woah": "W OW1",
}  # fmt: skip
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "`": "'", "´": "'", "&": " and ", "+": " plus ", "@": " at "}
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"}
)
_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|'?[^\W\d_]+(?:['-][^\W\d_]+)*'?")
_HISSING = {"S", "Z", "SH", "ZH", "CH", "JH"}


@dataclass(frozen=True)
class Word:
    text: str
    phones: Phones

    @property
    def stresses(self) -> tuple[Stress, ...]:
        marks = [phone[-1] for phone in self.phones if is_vowel(phone)]
        if len(marks) == 1:
            return (Stress.WEAK_WORD if self.text.lower() in WEAK_WORDS else Stress.STRONG_WORD,)
        return tuple({"0": Stress.UNSTRESSED, "1": Stress.PRIMARY, "2": Stress.SECONDARY}[m] for m in marks)

    @property
    def syllables(self) -> list[Syllable]:
        return [Syllable(stress, starts_word=i == 0) for i, stress in enumerate(self.stresses)]

    @property
    def lyrics(self) -> list[str]:
        """A lyric event for each syllable: "hel-", "lo"."""
        *leading, last = split_spelling(self.text.replace(".", "").replace("-", ""), len(self.stresses))
        return [*(piece + "-" for piece in leading), last]

    @property
    def rhyme(self) -> Phones:
        """The sounds from the last stressed vowel on."""
        vowels = [i for i, phone in enumerate(self.phones) if is_vowel(phone)]
        start = max(vowels, key=lambda i: (self.phones[i][-1] != "0", i))
        return tuple(phone.rstrip("012") for phone in self.phones[start:])


def syllable_count(words: Iterable[Word]) -> int:
    return sum(len(word.stresses) for word in words)


def forms_of(text: str) -> set[str]:
    """In lower case, with its regular endings. Some of them are not words."""
    word = text.lower()
    stems = {word, re.sub("(?<=...)(?<!s)s$", "", word)}
    stems |= {changed for stem in stems for changed in (re.sub("y$", "i", stem), stem + stem[-1])}
    stems_before_vowels = stems | {stem.removesuffix("e") for stem in stems}
    return {
        *(stem + ending for stem in stems for ending in ("", "s", "'s")),
        *(stem + ending for stem in stems_before_vowels for ending in ("es", "ed", "ing", "in'")),
    }


def read_words(text: str) -> list[Word]:
    """Raises ValueError for letters that English does not use."""
    words: list[Word] = []
    plain = re.sub(r"[^\0-\x7f]", lambda match: _readable(match[0]), text.translate(_PLAIN))
    is_shouted = plain.isupper() and " " in plain.strip()
    for token in _WORD.findall(spell_numbers(plain)):
        if not without_accents(token).isascii():
            raise ValueError(f"{token!r:.80} is not English; Songbridge sings English only")
        for part in _unhyphenated(_unquoted(token)):
            words.append(Word(_unshouted(part, is_shouted, is_first=not words), pronounce(part)))
    return words


def _readable(character: str) -> str:
    """A digit of any script is sung, but not a footnote's ¹ or a verse's ①, though patterns take those for letters."""
    if character.isdecimal():
        return str(int(character))
    bare = without_accents(character)
    return " " if character.isalnum() and bare.isascii() and not any(map(str.isalpha, bare)) else character


def _unshouted(word: str, is_shouted: bool, is_first: bool) -> str:
    """Capitals are kept for initials alone."""
    is_initials = "." in word or not (known_phones(word.lower()) or re.search("[AEIOUY]", without_accents(word)))
    if not word.isupper() or is_initials or (len(word) == 1 and not is_shouted):
        return word
    return word.capitalize() if is_first or re.match(r"I\b", word) else word.lower()


def _unquoted(token: str) -> str:
    """Keep the apostrophes of 'cause and runnin', but not quotation marks."""
    if look_up(token.lower()):
        return token
    return token.lstrip("'") if token.lower().endswith("in'") else token.strip("'")


def _unhyphenated(token: str) -> list[str]:
    """ "Beau-ti-ful" is one word, "broken-hearted" two, and "la-la-la" three."""
    parts = token.split("-")
    joined = "".join(parts)
    fits = sum(map(is_vowel, known_phones(joined.lower()))) >= len(parts)
    return [joined] if fits and len(set(token.lower().split("-"))) > 1 else parts


@lru_cache(maxsize=4096)
def pronounce(text: str) -> Phones:
    """The sounds of one word, with at least one vowel."""
    word = without_accents(text).lower()
    if known := known_phones(word):
        return known
    letters = re.sub(r"[^a-z]", "", word)
    if "." in word or not re.search("[aeiouy]", word):
        return tuple(phone for letter in letters for phone in look_up(f"{letter}."))
    return shipped_guesser().guess(letters)


def known_phones(word: str) -> Phones:
    """What the dictionary has, or has the stem of."""
    for spelling in (word, word.strip("'"), re.sub(r"(.)\1{2,}", r"\1", word), re.sub(r"(.)\1{2,}", r"\1\1", word)):
        phones = tuple(_AS_SUNG.get(spelling, "").split()) or look_up(spelling)
        if any(map(is_vowel, phones)):
            return phones
        if re.search("in'?$", spelling) and (full := look_up(spelling.rstrip("'") + "g")):
            return (*full[:-1], "N")
    ending = re.fullmatch(r"(.{3,}?)('s|s|'d|'ll)", word)
    if not ending or not any(map(is_vowel, stem := look_up(ending[1]))):
        return ()
    if ending[2] == "'ll":
        return (*stem, "AH0", "L")
    voiceless = stem[-1] in VOICELESS
    if ending[2] == "'d":
        return (*stem, "T" if voiceless else "D")
    return (*stem, "IH0", "Z") if stem[-1] in _HISSING else (*stem, "S" if voiceless else "Z")
