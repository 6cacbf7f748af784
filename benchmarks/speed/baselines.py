"""The alternatives that Songbridge is timed against."""

import time
from collections.abc import Sequence

import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from models.lyrics.prompt import tokens_for

_EVENTS_A_NOTE = 4  # note on, wait, note off, wait
_ACCOMPANIMENT_TOKENS = 256  # the paper's median is 3,220 for a song of about 100 bars
_VOCABULARY = 2200


@torch.inference_mode()
def paper_decoder_seconds(notes: int) -> float:
    """Six layers of width 512 with random weights, an event a token and no cache. Its encoder is not timed."""
    decoder = nn.TransformerDecoder(nn.TransformerDecoderLayer(512, 8, batch_first=True, norm_first=True), 6).eval()
    embedding = nn.Embedding(_VOCABULARY, 512)
    memory, tokens = torch.randn(1, _ACCOMPANIMENT_TOKENS, 512), torch.zeros(1, 1, dtype=torch.long)
    started = time.perf_counter()
    for length in range(1, _EVENTS_A_NOTE * notes + 1):
        mask = nn.Transformer.generate_square_subsequent_mask(length)
        state = decoder(embedding(tokens), memory, tgt_mask=mask, tgt_is_causal=True)[:, -1]
        tokens = torch.cat([tokens, torch.multinomial((state @ embedding.weight.T).softmax(dim=-1), 1)], dim=1)
    return time.perf_counter() - started


@torch.inference_mode()
def stock_generate_seconds(name: str, dtype: torch.dtype, lyrics: Sequence[tuple[str, str]]) -> list[float]:
    """For each theme and text: the time to write as many tokens as the text has, from the same prompt."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    prompts, seconds = tokens_for(AutoTokenizer.from_pretrained(name)), []
    for theme, text in [lyrics[0], *lyrics]:  # the first warms it up
        count = len(tokenizer.encode(text.strip()))
        started = time.perf_counter()
        inputs = tokenizer(prompts.prompt(theme), return_tensors="pt")
        model.generate(**inputs, min_new_tokens=count, max_new_tokens=count)
        seconds.append(time.perf_counter() - started)
    return seconds[1:]
