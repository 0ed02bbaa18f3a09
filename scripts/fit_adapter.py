"""Fit the backbone's adapter and the mask decoder together, on rendered things."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import load_file
from torch import Tensor

from scripts.adapter import losses
from scripts.adapter.decoder import Decoder
from scripts.adapter.designs import FAMILY
from scripts.adapter.network import Network
from scripts.adapter.outlining import Outlining, mask_loss
from scripts.adapter.scenes import Composer
from scripts.adapter.sprites import Bank, Mix, Photographs, make_bank
from scripts.packets import Packets
from scripts.pool import cut_outs, people, surfaces
from showtell.engines.patches import decoder as product
from showtell.models.backbone import Grid
from showtell.models.weights import ADAPTED, DINOV2, weights_from_hub
from showtell.sources.pictures import read_picture


class Run(NamedTuple):
    """How much training there is.

    Attributes:
        families, rooms: in a step, which has two crops of each thing and that many whole pictures.
        learning_rates: the adapter's and the decoder's.
    """

    device: str
    steps: int
    mix: Mix
    views: int
    families: int
    rooms: int
    crop_grids: Sequence[Grid]
    room_grids: Sequence[Grid]
    learning_rates: tuple[float, float]


AFRESH = Run(
    device="cuda",
    steps=2600,
    mix=Mix(invented=2000, packaged=1200, furred=200, photographed=500, bits=120),
    views=12,
    families=28,
    rooms=10,
    crop_grids=[(12, 12), (14, 10), (10, 14), (10, 10), (12, 8), (8, 12), (9, 9), (15, 8)],
    room_grids=[(24, 32), (21, 28), (28, 21), (18, 32)],
    learning_rates=(4e-4, 2e-3),
)
FURTHER = Run(
    device="cpu",
    steps=800,
    mix=Mix(invented=300, packaged=270, furred=40, photographed=70, bits=20),
    views=6,
    families=4,
    rooms=1,
    crop_grids=[(8, 8), (8, 8), (9, 9), (9, 7), (7, 9), (10, 8), (8, 10)],
    room_grids=[(12, 14), (11, 16)],
    learning_rates=(2e-4, 3e-4),
)
DECODER_FILE = Path(product.__file__).with_suffix(".onnx")
WEIGHTS = {"region": 1, "patch": 1, "mask": 5, "drift": 12}
WARM_UP, COOLING = 40, 0.4  # steps, and a share of all steps
ANCHORED = 5  # One crop in so many is also shown to the pretrained network.


def photographs(data: Path, cache: Path) -> Photographs:
    """Without the things that are kept for fitting the score."""
    pool, free = data / "pool", people(data)[0]
    sorts = defaultdict(lambda: defaultdict(list))
    for one in cut_outs(pool, cache, held_out=False):
        views = sorts[one.kind][one.identity]
        if one.kind == "carton" or not views:
            views.append(np.dstack([one.pixels, one.mask * np.uint8(255)]))
    rooms = sorted(pool.glob("coco/*.jpg")) + free
    masks = {path: np.asarray(Image.open(path.with_suffix(".png"))) == 255 for path in free}
    return Photographs(
        [read_picture(path).pixels for path in rooms],
        [read_picture(path).pixels for path in surfaces(pool)],
        [list(sort.values()) for sort in sorts.values() if len(sort) >= FAMILY],
        [
            np.dstack([read_picture(path).pixels, mask * np.uint8(255)])
            for path, mask in masks.items()
            if mask.mean() > 0.04
        ],
        Packets(pool, cache, held_out=False),
    )


def casts(bank: Bank, count: int, random: np.random.Generator) -> Iterator[Tensor]:
    """The things of each step, family by family. The first is no bit of a scene."""
    colours = (bank.colours + 40).log().cpu().numpy()
    while True:
        first = random.integers(bank.first_bit)
        order = np.argsort(np.linalg.norm(colours - colours[first], axis=1))
        order = order[order != first]
        # Some share its colour, or colour alone would nearly always do.
        alike = random.permutation(order[: len(order) // 25 + count])[: count // 3]
        others = random.permutation(np.setdiff1d(order, alike))
        things = np.r_[first, alike, others][:count, None] * FAMILY + np.arange(FAMILY)
        yield torch.from_numpy(things).flatten().to(bank.sprites.device)


def schedule(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    return torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, 1, (1 - step / steps) / COOLING)
    )


def train(network: Network, decoder: Decoder, bank: Bank, run: Run) -> Iterator[dict[str, float]]:
    """Takes a step for each of the costs that it gives."""
    random, composer = np.random.default_rng(0), Composer(bank)
    parts = zip((network, decoder), run.learning_rates, strict=True)
    groups = [{"params": part.parameters(), "lr": rate} for part, rate in parts]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    rates = schedule(optimiser, run.steps)
    for step, cast in enumerate(casts(bank, run.families, random)):
        if step >= run.steps:
            return
        pasted = cast[cast < bank.first_bit * FAMILY]
        crops = composer.crops(cast.repeat(2), pasted, random.choice(run.crop_grids).tolist())
        rooms = composer.rooms(run.rooms, pasted, random.choice(run.room_grids).tolist())
        with torch.autocast("cuda", torch.bfloat16, enabled=cast.is_cuda):
            seen = network(crops.pixels, rooms.pixels)
            pretrained = network.pretrained(crops.pixels[::ANCHORED])
        costs = losses.contrasts((crops, rooms), seen)
        task = Outlining.of(crops, seen[0].instance.detach(), seen[0].outline)
        costs["mask"] = mask_loss(decoder, task)
        costs["drift"] = losses.drift(seen[0].general[::ANCHORED], pretrained)
        optimiser.zero_grad()
        sum(weight * costs[name] for name, weight in WEIGHTS.items()).backward()
        for one in network, decoder:
            torch.nn.utils.clip_grad_norm_(one.parameters(), 1, error_if_nonfinite=True)
        optimiser.step()
        rates.step()
        yield {name: cost.item() for name, cost in costs.items()}


def fit_adapter(data: Path, cache: Path, further: bool) -> None:
    run = FURTHER if further else AFRESH
    device = torch.device(run.device)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every size of crop.
    network, decoder = Network(load_file(weights_from_hub(DINOV2)), device), Decoder().to(device)
    if further:
        network.load(dict(np.load(ADAPTED.adapter)))
        decoder.load(DECODER_FILE.read_bytes())
    bank = make_bank(photographs(data, cache), run.mix, run.views, device)
    for step, costs in enumerate(train(network, decoder, bank, run)):
        if step % 100 == 0:
            print(step, *(f"{name} {cost:.3f}" for name, cost in costs.items()), flush=True)
    np.savez_compressed(ADAPTED.adapter, **network.adapter())
    DECODER_FILE.write_bytes(decoder.as_onnx())
