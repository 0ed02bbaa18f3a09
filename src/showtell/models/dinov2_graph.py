"""DINOv2-small (Oquab et al., 2023) as a fused ONNX graph, built from its safetensors."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from showtell.core.arrays import Array, Arrays
from showtell.models.graph import PIXEL_MEAN, PIXEL_SPREAD, GraphWriter

LAYERS = 12
HEADS = 6


def convert(weights: Arrays, int8: bool) -> Arrays:
    """The ``graph`` for a picture of any size, and the (37, 37, 384) table of ``positions``.

    Inputs are ``patches``, (1, n, 588) uint8, each a 14x14 RGB square row by row, and
    ``positions``, (1, n, 384). The output ``tokens`` is (1, 1 + n, 384), class token first.
    """
    graph = GraphWriter(weights, int8)
    kernel, bias = graph.pair("embeddings.patch_embeddings.projection")
    kernel = kernel.transpose(2, 3, 1, 0) / PIXEL_SPREAD[:, None]
    bias = bias - (kernel * PIXEL_MEAN[:, None]).sum(axis=(0, 1, 2))
    tokens = graph.add("Cast", "patches", to=TensorProto.FLOAT)
    tokens = graph.add("MatMul", tokens, kernel.reshape(-1, len(bias)))
    tokens = graph.add("Add", graph.add("Add", tokens, bias), "positions")
    positions = weights["embeddings.position_embeddings"]
    tokens = graph.add("Concat", weights["embeddings.cls_token"] + positions[:, :1], tokens, axis=1)
    for layer in range(LAYERS):
        tokens = _block(graph, tokens, f"encoder.layer.{layer}")
    side = round((positions.shape[1] - 1) ** 0.5)
    return {
        "graph": graph.serialised(
            {
                "patches": (np.uint8, [1, "n", kernel[..., 0].size]),
                "positions": (np.float32, [1, "n", len(bias)]),
            },
            {"tokens": graph.norm(tokens, "layernorm")},
        ),
        "positions": positions[0, 1:].reshape(side, side, -1),
    }


def _block(graph: GraphWriter, tokens: str, stem: str) -> str:
    def scaled(name: str, by: str) -> tuple[Array, Array]:
        weight, bias = graph.pair(f"{stem}.{name}")
        factor = graph.weights[f"{stem}.{by}.lambda1"]
        return weight * factor[:, None], bias * factor

    normed = graph.norm(tokens, f"{stem}.norm1")
    parts = [
        graph.linear(normed, *graph.pair(f"{stem}.attention.attention.{part}"))
        for part in ("query", "key", "value")
    ]
    attended = graph.attention(*parts, heads=HEADS)
    change = graph.linear(attended, *scaled("attention.output.dense", "layer_scale1"))
    tokens = graph.add("Add", tokens, change)

    hidden = graph.linear(graph.norm(tokens, f"{stem}.norm2"), *graph.pair(f"{stem}.mlp.fc1"))
    change = graph.linear(graph.gelu(hidden), *scaled("mlp.fc2", "layer_scale2"))
    return graph.add("Add", tokens, change)
