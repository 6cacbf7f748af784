"""Writes lyrics on a theme for a melody that exists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import numpy as np

from models.lyrics.fit import Phrase
from models.lyrics.language import ROOT, Branch, LanguageModel
from models.lyrics.prompt import prompt
from models.lyrics.search import Goal, LineSearch, Verse
from models.lyrics.vocabulary import PATTERNS, Vocabulary
from models.lyrics.words import Word, read_words
from models.music.grid import Floats

_VERSES = 3  # carried from line to line, each with a last word of its own to rhyme with
_STANZA = 8  # lines after which the model's context is cut back, so that time stays linear in length
_CHANCE = 0.35  # how far each word's score is shaken, in nats
_EXTRA_SYLLABLE_COST = 0.6
_RARITY_BONUS = 0.03
_THEME_BONUS = 2.0


@dataclass(frozen=True)
class Wish:
    theme: str
    rhyme: str = "AABB"
    effort: int = 1  # how many times the usual number of lines to weigh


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
    def __init__(self, language: LanguageModel) -> None:
        self.language = language
        self.vocabulary = Vocabulary.of(language)
        self._newline, comma, *closers = language.tokens_after("and", ["\n", ",", "\n\n", ".", "!", "?"])
        ends = [] if language.tokenizer.eos_token_id is None else [language.tokenizer.eos_token_id]
        self._full_stops = np.unique([*(tokens[0] for tokens in closers), *ends])
        self._line_stops = np.unique([*self._full_stops, self._newline[0], comma[0]])
        # The examples are the same for every theme, so the model reads them once.
        one, other = (language.tokens(prompt(language.tokenizer, theme)) for theme in ("rain", "fire"))
        shared = [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
        (self._examples,) = language.keep(language.grow([(ROOT, shared[:-1])]))

    def write(
        self,
        phrases: Sequence[Phrase],
        wish: Wish,
        chance: np.random.Generator,
        progress: Callable[[float], None],
    ) -> list[list[Word]]:
        """A line of words for each phrase. `progress` is called often, and may raise to stop the work."""
        theme, theme_words = wish.theme, read_words(wish.theme)
        vocabulary = self.vocabulary.with_words(theme_words, self.language)
        named = np.isin(vocabulary.names, [word.text.lower() for word in theme_words])
        first_use = _THEME_BONUS * (named & vocabulary.content)
        partners = rhyme_partners(wish.rhyme, len(phrases))

        verses = [Verse(self._read(theme, ""))]
        for number, phrase in enumerate(phrases):
            is_last = number + 1 == len(phrases)
            stops = [self._line_stops, self._full_stops] if is_last else [self._line_stops]
            goal = Goal(
                phrase, _favour(vocabulary, chance), first_use, partners[number], number in partners, stops, wish.effort
            )
            search = LineSearch(self.language, vocabulary, goal)
            verses = search.run(verses, partial(progress, number / len(phrases)))
            if is_last:
                break
            if (number + 1) % _STANZA == 0:
                recent = "".join(line_text(vocabulary.spell(line)) + "\n" for line in verses[0].lines[-4:])
                verses = [replace(verses[0], branch=self._read(theme, recent + "\n"))]
            else:
                verses = self._end_lines(verses)
        return [vocabulary.spell(line) for line in verses[0].lines]

    def _read(self, theme: str, lyric: str) -> Branch:
        tokens = self.language.tokens(prompt(self.language.tokenizer, theme) + lyric)
        (examples,) = self.language.keep([self._examples])
        return self.language.grow([(examples, tokens[len(examples.slots) :])])[0]

    def _end_lines(self, ranked: Sequence[Verse]) -> list[Verse]:
        by_last_word: dict[int, Verse] = {}
        for verse in ranked:
            by_last_word.setdefault(verse.lines[-1][-1], verse)
        verses = list(by_last_word.values())[:_VERSES]
        branches = self.language.keep([verse.branch for verse in verses])
        ended = self.language.grow([(branch, self._newline) for branch in branches])
        return [replace(verse, branch=branch) for verse, branch in zip(verses, ended, strict=True)]


def _favour(vocabulary: Vocabulary, chance: np.random.Generator) -> Floats:
    """Left alone, a search picks the blandest words, and the longest, since they fill the notes cheaply."""
    extra = np.array([max(len(pattern) - 1, 0) for pattern in PATTERNS])[vocabulary.patterns]
    shaken = _CHANCE * chance.standard_normal(len(extra))
    favour: Floats = _RARITY_BONUS * (np.minimum(vocabulary.rarity, 8) - 4) - _EXTRA_SYLLABLE_COST * extra + shaken
    return favour
