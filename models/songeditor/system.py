"""Entry point: a checkpoint, with the ways to hear, write and render tokens."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from models.device import one_thread
from models.errors import InputError, blaming
from models.music.grid import Floats, Ints
from models.signals import excerpt
from models.songeditor import script
from models.songeditor.decoder import Decoder
from models.songeditor.generator import Colour, Generator
from models.songeditor.layout import Prompt, no_tokens
from models.songeditor.mel import find_vocoder
from models.songeditor.sampling import Written, write
from models.songeditor.sound import HOP, STYLE_SECONDS, level_of
from models.songeditor.tokenizer import SHIPPED, Codebooks, Tokenizer, Track
from models.transcription.ear import Ear

ENDINGS = 4  # candidates for the end of a span that has music after it
_NARROW = 512  # a decoder up to this wide is quicker on one thread
_AT_ONCE, _SHARED = 30 * script.FRAME_RATE, 4  # frames that are rendered together, and that two such pieces share


@dataclass(frozen=True, eq=False)
class Style:
    """What ten seconds of a song tell: tokens for the decoder, and colour for the generator."""

    tokens: Ints
    colour: Colour


NO_STYLE = Style(no_tokens(), None)


class SongEditor:
    def __init__(self, codebooks: Codebooks, generator: Generator, decoder: Decoder, ear: Callable[[], Ear]) -> None:
        self.generator, self.decoder, self._codebooks, self._ear = generator, decoder, codebooks, ear
        self._vocoder = find_vocoder(generator.shape.vocoder, generator.mel, generator.clean.weight.device)
        self._tokenizer: Tokenizer | None = None

    def hear(
        self,
        stems: Floats,
        tracks: Sequence[Track] = (Track.SONG,),
        is_separated: bool = False,
        working: Callable[[], None] = lambda: None,
    ) -> Ints:
        """[track, frame, codebook]. Its encoders are loaded only now, since a song from nothing needs none."""
        self._tokenizer = self._tokenizer or Tokenizer(self._codebooks, self._ear)
        return self._tokenizer.tokens(stems / np.float32(level_of(stems)), list(tracks), is_separated, working)

    def colour(self, stems: Floats) -> torch.Tensor:
        return self.generator.colour(stems / np.float32(level_of(stems)))

    def style(self, stems: Floats, working: Callable[[], None] = lambda: None) -> Style:
        """Of the ten seconds in which the voice is strongest."""
        count, energy = STYLE_SECONDS * script.FRAME_RATE, np.square(stems).reshape(2, -1, HOP).sum(axis=2)
        first = int(np.convolve(energy[0] + 1e-3 * energy[1], np.ones(min(count, energy.shape[1])), "valid").argmax())
        chosen = stems[:, HOP * first : HOP * (first + count)]
        return Style(self.hear(chosen, working=working)[0], self.colour(chosen))

    def write(
        self, prompt: Prompt, chance: np.random.Generator, working: Callable[[], None], endings: int = ENDINGS
    ) -> Written:
        return self.write_together([prompt], chance, working, endings)[0]

    def write_together(
        self,
        prompts: Sequence[Prompt],
        chance: np.random.Generator,
        working: Callable[[], None],
        endings: int = ENDINGS,
    ) -> list[Written]:
        """The prompts may differ only in what comes before."""
        is_narrow = self.decoder.shape.width <= _NARROW
        with one_thread() if is_narrow else nullcontext():
            return write(self.decoder, prompts, endings, chance, working)

    @torch.inference_mode()
    def render(
        self, tokens: Ints, colours: Sequence[Colour], chance: np.random.Generator, progress: Callable[[float], None]
    ) -> Floats:
        """[stem, sample]: the vocal and the backing, or their mix alone. Each frame has a colour."""
        noise = torch.Generator().manual_seed(int(chance.integers(2**32)))
        samples = np.zeros((self.generator.shape.stems, HOP * len(tokens)), dtype=np.float32)
        for first in range(0, max(len(tokens) - _SHARED, 1), _AT_ONCE - _SHARED):
            own, working = tokens[first : first + _AT_ONCE], partial(progress, first / len(tokens))
            working()
            mels = self.generator.draw(self._codebooks.vectors(own), colours[first : first + _AT_ONCE], noise)
            drawn = self._vocoder(mels, noise, working)
            piece, place = excerpt(drawn.cpu().numpy().T, 0, HOP * len(own)).T, samples[:, HOP * first :]
            if first:  # their phases are unrelated, so they fade at a steady power
                fade = np.linspace(0, np.pi / 2, HOP * _SHARED, dtype=np.float32)
                piece[:, : len(fade)] = piece[:, : len(fade)] * np.sin(fade) + place[:, : len(fade)] * np.cos(fade)
            place[:, : piece.shape[1]] = piece
        return samples


def load_songeditor(folder: Path | None, ear: Callable[[], Ear], device: torch.device) -> SongEditor:
    """`folder` is from `songbridge train songeditor`, or None for the shipped checkpoint."""
    paths = tuple((folder or SHIPPED) / f"{part.kind}.safetensors" for part in (Codebooks, Generator, Decoder))
    if missing := next((path for path in paths if not path.is_file()), None):
        raise InputError("checkpoint", f"{missing} is missing; give a folder that `train songeditor` has finished")
    with blaming("checkpoint"):
        codebooks, generator, decoder = Codebooks.load(paths[0]), Generator.load(paths[1]), Decoder.load(paths[2])
    sizes = codebooks.shape.codes, codebooks.shape.vocal_width + codebooks.shape.music_width
    if sizes != (decoder.shape.codes, generator.shape.features):
        raise InputError("checkpoint", f"the files in {paths[0].parent} are from different runs; give one run's folder")
    for layer in decoder.modules():
        if isinstance(layer, torch.nn.Linear):  # laid out by columns, it multiplies a few rows a third faster on a CPU
            layer.weight.data = layer.weight.data.T.contiguous().T
    return SongEditor(codebooks.to(device), generator.to(device), decoder.to(device), ear)
