"""What is asked of the adapter: tell things apart, and forget nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.network import Features
from scripts.adapter.scenes import NOBODY, Batch

TEMPERATURE = 0.05
LEAST_VISIBLE = 0.35  # of a thing, and
LEAST_PATCHES = 4  # in all: less of it could be anything
BACKGROUND_SHARE = 0.4  # of those patches are used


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


def drift(general: Tensor, pretrained: Tensor) -> Tensor:
    """Keeping the pretrained features within reach keeps what they know of real pictures."""
    return 1 - (general * pretrained).sum(-1).mean()
