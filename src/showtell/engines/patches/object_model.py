"""What an object looks like, as `heads.fit_object` left it."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.engines.patches.features import has_tint, unpack, untinted
from showtell.engines.patches.heads import kernel
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import FEATURES
from showtell.vision.clustering import unit
from showtell.vision.colour import vividness

SHAPE_SAY = 2.0  # beside the colours'


class Sights(NamedTuple):
    """Whole regions: (n, 768) `shapes`, and (n, signatures, bins) `colours`, zero if grey."""

    shapes: Array
    colours: Array

    def unlikeness(self, others: Sights) -> Array:
        """(n, m): 0 for the same sight, and about 0.5 for another side or a look-alike."""
        size = math.prod(self.colours.shape[1:])
        own, their = (unit(one.colours.reshape(-1, size)) for one in (self, others))
        # Half the squared distance, as for the shapes, so that it makes a valid kernel.
        colours = np.add.outer(own.any(axis=1) / 2, their.any(axis=1) / 2) - own @ their.T
        return np.asarray(SHAPE_SAY * (1 - self.shapes @ others.shapes.T) + colours)


class Exemplars:
    """Whole views: `shapes` is (n, 768), and `colours[places]` holds their two signatures."""

    def __init__(self, arrays: Arrays) -> None:
        self.shapes = unpack(arrays["shapes"])
        self.colours = unpack(arrays["colours"])
        self.places = arrays["places"]
        self._halves = unit(self.shapes.reshape(-1, 2, FEATURES))

    def likenesses(self, shape: Array) -> tuple[float, float]:
        """The cosine to the nearest view by the general features, and by the instance features."""
        halves = self._halves * unit(shape.reshape(2, FEATURES))
        kind, instance = halves.sum(axis=2).max(axis=0)
        return kind, instance

    def nearest(self, shape: Array, most: int) -> Sights:
        order = np.argsort(-(self.shapes @ shape), kind="stable")[:most]
        return Sights(self.shapes[order], self.colours[self.places[order]])


class Comparison(NamedTuple):
    """How (..., d) patches compare with one object.

    Attributes:
        response: (...), about 1 on a taught view and about 0 off the object.
        cosines: (..., n), to each of the object's own patches.
    """

    model: ObjectModel
    response: Array
    cosines: Array


class ObjectModel:
    """Reads the arrays that `fit_object` made."""

    def __init__(self, arrays: Arrays, settings: LearningSettings) -> None:
        self.settings = settings
        self._centres, self._weights = unpack(arrays["centres"]), arrays["weights"]
        self._on_count = int(arrays["on_count"])
        self.elongations = arrays["elongations"]
        self.shown = Exemplars(arrays)
        self._overall_colours = unit(np.sqrt((self.shown.colours**2).mean(axis=0)))
        self.vividness = float(vividness(self._overall_colours).min())

    def compare(self, patches: Array) -> Comparison:
        flat, shape = patches.reshape(-1, patches.shape[-1]), patches.shape[:-1]
        if has_tint(flat) and self._overall_colours.any():
            cosines, weights = flat @ self._centres.T, self._weights[0]
        else:
            cosines, weights = untinted(flat) @ self._untinted_centres.T, self._weights[1]
        response = (kernel(cosines, self.settings) @ weights).reshape(shape)
        return Comparison(self, response, cosines[:, : self._on_count].reshape(*shape, -1))

    @functools.cached_property
    def _untinted_centres(self) -> Array:
        return untinted(self._centres)

    def colour_likeness(self, colours: Array) -> float | None:
        """From 0 to 1, for a region's two signatures; None if either was only seen in grey."""
        overall, settings = self._overall_colours, self.settings
        if not (colours.any() and overall.any()):
            return None
        # The nearest view allows for sides of different colours; all views together are steadier.
        nearest = np.einsum("vsb,sb->vs", self.shown.colours, colours).max(axis=0)
        alike = (nearest + (overall * colours).sum(axis=1)) / 2
        # A half-hidden thing lacks some of its colours, but shows none that it never had.
        familiar = np.minimum(colours[0] ** 2, settings.part_shown * overall[0] ** 2).sum()
        # Either may excuse a difference. Both at once would excuse nearly any.
        return float(max((alike[0] + familiar) / 2, alike[1] - settings.other_lamp))
