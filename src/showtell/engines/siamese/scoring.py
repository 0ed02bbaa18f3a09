"""How sure a name is.

The network says which known thing a crop is nearest to. It was never shown the rest of the world,
which lands anywhere among its features, so a name must also be borne out by the crop's colours and
edges. The paper has no such step, because it only names boxes that hold a known object.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array
from showtell.engines.siamese.crops import colours_of
from showtell.engines.siamese.network import SIDE
from showtell.vision.clustering import unit

CELLS = 4  # across and down
_DIRECTIONS = np.exp(1j * np.pi * np.arange(4) / 4)


class Looks(NamedTuple):
    """What crops look like apart from the network: (n, d) rows of length 1."""

    colours: Array
    edges: Array

    @classmethod
    def of(cls, crops: Array, softening: float) -> Looks:
        return cls(colours_of(crops), _edges_of(crops, softening))


class SiameseCues(NamedTuple):
    """A crop's distance from an object's features, and its best matches with the object's views."""

    distance: float
    colours: float
    edges: float

    @classmethod
    def of(cls, distance: float, seen: Looks, views: Looks) -> SiameseCues:
        colours, edges = views.colours @ seen.colours.T, views.edges @ seen.edges.T
        return cls(distance, float(colours.max()), float(edges.max()))

    def score(self, weights: Sequence[float]) -> float:
        return float(expit(np.dot(weights, (*self, 1))))


def _edges_of(crops: Array, softening: float) -> Array:
    """How strong the edges are in each cell and direction; all 0 for a flat crop.

    Each channel counts, and not which side of an edge is the brighter. Otherwise a thing's outline
    would turn over before a darker wall, and vanish before one as bright as the thing.
    """
    down, across = np.gradient(np.sqrt(crops, dtype=np.float32), axis=(1, 2))
    along = across[..., None] * _DIRECTIONS.real + down[..., None] * _DIRECTIONS.imag
    by_cell = (along**2).mean(axis=3).reshape(len(crops), *[CELLS, SIDE // CELLS] * 2, -1)
    strength = by_cell.mean(axis=(2, 4)).reshape(len(crops), -1) ** softening
    return unit(strength - strength.mean(axis=1, keepdims=True))
