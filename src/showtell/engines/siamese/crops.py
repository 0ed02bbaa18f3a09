"""From boxes to the network's input. A box is stretched to a square, whatever its shape."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.engines.siamese.network import SIDE
from showtell.vision.colour import colour_signature

RIM = 6  # pixels round a crop, so that augmenting it brings real surroundings into view
PATCH = SIDE + 2 * RIM

MIDDLE = np.hypot(*np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2) < 0.33 * SIDE


class Cutter:
    """Cuts boxes, given in its pixels and grown `context` times, out of one picture."""

    def __init__(self, pixels: Pixels, context: float) -> None:
        self._pyramid, self._context = [pixels], context
        while min(self._pyramid[-1].shape[:2]) >= SIDE:
            self._pyramid.append(cv2.pyrDown(self._pyramid[-1]))

    def crops(self, boxes: Sequence[Box]) -> Array:
        """(n, 32, 32, 3) uint8."""
        return self._cut(boxes, SIDE)

    def patches(self, boxes: Sequence[Box]) -> Array:
        """(n, `PATCH`, `PATCH`, 3) uint8: the crops with their rims, for training."""
        return self._cut(boxes, PATCH)

    def _cut(self, boxes: Sequence[Box], side: int) -> Array:
        cuts = np.empty((len(boxes), side, side, 3), np.uint8)
        for cut, box in zip(cuts, boxes, strict=True):
            across, down = box.width * self._context / SIDE, box.height * self._context / SIDE
            level = min(round(math.log2(max(across * down, 1)) / 2), len(self._pyramid) - 1)
            x, y = box.centre
            to_picture = [
                [across, 0, x - 0.5 - across * (side - 1) / 2],
                [0, down, y - 0.5 - down * (side - 1) / 2],
            ]
            cut[:] = sample(self._pyramid[level], np.array(to_picture) / 2**level, side)
        return cuts


def sample(picture: Array, to_picture: Array, side: int) -> Array:
    """A square whose pixels come from where a (2, 3) affine map sends them."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_picture, (side, side), None, flags, cv2.BORDER_REPLICATE)


def without_rims(patches: Array) -> Array:
    return patches[:, RIM:-RIM, RIM:-RIM]


def colours_of(crops: Array) -> Array:
    """(n, d) `colour_signature` of the middle of each crop, where the thing is."""
    return np.array([colour_signature(crop[MIDDLE]) for crop in crops], np.float32)
