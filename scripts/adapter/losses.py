"""What is asked of the adapter: tell things apart, outline them, and forget nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.decoder import Decoder
from scripts.adapter.designs import FAMILY
from scripts.adapter.network import Features
from scripts.adapter.scenes import MAIN, NOBODY, Batch
from showtell.engines.patches.decoder import FINE
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import PATCH

TEMPERATURE = 0.05
LEAST_VISIBLE = 0.35  # of a thing, and
LEAST_PATCHES = 4  # in all: less of it could be anything
BACKGROUND_SHARE = 0.4  # of those patches are used
STRANGERS = 0.15  # of the crops are outlined for another thing's head
FAINT = 0.25  # of the crops get a response that fades over a part


class Samples(NamedTuple):
    features: Tensor
    things: Tensor
    pictures: Tensor


def contrasts(batches: Sequence[Batch], seen: Sequence[Features]) -> dict[str, Tensor]:
    """Of each thing's mean feature, and of single patches, with the means in other pictures."""
    regions, patches, first = [], [], 0
    for batch, (_, own, _) in zip(batches, seen, strict=True):
        picture = first + torch.arange(len(own), device=own.device)[:, None]
        first += len(own)
        is_clear = batch.shares.sum(2) > (LEAST_VISIBLE * batch.whole).clamp(min=LEAST_PATCHES)
        is_clear &= batch.things != NOBODY
        means = functional.normalize(batch.shares**2 @ own, dim=-1)
        regions.append(_chosen(is_clear, means, batch.things, picture))
        share, layer = batch.shares.max(1)
        is_on, is_off = (share > 0.5) & is_clear.gather(1, layer), batch.shares.sum(1) < 0.1
        things = batch.things.gather(1, layer).masked_fill(is_off, NOBODY)
        is_off &= torch.rand_like(share) < BACKGROUND_SHARE
        patches.append(_chosen(is_on | is_off, own, things, picture))
    keys, queries = (Samples(*map(torch.cat, zip(*one, strict=True))) for one in (regions, patches))
    return {"region": _contrast(keys, keys), "patch": _contrast(queries, keys)}


def _chosen(where: Tensor, features: Tensor, things: Tensor, pictures: Tensor) -> Samples:
    places = where.nonzero(as_tuple=True)
    return Samples(features[places], things[places], pictures[places[0], 0])


def _contrast(queries: Samples, keys: Samples) -> Tensor:
    """A match must beat the other queries' impostors too, so that one threshold serves all."""
    odds = ((queries.features @ keys.features.T - 1) / TEMPERATURE).exp()
    is_same = queries.things[:, None] == keys.things
    impostors = odds.masked_fill(is_same, 0).sum(1)
    rows, columns = (is_same & (queries.pictures[:, None] != keys.pictures)).nonzero(as_tuple=True)
    return torch.log1p((impostors[rows] + impostors.mean()) / 2 / odds[rows, columns]).mean()


def mask_loss(decoder: Decoder, crops: Batch, seen: Features) -> Tensor:
    """The two halves of `crops` show the same things, so each gives the other its lessons."""
    count, device = len(crops.pixels), crops.pixels.device
    grid = tuple(side // PATCH for side in crops.pixels.shape[2:])
    lesson = torch.arange(count, device=device).roll(count // 2)
    is_stranger = torch.rand(count, device=device) < STRANGERS
    lesson ^= is_stranger * torch.randint_like(lesson, 1, FAMILY)
    copies = (crops.shares * (crops.things == crops.things[:, MAIN, None])[..., None]).sum(1)
    instance = seen.instance.detach()
    response = _responses(instance, instance[lesson], copies[lesson] > 0.5)

    own = crops.shares[:, MAIN]
    inner = functional.avg_pool2d(own.unflatten(1, grid), 3, 1, 1).flatten(1)
    cells = torch.cartesian_prod(*(torch.arange(side, device=device) for side in grid)).float()
    seed = cells[torch.multinomial((own * inner) ** 3 + 1e-9, 1)]
    offsets = cells - seed + torch.rand_like(seed) - 0.5
    # A steel blade looks new in every room, so often only the part at the seed responds.
    way = functional.normalize(torch.randn_like(seed), dim=2)
    is_faint = ((offsets * way).sum(2, keepdim=True) > 1) & (torch.rand_like(way[..., :1]) < FAINT)
    response = torch.where(is_faint, 0.25 * response, response)
    elongation = _elongations(own, cells)[lesson, None, None].expand(-1, len(cells), 1)
    maps = (one.mT.unflatten(2, grid) for one in (seen.outline, response, offsets, elongation))
    pixels = functional.adaptive_avg_pool2d(crops.pixels, [side * FINE for side in grid])
    logits, mask = decoder(*maps, pixels).flatten(1), crops.mask.flatten(1)

    shared = (logits.sigmoid() * mask).sum(1)
    overlap = shared / ((logits.sigmoid() + mask).sum(1) - shared + 1)
    error = functional.binary_cross_entropy_with_logits(logits, mask, reduction="none")
    is_clear = own.sum(1) > LEAST_PATCHES
    return ((error.mean(1) + (1 - overlap) / 2) * is_clear).sum() / is_clear.sum()


def _responses(patches: Tensor, taught: Tensor, is_on: Tensor) -> Tensor:
    """What an object's head gives, had it been fitted on one picture and strangers' patches."""
    strangers = taught.roll(FAMILY, 0)[:, ::3]
    centres = torch.cat([taught, strangers], 1)
    wanted = functional.pad(is_on.float(), (0, strangers.shape[1]))[..., None]
    own, theirs = (
        (LearningSettings.sharpness * (one @ centres.mT - 1)).exp() for one in (centres, patches)
    )
    ridge = LearningSettings.ridge * torch.eye(centres.shape[1], device=centres.device)
    return theirs @ torch.linalg.solve(own + ridge, wanted)


def _elongations(shares: Tensor, cells: Tensor) -> Tensor:
    """The log of each mask's length over its width."""
    weights = functional.normalize(shares, 1)[..., None]
    apart = cells - (weights * cells).sum(1, keepdim=True)
    (a, b), (_, c) = ((weights * apart).mT @ apart).permute(1, 2, 0)
    mean, gap = (a + c) / 2 + 0.1, ((a - c) / 2).hypot(b)
    return ((mean + gap) / (mean - gap)).log() / 2


def drift(general: Tensor, pretrained: Tensor) -> Tensor:
    """Keeping the pretrained features within reach keeps what they know of real pictures."""
    return 1 - (general * pretrained).sum(-1).mean()
