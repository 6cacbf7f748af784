"""Writing a span, a step at a time, and choosing among its endings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from models.music.grid import Floats, Ints
from models.songeditor import script
from models.songeditor.cursor import Cursor
from models.songeditor.decoder import Decoder, Known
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
    decoder: Decoder, prompt: Prompt, endings: int, chance: np.random.Generator, working: Callable[[], None]
) -> Written:
    """Score-based candidate selection: of several endings, the one after which the real sequel is likeliest."""
    (first,) = sample(decoder, prompt, Written(), 1, chance, working)
    if endings == 1 or not len(prompt.after):
        return first
    kept = max(len(first.frames) - _ENDING, 0)
    begun = Written(first.frames[:kept], first.starts[first.starts <= kept])
    candidates = [first, *sample(decoder, prompt, begun, endings - 1, chance, working)]
    surprises = sequel_surprises(decoder, prompt, candidates)
    return replace(candidates[int(surprises.argmin())], surprise=float(surprises.min()))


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
    prompt: Prompt,
    begun: Written,
    count: int,
    chance: np.random.Generator,
    working: Callable[[], None],
) -> list[Written]:
    """`count` spans that go on from what is `begun`."""
    shape, done, most = decoder.shape, len(begun.frames), prompt.length or decoder.shape.longest
    given = np.pad(delayed(begun.frames), ((0, most), (0, 0)))
    columns, lengths = np.tile(given[: most + TAIL], (count, 1, 1)), np.full(count, most)
    cursor, reader = Cursor(prompt, begun.starts, count, shape.follows), _Reader(decoder, prompt, count, most + TAIL)
    temperatures = _by_codebook(shape.vocal_temperature, 1)

    def rows(guide: Prompt, first: int, stop: int) -> Ints:
        earlier = columns[:, max(first - 1, 0) : stop - 1] if first else _after_empty(columns[:, : stop - 1])
        steps, places = np.tile(np.arange(first, stop), count), cursor.at(first, stop)
        return span_rows(guide, shape.habits, earlier.reshape(-1, CODEBOOKS), steps, *places).reshape(
            count, stop - first, -1
        )

    step = done
    while step < lengths.max() + CODEBOOKS - 1:
        working()
        first = step if step > done else 0
        logits, moves = reader.next([rows(guide, first, step + 1) for guide in reader.guides], first)
        if not prompt.length and step:
            ends = cursor.ends(step, logits[:, 0].argmax(axis=1) == shape.codes)  # greedily
            lengths = np.where(ends, np.minimum(lengths, step), lengths)
        frames = step - _BOOKS
        drawn = np.where(frames < done, given[step], top_k(logits[..., :-1] / temperatures, shape.top_k, chance))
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


def _after_empty(columns: Ints) -> Ints:
    return np.pad(columns, ((0, 0), (1, 0), (0, 0)), constant_values=EMPTY)


class _Reader:
    """The decoder with its key-value cache. Each candidate is read twice, for classifier-free guidance."""

    def __init__(self, decoder: Decoder, prompt: Prompt, count: int, steps: int) -> None:
        self._decoder, self._count = decoder, count
        self.guides = prompt, Prompt(before=prompt.before, after=prompt.after, length=prompt.length)
        prefixes = [prefix(guide, decoder.shape.habits) for guide in self.guides for _ in range(count)]
        rows, places = (decoder.padded(each, side="left") for each in zip(*prefixes, strict=True))
        self._source = decoder.listen([guide for guide in self.guides for _ in range(count)])
        self._caches = [Cache(rows.shape[1] + steps) for _ in decoder.blocks]
        self._present = torch.nn.functional.pad(rows[..., Field.PART] != ABSENT, (0, steps), value=True)
        weights = _by_codebook(decoder.shape.vocal_guidance, decoder.shape.music_guidance)
        self._guidance = torch.from_numpy(weights).to(rows.device)
        self._read(rows, places)

    def next(self, rows: Sequence[Ints], place: int) -> tuple[Floats, Floats]:
        """After the last of these rows: the guided logits of the tokens, and those of moving on."""
        joined = torch.from_numpy(np.concatenate(rows)).to(self._present.device)
        places = place + torch.arange(joined.shape[1], device=joined.device)[None]
        tokens, moves = self._decoder.logits(self._read(joined, places)[:, -1])
        told, untold = tokens.split(self._count)
        return torch.lerp(untold, told, self._guidance).cpu().numpy(), moves[: self._count].cpu().numpy()

    def _read(self, rows: Tensor, places: Tensor) -> Tensor:
        keys = torch.arange(self._caches[0].filled + rows.shape[1], device=rows.device)
        own = keys[-rows.shape[1] :, None]
        # Padding sees itself, since a row that saw nothing would be undefined.
        seen = (self._present[:, None, None, : len(keys)] & (keys <= own)) | (keys == own)
        return self._decoder.read(rows, places, self._source, seen, self._caches)
