"""Getting a language model ready to write lyrics. Once that has been done, the 8-bit path needs no transformers."""

import zlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache

from models.device import LOADING
from models.errors import blaming
from models.lyrics.int8_llama import Int8Llama, Surroundings
from models.lyrics.language import LanguageModel
from models.lyrics.prompt import tokens_for
from models.lyrics.tokens import Tokens
from models.lyrics.vocabulary import Vocabulary
from models.lyrics.writer import LyricWriter
from models.prepared import prepared

_GRAPH, _PARTS = "graph.onnx", "parts.pt"


@dataclass(frozen=True)
class _Parts:
    tokens: Tokens
    vocabulary: Vocabulary
    surroundings: Surroundings | None  # if it has an 8-bit graph


@torch.inference_mode()
def load_writer(name: str, device: torch.device) -> LyricWriter:
    """`name` is a folder, or a model on the Hugging Face hub."""
    original = cache(partial(_original, name))

    def prepare(folder: Path) -> None:
        from models.lyrics import int8_graph

        model, tokenizer = original()
        with blaming("lyrics_model", repr(name)):
            tokens = tokens_for(tokenizer)
        in_8_bits = device.type == "cpu" and int8_graph.suits(model)
        surroundings = int8_graph.write_graph(model, folder / _GRAPH) if in_8_bits else None
        with (folder / _PARTS).open("wb") as file:
            torch.save(_Parts(tokens, Vocabulary.of(tokens), surroundings), file)

    def read(folder: Path) -> tuple[_Parts, Int8Llama | None]:
        parts: _Parts = torch.load(folder / _PARTS, mmap=True, weights_only=False)
        return parts, Int8Llama(folder / _GRAPH, parts.surroundings) if parts.surroundings else None

    parts, network = prepared(partial(_identity, name, device), prepare, read)
    if network:
        return LyricWriter(LanguageModel(network, parts.tokens), parts.vocabulary)
    with LOADING:
        from models.lyrics.stock import stock_model

    with blaming("lyrics_model", repr(name)):
        return LyricWriter(stock_model(original()[0], parts.tokens, device), parts.vocabulary)


def _original(name: str) -> tuple[Any, Any]:
    with LOADING:
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from models.pretrained import pretrained

    def load(name: str, **options: Any) -> tuple[Any, Any]:
        return AutoModelForCausalLM.from_pretrained(name, **options), AutoTokenizer.from_pretrained(name, **options)

    return pretrained("lyrics_model", name, load)


def _identity(name: str, device: torch.device) -> object:
    """The model's files, the code and word lists that prepare them, and the processor."""
    config = Path(name, "config.json") if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    files = sorted(Path(config).parent.glob("*.*")) if isinstance(config, str | Path) else []
    ours = sorted(path for pattern in ("*.py", "data/*") for path in Path(__file__).parent.glob(pattern))
    return (
        [(path.resolve(), path.stat().st_size, path.stat().st_mtime) for path in files],
        [zlib.crc32(path.read_bytes()) for path in ours],
        device.type,
        dict(torch.cpu.get_capabilities()),
    )
