"""DINOv2-small (Oquab et al., 2023) as a fused ONNX graph, built from its safetensors."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from showtell.core.arrays import Array, Arrays
from showtell.models.graph import PIXEL_MEAN, PIXEL_SPREAD, GraphWriter

LAYERS = 12
HEADS = 6


TAPS = 3, 7  # layers that the instance head also reads: colour and print fade in the later ones


def convert(weights: Arrays, int8: bool) -> Arrays:
    """The ``graph`` for a picture of any size, and the (37, 37, 384) table of ``positions``.

    Inputs are ``patches``, (1, n, 588) uint8, each a 14x14 RGB square row by row, and
    ``positions``, (1, n, 384). The output ``tokens`` is (1, 1 + n, 384), class token first.
    Given an adapter's arrays too, it has two more outputs, ``instance`` and ``outline``.
    """
    weights = _merged(weights)
    graph = GraphWriter(weights, int8)
    kernel, bias = graph.pair("embeddings.patch_embeddings.projection")
    kernel = kernel.transpose(2, 3, 1, 0) / PIXEL_SPREAD[:, None]
    bias = bias - (kernel * PIXEL_MEAN[:, None]).sum(axis=(0, 1, 2))
    tokens = graph.add("Cast", "patches", to=TensorProto.FLOAT)
    tokens = graph.add("MatMul", tokens, kernel.reshape(-1, len(bias)))
    tokens = graph.add("Add", graph.add("Add", tokens, bias), "positions")
    positions = weights["embeddings.position_embeddings"]
    tokens = graph.add("Concat", weights["embeddings.cls_token"] + positions[:, :1], tokens, axis=1)
    layers = []
    for layer in range(LAYERS):
        layers.append(tokens := _block(graph, tokens, f"encoder.layer.{layer}"))
    outputs = {"tokens": graph.norm(tokens, "layernorm")}
    if "instance.weight" in weights:
        outputs = _heads(graph, outputs["tokens"], [layers[layer] for layer in TAPS])
    side = round((positions.shape[1] - 1) ** 0.5)
    return {
        "graph": graph.serialised(
            {
                "patches": (np.uint8, [1, "n", kernel[..., 0].size]),
                "positions": (np.float32, [1, "n", len(bias)]),
            },
            outputs,
        ),
        "positions": positions[0, 1:].reshape(side, side, -1),
    }


def _merged(weights: Arrays) -> Arrays:
    """Low-rank changes are added in, so that they cost no time."""
    merged = {name: array.astype(np.float32) for name, array in weights.items()}
    for stem in (name.removesuffix(".up") for name in weights if name.endswith(".up")):
        weight, change = merged[f"{stem}.weight"], merged[f"{stem}.up"] @ merged[f"{stem}.down"]
        weight += change.reshape(weight.shape)
    return merged


def _heads(graph: GraphWriter, last: str, tapped: list[str]) -> dict[str, str]:
    ones = np.ones_like(graph.weights["layernorm.weight"])
    normed = [graph.add("LayerNormalization", one, ones, epsilon=1e-6) for one in tapped]
    joined = graph.add("Concat", *normed, last, axis=2)
    return {
        "tokens": graph.add("Add", last, graph.linear(last, *graph.pair("general"))),
        "instance": graph.add("Add", last, graph.linear(joined, *graph.pair("instance"))),
        "outline": graph.linear(joined, *graph.pair("outline")),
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
