"""SAM 2.1-tiny (Ravi et al., 2024) as ONNX graphs, built from its safetensors.

Only its still-picture half is built. Maps are (side, side, channels) throughout.
"""

from __future__ import annotations

import cv2
import numpy as np
from onnx import TensorProto

from showtell.core.arrays import Array, Arrays
from showtell.models.graph import PIXEL_MEAN, PIXEL_SPREAD, GraphWriter
from showtell.models.sam import SIDES, fourier

# Hiera's four stages: blocks, attention heads and window size.
STAGES = (1, 1, 8), (2, 2, 4), (7, 4, 14), (2, 8, 7)
GLOBAL_BLOCKS = 5, 7, 9
DECODER_HEADS, DECODER_EPSILON = 8, 1e-5

_MAPS = {"fine": (4, 32), "middle": (8, 64), "coarse": (16, 256)}
"""What the encoder hands the decoder: each map's stride and channels."""


def convert(weights: Arrays, int8: bool) -> Arrays:
    """An encoder and a decoder for each size, and the tables that make a prompt's tokens."""
    labels = "not_a_point_embed", "point_embed"
    return {
        **{f"encoder {size}": _encoder(GraphWriter(weights, int8), size) for size in SIDES},
        **{f"decoder {size}": _decoder(GraphWriter(weights, int8=False), size) for size in SIDES},
        "frequencies": weights["shared_image_embedding.positional_embedding"],
        "labels": np.concatenate([weights[f"prompt_encoder.{name}.weight"] for name in labels]),
    }


def _encoder(graph: GraphWriter, size: int) -> Array:
    """From ``pixels``, (1, size, size, 3) uint8, to the three `_MAPS`."""
    weights, stem = graph.weights, "vision_encoder.backbone"
    pixels = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    pixels = graph.add("Div", graph.add("Sub", pixels, PIXEL_MEAN), PIXEL_SPREAD)
    pixels = graph.add("Transpose", pixels, perm=(0, 3, 1, 2))
    kernel = graph.pair(f"{stem}.patch_embed.projection")
    tokens = graph.add("Conv", pixels, *kernel, strides=(4, 4), pads=(3, 3, 3, 3))
    side = size // 4
    coarse, window = (weights[f"{stem}.pos_embed{part}"][0] for part in ("", "_window"))
    positions = np.array([cv2.resize(c, (side, side), None, 0, 0, cv2.INTER_CUBIC) for c in coarse])
    positions += np.tile(window, (1, *[side // window.shape[1]] * 2))
    tokens = graph.add("Transpose", graph.add("Add", tokens, positions), perm=(0, 2, 3, 1))

    stages, block = [], 0
    for stage, (count, heads, _) in enumerate(STAGES):
        for place in range(count):
            pools = stage > 0 and place == 0
            reach = side if block in GLOBAL_BLOCKS else STAGES[stage - pools][2]
            tokens = _hiera_block(
                graph, tokens, f"{stem}.blocks.{block}", side, reach, heads, pools
            )
            side, block = side >> pools, block + 1
        stages.append(tokens)

    def lateral(stage: int, then: str | None = None) -> str:
        weight, bias = graph.pair(f"vision_encoder.neck.convs.{3 - stage}")
        weight = weight[..., 0, 0]
        if then:  # Two 1x1 convolutions in a row are one.
            second, offset = graph.pair(f"mask_decoder.{then}")
            weight, bias = second[..., 0, 0] @ weight, second[..., 0, 0] @ bias + offset
        return graph.add("Add", graph.add("MatMul", stages[stage], weight.T.copy()), bias)

    top = graph.add("Resize", lateral(3), "", np.array([1.0, 2, 2, 1]), mode="nearest")
    unprompted = weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"]
    maps = (
        lateral(0, "conv_s0"),
        lateral(1, "conv_s1"),
        graph.add("Add", graph.add("Add", lateral(2), top), unprompted),
    )
    inputs = {"pixels": (np.uint8, [1, size, size, 3])}
    return graph.serialised(inputs, dict(zip(_MAPS, maps, strict=True)))


def _hiera_block(
    graph: GraphWriter, tokens: str, stem: str, side: int, window: int, heads: int, pools: bool
) -> str:
    """Attention within windows. The first block of a stage pools its queries, halving the map."""
    weight, bias = graph.pair(f"{stem}.attn.qkv")
    width, count = len(bias) // 3, -(-side // window)

    def pooled(maps: str) -> str:
        pairs = graph.reshape(maps, side // 2, 2, side // 2, 2, width)
        largest = graph.add("ReduceMax", pairs, axes=(1, 3), keepdims=0)
        return graph.reshape(largest, 1, side // 2, side // 2, width)

    def in_windows(maps: str, halved: bool) -> str:
        size, padding = window >> halved, (count * window - side) >> halved
        maps = graph.add("Pad", maps, np.array([0, 0, 0, 0, 0, padding, padding, 0], np.int64))
        maps = graph.reshape(maps, count, size, count, size, width)
        return graph.reshape(graph.add("Transpose", maps, perm=(0, 2, 1, 3, 4)), -1, size**2, width)

    normed = graph.norm(tokens, f"{stem}.layer_norm1")
    # The biases are added after padding, which then needs no products of its own.
    query, key, value = (
        graph.linear(normed, part, np.zeros(width)) for part in np.split(weight, 3)
    )
    if pools:
        query, tokens = pooled(query), pooled(graph.linear(normed, *graph.pair(f"{stem}.proj")))
    parts = in_windows(query, pools), in_windows(key, False), in_windows(value, False)
    size, side = window >> pools, side >> pools
    maps = graph.reshape(
        graph.attention(*parts, bias, heads=heads), count, count, size, size, width
    )
    maps = graph.add("Transpose", maps, perm=(0, 2, 1, 3, 4))
    maps = graph.reshape(maps, 1, count * size, count * size, width)
    maps = graph.add("Slice", maps, *np.array([[0, 0], [side, side], [1, 2]], np.int64))
    tokens = graph.add("Add", tokens, graph.linear(maps, *graph.pair(f"{stem}.attn.proj")))

    hidden = graph.norm(tokens, f"{stem}.layer_norm2")
    hidden = graph.gelu(graph.linear(hidden, *graph.pair(f"{stem}.mlp.proj_in")))
    return graph.add("Add", tokens, graph.linear(hidden, *graph.pair(f"{stem}.mlp.proj_out")))


def _decoder(graph: GraphWriter, size: int) -> Array:
    """From the `_MAPS` and a ``prompt``, (1, n, 256), to four masks' ``logits`` and ``quality``."""
    weights, grid = graph.weights, size // 16

    def linear(tokens: str, layer: str) -> str:
        return graph.linear(tokens, *graph.pair(f"mask_decoder.{layer}"))

    def attend(layer: str, *parts: str) -> str:
        named = zip(parts, "qkv", strict=True)
        projected = (linear(part, f"transformer.{layer}.{name}_proj") for part, name in named)
        attended = graph.attention(*projected, heads=DECODER_HEADS)
        return linear(attended, f"transformer.{layer}.o_proj")

    def norm(layer: str, *terms: str) -> str:
        return graph.norm(
            graph.add("Sum", *terms), f"mask_decoder.transformer.{layer}", DECODER_EPSILON
        )

    def head(layer: str, place: int) -> str:
        hidden = graph.add("Gather", tokens, np.array(place, np.int64), axis=1)
        for part in "proj_in", "layers.0":
            hidden = graph.add("Relu", linear(hidden, f"{layer}.{part}"))
        return linear(hidden, f"{layer}.proj_out")

    def doubled(maps: str, layer: str, skip: str) -> str:
        """A 2x2 transposed convolution: each cell's product is its four children."""
        (kernel, bias), (stride, width) = graph.pair(f"mask_decoder.{layer}"), _MAPS[skip]
        side = size // stride
        maps = graph.linear(
            maps, kernel.transpose(2, 3, 1, 0).reshape(4 * width, -1), np.tile(bias, 4)
        )
        maps = graph.reshape(maps, side // 2, side // 2, 2, 2, width)
        maps = graph.reshape(graph.add("Transpose", maps, perm=(0, 2, 1, 3, 4)), side, side, width)
        return graph.add("Add", maps, skip)

    own = [
        weights[f"mask_decoder.{n}.weight"] for n in ("obj_score_token", "iou_token", "mask_tokens")
    ]
    tokens = prompt = graph.add("Concat", np.concatenate(own)[None], "prompt", axis=1)
    cells = (np.indices((grid, grid))[::-1].reshape(2, -1).T + 0.5) / grid
    places = fourier(cells, weights["shared_image_embedding.positional_embedding"])
    picture = graph.reshape("coarse", 1, grid**2, -1)
    for layer in "layers.0", "layers.1":
        if layer == "layers.0":
            terms = [attend(f"{layer}.self_attn", tokens, tokens, tokens)]
        else:
            placed = graph.add("Add", tokens, prompt)
            terms = [tokens, attend(f"{layer}.self_attn", placed, placed, tokens)]
        tokens = norm(f"{layer}.layer_norm1", *terms)
        placed, keys = graph.add("Add", tokens, prompt), graph.add("Add", picture, places)
        change = attend(f"{layer}.cross_attn_token_to_image", placed, keys, picture)
        tokens = norm(f"{layer}.layer_norm2", tokens, change)
        hidden = graph.add("Relu", linear(tokens, f"transformer.{layer}.mlp.proj_in"))
        change = linear(hidden, f"transformer.{layer}.mlp.proj_out")
        tokens = norm(f"{layer}.layer_norm3", tokens, change)
        placed = graph.add("Add", tokens, prompt)
        change = attend(f"{layer}.cross_attn_image_to_token", keys, placed, tokens)
        picture = norm(f"{layer}.layer_norm4", picture, change)
    change = attend("final_attn_token_to_image", placed, graph.add("Add", picture, places), picture)
    tokens = norm("layer_norm_final_attn", tokens, change)

    maps = doubled(picture, "upscale_conv1", "middle")
    maps = graph.gelu(graph.norm(maps, "mask_decoder.upscale_layer_norm"))
    maps = graph.reshape(graph.gelu(doubled(maps, "upscale_conv2", "fine")), -1, _MAPS["fine"][1])
    filters = [head(f"output_hypernetworks_mlps.{mask}", 2 + mask) for mask in range(4)]
    logits = graph.add("Gemm", graph.add("Concat", *filters, axis=0), maps, transB=1)
    return graph.serialised(
        {
            name: (np.float32, [1, size // step, size // step, width])
            for name, (step, width) in _MAPS.items()
        }
        | {"prompt": (np.float32, [1, "n", 256])},
        {
            "logits": graph.reshape(logits, 4, 4 * grid, 4 * grid),
            "quality": graph.add("Sigmoid", head("iou_prediction_head", 1)),
        },
    )
