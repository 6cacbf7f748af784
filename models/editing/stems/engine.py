"""The `stems` engine: each candidate is a backing, kept or new, and a vocal, kept or new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice, repeat

import numpy as np

from models.editing.context import Source
from models.editing.engine import Candidate, Change, Task, Tools
from models.editing.mixing import removed, with_new_vocal
from models.editing.stems import tunes
from models.editing.stems.accompanying import piano
from models.editing.stems.composing import Harmony
from models.editing.stems.patching import patches
from models.editing.stems.rewording import Rewording
from models.editing.stems.voicing import SECONDS, Manner, Voicing
from models.errors import InputError
from models.hearing import Heard
from models.lyrics.sheet import TypedLine, read_line
from models.music.prosody import HOLD
from models.songs.reading import read_melody
from models.songs.wording import write_words
from models.transcribing import score_of_melody


class StemsEngine:
    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools, self._context, self._wishes = task, tools, task.context, task.wishes
        self._voicing, self._harmony = Voicing(task.context, task.wishes.voice), Harmony(task.context, task.wishes)
        self._backings, self._numbers = self._recorded_backings(), count()
        self._heard: tuple[Candidate, Heard] | None = None

    @cached_property
    def _rewording(self) -> Rewording | None:
        if (words := self._task.old_words) is None:
            return None
        return Rewording(self._context, self._voicing, words, removed(self._context, self._wishes.change))

    def candidates(self, count: int, chance: np.random.Generator) -> list[Candidate]:
        made: list[Candidate] = []
        for backing in islice(self._backings, count):
            self._context.working()
            manner = Manner(next(self._numbers), chance)
            if self._context.source == Source.VOCAL and self._wishes.change != Change.VOCAL:
                backing = self._arranged(manner)
            if self._wishes.change == Change.ACCOMPANIMENT:
                made.append(replace(backing, samples=backing.samples + self._context.vocal))
                continue
            # Writing words takes longest, so the candidates for one take share them.
            lyrics = self._wishes.lyrics or [read_line(line) for line in (made[0].lines if made else ())]
            vocal = self._reworded(lyrics, manner) if self._rewording else self._retuned(backing, lyrics, manner)
            made.append(_together(vocal, backing))
        return made

    def _recorded_backings(self) -> Iterator[Candidate]:
        """Past the end, even a backing that is to stay must go on."""
        context, region, stays = self._context, self._context.region, self._wishes.change == Change.VOCAL
        if context.source == Source.VOCAL or (stays and not context.overhang):
            yield from repeat(Candidate(context.backing))
        found = patches(context, context.recording.length if stays else region.start)
        if not (best := next(found, None)):
            raise InputError("audio", "it has too little music outside the region to make a backing from; select less")
        yield best
        yield from found
        if self._wishes.change != Change.ACCOMPANIMENT:
            yield from repeat(best)

    def _arranged(self, manner: Manner) -> Candidate:
        context = self._context
        if not (context.has_voice or context.overhang or self._wishes.change == Change.BOTH):
            raise InputError("start", "no voice is heard in the region to accompany; check the start and the end")
        heard = self._harmony.for_melody(manner.chance if manner.number else None)
        backing = piano(context, heard, self._tools.player(), manner.chance)
        self._heard = backing, heard
        return backing

    def _reworded(self, lyrics: Sequence[TypedLine], manner: Manner) -> Candidate:
        assert self._rewording
        if not lyrics:
            notes = [note for note in self._rewording.notes() if note.lyric != HOLD]
            take = read_melody(
                score_of_melody(notes, self._context.region.origin, self._context.pulse), with_words=False
            ).take
            take = write_words(
                self._tools.lyric_writer(), take, self._wishes.words, manner.chance, lambda _: self._context.working()
            )
            lyrics = [read_line(line) for line in take.lines]
        difference, notices = self._rewording.sing(lyrics, manner)
        return Candidate(self._context.vocal + difference, [line.text for line in lyrics], notices=notices)

    def _retuned(self, backing: Candidate, lyrics: Sequence[TypedLine], manner: Manner) -> Candidate:
        context, region, sung, chance = self._context, self._context.region, self._voicing.pitches, manner.chance
        if self._wishes.melody:
            tune = tunes.given(self._task, self._wishes.melody, sung)
        else:
            if not self._heard or self._heard[0] is not backing:
                self._heard = backing, self._harmony.of_backing(backing.samples)
            tune = tunes.drafted(self._task, self._tools, self._heard[1], lyrics, sung, chance)
        dry = self._voicing.sing(tune.moved(SECONDS, -region.origin).lines, region.seconds, manner)
        placed = context.room.placed(dry, region.rate, chance)
        samples = with_new_vocal(context, self._wishes.change, placed, backing.samples)
        stock = not (self._voicing.timbres or self._wishes.voice or context.source == Source.ACCOMPANIMENT)
        notices = [*tune.notices, *["No singing is heard near the region, so a stock voice sings."] * stock]
        return Candidate(samples, tune.texts, tune.score, notices)


def _together(vocal: Candidate, backing: Candidate) -> Candidate:
    score = vocal.score or backing.score
    if vocal.score and backing.score and vocal.score.timeline == backing.score.timeline:
        score = replace(vocal.score, tracks=vocal.score.tracks + backing.score.tracks)
    notices = [*backing.notices, *vocal.notices]
    return Candidate(vocal.samples + backing.samples, vocal.lines, score, notices, backing.doubt)
