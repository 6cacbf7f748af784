"""The `songeditor` engine: the region is written anew as tokens, between those of its two sides."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from models.editing import mixing
from models.editing.context import Source
from models.editing.engine import Candidate, Change, Task, Tools, too_many_words
from models.editing.neural import change_of, lyrics_for, notices_of
from models.editing.region import MARGIN
from models.lyrics.sheet import TypedLine
from models.music.grid import Floats, Ints
from models.separating import separated
from models.signals import SILENT, excerpt, power, resampled
from models.songeditor.layout import Prompt, no_tokens
from models.songeditor.sampling import Written
from models.songeditor.script import FRAME_RATE, Passage, Tag
from models.songeditor.sound import HOP, RATE, STYLE_SECONDS, as_stems
from models.songeditor.story import fill
from models.songeditor.system import NO_STYLE, Style
from models.songeditor.tokenizer import Track

_EDGE = int(MARGIN * FRAME_RATE) + 1  # frames that are rendered on each side of the region
_MOST_CANDIDATES = 2  # each is already the best of several endings
_SOURCES = {Change.VOCAL: Track.BACKING, Change.ACCOMPANIMENT: Track.VOCAL, Change.BOTH: Track.SONG}


class SongEditorEngine:
    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools, self._context, self._change = task, tools, task.context, change_of(task)
        region, self._editor = task.context.region, tools.songeditor()
        self._length = -(-(region.end - region.start) * FRAME_RATE // region.rate)
        self._reach = max(self._editor.decoder.shape.context, STYLE_SECONDS * FRAME_RATE // 2)

    def candidates(self, count: int, chance: np.random.Generator) -> list[Candidate]:
        lyrics = lyrics_for(self._task, self._tools, chance)
        fillings = self._fillings(lyrics, min(count, _MOST_CANDIDATES), chance)
        return [self._candidate(written, lyrics, chance) for written in fillings]

    def _fillings(self, lyrics: Sequence[TypedLine], count: int, chance: np.random.Generator) -> list[Written]:
        gap, seconds = self._gap, self._length / FRAME_RATE
        passages = [Passage(Tag.VERSE, line.words) for line in lyrics]
        if not (passages or gap.track == Track.VOCAL):
            passages = [Passage(Tag.INST, seconds=seconds)]
        try:
            return fill(self._editor, gap, passages, count, chance, self._context.working)
        except ValueError:
            raise too_many_words(lyrics, self._context.region) from None

    def _candidate(self, written: Written, lyrics: Sequence[TypedLine], chance: np.random.Generator) -> Candidate:
        context, surprise = self._context, written.surprise
        vocal, backing = self._rendered(written.frames, chance)
        if self._change == Change.VOCAL:
            backing = context.backing
        else:
            backing = mixing.as_backing(context, np.repeat(backing[:, None], context.recording.channels, axis=1))
        if self._change == Change.ACCOMPANIMENT:
            return Candidate(backing + context.vocal, doubt=surprise)
        sung = context.room.placed(vocal[context.region.inside], context.region.rate, chance)
        samples = backing + mixing.with_new_vocal(context, self._change, sung, backing)
        return Candidate(samples, [line.text for line in lyrics], notices=notices_of(self._task), doubt=surprise)

    @cached_property
    def _stems(self) -> Floats:
        """The region and `_reach` frames to each side."""
        context, rate = self._context, self._context.region.rate
        first = context.region.start - round(self._reach * rate / FRAME_RATE)
        samples = context.recording.read(first, first + round((2 * self._reach + self._length) * rate / FRAME_RATE))
        vocal = context.vocal_in(samples, first)
        return excerpt(as_stems(vocal, samples - vocal, rate).T, 0, HOP * (2 * self._reach + self._length)).T

    @cached_property
    def _style(self) -> Style:
        """Of both sides together."""
        sides = np.delete(self._stems, np.s_[HOP * self._reach : -HOP * self._reach], axis=1)
        is_telling = not self._adds_a_part and power(sides) > SILENT
        return self._editor.style(sides, self._context.working) if is_telling else NO_STYLE

    @property
    def _adds_a_part(self) -> bool:
        """Then the song around the region would only teach it to leave that part out."""
        own = {Source.VOCAL: Change.VOCAL, Source.ACCOMPANIMENT: Change.ACCOMPANIMENT}
        return own.get(self._context.source, self._change) != self._change

    @cached_property
    def _gap(self) -> Prompt:
        context, region, track = self._context, self._context.region, _SOURCES[self._change]
        if context.source != Source.MIX and not self._adds_a_part:
            track = Track.SONG  # there is no other part to follow
        song, source = self._editor.hear(self._stems, (Track.SONG, track), context.is_separated, context.working)
        first, stop = self._reach, self._reach + self._length
        earlier, later = (n * FRAME_RATE // region.rate for n in (region.start, context.recording.length - region.end))
        before, after = song[max(first - earlier, 0) : first], song[stop : stop + max(later, 0)]
        if self._adds_a_part and track != Track.SONG:
            before = after = no_tokens()
        return Prompt(
            style=self._style.tokens,
            before=before,
            after=after,
            source=source[first:stop],
            track=track,
            length=self._length,
        )

    def _rendered(self, frames: Ints, chance: np.random.Generator) -> tuple[Floats, Floats]:
        """The window's vocal and backing, mono."""
        context, before, after = self._context, self._gap.before[-_EDGE:], self._gap.after[:_EDGE]
        tokens = np.concatenate([before, frames, after])
        stems = self._editor.render(tokens, [self._style.colour] * len(tokens), chance, lambda _: context.working()).T
        if stems.shape[1] == 1:
            vocal = separated(stems, RATE, context.split, context.working)
            stems = np.hstack([vocal, stems - vocal])
        first = round(len(before) * context.region.rate / FRAME_RATE) - context.region.margin
        vocal, backing = excerpt(resampled(stems, RATE, context.region.rate), first, first + len(context.samples)).T
        return vocal, backing
