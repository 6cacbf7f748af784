"""A pretrained language model, seen as a way to grow many texts from one prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from models.device import has_fast_bfloat16
from models.errors import InputError
from models.lyrics import int8_llama
from models.lyrics.network import Network, StockNetwork
from models.music.grid import Floats, Ints
from models.pretrained import pretrained


@dataclass(frozen=True)
class Branch:
    """One text that the model has read."""

    slots: Ints  # where its tokens lie in the cache
    next_odds: Floats  # the log probability of each token that could follow
    added_odds: float = 0.0  # the log probability of the tokens that were last added


ROOT = Branch(np.zeros(0, dtype=np.int64), np.zeros(0))


class LanguageModel:
    def __init__(self, network: Network, tokenizer: PreTrainedTokenizerBase) -> None:
        self.network, self.tokenizer = network, tokenizer
        self._cached = 0

    @classmethod
    @torch.inference_mode()
    def load(cls, name: str, device: torch.device) -> "LanguageModel":
        """`name` is a folder, or a model on the Hugging Face hub."""
        model, tokenizer = pretrained("lyrics_model", name, _load)
        if device.type == "cpu" and int8_llama.suits(model):
            return cls(int8_llama.Int8Llama(model), tokenizer)
        dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
        language = cls(StockNetwork(model.to(device, dtype)), tokenizer)
        language._check_branching(name)
        return language

    def _check_branching(self, name: str) -> None:
        """Recurrent models, and those that count positions by themselves, would mix the branches up."""
        first, second, third = self.tokens("the night is long")[:3]
        try:
            (alone,) = self.grow([(ROOT, [first, second])])
            self.keep([])
            _, beside = self.grow([(ROOT, [third] * 8), (ROOT, [first, second])])
            self.keep([])
            separate = np.abs(np.exp(alone.next_odds) - np.exp(beside.next_odds)).sum() < 0.2
        except (TypeError, ValueError, RuntimeError, AttributeError):
            separate = False
        if not separate:
            raise InputError(
                "lyrics_model", f"{name!r} does not follow an attention mask; choose a transformer that does"
            )

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def tokens_after(self, context: str, texts: Sequence[str]) -> list[list[int]]:
        """How each text is spelled in tokens when it follows `context`."""
        skip = len(self.tokens(context))
        encoded = self.tokenizer([context + text for text in texts], add_special_tokens=False)["input_ids"]
        return [tokens[skip:] for tokens in encoded]

    @torch.inference_mode()
    def grow(self, growths: Sequence[tuple[Branch, Sequence[int]]]) -> list[Branch]:
        """Add tokens to branches, all in one pass of the model."""
        tokens = [token for _, added in growths for token in added]
        visible = np.zeros((len(tokens), self._cached + len(tokens)), dtype=bool)
        positions: list[int] = []
        spans = []
        for branch, added in growths:
            rows = range(len(positions), len(positions) + len(added))
            slots = np.concatenate([branch.slots, np.array(rows) + self._cached])
            for row, depth in zip(rows, range(len(branch.slots), len(slots)), strict=True):
                visible[row, slots[: depth + 1]] = True
                positions.append(depth)
            spans.append((rows, slots))
        logits = self.network.extend(torch.tensor(tokens), torch.tensor(positions), torch.from_numpy(visible))
        odds = logits.log_softmax(dim=-1).numpy()
        self._cached += len(tokens)

        grown = []
        for (branch, added), (rows, slots) in zip(growths, spans, strict=True):
            opening = branch.next_odds[added[0]] if len(branch.slots) else 0.0
            grown.append(Branch(slots, odds[rows[-1]], float(opening + odds[rows[:-1], added[1:]].sum())))
        return grown

    @torch.inference_mode()
    def keep(self, branches: Sequence[Branch]) -> list[Branch]:
        """Forget every other branch. Returns these ones as they now lie in the cache."""
        slots = np.unique(np.concatenate([ROOT.slots, *(branch.slots for branch in branches)]))
        self.network.keep(torch.from_numpy(slots))
        self._cached = len(slots)
        return [Branch(np.searchsorted(slots, b.slots), b.next_odds.copy(), b.added_odds) for b in branches]


def _load(name: str, **options: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    return AutoModelForCausalLM.from_pretrained(name, **options), AutoTokenizer.from_pretrained(name, **options)
