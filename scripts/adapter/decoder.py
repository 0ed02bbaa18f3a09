"""The mask decoder in PyTorch. `showtell.engines.patches.decoder` says what it is given."""

from __future__ import annotations

import io

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from scripts.adapter.network import OUTLINE
from showtell.engines.patches.decoder import FINE

COARSE, DETAIL, GROUPING = 64, 16, 16  # channels
DILATIONS = 1, 2, 3, 1, 2, 1
CUES = 9
ATTENDS_AFTER = 1, 3  # blocks: whether a half is a copy or a part shows only from afar


class Decoder(nn.Module):
    """Convolutions and attention over the patches, then convolutions on the pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.grouping = nn.Conv2d(OUTLINE, GROUPING, 1)
        self.features = nn.Conv2d(OUTLINE, COARSE, 1)
        self.cues = nn.Conv2d(CUES, COARSE, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Conv2d(COARSE, COARSE, 3, padding=d, dilation=d) for d in DILATIONS
        )
        self.attention = nn.ModuleDict(
            {str(place): nn.Conv2d(COARSE, 3 * COARSE, 1) for place in ATTENDS_AFTER}
        )
        self.rough = nn.Conv2d(COARSE, DETAIL * FINE**2, 1)
        self.edges = nn.Conv2d(7, DETAIL, 3, padding=1)
        self.details = nn.ModuleList(
            nn.Conv2d(DETAIL, DETAIL, 3, padding=d, dilation=d) for d in (1, 2)
        )
        self.logits = nn.Conv2d(DETAIL, 1, 3, padding=1)

    def forward(
        self, outline: Tensor, response: Tensor, offsets: Tensor, elongation: Tensor, pixels: Tensor
    ) -> Tensor:
        near = (-(offsets**2).sum(1, keepdim=True) / 2).exp()
        strong = response.relu() ** 4
        relative = response / (_mean(response, strong) + 0.05)
        grouping = functional.normalize(self.grouping(outline), dim=1)
        alike = [
            (grouping * _mean(grouping, where)).sum(1, keepdim=True) for where in (near, strong)
        ]
        cues = torch.cat(
            [response, relative, near, offsets / 8, *alike, elongation, near * 0 + 1], 1
        )
        maps = self.features(outline) + self.cues(cues)
        for place, block in enumerate(self.blocks):
            maps = maps + block(maps.relu())
            if place in ATTENDS_AFTER:
                normed = functional.normalize(maps, dim=1) * COARSE**0.5
                query, key, value = self.attention[str(place)](normed).flatten(2).chunk(3, 1)
                weights = (key.transpose(1, 2) @ query / COARSE**0.5).softmax(1)
                maps = maps + (value @ weights).reshape_as(maps)
        maps = functional.pixel_shuffle(self.rough(maps), FINE)
        # The first channel guesses at the thing, and so says which colours are its own.
        apart = 4 * (pixels - _mean(pixels, maps[:, :1].sigmoid()))
        maps = maps + self.edges(torch.cat([apart, apart.abs(), maps[:, :1].sigmoid()], 1))
        for block in self.details:
            maps = maps + block(maps.relu())
        return maps[:, :1] + self.logits(maps.relu())

    def load(self, exported: bytes) -> None:
        """Go on from what `as_onnx` gave."""
        weights = onnx.load_from_string(exported).graph.initializer
        self.load_state_dict(
            {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in weights}
        )

    def as_onnx(self) -> bytes:
        inputs = {
            "outline": torch.zeros(1, OUTLINE, 8, 8),
            "response": torch.zeros(1, 1, 8, 8),
            "offsets": torch.zeros(1, 2, 8, 8),
            "elongation": torch.zeros(1, 1, 8, 8),
            "pixels": torch.zeros(1, 3, 8 * FINE, 8 * FINE),
        }
        torch.onnx.export(
            self.cpu(),
            tuple(inputs.values()),
            file := io.BytesIO(),
            input_names=list(inputs),
            output_names=["logits"],
            dynamic_axes={
                name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in [*inputs, "logits"]
            },
            opset_version=17,
            dynamo=False,
        )
        return file.getvalue()


def _mean(maps: Tensor, weights: Tensor) -> Tensor:
    return (maps * weights).sum((2, 3), keepdim=True) / (weights.sum((2, 3), keepdim=True) + 1e-6)
