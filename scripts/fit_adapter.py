"""Fit the backbone's adapter and the mask decoder together, on rendered things.

    .venv/bin/python -m scripts.fit_adapter ../shared/data

It needs PyTorch and 25 GB of GPU memory, and takes about six minutes on an H100.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import load_file
from torch import Tensor

from scripts.adapter import losses
from scripts.adapter.decoder import Decoder
from scripts.adapter.network import Network
from scripts.adapter.scenes import Composer
from scripts.adapter.sprites import FAMILY, Bank, Photographs, make_bank
from scripts.pool import cut_outs, people
from showtell.engines.patches import decoder as product
from showtell.models.weights import ADAPTED, DINOV2, weights_from_hub
from showtell.sources.pictures import read_picture

STEPS = 2600
# Families of rendered things, of the pool's, and of bits of rooms.
IN_BANK, IN_A_STEP = (2600, 400, 80), (20, 7, 1)
SAME_COLOUR = 8  # of a step's rendered families, or colour alone would nearly always do
ROOMS = 10  # whole pictures in a step, beside two crops of each thing
CROP_GRIDS = (12, 12), (14, 10), (10, 14), (10, 10), (12, 8), (8, 12), (9, 9), (15, 8)
ROOM_GRIDS = (24, 32), (21, 28), (28, 21), (18, 32)
LEARNING_RATES = 4e-4, 2e-3  # the adapter's and the decoder's
WEIGHTS = {"region": 1, "patch": 1, "mask": 5, "drift": 12}


def photographs(data: Path, cache: Path) -> Photographs:
    """Without the things that are kept for fitting the score."""
    things, free = cut_outs(data / "pool", cache), people(data)[0]
    sorts = defaultdict(lambda: defaultdict(list))
    for one in things:
        views = sorts[one.kind][one.identity]
        if not one.is_held_out and (one.kind == "carton" or not views):
            views.append(np.dstack([one.pixels, one.mask * np.uint8(255)]))
    known = [[views for views in sort.values() if views] for sort in sorts.values()]
    rooms = sorted(data.glob("pool/coco/*.jpg")) + free
    others = sorted(set(data.glob("pool/**/*.jpg")) - {*rooms, *(one.path for one in things)})
    masks = {path: np.asarray(Image.open(path.with_suffix(".png"))) == 255 for path in free}
    return Photographs(
        [read_picture(path).pixels for path in rooms],
        [read_picture(path).pixels for path in others],
        [sort for sort in known if len(sort) >= FAMILY],
        [
            np.dstack([read_picture(path).pixels, mask * np.uint8(255)])
            for path, mask in masks.items()
            if mask.mean() > 0.04
        ],
    )


def casts(bank: Bank, random: np.random.Generator) -> Iterator[Tensor]:
    """The things of each step, family by family."""
    colours = (bank.colours[: len(bank.ranges[0])] + 40).log().cpu().numpy()
    while True:
        drawn = zip(bank.ranges, IN_A_STEP, strict=True)
        families = np.concatenate([random.choice(*some, replace=False) for some in drawn])
        order = np.argsort(np.linalg.norm(colours - colours[families[0]], axis=1))
        nearest = np.setdiff1d(order[: len(order) // 25 + len(families)], families)
        alike = random.permutation(nearest)[:SAME_COLOUR]
        families[1 : 1 + len(alike)] = alike
        things = families[:, None] * FAMILY + np.arange(FAMILY)
        yield torch.from_numpy(things).flatten().to(bank.sprites.device)


def train(network: Network, decoder: Decoder, bank: Bank, steps: int) -> None:
    random, composer = np.random.default_rng(0), Composer(bank)
    groups = [{"params": one.parameters()} for one in (network, decoder)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATES, steps, pct_start=0.05, cycle_momentum=False
    )
    for step, cast in zip(range(steps), casts(bank, random), strict=False):
        pasted = cast[: sum(IN_A_STEP[:2]) * FAMILY]
        crops = composer.crops(cast.repeat(2), pasted, random.choice(CROP_GRIDS).tolist())
        rooms = composer.rooms(ROOMS, pasted, random.choice(ROOM_GRIDS).tolist())
        with torch.autocast(cast.device.type, torch.bfloat16):
            seen = network(crops.pixels, rooms.pixels)
            pretrained = [network.pretrained(one.pixels) for one in (crops, rooms)]
        costs = losses.contrasts((crops, rooms), seen)
        costs["mask"] = losses.mask_loss(decoder, crops, seen[0])
        costs["drift"] = sum(map(losses.drift, seen, pretrained)) / 2
        optimiser.zero_grad()
        sum(weight * costs[name] for name, weight in WEIGHTS.items()).backward()
        norms = [torch.nn.utils.clip_grad_norm_(one.parameters(), 1) for one in (network, decoder)]
        # About one step in a thousand gives a mask loss that is no number.
        if is_sound := bool(sum(norms).isfinite()):
            optimiser.step()
        schedule.step()
        if step % 100 == 0 or not is_sound:
            print(step, *(f"{name} {cost:.3f}" for name, cost in costs.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/pool"))
    parser.add_argument("--device", type=torch.device, default="cuda")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every size of crop.
    bank = make_bank(photographs(options.data, options.cache), IN_BANK, options.device)
    network = Network(load_file(weights_from_hub(DINOV2)), options.device)
    decoder = Decoder().to(options.device)
    train(network, decoder, bank, STEPS)
    np.savez_compressed(ADAPTED.adapter, **network.adapter())
    Path(product.__file__).with_name(product.FILE_NAME).write_bytes(decoder.as_onnx())


if __name__ == "__main__":
    main()
