"""Whisper, for the words in some singing and for how plainly given words are heard in it. Audio is `as_speech`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.device import LOADING
from models.music.grid import Floats
from models.signals import SPEECH_RATE
from models.transcription import WHISPER

HOP = 320  # samples from one state of the encoder to the next
WINDOW = 30 * SPEECH_RATE  # the most samples that it hears at once
_PROMPT = ("<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>")
_TOKENS_A_SECOND = 6  # more than anyone sings, so that a transcript that repeats itself ends


class Whisper:
    """`working` is called between layers and between tokens, and may raise to give up."""

    def __init__(self, device: torch.device) -> None:
        with LOADING:  # imported here, as it takes seconds and some edits never listen
            from transformers import WhisperForConditionalGeneration, WhisperProcessor

            from models.pretrained import pretrained

        def load(name: str, **options: Any) -> tuple[Any, Any]:
            model = WhisperForConditionalGeneration.from_pretrained(name, **options)
            return model, WhisperProcessor.from_pretrained(name, **options)

        model, processor = pretrained("audio", WHISPER, load)
        self._model, self.device = model.to(device, torch.float32), device
        self._features, self._tokenizer = processor.feature_extractor, processor.tokenizer
        self._prompt: list[int] = self._tokenizer.convert_tokens_to_ids(list(_PROMPT))
        self._end: int = self._tokenizer.eos_token_id
        self._banned = torch.zeros(model.config.vocab_size, dtype=torch.bool, device=device)
        self._banned[model.generation_config.suppress_tokens] = True  # brackets and notes, as in "(music)"
        self._banned[self._end + 1 :] = True

    @torch.inference_mode()
    def layers(self, speech: Floats, working: Callable[[], None], count: int | None = None) -> list[Tensor]:
        """[frame, width] after each of the encoder's first layers. Its time follows the length of `speech`."""
        encoder = self._model.model.encoder
        padded = np.pad(speech, (0, max(-len(speech) % HOP, 2 * HOP - len(speech))))
        with torch.autocast("cpu", enabled=False):  # the extractor passes through NumPy, which has no bfloat16
            mel = self._features(padded, sampling_rate=SPEECH_RATE, padding="longest", return_tensors="pt")
        states = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mel.input_features.to(self.device))))).mT
        states = states + encoder.embed_positions.weight[: states.shape[1]]
        outputs = []
        for layer in encoder.layers[:count]:
            working()
            outputs.append((states := layer(states, None))[0])
        working()
        return outputs

    @torch.inference_mode()
    def transcribe(self, speech: Floats, working: Callable[[], None]) -> str:
        """Greedily. It is given a whole window, since with less it stutters."""
        heard = self._encoded(np.pad(speech, (0, WINDOW - len(speech))), working)
        tokens, cache = list(self._prompt), None
        while len(tokens) < 2 * len(_PROMPT) + _TOKENS_A_SECOND * len(speech) / SPEECH_RATE and tokens[-1] != self._end:
            fed = torch.tensor([tokens if cache is None else tokens[-1:]], device=self.device)
            step = self._model(encoder_outputs=(heard,), decoder_input_ids=fed, cache=cache, use_cache=True)
            tokens.append(int(step.logits[0, -1].masked_fill(self._banned, -torch.inf).argmax()))
            cache = step.cache
            working()
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)).strip()

    @torch.inference_mode()
    def surprise(self, speech: Floats, words: Sequence[str], working: Callable[[], None]) -> float:
        """The mean of minus the log probability of their tokens: near 0 if they are plainly heard."""
        text = " ".join(words)
        tokens = self._tokenizer.encode(f" {text[:1].upper()}{text[1:]}", add_special_tokens=False)[:400]
        fed = torch.tensor([self._prompt + tokens], device=self.device)
        heard = self._encoded(np.pad(speech, (0, SPEECH_RATE))[:WINDOW], working)
        logits = self._model(encoder_outputs=(heard,), decoder_input_ids=fed, use_cache=False).logits[0]
        first = len(_PROMPT)
        return float(functional.cross_entropy(logits[first - 1 : -1], fed[0, first:]))

    def _encoded(self, speech: Floats, working: Callable[[], None]) -> Tensor:
        states: Tensor = self._model.model.encoder.layer_norm(self.layers(speech, working)[-1][None])
        return states
