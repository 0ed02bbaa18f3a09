"""The networks compared. All have one shape, and are trained for as long in the same way."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch.nn import functional

from showtell.core.arrays import Array, Arrays
from showtell.core.job import SILENT
from showtell.engines.siamese.augmentation import augment
from showtell.engines.siamese.crops import without_rims
from showtell.engines.siamese.network import SHAPES, embed, untrained
from showtell.engines.siamese.pairs import Examples
from showtell.engines.siamese.training import descend, forward, train, trainable

from .samples import SETTINGS, Clip, Labelled

STEPS = 300


@cache
def as_in_the_paper(clip: Clip, frames: range, seed: int) -> Arrays:
    return train(clip.papers_pairs(frames), STEPS, replace(SETTINGS, seed=seed), SILENT)


@cache
def as_in_discover(clip: Clip, frames: range, seed: int) -> Arrays:
    return train(clip.our_pairs(frames), STEPS, replace(SETTINGS, seed=seed), SILENT)


def siamese_on_views(taught: Labelled, seed: int) -> Arrays:
    """Each object's views stand in for a tubelet, which is then free of mistakes."""
    return train(Examples.of(taught.groups()), STEPS, replace(SETTINGS, seed=seed), SILENT)


def supervised(taught: Labelled, seed: int) -> Arrays:
    """Trained by cross-entropy through one more layer, which is then dropped."""
    random = np.random.default_rng(seed)
    patches, (names, labels) = taught.patches, np.unique(taught.names, return_inverse=True)
    width = SHAPES["dense"][0]
    head = random.normal(0, width**-0.5, (width, len(names))).astype(np.float32)
    weights = trainable(untrained(seed) | {"head": head})
    for _ in descend(weights, STEPS, SETTINGS.learning_rate, SILENT):
        batch = random.integers(len(patches), size=SETTINGS.patches_at_once)
        logits = forward(weights, augment(patches[batch], random, SETTINGS)) @ weights["head"]
        functional.cross_entropy(logits, torch.from_numpy(labels[batch])).backward()
    return {name: weights[name].detach().numpy() for name in untrained(seed)}


def features(network: Arrays, boxes: Labelled) -> Array:
    return embed(network, without_rims(boxes.patches))
