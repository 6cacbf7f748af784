"""Writing a span, a step at a time, and choosing among its endings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from models.music.grid import Floats, Ints
from models.songeditor import script
from models.songeditor.cursor import Cursor
from models.songeditor.decoder import Decoder, Known, Source
from models.songeditor.layers import Cache
from models.songeditor.layout import (
    ABSENT,
    EMPTY,
    END,
    TAIL,
    Field,
    Prompt,
    delayed,
    no_tokens,
    prefix,
    span_rows,
    undelayed,
)
from models.songeditor.tokenizer import CODEBOOKS, LAYERS

_ENDING = 3 * script.FRAME_RATE  # frames that each candidate writes anew
_BOOKS = np.arange(CODEBOOKS)


@dataclass(frozen=True)
class Written:
    frames: Ints = field(default_factory=no_tokens)
    starts: Ints = field(default_factory=lambda: np.zeros(1, dtype=np.int64))  # of the entries that were reached
    surprise: float = 0  # nats a token, at what follows the span


def write(
    decoder: Decoder, prompts: Sequence[Prompt], endings: int, chance: np.random.Generator, working: Callable[[], None]
) -> list[Written]:
    """Score-based candidate selection: of several endings, the one after which the real sequel is likeliest.

    The prompts may differ only in what comes before. They are written together, as a step costs little more for that.
    """
    firsts = sample(decoder, prompts, [Written()] * len(prompts), 1, chance, working)
    if endings == 1 or not len(prompts[0].after):
        return firsts
    kept = max(min(len(first.frames) for first in firsts) - _ENDING, 0)
    begun = [Written(first.frames[:kept], first.starts[first.starts <= kept]) for first in firsts]
    others, chosen = iter(sample(decoder, prompts, begun, endings - 1, chance, working)), []
    for prompt, first in zip(prompts, firsts, strict=True):
        working()
        candidates = [first, *islice(others, endings - 1)]
        surprises = sequel_surprises(decoder, prompt, candidates)
        chosen.append(replace(candidates[int(surprises.argmin())], surprise=float(surprises.min())))
    return chosen


@torch.inference_mode()
def sequel_surprises(decoder: Decoder, prompt: Prompt, candidates: Sequence[Written]) -> Floats:
    """As in the paper's equation 5, the decoder is not shown the sequel, or it would only copy it."""
    sequel, unaware = prompt.after[: decoder.shape.overrun], replace(prompt, after=no_tokens())
    spans = [Known(unaware, np.vstack([each.frames, sequel]), each.starts) for each in candidates]
    steps = decoder(spans)[0].cpu().split([len(span.frames) + TAIL for span in spans])
    by_frame = (undelayed(own.numpy(), len(span.frames)) for own, span in zip(steps, spans, strict=True))
    return np.array([frames[-len(sequel) :].mean() for frames in by_frame])


@torch.inference_mode()
def sample(
    decoder: Decoder,
    prompts: Sequence[Prompt],
    begun: Sequence[Written],
    copies: int,
    chance: np.random.Generator,
    working: Callable[[], None],
) -> list[Written]:
    """For each prompt in turn, `copies` spans that go on from what is `begun` for it. All are as far on."""
    shape, prompt, count, done = decoder.shape, prompts[0], copies * len(prompts), len(begun[0].frames)
    most, temperatures = prompt.length or shape.longest, _by_codebook(shape.vocal_temperature, 1)
    known = np.repeat([delayed(each.frames) for each in begun], copies, axis=0)
    # A step reads the column before its own, so there is an empty one in front.
    history = np.pad(known, ((0, 0), (1, most - done), (0, 0)), constant_values=EMPTY)
    columns, lengths = history[:, 1:], np.full(count, most)
    cursor = Cursor(prompt, [each.starts for each in begun for _ in range(copies)], shape.follows)

    def rows(first: int, stop: int) -> Ints:
        """[told or untold, span, step, field]."""
        earlier, steps = history[:, first:stop].reshape(-1, CODEBOOKS), np.tile(np.arange(first, stop), count)
        places = cursor.at(first, stop)
        both = [span_rows(guide, shape.habits, earlier, steps, *places) for guide in (prompt, _untold(prompt))]
        return np.reshape(both, (2, count, stop - first, -1))

    reader = _Reader(decoder, prompts, most + TAIL)
    if done:
        working()
        reader.next(rows(0, done)[:, ::copies], 0)
    reader.multiply(copies)
    step = done
    while step < lengths.max() + CODEBOOKS - 1:
        working()
        logits, moves = reader.next(rows(step, step + 1), step)
        if not prompt.length and step:
            ends = cursor.ends(step, logits[:, 0].argmax(axis=1) == shape.codes)  # greedily
            lengths = np.where(ends, np.minimum(lengths, step), lengths)
        frames = step - _BOOKS
        drawn = np.where(frames < done, columns[:, step], top_k(logits[..., :-1] / temperatures, shape.top_k, chance))
        columns[:, step] = np.select([frames == lengths[:, None], frames > lengths[:, None]], [END, EMPTY], drawn)
        cursor.move(step, moves, most, chance)
        step += 1
    return [Written(undelayed(columns[i], lengths[i]), cursor.starts(i)) for i in range(count)]


def top_k(logits: Floats, k: int, chance: np.random.Generator) -> Ints:
    """One draw along the last axis, from its `k` likeliest."""
    best = np.argpartition(logits, -k, axis=-1)[..., -k:]
    odds = np.take_along_axis(logits, best, axis=-1) + chance.gumbel(size=best.shape)
    return np.take_along_axis(best, odds.argmax(axis=-1)[..., None], axis=-1)[..., 0]


def _by_codebook(vocal: float, music: float) -> Floats:
    return np.repeat([vocal, music], LAYERS)[:, None].astype(np.float32)


def _untold(prompt: Prompt) -> Prompt:
    return Prompt(before=prompt.before, after=prompt.after, length=prompt.length)


class _Reader:
    """The decoder with its key-value cache. Each span is read twice, for classifier-free guidance."""

    def __init__(self, decoder: Decoder, prompts: Sequence[Prompt], steps: int) -> None:
        self._decoder, guides = decoder, [*prompts, *map(_untold, prompts)]
        prefixes = [prefix(guide, decoder.shape.habits) for guide in guides]
        rows, places = (decoder.padded(each, side="left") for each in zip(*prefixes, strict=True))
        self._source = decoder.listen(guides)
        self._caches = [Cache(rows.shape[1] + steps) for _ in decoder.blocks]
        self._present = torch.nn.functional.pad(rows[..., Field.PART] != ABSENT, (0, steps), value=True)
        weights = _by_codebook(decoder.shape.vocal_guidance, decoder.shape.music_guidance)
        self._guidance = torch.from_numpy(weights).to(rows.device)
        self._read(rows, places)

    def multiply(self, copies: int) -> None:
        """Each span becomes several, which have read the same so far."""
        pairs = [each.repeat_interleave(copies, dim=1) for each in self._source.pairs]
        self._source = Source(pairs, self._source.present.repeat_interleave(copies, dim=0))
        self._present = self._present.repeat_interleave(copies, dim=0)
        for cache in self._caches:
            assert cache.pairs is not None
            cache.pairs = cache.pairs.repeat_interleave(copies, dim=1)

    def next(self, rows: Ints, place: int) -> tuple[Floats, Floats]:
        """After the last of these rows: the guided logits of the tokens, and those of moving on."""
        joined = torch.from_numpy(rows).flatten(0, 1).to(self._present.device)
        places = place + torch.arange(joined.shape[1], device=joined.device)[None]
        tokens, moves = self._decoder.logits(self._read(joined, places)[:, -1])
        told, untold = tokens.chunk(2)
        return torch.lerp(untold, told, self._guidance).cpu().numpy(), moves[: len(told)].cpu().numpy()

    def _read(self, rows: Tensor, places: Tensor) -> Tensor:
        keys = torch.arange(self._caches[0].filled + rows.shape[1], device=rows.device)
        own = keys[-rows.shape[1] :, None]
        # Padding sees itself, since a row that saw nothing would be undefined.
        seen = (self._present[:, None, None, : len(keys)] & (keys <= own)) | (keys == own)
        return self._decoder.read(rows, places, self._source, seen, self._caches)
