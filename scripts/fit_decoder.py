"""Fit the default engine's mask decoder on episodes made from the pool. It needs PyTorch.

.venv/bin/python -m scripts.fit_decoder ../shared/data
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scripts.episodes import CROWDED_EPISODES, EPISODES, Stage, Staged
from showtell.core.arrays import Array, Arrays, Mask
from showtell.core.box import Box
from showtell.core.threads import overlapped
from showtell.engines.patches import decoder
from showtell.engines.patches.decoder import FINE, decoder_inputs
from showtell.engines.patches.detector import Verification
from showtell.engines.patches.engine import PatchesEngine
from showtell.engines.patches.features import Light
from showtell.engines.patches.object_model import Gallery
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.proposals import propose
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.segmenter import Point
from showtell.models.backbone import FEATURES, Backbone, load_backbone
from showtell.models.graph import GraphWriter
from showtell.vision.regions import box_round

EPOCHS, BATCH = 20, 32
COMPONENTS = 48  # of the patch features: more would learn the pool's sorts of thing
COARSE, DETAIL = 48, 12  # channels
DILATIONS = 1, 2, 3, 1, 2, 1
LEARNING_RATE = 0.006


def components() -> Array:
    """(`COMPONENTS`, 384): the main directions of everyday patches, scaled to an even spread."""
    patches = load_priors().everyday[0]
    _, spreads, directions = np.linalg.svd(patches - patches.mean(axis=0), full_matrices=False)
    return (directions * len(patches) ** 0.5 / spreads[:, None])[:COMPONENTS]


def samples(
    backbone: Backbone, gallery: Gallery, scene: Staged, basis: Array, random: np.random.Generator
) -> Iterator[Arrays]:
    """A crop for each proposal that lands on a thing, and a few more, loosely, for each thing."""
    light = Light.of(scene.pixels, gallery.settings)
    asked = [
        (peak.box, peak.seed, peak.objects, mask)
        for peak in propose(backbone, gallery, scene.pixels, light)[:12]
        for _, mask in scene.things
        if mask[int(peak.seed[1]), int(peak.seed[0])] and peak.strength > gallery.settings.hopeless
    ]
    asked += _over_copies(scene, random) if scene.is_crowd else []
    for number, mask in scene.things[: 1 if scene.is_crowd else None]:
        for looseness in (0.05, 0.15, 0.25) if number >= 0 else ():
            box = box_round(mask)
            edges = box + random.normal(0, looseness, 4) * np.tile((box.width, box.height), 2)
            loose = Box(*edges).clipped(*mask.shape[::-1])
            points = np.argwhere(mask)[:, ::-1]
            points = points[((points > loose[:2]) & (points < loose[2:])).all(axis=1)]
            if len(points) > 100:
                tried = random.choice(points, 4)
                seed = tried[np.abs(tried - points.mean(axis=0)).sum(axis=1).argmin()]
                asked.append((loose, tuple(seed), [number], mask))
    verification = Verification(backbone, gallery, scene.pixels, light)
    for box, seed, objects, mask in asked:
        crop, compared = verification.responding(box, objects)
        inputs = decoder_inputs(crop, compared, box, seed)
        inputs["patches"] = np.tensordot(basis, inputs["patches"], 1)
        inputs["mask"] = crop.share_of(mask, FINE)[None]
        yield {name: array.astype(np.float16) for name, array in inputs.items()}


def _over_copies(
    scene: Staged, random: np.random.Generator
) -> list[tuple[Box, Point, list[int], Mask]]:
    """Boxes that span several copies, each with a seed on one of them."""
    asked = []
    for _ in range(12):
        number, mask = scene.things[random.integers(len(scene.things))]
        own = box_round(mask)
        reach = random.exponential(0.9, 4) * (-own.width, -own.height, own.width, own.height)
        crowd = box_round(np.any([one for _, one in scene.things], axis=0)).grown(
            random.uniform(1, 1.15)
        )
        points = np.argwhere(mask)[:, ::-1]
        tried = random.choice(points, 2)
        seed = tried[np.abs(tried - points.mean(axis=0)).sum(axis=1).argmin()]
        asked.append(
            (
                Box(*(own + reach)).intersection(crowd).clipped(*mask.shape[::-1]),
                tuple(seed),
                [number],
                mask,
            )
        )
    return asked


class Network(nn.Module):
    """Residual convolutions over the patches, then a few at `FINE` that look at the pixels."""

    def __init__(self, cues: int, pixels: int) -> None:
        super().__init__()
        self.features, self.cues = (
            nn.Conv2d(COMPONENTS, COARSE, 1),
            nn.Conv2d(cues, COARSE, 3, padding=1),
        )
        self.blocks = nn.ModuleList(
            nn.Conv2d(COARSE, COARSE, 3, padding=d, dilation=d) for d in DILATIONS
        )
        self.rough, self.edges = (
            nn.Conv2d(COARSE, DETAIL, 1),
            nn.Conv2d(pixels, DETAIL, 3, padding=1),
        )
        self.details = nn.ModuleList(
            nn.Conv2d(DETAIL, DETAIL, 3, padding=d, dilation=d) for d in (1, 2)
        )
        self.logits = nn.Conv2d(DETAIL, 1, 3, padding=1)
        for layer in self.features, *self.blocks, *self.details:
            layer.weight.data *= 0.3

    def forward(self, patches: Tensor, cues: Tensor, pixels: Tensor) -> Tensor:
        maps = self.features(functional.dropout2d(patches, 0.2, self.training)) + self.cues(cues)
        for block in self.blocks:
            maps = maps + block(maps.relu())
        maps = functional.interpolate(self.rough(maps), scale_factor=FINE, mode="bilinear")
        maps = maps + self.edges(pixels)
        for block in self.details:
            maps = maps + block(maps.relu())
        return self.logits(maps.relu())

    def as_onnx(self, basis: Array) -> bytes:
        graph = GraphWriter({}, int8=False)

        def conv(layer: nn.Conv2d, maps: str) -> str:
            weight, bias = (part.detach().numpy() for part in (layer.weight, layer.bias))
            if layer is self.features:
                weight = (weight[..., 0, 0] @ basis)[..., None, None]
            return graph.add(
                "Conv", maps, weight, bias, pads=2 * layer.padding, dilations=layer.dilation
            )

        def residual(layers: nn.ModuleList, maps: str) -> str:
            for layer in layers:
                maps = graph.add("Add", maps, conv(layer, graph.add("Relu", maps)))
            return maps

        maps = graph.add("Add", conv(self.features, "patches"), conv(self.cues, "cues"))
        maps = conv(self.rough, residual(self.blocks, maps))
        maps = graph.add("Resize", maps, "", np.array([1.0, 1, FINE, FINE]), mode="linear")
        maps = residual(self.details, graph.add("Add", maps, conv(self.edges, "pixels")))
        inputs = {
            "patches": (np.float32, [1, FEATURES, "rows", "columns"]),
            "cues": (np.float32, [1, self.cues.in_channels, "rows", "columns"]),
            "pixels": (np.float32, [1, self.edges.in_channels, "height", "width"]),
        }
        return graph.serialised(
            inputs, {"logits": conv(self.logits, graph.add("Relu", maps))}
        ).tobytes()


def train(crops: list[Arrays], epochs: int = EPOCHS) -> Network:
    torch.manual_seed(0)
    by_grid = defaultdict(list)
    for crop in crops:
        by_grid[crop["cues"].shape].append(crop)
    stacks = [
        [torch.from_numpy(np.array([crop[name] for crop in group])) for name in group[0]]
        for group in by_grid.values()
        if len(group) >= BATCH // 2
    ]
    network = Network(len(crops[0]["cues"]), len(crops[0]["pixels"])).to(
        memory_format=torch.channels_last
    )
    steps = epochs * sum(-(-len(stack[0]) // BATCH) for stack in stacks)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for epoch in range(epochs):
        batches = [
            (stack, rows) for stack in stacks for rows in torch.randperm(len(stack[0])).split(BATCH)
        ]
        overlaps = []
        for place in torch.randperm(len(batches)):
            stack, rows = batches[place]
            *inputs, mask = (
                part[rows].float().contiguous(memory_format=torch.channels_last) for part in stack
            )
            logits = network(*inputs)
            shared = (logits.sigmoid() * mask).sum((1, 2, 3))
            overlap = shared / ((logits.sigmoid() + mask).sum((1, 2, 3)) - shared + 1)
            loss = (
                functional.binary_cross_entropy_with_logits(logits, mask) + (1 - overlap.mean()) / 2
            )
            optimiser.zero_grad()
            (loss * len(rows) / BATCH).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
            overlaps.append(overlap.mean().item())
        print(f"Epoch {epoch + 1}: soft IoU {np.mean(overlaps):.3f}", flush=True)
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/pool"))
    options = parser.parse_args()
    stage, backbone, basis = Stage(options.data, options.cache), load_backbone(), components()
    engine = PatchesEngine(backbone, PatchSettings())

    def crops_of(number: int) -> list[Arrays]:
        (detector, scenes), random = stage.episode(number, engine), np.random.default_rng(number)
        return [
            one
            for scene in scenes
            for one in samples(backbone, detector.gallery, scene, basis, random)
        ]

    network = train(
        [one for crops in overlapped(crops_of, range(EPISODES + CROWDED_EPISODES)) for one in crops]
    )
    Path(decoder.__file__).with_name(decoder.FILE_NAME).write_bytes(network.as_onnx(basis))


if __name__ == "__main__":
    main()
