"""Fit the decoder further by itself, on what the product's own backbone sees in a search's crops.

A decoder that has met only small crops takes a thing that is many patches wide for several. The
backbone is left as it is, so each crop is described once, and a CPU will do.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from scripts.adapter.decoder import Decoder
from scripts.adapter.designs import FAMILY
from scripts.adapter.outlining import Outlining, mask_loss
from scripts.adapter.scenes import Batch, Composer
from scripts.adapter.sprites import Bank, make_bank
from scripts.fit_adapter import DECODER_FILE, FURTHER, photographs, schedule
from showtell.engines.patches.features import PATCHES, Light, tinted
from showtell.engines.patches.settings import LearningSettings
from showtell.engines.patches.verification import SMALL_CROP_PATCHES
from showtell.models.backbone import PATCH, grid_for, load_backbone

BATCHES, FAMILIES, EPOCHS = 1000, 4, 6  # a batch has two crops of each thing
LEARNING_RATE = 6e-4
DROPOUT = 0.15  # of the outline features, which know rendered things best: the response must count
MARGINED = 0.7  # of the log of a thing's proportions is left in its crop's
LYING = 0.35  # of the batches are put on their side, since most rendered things stand tall


def framed_crops(bank: Bank, random: np.random.Generator) -> Iterator[Batch]:
    """As a search frames them: a long thing gets a long crop, which it fills as a pair would."""
    composer, (low, high) = Composer(bank), bank.boxes[: bank.first_bit].unbind(-2)
    widths, heights = (high - low).clamp(min=0.2).log().mean((1, 2)).numpy().T
    others = torch.arange(bank.first_bit * FAMILY)
    while True:
        order = np.argsort(np.abs(widths - heights - random.choice(widths - heights)))
        families = random.choice(order[: len(order) // 10 + FAMILIES], FAMILIES, replace=False)
        cast = torch.from_numpy(families[:, None] * FAMILY + np.arange(FAMILY)).flatten()
        aspect = random.lognormal(MARGINED * (widths - heights)[families].mean(), 0.15)
        grid = grid_for(aspect, 1, random.choice([SMALL_CROP_PATCHES, PATCHES, PATCHES]))
        pixels, things, shares, whole, mask = crops = composer.crops(cast.repeat(2), others, grid)
        lying = pixels.mT, things, shares.unflatten(2, grid).mT.flatten(2), whole, mask.mT
        yield Batch(*lying) if random.random() < LYING else crops


def tasks(bank: Bank, random: np.random.Generator) -> Iterator[Outlining]:
    backbone = load_backbone(adapted=True)
    light = Light(False, np.ones(3), LearningSettings.tint_share)
    for crops in framed_crops(bank, random):
        grid = [side // PATCH for side in crops.pixels.shape[2:]]
        pictures = (crops.pixels * 255).byte().permute(0, 2, 3, 1).contiguous().numpy()
        seen = [backbone.features(one, *grid) for one in pictures]
        instance = [
            tinted(one.instance, own, light) for one, own in zip(seen, pictures, strict=True)
        ]
        features = np.float32(instance), np.float32([one.outline for one in seen])
        yield Outlining.of(crops, *(torch.from_numpy(one).flatten(1, 2) for one in features))


def train(decoder: Decoder, kept: Sequence[Outlining], epochs: int) -> Iterator[float]:
    """Gives each epoch's cost."""
    optimiser = torch.optim.AdamW(decoder.parameters(), LEARNING_RATE, weight_decay=0.05)
    rates = schedule(optimiser, epochs * len(kept))
    for _ in range(epochs):
        total = 0.0
        for place in torch.randperm(len(kept)).tolist():
            task = kept[place]
            outline = functional.dropout1d(task.outline.mT, DROPOUT).mT
            cost = mask_loss(decoder, task._replace(outline=outline))
            optimiser.zero_grad()
            cost.backward()
            torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1, error_if_nonfinite=True)
            optimiser.step()
            rates.step()
            total += cost.item()
        yield total / len(kept)


def fit_decoder(data: Path, cache: Path) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    bank = make_bank(photographs(data, cache), FURTHER.mix, FURTHER.views, torch.device("cpu"))
    drawn = tasks(bank, np.random.default_rng(0))
    decoder = Decoder()
    decoder.load(DECODER_FILE.read_bytes())
    for epoch, cost in enumerate(train(decoder, [next(drawn) for _ in range(BATCHES)], EPOCHS)):
        print(epoch, f"mask {cost:.3f}", flush=True)
    DECODER_FILE.write_bytes(decoder.as_onnx())
