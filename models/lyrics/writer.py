"""Writes lyrics on a theme for a melody that exists, around any words that are given."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from models.lyrics.fit import Phrase
from models.lyrics.language import ROOT, Branch, LanguageModel, Result, Search
from models.lyrics.search import Goal, LineSearch, Verse
from models.lyrics.vocabulary import PATTERNS, Vocabulary
from models.lyrics.words import Word, forms_of, read_words, syllable_count
from models.music.grid import Floats

_VERSES = 3  # carried from line to line, each with a last word of its own to rhyme with
_RECALLED = 8  # lines after which the model's context is cut back, so that time stays linear in length
_RECENT_LINES = 3  # that it is cut back to
_CHANCE = 0.35  # how far each word's score is shaken, in nats
_EXTRA_SYLLABLE_COST = 0.6
_RARITY_BONUS = 0.03
_THEME_BONUS = 2.0
_WORN_COST, _MOST_WORN = 1.0, 3  # for each earlier stanza or take that used a word

Piece = Phrase | list[Word]  # notes to find words for, or words that are given
Line = Sequence[Piece]


@dataclass(frozen=True)
class Wish:
    theme: str
    rhyme: str = "AABB"
    effort: int = 1  # how many times the usual number of lines to weigh
    avoid: Sequence[str] = ()
    title: str = ""  # a phrase that must be sung
    worn: Sequence[str] = ()  # the words of earlier takes in lower case, once for each that had them


class Takes(NamedTuple):
    """The words so far, in lower case, of takes that are being written side by side."""

    own: set[str]
    others: Sequence[set[str]]


def rhyme_partners(scheme: str, lines: int) -> list[int | None]:
    """For each line, the earlier one that it rhymes with. The scheme repeats with new rhymes; X is unrhymed."""
    partners: list[int | None] = []
    for line in range(lines):
        place = line % len(scheme)
        earlier = scheme.rfind(scheme[place], 0, place)
        partners.append(None if earlier < 0 or scheme[place] == "X" else line - place + earlier)
    return partners


def line_text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words).replace(" ,", ",")


class LyricWriter:
    def __init__(self, language: LanguageModel, vocabulary: Vocabulary) -> None:
        self.language, self.tokens, self.vocabulary = language, language.tokens, vocabulary
        tokens = language.tokens
        self.newline, comma, *closers = tokens.after("and", ["\n", ",", "\n\n", ".", "!", "?"])
        self.full_stops = np.unique([*(closer[0] for closer in closers), *tokens.ends])
        self.line_stops = np.unique([*self.full_stops, self.newline[0], comma[0]])
        # The examples are the same for every request, so the model reads them once.
        one, other = (tokens.of(tokens.prompt("rain", part)) for part in ("verse", "chorus"))
        shared = [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
        (self._examples,) = language.grow([(ROOT, shared[:-1])])

    def run(self, searches: Sequence[Search[Result]]) -> list[Result]:
        return self.language.run(searches, self._examples)

    def read(self, theme: str, part: str, lyric: str) -> Search[Branch]:
        tokens = self.tokens.of(self.tokens.prompt(theme, part) + lyric)
        return (yield [(self._examples, tokens[len(self._examples.slots) :])])[0]


class Lyric:
    """One song's words, a stanza at a time. Each starts from the theme alone, since reading on from another drifts."""

    def __init__(
        self, writer: LyricWriter, wish: Wish, chance: np.random.Generator, takes: Takes, given: Sequence[Word]
    ) -> None:
        """`given` are all the words that its stanzas will be given."""
        self._takes = takes
        self.writer, self.wish, self.chance = writer, wish, chance
        theme_words = read_words(wish.theme)
        vocabulary = self.vocabulary = writer.vocabulary.with_words([*theme_words, *given], writer.tokens)
        named = np.isin(np.arange(len(vocabulary.names)), list(map(vocabulary.index, theme_words)))
        self._first_use = _THEME_BONUS * (named & vocabulary.content)
        avoided = {form for word in wish.avoid for form in forms_of(word)}
        self._allowed = vocabulary.usable & [name not in avoided for name in vocabulary.names]
        self._sung: list[tuple[int, ...]] = []
        self._uses = Counter[int]()

    def write(self, part: str, lines: Sequence[Line], working: Callable[[int], None]) -> Search[list[list[list[Word]]]]:
        """The words of each piece of each line. `working` is often told the line, and may raise to stop the work."""
        if any(isinstance(piece, Phrase) for line in lines for piece in line):
            verse = yield from self._search(part, lines, working)
            pieces, sung = iter(verse.pieces), verse.lines[-len(lines) :]
            written = [list(self._spelled(line, pieces)) for line in lines]
        else:
            written = [[piece for piece in line if isinstance(piece, list)] for line in lines]
            sung = tuple(tuple(self.vocabulary.index(word) for piece in line for word in piece) for line in written)
        self._sung += sung
        self._uses.update({word for line in sung for word in line})
        return written

    def _spelled(self, line: Line, found: Iterator[tuple[int, ...]]) -> Iterator[list[Word]]:
        for number, (piece, words) in enumerate(zip(line, found, strict=False)):
            yield piece if isinstance(piece, list) else self.vocabulary.spell(words, opens_line=number == 0)

    def _search(self, part: str, lines: Sequence[Line], working: Callable[[int], None]) -> Search[Verse]:
        partners = rhyme_partners(self.wish.rhyme, len(lines))
        opening = yield from self.writer.read(self.wish.theme, part, "")
        verses = [Verse(opening, tuple(self._sung[-_RECALLED:]))]
        for number, line in enumerate(lines):
            if number:
                verses = yield from self._ended(verses) if number % _RECALLED else self._recalling(part, verses[0])
            for place, piece in enumerate(line):
                if isinstance(piece, Phrase):
                    search = LineSearch(self.vocabulary, self._goal(piece, lines, number, place, partners))
                    verses = _varied((yield from search.run(verses, partial(working, number))))
                else:
                    verses = yield from self._with_given(verses, piece)
            verses = [replace(verse, lines=(*verse.lines, verse.begun), begun=()) for verse in verses]
            self._takes.own.update(self.vocabulary.names[list(verses[0].lines[-1])])
        return verses[0]

    def _goal(self, phrase: Phrase, lines: Sequence[Line], number: int, place: int, partners: list[int | None]) -> Goal:
        writer, vocabulary, later = self.writer, self.vocabulary, lines[number][place + 1 :]
        goal = Goal(phrase, self._favour(), self._first_use, 0, None, False, [writer.line_stops], self.wish.effort)
        if later and isinstance(later[0], list):
            notes = sum(syllable_count(piece) if isinstance(piece, list) else len(piece) for piece in later)
            return replace(goal, notes_after=notes, stops=[vocabulary.first_tokens[vocabulary.index(later[0][0]), :1]])
        if number + 1 == len(lines):
            goal = replace(goal, stops=[writer.line_stops, writer.full_stops])
        answer = lines[partners.index(number)][-1] if number in partners else None
        if isinstance(answer, list):
            return replace(goal, rhymes_with=lambda verse: vocabulary.index(answer[-1]))
        if (partner := partners[number]) is not None:
            goal = replace(goal, rhymes_with=lambda verse: verse.lines[partner - number][-1])
        return replace(goal, opens_rhyme=answer is not None)

    def _favour(self) -> Floats:
        """Left alone, a search picks the blandest words, and the longest, since they fill the notes cheaply."""
        vocabulary = self.vocabulary
        extra = np.array([max(len(pattern) - 1, 0) for pattern in PATTERNS])[vocabulary.patterns]
        favour = _RARITY_BONUS * (np.minimum(vocabulary.rarity, 8) - 4) - _EXTRA_SYLLABLE_COST * extra
        favour += _CHANCE * self.chance.standard_normal(len(extra))
        others = [*self.wish.worn, *(name for words in self._takes.others for name in words)]
        uses = self._uses + Counter(vocabulary.indices[name] for name in others if name in vocabulary.indices)
        worn = [word for word in uses if vocabulary.content[word] and not self._first_use[word]]
        favour[worn] -= _WORN_COST * np.minimum([uses[word] for word in worn], _MOST_WORN)
        return np.where(self._allowed, favour, -np.inf)

    def _recalling(self, part: str, verse: Verse) -> Search[list[Verse]]:
        lyric = "".join(line_text(self.vocabulary.spell(line)) + "\n" for line in verse.lines[-_RECENT_LINES:])
        return [replace(verse, branch=(yield from self.writer.read(self.wish.theme, part, lyric)))]

    def _with_given(self, verses: Sequence[Verse], words: Sequence[Word]) -> Search[list[Verse]]:
        piece, spellings = tuple(map(self.vocabulary.index, words)), self.vocabulary.tokens
        opens_line = not verses[0].begun
        tokens = [token for n, word in enumerate(piece) for token in spellings[word, int(opens_line and n == 0)]]
        branches = yield [(verse.branch, tokens) for verse in verses]
        grown = (v.with_piece(piece, b, v.score + b.added_odds) for v, b in zip(verses, branches, strict=True))
        return sorted(grown, key=lambda verse: -verse.score)

    def _ended(self, verses: Sequence[Verse]) -> Search[list[Verse]]:
        ended = yield [(verse.branch, self.writer.newline) for verse in verses]
        return [replace(verse, branch=branch) for verse, branch in zip(verses, ended, strict=True)]


def _varied(ranked: Sequence[Verse]) -> list[Verse]:
    by_last_word: dict[int, Verse] = {}
    for verse in ranked:
        by_last_word.setdefault(verse.begun[-1], verse)
    return list(by_last_word.values())[:_VERSES]
