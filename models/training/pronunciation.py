"""Trains the spelling-to-sound guesser on the dictionary."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.lyrics.dictionary import entries, look_up
from models.lyrics.guesser import LAYERS, LETTERS, PHONES
from models.training.files import save_weights
from models.versions import FORMAT


class GuesserNetwork(nn.Module):
    """What `Guesser` runs, in a form that can be trained."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.letters = nn.Embedding(len(LETTERS), 48)
        self.reader = nn.LSTM(48, width, num_layers=LAYERS, bidirectional=True, batch_first=True)
        self.phones = nn.Linear(2 * width, 2 * len(PHONES))

    def forward(self, letters: Tensor) -> Tensor:
        read, _ = self.reader(self.letters(letters))
        logits: Tensor = self.phones(read).reshape(len(letters), -1, len(PHONES))
        return logits


def dictionary_words(held_out: bool) -> list[str]:
    """One word in twenty is held out, by its first six letters so that its inflections go with it."""
    words = (word for word in entries() if re.fullmatch("[a-z']{2,}", word))
    return [word for word in words if (zlib.crc32(word[:6].encode()) % 20 == 0) == held_out]


def train_guesser(out: Path, steps: int, seed: int, report: Callable[[str], None]) -> Path:
    torch.manual_seed(seed)
    chance = random.Random(seed)
    by_length = defaultdict(list)
    for word in dictionary_words(held_out=False):
        by_length[len(word)].append(word)
    groups = list(by_length.values())

    guesser = GuesserNetwork()
    optimizer = torch.optim.AdamW(guesser.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=steps, pct_start=0.1)
    for step in range(1, steps + 1):
        # Words of one length need no padding, which the backward reader would have to read through.
        words = chance.choices(chance.choices(groups, [len(group) for group in groups])[0], k=128)
        targets = [[PHONES.index(phone) for phone in look_up(word)] for word in words]
        logits = guesser(torch.tensor([[LETTERS.index(letter) for letter in word] for word in words]))
        loss = functional.ctc_loss(
            logits.log_softmax(dim=-1).transpose(0, 1),
            torch.tensor([phone for target in targets for phone in target]),
            torch.full((len(words),), logits.shape[1]),
            torch.tensor([len(target) for target in targets]),
            zero_infinity=True,
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(guesser.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 500 == 0 or step == steps:
            report(f"step {step} of {steps}: loss {loss.item():.3f}")
    return save_weights(guesser, out / "guesser.safetensors", {"guesser_format": str(FORMAT)})
