"""How sure a name is.

The network says which known thing a crop is nearest to. It was never shown the rest of the world,
which lands anywhere among its features, so a name must also be borne out by the crop's colours and
edges. The paper has no such step, because it only names boxes that hold a known object.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array
from showtell.engines.siamese.crops import colours_of
from showtell.engines.siamese.network import SIDE
from showtell.vision.clustering import unit

# Log odds for each unit of a cue: what scripts/fit_siamese_scores.py fits on staged lessons.
DISTANCE, COLOURS, EDGES, BIAS = -3.2, 3.4, 6.2, -7.4

CELLS = 4  # across and down
_DIRECTIONS = np.exp(2j * np.pi * np.arange(8) / 8)
SOFTENING = 0.35  # a power under 1, so that where edges are counts for more than their contrast


class Looks(NamedTuple):
    """What crops look like apart from the network: (n, d) rows of length 1."""

    colours: Array
    edges: Array

    @classmethod
    def of(cls, crops: Array) -> Looks:
        return cls(colours_of(crops), _edges_of(crops))


class SiameseCues(NamedTuple):
    """A crop's distance from an object's features, and its best matches with the object's views."""

    distance: float
    colours: float
    edges: float

    @classmethod
    def of(cls, distance: float, crop: Array, views: Looks) -> SiameseCues:
        seen = Looks.of(crop[None])
        colours, edges = views.colours @ seen.colours.T, views.edges @ seen.edges.T
        return cls(distance, float(colours.max()), float(edges.max()))

    @property
    def score(self) -> float:
        log_odds = DISTANCE * self.distance + COLOURS * self.colours + EDGES * self.edges + BIAS
        return float(expit(log_odds))


def _edges_of(crops: Array) -> Array:
    """How strong the edges are in each cell and direction; all 0 for a flat crop."""
    down, across = np.gradient(np.sqrt(crops.mean(axis=3, dtype=np.float32)), axis=(1, 2))
    along = across[..., None] * _DIRECTIONS.real + down[..., None] * _DIRECTIONS.imag
    by_cell = np.maximum(along, 0).reshape(len(crops), *[CELLS, SIDE // CELLS] * 2, -1)
    strength = (by_cell**2).mean(axis=(2, 4)).reshape(len(crops), -1) ** SOFTENING
    return unit(strength - strength.mean(axis=1, keepdims=True))
