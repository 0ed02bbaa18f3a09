"""What everyday pictures look like to the backbone. Fitted by ``scripts/fit_priors.py``."""

from __future__ import annotations

import functools
import io
import zlib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array
from showtell.vision.clustering import unit

FILE_NAME = "priors.npz"


@dataclass(frozen=True, eq=False)
class Priors:
    """Statistics of patch features, all float32.

    Attributes:
        probe: (385,) weights, then the bias, of a logistic "this patch is a person".
        thing_probe: the same, of "this patch is on a thing that is being shown".
        everyday: cluster centres of all patches, as (n, 384) instance features and their tints:
            a background that every object has.
    """

    probe: Array
    thing_probe: Array
    everyday: tuple[Array, Array]
    digest: int

    def person(self, patches: Array) -> Array:
        """For (..., 384) patches, the probability of skin, hair or worn clothes."""
        return np.asarray(expit(patches @ self.probe[:-1] + self.probe[-1]))

    def thing(self, patches: Array) -> Array:
        """For (..., 384) patches, the probability of a thing rather than of its surroundings."""
        return np.asarray(expit(patches @ self.thing_probe[:-1] + self.thing_probe[-1]))


@functools.cache
def load_priors() -> Priors:
    content = (files(__package__) / FILE_NAME).read_bytes()
    with np.load(io.BytesIO(content)) as saved:
        patches, tints = (saved[name].astype(np.float32) for name in ("patches", "tints"))
        return Priors(
            saved["probe"], saved["thing_probe"], (unit(patches), unit(tints)), zlib.crc32(content)
        )
