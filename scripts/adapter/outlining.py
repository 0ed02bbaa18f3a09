"""What is asked of the decoder: the one thing at a seed, given how an object's head responds."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.decoder import Decoder
from scripts.adapter.designs import FAMILY
from scripts.adapter.losses import LEAST_PATCHES
from scripts.adapter.scenes import MAIN, Batch
from showtell.engines.patches.decoder import FINE
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import PATCH

STRANGERS = 0.15  # of the crops are outlined for another thing's head
FAINT = 0.3  # of the crops get a response that fades over a part


class Outlining(NamedTuple):
    """Crops of one size, each with a thing to outline.

    Attributes:
        outline, response: (n, patches, d).
        own: (n, patches), how much of each shows the thing.
        elongation: (n,), the thing's in its lesson.
        pixels, mask: (n, channels, height, width) at `FINE`.
    """

    outline: Tensor
    response: Tensor
    own: Tensor
    elongation: Tensor
    pixels: Tensor
    mask: Tensor

    @classmethod
    def of(cls, crops: Batch, instance: Tensor, outline: Tensor) -> Outlining:
        """The two halves of `crops` show the same things, so each gives the other its lessons."""
        count, device = len(crops.pixels), crops.pixels.device
        grid = tuple(side // PATCH for side in crops.pixels.shape[2:])
        lesson = torch.arange(count, device=device).roll(count // 2)
        is_stranger = torch.rand(count, device=device) < STRANGERS
        lesson ^= is_stranger * torch.randint_like(lesson, 1, FAMILY)
        copies = (crops.shares * (crops.things == crops.things[:, MAIN, None])[..., None]).sum(1)
        own = crops.shares[:, MAIN].clone()
        whole = cls(
            outline,
            _responses(instance, instance[lesson], copies[lesson] > 0.5),
            own,
            _elongations(own, _cells(grid, device))[lesson],
            functional.adaptive_avg_pool2d(crops.pixels, [side * FINE for side in grid]),
            crops.mask,
        )
        return cls(*(part[own.sum(1) > LEAST_PATCHES] for part in whole))


def mask_loss(decoder: Decoder, task: Outlining) -> Tensor:
    """From a new seed each time."""
    own, grid = task.own, tuple(side // FINE for side in task.mask.shape[2:])
    cells = _cells(grid, own.device)
    inner = functional.avg_pool2d(own.unflatten(1, grid), 3, 1, 1).flatten(1)
    seed = cells[torch.multinomial((own * inner) ** 3 + 1e-9, 1)]
    offsets = cells - seed + torch.rand_like(seed) - 0.5
    # A steel blade looks new in every room, so often only the part at the seed responds.
    way, draws = functional.normalize(torch.randn_like(seed), dim=2), torch.rand_like(seed)
    is_faint = ((offsets * way).sum(2, keepdim=True) > 1) & (draws[..., :1] < FAINT)
    response = torch.where(is_faint, draws[..., 1:] / 2 * task.response, task.response)
    elongation = task.elongation[:, None, None].expand(-1, len(cells), 1)
    maps = (one.mT.unflatten(2, grid) for one in (task.outline, response, offsets, elongation))
    logits = decoder(*maps, task.pixels).float()

    # The box counts as the mask does: a thin blade is few pixels, but half of the box.
    sides = (_misfit(logits.amax(axis), task.mask.amax(axis)) for axis in (2, 3))
    return _misfit(logits, task.mask) + sum(sides) / 4


def _misfit(logits: Tensor, truth: Tensor) -> Tensor:
    logits, truth = logits.flatten(1), truth.flatten(1)
    shared = (logits.sigmoid() * truth).sum(1)
    overlap = shared / ((logits.sigmoid() + truth).sum(1) - shared + 1)
    return functional.binary_cross_entropy_with_logits(logits, truth) + (1 - overlap).mean() / 2


def _cells(grid: tuple[int, ...], device: torch.device) -> Tensor:
    return torch.cartesian_prod(*(torch.arange(side, device=device) for side in grid)).float()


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
