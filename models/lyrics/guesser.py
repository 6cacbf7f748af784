"""A small network that guesses the sound of a word from its spelling.

It runs in NumPy, since importing torch for one odd word would cost a second and 500 MB.
"""

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors import safe_open

from models.lyrics.dictionary import CONSONANTS, DATA, VOWELS, Phones, is_vowel
from models.music.grid import Floats
from models.versions import check_format

LETTERS = " 'abcdefghijklmnopqrstuvwxyz"  # the space pads
PHONES = ("", *CONSONANTS, *(vowel + stress for vowel in VOWELS for stress in "012"))  # "" is CTC's blank
LAYERS = 2


@dataclass(frozen=True)
class Guesser:
    """Reads the letters in both directions and gives each up to two phones, as x needs."""

    weights: dict[str, Floats]  # by the names that torch gave them in training

    @classmethod
    def load(cls, path: Path) -> "Guesser":
        with safe_open(path, "numpy") as file:
            check_format((file.metadata() or {}).get("guesser_format"), path)
            return cls({name: file.get_tensor(name).astype(np.float32) for name in file.keys()})  # noqa: SIM118

    def logits(self, word: str) -> Floats:
        read = self.weights["letters.weight"][[LETTERS.index(letter) for letter in word]]
        for layer in range(LAYERS):
            read = np.hstack([self._lstm(read, f"l{layer}"), self._lstm(read[::-1], f"l{layer}_reverse")[::-1]])
        return (read @ self.weights["phones.weight"].T + self.weights["phones.bias"]).reshape(-1, len(PHONES))

    def _lstm(self, inputs: Floats, name: str) -> Floats:
        own = {part: self.weights[f"reader.{part}_{name}"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
        states = [cell := np.zeros(own["weight_hh"].shape[1], dtype=np.float32)]
        for heard in inputs @ own["weight_ih"].T + own["bias_ih"] + own["bias_hh"]:
            gates = (heard + own["weight_hh"] @ states[-1]).reshape(4, -1)
            admit, keep, _, show = (1 + np.tanh(gates / 2)) / 2
            cell = keep * cell + admit * np.tanh(gates[2])
            states.append(show * np.tanh(cell))
        return np.array(states[1:])

    def guess(self, word: str) -> Phones:
        """The result always has a vowel with primary stress."""
        phones = [PHONES[index] for index, _ in groupby(self.logits(word).argmax(axis=-1)) if index]
        if not any(map(is_vowel, phones)):
            phones.insert(1, "AH1")
        if not any(phone.endswith("1") for phone in phones):
            vowels = [i for i, phone in enumerate(phones) if is_vowel(phone)]
            strongest = max(vowels, key=lambda i: phones[i][-1])
            phones[strongest] = phones[strongest][:-1] + "1"
        return tuple(phones)


@cache
def shipped_guesser() -> Guesser:
    return Guesser.load(DATA / "guesser.safetensors")
