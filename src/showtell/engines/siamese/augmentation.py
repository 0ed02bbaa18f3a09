"""The paper's six augmentations. It names them (section III) but gives no ranges."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.siamese.crops import PATCH, sample
from showtell.engines.siamese.network import SIDE
from showtell.engines.siamese.settings import SiameseSettings


class Warp(NamedTuple):
    """One draw of the six. The defaults change nothing."""

    rotation: float = 0.0
    across: float = 0.0
    down: float = 0.0
    shear: float = 0.0
    zoom: float = 1.0
    flip: bool = False

    @classmethod
    def drawn(cls, random: np.random.Generator, settings: SiameseSettings) -> Warp:
        rotation, across, down, shear, zoom, flip = random.uniform(-1, 1, 6).tolist()
        shift = across * settings.translation, down * settings.translation
        rotation, shear = rotation * settings.rotation, shear * settings.shear
        return cls(rotation, *shift, shear, settings.zoom**zoom, flip > 0)

    def crop(self, patch: Array) -> Array:
        """The (32, 32, 3) middle of a patch, warped."""
        cos, sin = np.cos(self.rotation), np.sin(self.rotation)
        slanted = np.array([[-1 if self.flip else 1, self.shear], [0, 1]])
        linear = np.array([[cos, -sin], [sin, cos]]) @ slanted / self.zoom
        middle = (PATCH - 1) / 2 - SIDE * np.array([self.across, self.down])
        origin = middle - linear.sum(axis=1) * (SIDE - 1) / 2
        return sample(patch, np.column_stack([linear, origin]), SIDE)


def augment(patches: Array, random: np.random.Generator, settings: SiameseSettings) -> Array:
    """(n, 32, 32, 3) uint8 crops, each warped in its own way."""
    return np.array([Warp.drawn(random, settings).crop(patch) for patch in patches])


def relight(crops: Array, random: np.random.Generator, stops: float) -> Array:
    """Not in the paper: each crop up to so many stops brighter or darker, and faintly tinted."""
    exposure = random.uniform(-stops, stops, (len(crops), 1, 1, 1))
    tint = random.uniform(-stops, stops, (len(crops), 1, 1, 3)) / 5
    return np.asarray(np.minimum(crops * np.exp2(exposure + tint, dtype=np.float32), 255), np.uint8)
