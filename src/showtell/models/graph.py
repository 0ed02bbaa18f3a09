"""Writing an ONNX graph, node by node, from a checkpoint's arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from showtell.core.arrays import Array

PIXEL_MEAN = np.array([0.485, 0.456, 0.406]) * 255
PIXEL_SPREAD = np.array([0.229, 0.224, 0.225]) * 255

# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full-range weights
# overflow there, so that one memory would answer differently on another machine.
WEIGHT_RANGE = 63

FUSED = "com.microsoft"


class GraphWriter:
    """Values go by name. `weights` are the checkpoint's, whose layers `pair` looks up."""

    def __init__(self, weights: Mapping[str, Array], int8: bool) -> None:
        self.weights, self._int8 = weights, int8
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def pair(self, layer: str) -> tuple[Array, Array]:
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def add(self, operation: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def linear(self, tokens: str, weight: Array, bias: Array) -> str:
        """``tokens @ weight.T + bias``; in int8, with one scale per output channel."""
        if not self._int8:
            return self.add("Add", self.add("MatMul", tokens, np.ascontiguousarray(weight.T)), bias)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        integers = np.ascontiguousarray(np.round(weight.T / scale).astype(np.int8))
        return self.add("DynamicQuantizeMatMul", tokens, integers, scale, "", bias, domain=FUSED)

    def norm(self, tokens: str, layer: str, epsilon: float = 1e-6) -> str:
        return self.add("LayerNormalization", tokens, *self.pair(layer), epsilon=epsilon)

    def gelu(self, tokens: str) -> str:
        return self.add("Gelu", tokens, domain=FUSED)

    def attention(self, *parts: str | Array, heads: int) -> str:
        """From queries, keys and values, each (batch, n, d), and perhaps all their biases."""
        return self.add("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)

    def reshape(self, tokens: str, *shape: int) -> str:
        return self.add("Reshape", tokens, np.array(shape, np.int64))

    def serialised(
        self, inputs: Mapping[str, tuple[type, Sequence[int | str]]], outputs: Mapping[str, str]
    ) -> Array:
        """The model's bytes, given each input's type and shape, and each output's value."""
        self._nodes += [helper.make_node("Identity", [v], [name]) for name, v in outputs.items()]
        describe = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes,
            "showtell",
            [
                describe(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
                for name, (kind, shape) in inputs.items()
            ],
            [describe(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return np.frombuffer(model.SerializeToString(), np.uint8)

    def _constant(self, value: Array) -> str:
        if value.dtype == np.float64:
            value = value.astype(np.float32)
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return self._constants[-1].name
