"""Turns BERT-family safetensors into an ONNX graph with fused attention and int8 weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
_ONNXRUNTIME = "com.microsoft"
# Processors without VNNI sum byte products in 16 bits, where full 8-bit weights can overflow.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any], quantise: bool) -> None:
        self.weights, self.config, self.quantise = weights, config, quantise
        stored = weights.keys()
        self.names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in stored}
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights.get_tensor(self.names[name]), np.float32)

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def node(self, op: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], domain=domain, **attributes))
        return name

    def int8(self, matrix: NDArray[np.float32], axis: int, top: int) -> tuple[str, str]:
        scale = np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-8) / top
        values = np.rint(matrix / scale).astype(np.int8)
        return self.constant(values), self.constant(scale if axis else scale[0])

    def linear(self, x: str, *names: str) -> str:
        matrix = np.concatenate([self.tensor(f"{name}.weight") for name in names]).T
        bias = self.constant(np.concatenate([self.tensor(f"{name}.bias") for name in names]))
        if not self.quantise or matrix.shape[1] == 1:
            return self.node("Add", self.node("MatMul", x, self.constant(matrix)), bias)
        values, scale = self.int8(matrix, 0, _WEIGHT_RANGE)
        return self.node("DynamicQuantizeMatMul", x, values, scale, "", bias, domain=_ONNXRUNTIME)

    def add_and_normalise(self, x: str, skip: str, name: str) -> str:
        gain, bias = (
            self.constant(self.tensor(f"{name}.LayerNorm.{p}")) for p in ("weight", "bias")
        )
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return self.node(
            "LayerNormalization", self.node("Add", x, skip), gain, bias, epsilon=epsilon
        )

    def embeddings(self) -> str:
        table = self.tensor("embeddings.word_embeddings.weight")
        if self.quantise:
            values, scale = self.int8(table, 1, 127)
            rows = self.node("Cast", self.node("Gather", values, "input_ids"), to=TensorProto.FLOAT)
            words = self.node("Mul", rows, self.node("Gather", scale, "input_ids"))
        else:
            words = self.node("Gather", self.constant(table), "input_ids")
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
            "MultiHeadAttention", *parts, "", lengths, domain=_ONNXRUNTIME, num_heads=heads
        )
        if first_token_only:
            first = self.constant(np.zeros(1, np.int64))
            x, attended = (self.node("Gather", value, first, axis=1) for value in (x, attended))
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self.add_and_normalise(attended, x, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=_ONNXRUNTIME)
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
        graph = _Graph(weights, config, quantise)
        mask = graph.node("Cast", "attention_mask", to=TensorProto.INT32)
        x = graph.embeddings()
        layers = config["num_hidden_layers"]
        for number in range(layers):
            # A score reads only the first token, so the last layer can skip the others.
            last = scores and number == layers - 1
            x = graph.layer(x, mask, f"encoder.layer.{number}", first_token_only=last)
        if scores:
            x = graph.linear(graph.node("Tanh", graph.linear(x, "pooler.dense")), "classifier")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_ONNXRUNTIME, 1)],
        ir_version=8,
    )
    save_model(model, target)
