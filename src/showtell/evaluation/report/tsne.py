"""t-SNE (van der Maaten and Hinton, 2008), in its exact form: for up to a thousand or so points.

scikit-learn's would add 10 MB of wheels to every install, for one plot.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import entr, softmax

from showtell.core.arrays import Array

PERPLEXITY = 10.0  # neighbours that each point heeds: a cluster of fewer shrinks to a dot
STEPS, EARLY_STEPS = 500, 125
EXAGGERATION = 12.0  # of the early steps' attraction, so that clusters form before they settle
HALVINGS = 40
WIDEST, NARROWEST = -15.0, 25.0  # log precision of a Gaussian, where the mean squared distance is 1


def tsne(features: Array) -> Array:
    """(n, 2) places for (n, d) features, n > 1, that keep neighbours together.

    The same features give the same places.
    """
    count = len(features)
    given = neighbour_odds(features, min(PERPLEXITY, max((count - 1) / 3, 1)))
    joint = ((given + given.T) / (2 * count)).astype(np.float32)
    places = np.random.default_rng(0).normal(0, 1e-4, (count, 2)).astype(np.float32)
    velocity, gains = np.zeros_like(places), np.ones_like(places)
    for step in range(STEPS):
        exaggeration, momentum = (EXAGGERATION, 0.5) if step < EARLY_STEPS else (1.0, 0.8)
        slope = gradient(joint * exaggeration, places)
        gains = np.where(slope * velocity < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
        # At this rate, attraction alone would just take a point to its neighbours.
        velocity = momentum * velocity - count / (4 * exaggeration) * gains * slope
        places += velocity
    return np.asarray(places - places.mean(axis=0))


def neighbour_odds(features: Array, perplexity: float) -> Array:
    """Equation 1: (n, n), each row a Gaussian round one point, as wide as gives that perplexity."""
    squared = squareform(pdist(features, "sqeuclidean"))
    squared /= squared.mean() or 1
    np.fill_diagonal(squared, np.inf)
    low, high = np.full((2, len(features), 1), [[[WIDEST]], [[NARROWEST]]])
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        odds = softmax(-np.exp(middle) * squared, axis=1)
        too_wide = entr(odds).sum(axis=1, keepdims=True) > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return np.asarray(odds)


def gradient(joint: Array, places: Array) -> Array:
    """Equation 5: how the Kullback-Leibler divergence from `joint` changes as each place moves."""
    across, down = (axis[:, None] - axis for axis in places.T)
    closeness = 1 / (1 + across**2 + down**2)
    np.fill_diagonal(closeness, 0)
    pull = (joint - closeness / closeness.sum()) * closeness
    return np.asarray(4 * (pull.sum(axis=1, keepdims=True) * places - pull @ places))
