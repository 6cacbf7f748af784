"""The phoneme error rate of sung words, as whisper-small hears them."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor
from transformers.utils import logging

from models.device import has_fast_bfloat16
from models.lyrics.spelling import as_ascii
from models.lyrics.words import read_words
from models.music.grid import Floats

RATE = 16_000
_BATCH = 8


class Listener:
    def __init__(self, name: str = "openai/whisper-small") -> None:
        logging.set_verbosity_error()
        dtype = torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32
        self.processor = WhisperProcessor.from_pretrained(name)
        self.model = WhisperForConditionalGeneration.from_pretrained(name, dtype=dtype)

    @torch.inference_mode()
    def transcribe(self, clips: Sequence[Floats]) -> list[str]:
        """Each clip alone, greedily and with no prompt."""
        texts = []
        for first in range(0, len(clips), _BATCH):
            inputs = self.processor(list(clips[first : first + _BATCH]), sampling_rate=RATE, return_tensors="pt")
            features = inputs.input_features.to(self.model.dtype)
            tokens = self.model.generate(features, language="en", task="transcribe", max_new_tokens=40)
            texts += self.processor.batch_decode(tokens, skip_special_tokens=True)
        return texts

    def transcribe_and_embed(self, clips: Sequence[Floats]) -> tuple[list[str], Floats]:
        """Also the encoder's last layer, for every 20 ms of every clip."""
        states: list[torch.Tensor] = []
        with self.model.model.encoder.register_forward_hook(lambda _, __, made: states.extend(made[0])):
            texts = self.transcribe(clips)
        own = [rows[: len(clip) * 50 // RATE] for rows, clip in zip(states, clips, strict=True)]
        return texts, torch.cat(own).double().numpy()


def phoneme_error_rate(lyrics: Sequence[str], transcripts: Sequence[str], capped: bool = False) -> float:
    """Edits over all the lines, divided by the phonemes in all the lyrics.

    Whisper can repeat a sound without end. With `capped`, no line counts for more edits than it has phonemes.
    """
    edits = [_distance(_phonemes(a), _phonemes(b)) for a, b in zip(lyrics, transcripts, strict=True)]
    lengths = [len(_phonemes(line)) for line in lyrics]
    return sum(map(min, edits, lengths) if capped else edits) / sum(lengths)


def _phonemes(text: str) -> list[str]:
    english = as_ascii(text)
    return [phone.rstrip("012") for word in read_words(english) for phone in word.phones]


def _distance(wanted: Sequence[str], heard: Sequence[str]) -> int:
    row = np.arange(len(heard) + 1)
    for phoneme in wanted:
        direct = np.minimum(row[1:] + 1, row[:-1] + [phoneme != other for other in heard])
        row = np.array(list(accumulate(direct, lambda left, own: min(left + 1, own), initial=row[0] + 1)))
    return int(row[-1])
