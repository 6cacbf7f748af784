"""The `stems` engine: each candidate is a backing, kept or new, and a vocal, kept or new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, repeat

import numpy as np

from models.arranging.piano import piano_part
from models.drafting import existing_melody, write_words
from models.editing.context import Source
from models.editing.engine import Candidate, Change, Task, Tools
from models.editing.stems import tunes
from models.editing.stems.composing import Harmony
from models.editing.stems.patching import Patching
from models.editing.stems.rewording import Rewording
from models.editing.stems.room import Room
from models.editing.stems.voicing import SECONDS, Manner, Voicing
from models.errors import InputError
from models.hearing import Heard
from models.lyrics.sheet import TypedLine, read_line
from models.music.grid import Floats
from models.music.midi import Score, Track
from models.music.prosody import HOLD
from models.preview.band import Excerpt, Played
from models.preview.sketch import sketch
from models.signals import excerpt, loudness, mono
from models.transcribing import score_of_melody

_NEW_VOCAL, _NEW_PIANO = 1.0, 0.3  # the loudness of each against what it joins, as a power
_PIANO_ROOM = 0.08


class StemsEngine:
    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools, self._context, self._wishes = task, tools, task.context, task.wishes
        self._voicing, self._harmony = Voicing(task.context, task.wishes.voice), Harmony(task.context, task.wishes)
        self._rewording = None if task.old_words is None else Rewording(task.context, self._voicing, task.old_words)
        self._backings, self._numbers = self._recorded_backings(), count()
        self._heard: tuple[Candidate, Heard] | None = None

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
            scores = [part.score for part in (vocal, backing) if part.score]
            score = replace(scores[0], tracks=[t for each in scores for t in each.tracks]) if scores else None
            made.append(
                Candidate(backing.samples + vocal.samples, vocal.lines, score, [*backing.notices, *vocal.notices])
            )
        return made

    def _recorded_backings(self) -> Iterator[Candidate]:
        """Past the end, even a backing that is to stay must go on."""
        context, region, stays = self._context, self._context.region, self._wishes.change == Change.VOCAL
        if context.source == Source.VOCAL or (stays and not context.overhang):
            yield from repeat(Candidate(context.backing))
        found = []
        for samples, second in Patching(
            context, context.recording.length if stays else region.start, region.end
        ).patches():
            found.append(
                Candidate(samples, notices=[f"The backing comes from {second // 60:.0f}:{second % 60:04.1f}."])
            )
            yield found[-1]
        if not found:
            raise InputError("audio", "it has too little music outside the region to make a backing from; select less")
        if self._wishes.change != Change.ACCOMPANIMENT:
            yield from repeat(found[0])

    def _arranged(self, manner: Manner) -> Candidate:
        context, rate, chance = self._context, self._context.region.rate, manner.chance
        if not (context.has_voice or context.overhang or self._wishes.change == Change.BOTH):
            raise InputError("start", "no voice is heard in the region to accompany; check the start and the end")
        heard = self._harmony.for_melody(chance if manner.number else None)
        timeline, origin = heard.accompaniment.timeline, context.region.origin
        notes = piano_part(heard.accompaniment, heard.bars, chance)
        played = [
            Played(timeline.seconds(n.start) - origin, timeline.seconds(n.end) - origin, n.pitch, n.velocity, 0)
            for n in notes
        ]
        piece = Excerpt(origin, len(context.samples) / rate, sorted(played, key=lambda note: note.start))
        dry = mono(np.concatenate(list(font.play(piece) if (font := self._tools.font()) else sketch(piece, rate))))
        room = Room(np.ones(context.recording.channels, dtype=np.float32), _PIANO_ROOM)
        samples = room.placed(excerpt(dry, 0, len(context.samples)), rate, chance)
        chart = heard.accompaniment.chart(heard.bars)
        backing = Candidate(
            self._at_level(samples, _NEW_PIANO * self._vocal_loudness),
            score=Score(timeline, [Track("Songbridge piano", 1, notes=sorted(notes))]),
            notices=[
                f"The piano plays {chart[:1000]} at {60 / timeline.seconds_per_beat(heard.bars[-1].start):.0f} BPM."
            ],
        )
        self._heard = backing, heard
        return backing

    def _reworded(self, lyrics: Sequence[TypedLine], manner: Manner) -> Candidate:
        assert self._rewording
        if not lyrics:
            notes = [note for note in self._rewording.notes() if note.lyric != HOLD]
            take = existing_melody(score_of_melody(notes, self._context.region.origin, self._context.pulse))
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
        level = self._vocal_loudness or _NEW_VOCAL * loudness(backing.samples, region.rate)
        samples = context.vocal.copy()
        samples[region.inside] = self._at_level(self._voicing.room.placed(dry, region.rate, chance), level)[
            region.inside
        ]
        if self._wishes.change == Change.VOCAL:  # the backing stays, with the last of the old voice in it
            samples[region.inside] -= (context.whole_vocal - context.vocal)[region.inside]
        stock = not (self._voicing.timbres or self._wishes.voice or context.source == Source.ACCOMPANIMENT)
        notices = [*tune.notices, *["No singing is heard near the region, so a stock voice sings."] * stock]
        return Candidate(samples, tune.texts, tune.score, notices)

    @property
    def _vocal_loudness(self) -> float:
        """That of the voice in the region, or else of the nearest that is in the recording."""
        context, rate = self._context, self._context.region.rate
        if context.has_voice:
            return context.vocal_loudness(context.region.inside)
        nearest = context.singer[:2] if context.source != Source.ACCOMPANIMENT else []
        return loudness(np.concatenate([each.samples for each in nearest]), rate) if nearest else 0.0

    def _at_level(self, samples: Floats, level: float) -> Floats:
        if not level:
            raise InputError("audio", "it is silent around the region, so there is nothing to join; select some sound")
        own = loudness(samples[self._context.region.inside], self._context.region.rate)
        return samples * np.float32((level / own) ** 0.5 if own else 0)
