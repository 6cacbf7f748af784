"""A beam search, a word at a time, for a line, or a piece of one, that fills its phrase.

The model says which words read well, the phrase says where they can be sung, and verse statistics say
which words bring a line to a natural end in the notes that are left.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.lyrics.fit import Phrase
from models.lyrics.language import Branch, Search
from models.lyrics.vocabulary import DISTANCES, Vocabulary
from models.music.grid import Floats, Ints

# Each step keeps this many unfinished lines and tries this many finished ones, times the effort. Every one
# costs a row of the model's time, so those that trail the best by more than the spread are dropped sooner.
_BEAMS, _BEAM_SPREAD = 8, 5.0
_ENDINGS, _ENDING_SPREAD = 5, 3.0
_ENDING_SLACK = 2.0  # an unfinished line's promise is optimistic by about this much
_CHILDREN = 3  # of one beam, so that the beams do not all share their first words
_SHORTLIST = 400
_NOTE_CREDIT = 1.9  # about what a syllable costs, so that lines of unlike progress compare fairly
_STOP_WEIGHT = 1.5
_DISTANCE_WEIGHT = 0.7
_NO_RHYME_COST = 11.0
_SAME_WORD_COST = 4.0  # for night and tonight, which rhyme only by being one word
_RHYME_EASE_WEIGHT, _EASY_RHYME = 1.0, 5.8
_LINE_REPEAT_COST, _VERSE_REPEAT_COST, _PAIR_REPEAT_COST = 5.0, 2.5, 3.0


@dataclass(frozen=True)
class Verse:
    """Words are indices into the vocabulary."""

    branch: Branch
    lines: tuple[tuple[int, ...], ...] = ()
    score: float = 0.0
    begun: tuple[int, ...] = ()  # the line that is being written
    pieces: tuple[tuple[int, ...], ...] = ()  # what each search, or each run of given words, has added

    def with_piece(self, piece: tuple[int, ...], branch: Branch, score: float) -> "Verse":
        return Verse(branch, self.lines, score, self.begun + piece, (*self.pieces, piece))


@dataclass(frozen=True)
class Goal:
    phrase: Phrase
    favour: Floats  # a bonus for each word
    first_use: Floats  # a further bonus for each word, if the verse does not have it yet
    notes_after: int  # in the line
    rhymes_with: Callable[[Verse], int] | None  # gives the word
    opens_rhyme: bool
    stops: Sequence[Ints]  # the line should be likely to go on with a token from each
    effort: int


@dataclass(frozen=True)
class _Beam:
    verse: Verse
    branch: Branch
    words: tuple[int, ...]
    score: float
    reach: Floats  # for each note, minus the cost of singing the words on the notes before it


class LineSearch:
    def __init__(self, vocabulary: Vocabulary, goal: Goal) -> None:
        self.vocabulary, self.goal = vocabulary, goal
        notes = len(goal.phrase)
        self._credit = -_NOTE_CREDIT * np.arange(notes, -1, -1)
        self._distances = np.minimum(np.arange(DISTANCES) + goal.notes_after, DISTANCES - 1)

    def run(self, verses: Sequence[Verse], check: Callable[[], None]) -> Search[list[Verse]]:
        """Each verse with one more piece in various ways, best first. `check` may raise to stop the search."""
        start = np.append(0, np.full(len(self.goal.phrase), -np.inf))
        beams = [_Beam(verse, verse.branch, verse.begun, verse.score, start) for verse in verses]
        finished: list[Verse] = []
        while beams:
            check()
            floor = max((verse.score for verse in finished), default=-np.inf)
            going_on, ending = self._propose(beams, floor)
            grown = yield from self._grow([*going_on, *ending])
            beams = grown[: len(going_on)]
            for beam in grown[len(going_on) :]:
                stop = np.mean([np.logaddexp.reduce(beam.branch.next_odds[tokens]) for tokens in self.goal.stops])
                score = beam.score + beam.reach[-1] + _STOP_WEIGHT * stop
                finished.append(beam.verse.with_piece(beam.words[len(beam.verse.begun) :], beam.branch, float(score)))
        return sorted(finished, key=lambda verse: -verse.score)

    def _grow(self, proposals: Sequence[_Beam]) -> Search[list[_Beam]]:
        """Let the model read each proposal's last word, and charge what that word really cost."""
        if not proposals:
            return []
        tokens = self.vocabulary.tokens
        branches = yield [(p.branch, tokens[p.words[-1], int(len(p.words) == 1)]) for p in proposals]
        return [replace(p, branch=b, score=p.score + b.added_odds) for p, b in zip(proposals, branches, strict=True)]

    def _propose(self, beams: Sequence[_Beam], floor: float) -> tuple[list[_Beam], list[_Beam]]:
        """The best next words that leave the line unfinished, and the best that finish it."""
        vocabulary, effort = self.vocabulary, self.goal.effort
        column = int(not beams[0].words)
        next_odds = np.stack([beam.branch.next_odds for beam in beams])
        words = self._shortlist(beams, next_odds, column)
        patterns = vocabulary.patterns[words]
        guessed = next_odds[:, vocabulary.first_tokens[words, column]] + vocabulary.finish_odds[words, column]
        reach = (np.stack([beam.reach for beam in beams])[:, None, :, None] - self.goal.phrase.costs).max(axis=2)
        distance_odds = vocabulary.distance_odds[words][:, self._distances]
        outlook = self._by_distance(reach)[:, patterns] + _DISTANCE_WEIGHT * distance_odds

        def best(scores: Floats, promise: Floats, count: int, least: float) -> list[_Beam]:
            each = max(_CHILDREN, count // len(beams))
            children = np.argpartition(-promise, each, axis=1)[:, :each]
            ranked = sorted(((promise[b, c], b, c) for b, row in enumerate(children) for c in row), reverse=True)
            return [
                replace(
                    beams[b], words=(*beams[b].words, int(words[c])), score=scores[b, c], reach=reach[b, patterns[c]]
                )
                for value, b, c in ranked[:count]
                if value > max(least, floor)
            ]

        scores = np.array([beam.score for beam in beams])[:, None] + self._bonuses(beams, words)
        onward = scores + guessed + outlook[..., 1:].max(axis=-1)
        going_on = best(scores, onward, _BEAMS * effort, onward.max() - _BEAM_SPREAD * effort)
        scores = scores + self._ending_bonuses(beams, words)
        final = scores + guessed + outlook[..., 0]
        hope = max(final.max(), onward.max() - _ENDING_SLACK)
        return going_on, best(scores, final, _ENDINGS * effort, hope - _ENDING_SPREAD * effort)

    def _by_distance(self, reach: Floats) -> Floats:
        """From [beam, pattern, note] to the best promise with 0, 1, 2 or more notes left."""
        left = np.pad((reach + self._credit)[..., ::-1], ((0, 0), (0, 0), (0, DISTANCES)), constant_values=-np.inf)
        left[..., DISTANCES - 1] = left[..., DISTANCES - 1 :].max(axis=-1)
        return left[..., :DISTANCES]

    def _shortlist(self, beams: Sequence[_Beam], next_odds: Floats, column: int) -> Ints:
        """The likeliest words and every rhyme, in order; weighing all the others would take longer than the model."""
        vocabulary = self.vocabulary
        promise = next_odds.max(axis=0)[vocabulary.first_tokens[:, column]] + vocabulary.finish_odds[:, column]
        words = np.argpartition(-promise - self.goal.favour - self.goal.first_use, _SHORTLIST)[:_SHORTLIST]
        if self.goal.rhymes_with:
            partners = [self.goal.rhymes_with(beam.verse) for beam in beams]
            words = np.append(words, np.flatnonzero(np.isin(vocabulary.rhymes, vocabulary.rhymes[partners])))
        return np.unique(words)

    def _bonuses(self, beams: Sequence[_Beam], words: Ints) -> Floats:
        """[beam, word]: what the goal favours, less what would be a repeat."""
        content, first_use = self.vocabulary.content, self.goal.first_use
        columns = {word: column for column, word in enumerate(words.tolist())}
        bonuses = np.tile(self.goal.favour[words] + first_use[words], (len(beams), 1))
        for row, beam in zip(bonuses, beams, strict=True):
            costs: dict[int, float] = defaultdict(float)
            previous = beam.words[-1] if beam.words else -1
            for line in (*beam.verse.lines[-8:], beam.words):
                cost = _LINE_REPEAT_COST if line is beam.words else _VERSE_REPEAT_COST
                for before, word in zip((-1, *line), line, strict=False):
                    costs[word] += cost * (1 if content[word] else 0.15) + first_use[word]
                    costs[word] += _PAIR_REPEAT_COST * (before == previous) * (0.4 if before < 0 else 1)
            for word in costs.keys() & columns.keys():
                row[columns[word]] -= costs[word]
        return bonuses

    def _ending_bonuses(self, beams: Sequence[_Beam], words: Ints) -> Floats:
        vocabulary, goal = self.vocabulary, self.goal
        bonuses = np.zeros((len(beams), len(words)))
        if goal.opens_rhyme:
            bonuses += _RHYME_EASE_WEIGHT * np.minimum(vocabulary.rhyme_ease[words] - _EASY_RHYME, 0)
        for row, beam in zip(bonuses, beams, strict=True):
            if goal.rhymes_with:
                partner = goal.rhymes_with(beam.verse)
                rhyming = vocabulary.rhymes[words] == vocabulary.rhymes[partner]
                other = vocabulary.names[partner]
                echoing = [name.endswith(other) or other.endswith(name) for name in vocabulary.names[words[rhyming]]]
                row[~rhyming] -= _NO_RHYME_COST
                row[rhyming] -= _SAME_WORD_COST * np.array(echoing)
                row[words == partner] = -np.inf
            for line in () if goal.notes_after else beam.verse.lines[-4:]:
                row[words == line[-1]] = -np.inf
        return bonuses
