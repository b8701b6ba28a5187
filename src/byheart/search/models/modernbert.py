"""Turns ModernBERT safetensors into an ONNX graph with fused attention and int8 weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from byheart.search.models.graph import FUSED, Graph

MAX_TOKENS = 512
"""A passage fits in this, and attention over more would only make a pasted query slow."""
_FAR = -10_000.0


class _ModernBert(Graph):
    def normalise(self, x: str, gain: NDArray[np.float32]) -> str:
        epsilon = self.config.get("norm_eps", 1e-5)
        return self.node("LayerNormalization", x, self.constant(gain), epsilon=epsilon)

    def rotations(self, theta: float) -> tuple[str, str]:
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, width, 2) / width))
        cos, sin = (self.constant(f(angles).astype(np.float32)) for f in (np.cos, np.sin))
        return cos, sin

    def window(self) -> str:
        """What is added to the attention between two tokens, so that far ones get none."""
        places = np.arange(MAX_TOKENS)
        far = abs(places[:, None] - places) > self.config["local_attention"] // 2
        length = self.node("Shape", "input_ids", start=1)
        table = self.constant((far * _FAR).astype(np.float32)[None, None])
        starts, axes = (self.constant(np.array(pair, np.int64)) for pair in ((0, 0), (2, 3)))
        return self.node("Slice", table, starts, self.node("Concat", length, length, axis=0), axes)

    def project(self, x: str, norm: str, name: str, parts: int) -> list[str]:
        """Normalises, then multiplies by each part of a stacked matrix."""
        matrix = self.tensor(name).T
        if norm in self.names:  # the first layer has none
            x = self.normalise(x, self.tensor(norm))
        return [self.multiply(x, part) for part in np.split(matrix, parts, 1)]

    def attend(self, x: str, name: str, mask: str, rotations: tuple[str, str], *window: str) -> str:
        heads, start = self.config["num_attention_heads"], self.constant(np.zeros(1, np.int64))
        *keyed, value = self.project(x, f"{name}.attn_norm.weight", f"{name}.attn.Wqkv.weight", 3)
        query, key = (
            self.node("RotaryEmbedding", part, start, *rotations, domain=FUSED, num_heads=heads)
            for part in keyed
        )
        inputs = (query, key, value, "", mask, *window)
        return self.node("MultiHeadAttention", *inputs, domain=FUSED, num_heads=heads)

    def feed_forward(self, x: str, name: str) -> str:
        wide, gate = self.project(x, f"{name}.mlp_norm.weight", f"{name}.mlp.Wi.weight", 2)
        if self.config["hidden_activation"] == "gelu":
            wide = self.node("Gelu", wide, domain=FUSED)
        else:
            wide = self.node("QuickGelu", wide, domain=FUSED, alpha=1.0)  # which is SiLU
        wide = self.node("Mul", wide, gate)
        # A few tokens are huge here. On one int8 scale with them, the rest would round to nothing.
        peak = self.node("ReduceMax", self.node("Abs", wide), axes=[-1])
        narrow = self.multiply(self.node("Div", wide, peak), self.tensor(f"{name}.mlp.Wo.weight").T)
        return self.node("Mul", narrow, peak)


def supports(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") == "modernbert"
        and config.get("hidden_activation") in ("gelu", "silu")
        and not any(config.get(f"{part}_bias") for part in ("attention", "mlp", "norm"))
    )


def build(folder: Path, target: Path, *, first_token: bool, quantise: bool = True) -> None:
    """Write a graph that gives token vectors, or with `first_token` only the first one's."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        graph = _ModernBert(weights, config, quantise)
        mask, layers = graph.mask(), config["num_hidden_layers"]
        everywhere = (graph.rotations(config["global_rope_theta"]),)
        nearby = (graph.rotations(config["local_rope_theta"]), graph.window())
        x = graph.words("embeddings.tok_embeddings.weight")
        x = graph.normalise(x, graph.tensor("embeddings.norm.weight"))
        for number in range(layers):
            name = f"layers.{number}"
            reach = nearby if number % config["global_attn_every_n_layers"] else everywhere
            attended = graph.attend(x, name, mask, *reach)
            if first_token and number == layers - 1:
                x, attended = graph.first_token(x), graph.first_token(attended)
            attended = graph.multiply(attended, graph.tensor(f"{name}.attn.Wo.weight").T)
            x = graph.node("Add", x, attended)
            x = graph.node("Add", x, graph.feed_forward(x, name))
        x = graph.normalise(x, graph.tensor("final_norm.weight"))
    graph.save(target, x)
