"""Turns BERT-family safetensors into an ONNX graph with fused attention and int8 weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from byheart.search.models.graph import FUSED, Graph

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")


class _Bert(Graph):
    def linear(self, x: str, name: str) -> str:
        bias = self.constant(self.tensor(f"{name}.bias"))
        return self.multiply(x, self.tensor(f"{name}.weight").T, bias)

    def add_and_normalise(self, x: str, skip: str, name: str) -> str:
        gain, bias = (
            self.constant(self.tensor(f"{name}.LayerNorm.{p}")) for p in ("weight", "bias")
        )
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return self.node(
            "LayerNormalization", self.node("Add", x, skip), gain, bias, epsilon=epsilon
        )

    def embeddings(self) -> str:
        words = self.words("embeddings.word_embeddings.weight")
        # RoBERTa numbers its positions from after the padding token.
        first = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        table = self.tensor("embeddings.position_embeddings.weight")[first:]
        length = self.node("Shape", "input_ids", start=1)
        positions = self.node(
            "Slice", self.constant(table), self.constant(np.zeros(1, np.int64)), length
        )
        table = self.tensor("embeddings.token_type_embeddings.weight")
        types = self.node("Gather", self.constant(table), "token_type_ids")
        return self.add_and_normalise(self.node("Add", words, positions), types, "embeddings")

    def layer(self, x: str, lengths: str, name: str, *, first_token_only: bool) -> str:
        parts = (self.linear(x, f"{name}.attention.self.{p}") for p in ("query", "key", "value"))
        heads = self.config["num_attention_heads"]
        attended = self.node(
            "MultiHeadAttention", *parts, "", lengths, domain=FUSED, num_heads=heads
        )
        if first_token_only:
            x, attended = self.first_token(x), self.first_token(attended)
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self.add_and_normalise(attended, x, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=FUSED)
        return self.add_and_normalise(
            self.linear(wide, f"{name}.output.dense"), x, f"{name}.output"
        )


def supports(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in _FAMILIES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def build(folder: Path, target: Path, *, scores: bool, quantise: bool = True) -> None:
    """Write a graph that gives token vectors, or with `scores` one logit for each pair."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        graph = _Bert(weights, config, quantise)
        mask = graph.mask()
        x = graph.embeddings()
        layers = config["num_hidden_layers"]
        for number in range(layers):
            # A score reads only the first token, so the last layer can skip the others.
            last = scores and number == layers - 1
            x = graph.layer(x, mask, f"encoder.layer.{number}", first_token_only=last)
        if scores:
            x = graph.linear(graph.node("Tanh", graph.linear(x, "pooler.dense")), "classifier")
    graph.save(target, x)
