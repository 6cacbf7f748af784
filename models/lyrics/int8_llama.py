"""Llama-shaped models in 8-bit integers, for x86 processors.

A search step multiplies a few dozen rows by every weight. At that size transformers spends as long between
its operations as in them, so this runs the same weights as one graph in ONNX Runtime, which packs them once.
"""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from models.lyrics.graph import Graph, Value

_BLOCK = 64
_HEAD_ROWS = 8192
_GROWTH = 128  # tokens by which the cache grows
_HIDDEN = np.float32(-np.inf)


def suits(model: PreTrainedModel) -> bool:
    config = model.config
    return (
        torch.cpu.get_capabilities()["architecture"] == "x86_64"
        and config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and all(size % _BLOCK == 0 for size in (config.hidden_size, config.intermediate_size, config.head_dim))
    )


def _hadamard() -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < _BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(_BLOCK)


# Without VNNI, pairs of products are added in 16 bits. At 100 they seldom overflow, and less would round too coarsely.
_WEIGHT_PEAK = 127 if any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni")) else 100
_ROTATION = _hadamard()


def _rotated(rows: Tensor) -> Tensor:
    """Spreads a few huge activations over their neighbours, so that 8 bits do not round the rest to nothing.

    Inputs and weights turn alike, which leaves their product as it was.
    """
    return (rows.reshape(-1, _BLOCK) @ _ROTATION).view(rows.shape)


def _weights(layer: nn.Linear, rotated_output: bool = False) -> Tensor:
    """A layer whose output is rotated already saves rotating it at every step."""
    return _rotated(layer.weight.float().T).T if rotated_output else layer.weight.float()


class _Builder:
    """A step of the model: from the new tokens' states and the cache, to their logits, keys and values."""

    def __init__(self, config: Any, folder: Path) -> None:
        self.op = Graph(folder)
        self.heads, self.groups, self.size = config.num_attention_heads, config.num_key_value_heads, config.head_dim
        self.cos, self.sin, self.mask = map(self.op.input, ("cos", "sin", "mask"))
        self.rotation = self.op.constant(_ROTATION.numpy())
        self.new_entries: list[Value] = []

    def session(self, model: Any) -> Any:
        states = self.op.input("states")
        for number, layer in enumerate(model.model.layers):
            states = self.layer(states, layer, number)
        # In parts, since the head is by far the largest matrix, and would set the peak of memory.
        parts = (part.float() for part in model.lm_head.weight.split(_HEAD_ROWS))
        logits = self.op("Concat", *(self.linear(states, part, norm=model.model.norm)[0] for part in parts), axis=1)
        return self.op.session([logits, *self.new_entries], torch.get_num_threads())

    def linear(self, rows: Value, *layers: Tensor, norm: Any = None) -> list[Value]:
        """Layers that read the same rotated input, with the RMS norm before them folded in."""
        op, step, middle = self.op, np.float32(1 / 127), np.uint8(128)
        peaks = op("ReduceMax", op("Abs", rows), axes=[1])
        levels = op("QuantizeLinear", op("Div", rows, peaks), step, middle)
        if norm is not None:
            power = op("Add", op("ReduceMean", op("Mul", rows, rows), axes=[1]), np.float32(norm.variance_epsilon))
            peaks = op("Div", peaks, op("Sqrt", power))
        products = []
        for layer in layers:
            weights = _rotated(layer if norm is None else layer * norm.weight.float())
            scales = weights.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_PEAK
            whole = weights.div_(scales[:, None]).round_().to(torch.int8).T.numpy()
            products.append(op("Mul", op("MatMulIntegerToFloat", levels, whole, step, scales.numpy(), middle), peaks))
        return products

    def layer(self, states: Value, layer: Any, number: int) -> Value:
        op, attention, mlp = self.op, layer.self_attn, layer.mlp
        queries = _weights(attention.q_proj) / math.sqrt(self.size)
        projections = queries, _weights(attention.k_proj), _weights(attention.v_proj, True)
        attended = self._attended(number, *self.linear(states, *projections, norm=layer.input_layernorm))
        states = op("Add", states, *self.linear(attended, _weights(attention.o_proj, True)))
        gate, up = self.linear(
            states, _weights(mlp.gate_proj), _weights(mlp.up_proj), norm=layer.post_attention_layernorm
        )
        mixed = op("Reshape", op("Mul", op("Mul", gate, op("Sigmoid", gate)), up), [-1, _BLOCK])
        mixed = op("Reshape", op("MatMul", mixed, self.rotation), [-1, mlp.down_proj.in_features])
        return op("Add", states, *self.linear(mixed, _weights(mlp.down_proj, True)))

    def _by_head(self, rows: Value, heads: int, turns: bool) -> Value:
        op, half = self.op, self.size // 2
        split = op("Transpose", op("Reshape", rows, [-1, heads, self.size]), perm=[1, 0, 2])
        if not turns:
            return split
        swapped = op(
            "Concat", op("Slice", split, [half], [self.size], [2]), op("Slice", split, [0], [half], [2]), axis=2
        )
        return op("Add", op("Mul", split, self.cos), op("Mul", swapped, self.sin))

    def _attended(self, number: int, queries: Value, keys: Value, values: Value) -> Value:
        op, old_keys, old_values = self.op, self.op.input(f"keys{number}"), self.op.input(f"values{number}")
        keys = op("Transpose", self._by_head(keys, self.groups, turns=True), perm=[0, 2, 1])
        values = self._by_head(values, self.groups, turns=False)
        self.new_entries += [keys, values]
        # The heads that share a key are stacked as extra queries, and the cache is read where it lies.
        queries = op("Reshape", self._by_head(queries, self.heads, turns=True), [self.groups, -1, self.size])
        scores = op("Concat", op("MatMul", queries, old_keys), op("MatMul", queries, keys), axis=2)
        shares, room = op("Softmax", op("Add", scores, self.mask), axis=2), op("Shape", old_keys, start=2)
        old = op("MatMul", op("Slice", shares, [0], room, [2]), old_values)
        attended = op("Add", old, op("MatMul", op("Slice", shares, room, [2**31], [2]), values))
        by_token = op("Transpose", op("Reshape", attended, [self.heads, -1, self.size]), perm=[1, 0, 2])
        return op("Reshape", by_token, [-1, self.heads * self.size])


class Int8Llama:
    def __init__(self, model: Any) -> None:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            builder = _Builder(model.config, Path(folder))
            self.session = builder.session(model)
        self.embeddings = model.model.embed_tokens.weight.clone()  # a copy, so that the mapped file can be let go
        self.rotary, self.sharing = model.model.rotary_emb, builder.heads // builder.groups
        self.keys = np.zeros((len(model.model.layers), builder.groups, builder.size, _GROWTH), dtype=np.float32)
        self.values = self.keys.swapaxes(2, 3).copy()

    def extend(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        count, total = visible.shape
        cached = total - count
        if total > self.keys.shape[3]:
            self._resize(total)
        states = _rotated(self.embeddings[tokens].float())
        cos, sin = (table[0].numpy() for table in self.rotary(states, positions[None]))
        sin[:, : sin.shape[1] // 2] *= -1
        seen = np.zeros((count, self.keys.shape[3] + count), dtype=bool)
        seen[:, :cached], seen[:, -count:] = visible[:, :cached], visible[:, cached:]
        mask = np.tile(np.where(seen, 0, _HIDDEN), (self.sharing, 1))
        inputs = {"states": states.numpy(), "cos": cos, "sin": sin, "mask": mask}
        for name, cache in (("keys", self.keys), ("values", self.values)):
            inputs |= {f"{name}{number}": own for number, own in enumerate(cache)}
        logits, *entries = self.session.run(None, inputs)
        self.keys[..., cached:total], self.values[:, :, cached:total] = entries[::2], entries[1::2]
        return torch.from_numpy(logits)

    def keep(self, slots: Tensor) -> None:
        in_place = int((slots == torch.arange(len(slots))).sum())
        moved, places = slots[in_place:].numpy(), slice(in_place, len(slots))
        self.keys[..., places], self.values[:, :, places] = self.keys[..., moved], self.values[:, :, moved]
        self._resize(len(slots) + _GROWTH // 2)

    def _resize(self, least: int) -> None:
        """By what is kept alone, since the order of a sum, and so a seed's words, depend on the size."""
        room = -(-least // _GROWTH) * _GROWTH
        if (extra := room - self.keys.shape[3]) != 0:
            self.keys = np.pad(self.keys[..., :room], [(0, 0)] * 3 + [(0, max(extra, 0))])
            self.values = np.pad(self.values[:, :, :room], [(0, 0), (0, 0), (0, max(extra, 0)), (0, 0)])
