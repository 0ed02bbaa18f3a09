"""Training with the contrastive loss. The only module that imports PyTorch."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from showtell.core.arrays import Array, Arrays
from showtell.core.job import Job
from showtell.engines.siamese.augmentation import augment, relight
from showtell.engines.siamese.network import BLOCKS, MARGIN, as_input, untrained
from showtell.engines.siamese.pairs import Examples, draw_batch
from showtell.engines.siamese.settings import SiameseSettings

STAGE = "Training the network"


def contrastive_loss(distances: Tensor, same: Tensor, margin: float = MARGIN) -> Tensor:
    """Each pair's term of Equation 1: ``Y d²/2 + (1 - Y) max(0, m - d)²/2``.

    Example:
        >>> contrastive_loss(torch.tensor([0.5, 0.25, 3.0]), torch.tensor([True, False, False]))
        tensor([0.1250, 0.2812, 0.0000])
    """
    return torch.where(same, distances, functional.relu(margin - distances)) ** 2 / 2


def forward(weights: dict[str, Tensor], crops: Array) -> Tensor:
    """`network.embed`, in a form that can be differentiated."""
    maps = torch.from_numpy(as_input(crops)).permute(0, 3, 1, 2)
    for block in BLOCKS:
        maps = functional.conv2d(maps, weights[f"{block}.weight"], weights[f"{block}.bias"])
        maps = functional.relu(functional.max_pool2d(maps, 2))  # ReLU first gives the same.
    return functional.linear(maps.flatten(1), weights["dense.weight"], weights["dense.bias"])


@torch.inference_mode(False)  # The caller's program may have switched gradients off.
def train(examples: Examples, steps: int, settings: SiameseSettings, job: Job) -> Arrays:
    """A network that puts each group's patches together, and `MARGIN` away from the others.

    The same arguments give the same arrays on the same machine.
    """
    random = np.random.default_rng(settings.seed)
    weights = trainable(untrained(settings.seed))
    difficulty = np.ones(len(examples.clutter))
    for _ in descend(weights, steps, settings.learning_rate, job):
        batch = draw_batch(examples, difficulty, random, settings)
        crops = relight(augment(batch.patches, random, settings), random, settings.relighting)
        features = forward(weights, crops)
        things = batch.same.shape[1]
        distances = torch.cdist(features, features[:things])
        same, different = torch.from_numpy(batch.same), torch.from_numpy(batch.different)
        losses = contrastive_loss(distances, same)
        # The paper sums over as many pairs of one kind as of the other. Here most pairs are
        # negatives that are far enough apart already, so those are not counted.
        close = different & (distances < MARGIN)
        torch.autograd.backward(_mean(losses, same) + _mean(losses, close))
        worst = (losses * different).amax(dim=1).detach().numpy()
        difficulty[batch.clutter] = settings.easy + 2 * worst[things:]
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def trainable(network: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array, requires_grad=True) for name, array in network.items()}


def descend(weights: dict[str, Tensor], steps: int, rate: float, job: Job) -> Iterator[int]:
    """Adam's steps, at a rate that rises and then falls. The loop's body gives the gradient."""
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    for step in job.steps(STAGE, range(steps)):
        share = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = rate * min(10 * share, 1, 2 * (1 - share))
        optimiser.zero_grad()
        yield step
        optimiser.step()


def _mean(losses: Tensor, pairs: Tensor) -> Tensor:
    return (losses * pairs).sum() / pairs.sum().clamp(min=1)
