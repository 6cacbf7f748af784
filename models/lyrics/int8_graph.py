"""Writes a Llama-shaped model as the 8-bit graph that `int8_llama.py` runs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from models.lyrics.graph import Graph, Value
from models.lyrics.int8_llama import BLOCK, ROTATION, Surroundings, rotated

_HEAD_ROWS = 8192
# Without VNNI, pairs of products are added in 16 bits. At 100 they seldom overflow, and less would round too coarsely.
_WEIGHT_PEAK = 127 if any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni")) else 100


def suits(model: Any) -> bool:
    config = model.config
    return (
        torch.cpu.get_capabilities()["architecture"] == "x86_64"
        and config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and all(size % BLOCK == 0 for size in (config.hidden_size, config.intermediate_size, config.head_dim))
    )


def write_graph(model: Any, path: Path) -> Surroundings:
    _Builder(model, path).write(model)
    embeddings, rotary, config = model.model.embed_tokens.weight.data, model.model.rotary_emb, model.config
    rates, gain = rotary.inv_freq.float(), rotary.attention_scaling
    return Surroundings(embeddings, rates, gain, config.num_hidden_layers, config.num_key_value_heads)


def _weights(layer: nn.Linear, rotated_output: bool = False) -> Tensor:
    """A layer whose output is rotated already saves rotating it at every step."""
    return rotated(layer.weight.float().T).T if rotated_output else layer.weight.float()


class _Builder:
    """A step of the model: from the new tokens' states to their logits. It adds their keys and values to the cache."""

    def __init__(self, model: Any, path: Path) -> None:
        self.op, self.config = Graph(path), model.config
        self.mask, self.positions = self.op.input("mask"), self.op.input("positions", np.int64)
        self.last, self.total = self.op.input("last", np.int32), self.op.input("total", np.int32)
        self.cos, self.sin = self.op.input("cos"), self.op.input("sin")
        self.rotation = self.op.constant(ROTATION.numpy())
        self.ones = self.op.constant(np.ones(model.config.hidden_size, dtype=np.float32))
        self.caches: list[Value] = []

    def write(self, model: Any) -> None:
        states = self.op.input("states")
        for number, layer in enumerate(model.model.layers):
            states = self.layer(states, layer, number)
        # In parts, since the head is by far the largest matrix, and would set the peak of memory.
        parts = (part.float() for part in model.lm_head.weight.split(_HEAD_ROWS))
        logits = self.op("Concat", *(self.linear(states, part, model.model.norm) for part in parts), axis=2)
        self.op.save([logits, *self.caches])

    def linear(self, rows: Value, layer: Tensor, norm: Any = None) -> Value:
        """On rotated rows. The weights of an RMS norm before the layer are folded into its own."""
        op, step, middle = self.op, np.float32(1 / 127), np.uint8(128)
        if norm is not None:
            rows = op("SimplifiedLayerNormalization", rows, self.ones, epsilon=norm.variance_epsilon)
            layer = layer * norm.weight.float()
        peaks = op("ReduceMax", op("Abs", rows), axes=[2])
        levels = op("QuantizeLinear", op("Div", rows, peaks), step, middle)
        weights = rotated(layer)
        scales = weights.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_PEAK
        whole = weights.div_(scales[:, None]).round_().to(torch.int8).T.numpy()
        return op("Mul", op("MatMulIntegerToFloat", levels, whole, step, scales.numpy(), middle), peaks)

    def layer(self, states: Value, layer: Any, number: int) -> Value:
        op, attention, mlp = self.op, layer.self_attn, layer.mlp
        projections = torch.cat(
            [_weights(attention.q_proj), _weights(attention.k_proj), _weights(attention.v_proj, True)]
        )
        attended, *caches = op.several(
            3,
            "GroupQueryAttention",
            self.linear(states, projections, layer.input_layernorm),
            *("", "", op.input(f"past{2 * number}"), op.input(f"past{2 * number + 1}")),
            *(self.last, self.total, self.cos, self.sin, self.positions, self.mask),
            num_heads=self.config.num_attention_heads,
            kv_num_heads=self.config.num_key_value_heads,
            do_rotary=1,
        )
        self.caches += caches
        states = op("Add", states, self.linear(attended, _weights(attention.o_proj, True)))

        widening = torch.cat([_weights(mlp.gate_proj), _weights(mlp.up_proj)])
        gate, up = op.several(2, "Split", self.linear(states, widening, layer.post_attention_layernorm), axis=2)
        mixed = op("Reshape", op("Mul", op("QuickGelu", gate, alpha=1.0), up), [-1, BLOCK])
        mixed = op("Reshape", op("MatMul", mixed, self.rotation), [1, -1, mlp.down_proj.in_features])
        return op("Add", states, self.linear(mixed, _weights(mlp.down_proj, True)))
