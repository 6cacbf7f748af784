"""The words that the writer may choose from, as arrays that line up with a model's tokens."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.lyrics.dictionary import DATA, Phones, entries, usage
from models.lyrics.tokens import Tokens
from models.lyrics.words import WEAK_WORDS, Word, known_phones
from models.music.grid import Bools, Floats, Ints
from models.music.prosody import Stress

DISTANCES = 4  # 0, 1, 2, or more syllables from the end of a line
_MARKS = (Stress.UNSTRESSED, Stress.SECONDARY, Stress.PRIMARY)
PATTERNS: list[tuple[Stress, ...]] = [
    (),  # the comma
    (Stress.WEAK_WORD,),
    (Stress.STRONG_WORD,),
    *(marks for count in (2, 3, 4) for marks in product(_MARKS, repeat=count) if Stress.PRIMARY in marks),
]
COMMA = Word(",", ())
# A line that ends on one of these is a sentence cut short.
DANGLING = (WEAK_WORDS - {"me", "you", "him", "her", "it", "us", "them", "be", "do"}) | frozenset(
    """about against although among because beneath between every gonna gotta into just like onto such
    these those though toward towards unless until upon very wanna what where which while who whom whose
    within without oh how each both nor whether during""".split()
)
_MODERN = """gonna wanna gotta alright okay yeah ain't can't don't won't didn't doesn't isn't wasn't couldn't
    wouldn't i'm i'll i've i'd you're you'll you've you'd it's he's she's we're we'll we've they're
    that's there's let's what's nothing's""".split()
_MODERN_USES = 900  # old verse has few of these; today's songs use them about as much as "never"


@cache
def _blocked() -> frozenset[str]:
    return frozenset(re.sub("#.*", "", (DATA / "blocked.txt").read_text(encoding="utf-8")).split())


def is_blocked(word: str) -> bool:
    return bool({word.lower(), re.sub("'?s$", "", word.lower())} & _blocked())


@cache
def _rhyme_uses() -> Counter[Phones]:
    """How often verse ends a line on each rhyme."""
    uses: Counter[Phones] = Counter()
    for text, counts in usage().items():
        if counts[1] and known_phones(text) and text not in DANGLING and not is_blocked(text):
            uses[Word(text, known_phones(text)).rhyme] += counts[1]
    return uses


@dataclass(frozen=True)
class Vocabulary:
    """Every array has a row for each word. Pairs of columns are for inside a line, and at its start."""

    words: NDArray[Any]  # of Word
    names: NDArray[Any]  # the text in lower case
    tokens: NDArray[Any]  # [word, 2] of lists
    first_tokens: Ints  # [word, 2]
    finish_odds: Floats  # [word, 2]: the log chance, guessed from verse, that the first token becomes this word
    patterns: Ints  # index into PATTERNS
    rhymes: Ints  # equal for words that rhyme
    rhyme_ease: Floats  # log of how often verse ends a line on another word with this rhyme
    distance_odds: Floats  # [word, DISTANCES]: log of how much this word favours each distance
    rarity: Floats  # log of how much rarer than "the" it is
    content: Bools  # carries meaning, so that repeating it is noticed
    usable: Bools  # or else it is only here because the user wrote it

    @classmethod
    def of(cls, spelling: Tokens) -> "Vocabulary":
        """The words of verse, and those common enough today that the model has one token for them."""
        spelled = {token.lstrip("Ġ▁") for token in spelling.tokenizer.get_vocab() if token[0] in "Ġ▁"}
        modern = {text for text in spelled if len(text) > 3 and text.isalpha() and text in entries()}
        texts = sorted(usage().keys() | modern | set(_MODERN))
        words = [Word(re.sub(r"^i\b", "I", text), known_phones(text)) for text in texts]
        return cls._build([COMMA, *(word for word in words if word.phones and _usable(word))], spelling)

    def spell(self, line: Sequence[int], opens_line: bool = True) -> list[Word]:
        first, *others = (self.words[index] for index in line)
        return [replace(first, text=_capitalised(first.text)) if opens_line else first, *others]

    def index(self, word: Word) -> int:
        return self.indices[word.text.lower()]

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def with_words(self, words: Sequence[Word], spelling: Tokens) -> "Vocabulary":
        """Add names and rare words, such as those of a theme."""
        new = [word for word in dict.fromkeys(words) if word.text.lower() not in self.indices]
        if not new:
            return self
        extra = self._build(new, spelling)
        return Vocabulary(*(np.concatenate([getattr(v, f.name) for v in (self, extra)]) for f in fields(self)))

    @classmethod
    def _build(cls, words: Sequence[Word], spelling: Tokens) -> "Vocabulary":
        names = [word.text.lower() for word in words]
        inside = spelling.after("and", [" " * (word != COMMA) + word.text for word in words])
        opening = spelling.after("and\n", [_capitalised(word.text) for word in words])
        counts = np.array([usage().get(name, [0] * (1 + DISTANCES)) for name in names], dtype=float)
        uses = np.maximum(counts[:, 0] + 2, [_MODERN_USES * (name in _MODERN) for name in names])

        tokens = np.empty((len(words), 2), dtype=object)
        first_tokens, finish_odds = (np.zeros(tokens.shape, dtype=np.int64), np.zeros(tokens.shape, dtype=np.float32))
        for column, spellings in enumerate((inside, opening)):
            tokens[:, column] = np.fromiter(spellings, dtype=object)
            first = first_tokens[:, column] = np.array([own[0] for own in spellings])
            several = np.array([len(own) > 1 for own in spellings])
            finish_odds[:, column] = several * np.log(uses / np.bincount(first, uses)[first])

        usual = np.sum(list(usage().values()), axis=0)[1:]
        usual = usual / usual.sum()
        shares = (counts[:, 1:] + 6 * usual) / (counts[:, 1:].sum(axis=1, keepdims=True) + 6)
        distance_odds = np.log(shares / usual)
        distance_odds[[name in DANGLING or name == COMMA.text for name in names], 0] = -np.inf
        rhymes = [word.rhyme if word.phones else () for word in words]
        return cls(
            words=np.fromiter(words, dtype=object),
            names=np.array(names, dtype=object),
            tokens=tokens,
            first_tokens=first_tokens,
            finish_odds=finish_odds,
            patterns=np.array([_PATTERN_INDEX.get(word.stresses, 0) for word in words]),
            rhymes=np.array([zlib.crc32(" ".join(rhyme).encode()) for rhyme in rhymes]),
            rhyme_ease=np.log1p(np.maximum(np.array([_rhyme_uses()[rhyme] for rhyme in rhymes]) - counts[:, 1], 0)),
            distance_odds=distance_odds,
            rarity=np.log(usage()["the"][0] / uses),
            content=np.array([name not in WEAK_WORDS and name != COMMA.text for name in names]),
            usable=np.array(list(map(_usable, words))),
        )


_PATTERN_INDEX = {pattern: index for index, pattern in enumerate(PATTERNS)}


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _usable(word: Word) -> bool:
    return word.stresses in _PATTERN_INDEX and not is_blocked(word.text)
