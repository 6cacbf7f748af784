"""Story mode: more than the decoder can write at once, in rounds that each go on from the last."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from models.form.laying import seconds_to_sing
from models.music.grid import Floats, Ints
from models.songeditor.cursor import fits
from models.songeditor.layout import Prompt, no_tokens
from models.songeditor.sampling import Written
from models.songeditor.script import FRAME_RATE, Passage, Tag, spell
from models.songeditor.system import SongEditor, Style

_FULLEST = 0.7  # of the longest span, since a round may be sung slowly
_SLOWEST = 1.8  # times the easy pace; words with more time than that leave the rest unsung
_WRITING = 0.8  # share of the work
_HANDOVER = 3  # seconds without a voice before another singer, or the context would outweigh the style


@dataclass(frozen=True)
class Chapter:
    passages: Sequence[Passage]
    style: Style


def tell(
    editor: SongEditor, chapters: Sequence[Chapter], chance: np.random.Generator, progress: Callable[[float], None]
) -> Floats:
    """A song from nothing, as [stem, sample]. A singer with no style prompt keeps that of the first sung round."""
    rounds: list[tuple[list[Passage], Style]] = []
    for style, run in groupby(chapters, lambda chapter: chapter.style):
        passages = [passage for chapter in run for passage in chapter.passages]
        if rounds and rounds[-1][0][-1].words and passages[0].words:
            passages.insert(0, Passage(Tag.INST, seconds=_HANDOVER))
        rounds += [(own, style) for own in _rounds(passages, _most_seconds(editor))]
    told: list[Ints] = []
    adopted = no_tokens()
    for number, (passages, style) in enumerate(rounds):
        before = np.concatenate([no_tokens(), *told])
        prompt = Prompt(spell(passages), style.tokens if len(style.tokens) else adopted, before)
        told.append(editor.write(prompt, chance, partial(progress, _WRITING * number / len(rounds))).frames)
        if not len(adopted) and any(passage.words for passage in passages):
            adopted = told[-1]
    colours = [style.colour for frames, (_, style) in zip(told, rounds, strict=True) for _ in frames]
    return editor.render(np.concatenate(told), colours, chance, lambda done: progress(_WRITING + (1 - _WRITING) * done))


def fill(
    editor: SongEditor,
    gap: Prompt,
    passages: Sequence[Passage],
    count: int,
    chance: np.random.Generator,
    working: Callable[[], None],
) -> list[Written]:
    """`count` ways to fill exactly `gap.length` frames. With no passages, no lyrics are told.

    Raises ValueError if the words cannot fit.
    """
    seconds, most = gap.length / FRAME_RATE, _most_seconds(editor)
    planned = list(passages) or [Passage(Tag.INST, seconds=seconds)]
    easy = sum(map(_seconds, planned))
    spare = seconds - _SLOWEST * easy if seconds > _SLOWEST * easy + _HANDOVER else 0
    stretch = (seconds - spare) / easy
    rounds = list(_rounds(planned, most / stretch))
    shares = [stretch * sum(map(_seconds, own)) for own in rounds]
    for own in _rounds([Passage(Tag.INST, seconds=spare)], most) if spare else ():
        rounds, shares = [*rounds, own], [*shares, sum(map(_seconds, own))]
    edges = np.rint(np.cumsum([0, *shares]) / sum(shares) * gap.length).astype(int).tolist()
    scripts = [spell(own if passages else []) for own in rounds]
    if not all(fits(entries[:, 0], length) for entries, length in zip(scripts, np.diff(edges), strict=True)):
        raise ValueError("the words do not fit")
    filled = [Written()] * count
    for entries, (first, stop) in zip(scripts, pairwise(edges), strict=True):
        after, source = gap.after if stop == gap.length else gap.after[:0], gap.source[first:stop]
        prompt = replace(gap, entries=entries, after=after, source=source, length=stop - first)
        prompts = [replace(prompt, before=np.concatenate([gap.before, each.frames])) for each in filled]
        pairs = zip(filled, editor.write_together(prompts, chance, working), strict=True)
        filled = [Written(np.concatenate([old.frames, new.frames]), surprise=new.surprise) for old, new in pairs]
    return filled


def _most_seconds(editor: SongEditor) -> float:
    return _FULLEST * editor.decoder.shape.longest / FRAME_RATE


def _seconds(passage: Passage) -> float:
    return seconds_to_sing(sum(len(word.syllables) for word in passage.words)) if passage.words else passage.seconds


def _rounds(passages: Sequence[Passage], most: float) -> Iterator[list[Passage]]:
    """Each lasts about `most` seconds at most."""
    gathered: list[Passage] = []
    for piece in (piece for passage in passages for piece in _pieces(passage, most)):
        if gathered and sum(map(_seconds, [*gathered, piece])) > most:
            yield gathered
            gathered = []
        gathered.append(piece)
    yield gathered


def _pieces(passage: Passage, most: float) -> list[Passage]:
    if _seconds(passage) <= most or len(passage.words) == 1:
        return [passage]
    middle, half = len(passage.words) // 2, replace(passage, seconds=passage.seconds / 2)
    halves = (replace(half, words=words) for words in (passage.words[:middle], passage.words[middle:]))
    return [piece for each in halves for piece in _pieces(each, most)]
