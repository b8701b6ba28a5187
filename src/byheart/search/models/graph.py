"""Builds an ONNX graph from a model's safetensors, with int8 weights."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model

FUSED = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
# Processors without VNNI sum byte products in 16 bits, where full 8-bit weights can overflow.
_WEIGHT_RANGE = 63


class Graph:
    def __init__(self, weights: Any, config: dict[str, Any], quantise: bool) -> None:
        self.weights, self.config, self.quantise = weights, config, quantise
        stored = weights.keys()
        self.names = {re.sub(r"^(bert|roberta|model)\.", "", name): name for name in stored}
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

    def multiply(self, x: str, matrix: NDArray[np.float32], *bias: str) -> str:
        if not self.quantise or matrix.shape[1] == 1:
            product = self.node("MatMul", x, self.constant(matrix))
            return self.node("Add", product, *bias) if bias else product
        values, scale = self.int8(matrix, 0, _WEIGHT_RANGE)
        return self.node("DynamicQuantizeMatMul", x, values, scale, "", *bias, domain=FUSED)

    def words(self, name: str) -> str:
        """Each token's row of the table."""
        table = self.tensor(name)
        if not self.quantise:
            return self.node("Gather", self.constant(table), "input_ids")
        values, scale = self.int8(table, 1, 127)
        rows = self.node("Cast", self.node("Gather", values, "input_ids"), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", scale, "input_ids"))

    def first_token(self, x: str) -> str:
        return self.node("Gather", x, self.constant(np.zeros(1, np.int64)), axis=1)

    def mask(self) -> str:
        return self.node("Cast", "attention_mask", to=TensorProto.INT32)

    def save(self, target: Path, output: str) -> None:
        used = {name for node in self.nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
            for name in ("input_ids", "attention_mask", "token_type_ids")
            if name in used
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        model = helper.make_model(
            helper.make_graph(self.nodes, "model", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
            ir_version=8,
        )
        save_model(model, target)
