"""The three sizes of SongEditor, and how each is trained."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

from models.errors import InputError
from models.songeditor import decoder, generator, tokenizer
from models.songeditor.encoders import PHONES, SPECTRUM, width_of

Settings = TypeVar("Settings", "Recipe", "Plan", tokenizer.Shape, generator.Shape)


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int  # examples a step, over all processes
    at_once: int  # examples that one process holds
    learning_rate: float
    muon: bool  # for the blocks' matrices, in place of AdamW; on a CPU it needs about half the steps
    weight_decay: float = 0.1
    save_every: int = 250


@dataclass(frozen=True)
class Recipe:
    tokenizer: tokenizer.Shape
    generator: generator.Shape
    decoder: decoder.Shape
    generator_plan: Plan
    decoder_plan: Plan
    own_songs: int  # that our drafter, arranger and singer add to the catalogue
    smoothing: float = 0.1  # the share of spans that force-smoothing runs on
    seed: int = 0

    def changed(
        self,
        generator_steps: int | None = None,
        decoder_steps: int | None = None,
        batch: int | None = None,
        at_once: int | None = None,
        no_force_smoothing: bool = False,
        vocal_encoder: str | None = None,
        music_encoder: str | None = None,
        vocoder: str | None = None,
        **others: int | None,
    ) -> "Recipe":
        """None leaves a value as it is."""
        if vocoder and not self.generator.vocoder:
            raise InputError("vocoder", "only the `paper` config draws the spectrogram that UnivNet reads")
        heard = _given(self.tokenizer, vocal_encoder=vocal_encoder, music_encoder=music_encoder)
        heard = replace(heard, vocal_width=width_of(heard.vocal_encoder), music_width=width_of(heard.music_encoder))
        return _given(
            self,
            tokenizer=heard,
            generator=_given(self.generator, features=heard.vocal_width + heard.music_width, vocoder=vocoder),
            generator_plan=_given(self.generator_plan, steps=generator_steps, batch=batch, at_once=at_once),
            decoder_plan=_given(self.decoder_plan, steps=decoder_steps, batch=batch, at_once=at_once),
            smoothing=0.0 if no_force_smoothing else None,
            **others,
        )


def _given(settings: Settings, **values: Any) -> Settings:
    return replace(settings, **{name: value for name, value in values.items() if value is not None})


SMALL = Recipe(
    tokenizer.Shape(PHONES, SPECTRUM, vocal_width=128, music_width=92, codes=1024, by_stem=True),
    generator.Shape(features=220, stems=2, width=256, layers=4, heads=4, inner=704, frames=48),
    replace(
        decoder.Shape(1024, 256, 4, 1, 4, 768, context=125, longest=300, style_step=10, follows=True, top_k=25),
        vocal_guidance=2.5,
        vocal_temperature=0.6,
    ),
    Plan(steps=3000, batch=40, at_once=40, learning_rate=2e-3, muon=True, weight_decay=0.03),
    Plan(steps=2000, batch=12, at_once=12, learning_rate=2e-3, muon=True),
    own_songs=600,
)
_BRIEFLY = Plan(steps=20, batch=4, at_once=2, learning_rate=3e-3, muon=True, save_every=10)
TINY = Recipe(
    replace(SMALL.tokenizer, codes=16),
    replace(SMALL.generator, width=32, layers=1, heads=2, inner=32, frames=32, steps=2),
    replace(SMALL.decoder, codes=16, width=32, layers=1, heads=2, inner=32, context=30, longest=100, top_k=8),
    _BRIEFLY,
    _BRIEFLY,
    own_songs=2,
)
PAPER = Recipe(
    tokenizer.Shape("facebook/hubert-large-ll60k:24", "m-a-p/MERT-v1-330M:13", 1024, 1024, 10_000, by_stem=False),
    generator.Shape(
        2048,
        1,
        1024,
        24,
        16,
        2816,
        752,
        window=1024,
        hop=256,
        bands=100,
        patch=4,
        steps=32,
        vocoder="dg845/univnet-dev",
    ),
    decoder.Shape(10_000, 1024, 12, 2, 16, 12_288, 750, 3000, style_step=1, follows=False, top_k=250, overrun=25),
    Plan(steps=200_000, batch=128, at_once=8, learning_rate=1e-4, muon=False, weight_decay=0.01, save_every=1000),
    Plan(steps=200_000, batch=128, at_once=2, learning_rate=1e-4, muon=False, save_every=1000),
    own_songs=0,
)
RECIPES = {"tiny": TINY, "small": SMALL, "paper": PAPER}
