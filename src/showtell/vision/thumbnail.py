"""A small copy of a frame, and the cheap comparisons that are made on it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.vision.resize import halved_to, resize

_LONGEST_SIDE = 480
"""Keys that are 60 pixels wide in 1080p still fill one window of the optical flow."""
LOOK_SIDE = 16
"""Coarse, so that a turn or a pixel of drift leaves a thing's look nearly as it was."""
NOISE = 12
"""Levels by which sensor noise and compression change a blurred pixel of a still scene."""
_FEWEST_CHANGED = 6
_SPILL = 2
"""Pixels of a thumbnail by which compression smears a change past its edge."""
_CUT_DIFFERENCE = 16
_CUT_LIKENESS = 0.6
"""A cut changes both the levels and the layout; a lamp or a pan changes mostly one of them."""
_FLAT = 3.0
"""Levels of contrast that mean nothing: two blank looks are alike, whatever their noise."""


class Thumbnail:
    """Boxes given to it, and taken from it, are in pixels of the full-size frame.

    What lies in an `ignored` box is blanked, so that nothing there moves, changes or cuts.

    Attributes:
        follows_gap: nothing was seen for a while before it.
    """

    def __init__(
        self, frame: Frame, ignored: Sequence[Box] = (), follows_gap: bool = False
    ) -> None:
        height, width = frame.pixels.shape[:2]
        step = math.ceil(max(height, width) / _LONGEST_SIDE)  # A whole step is resized fastest.
        width, height = max(1, width // step), max(1, height // step)
        # A copy, for the caller may fill the same array with its next frame.
        self._colour: Pixels = halved_to(frame.pixels, width, height).copy()
        for box in ignored:
            self._colour[cells_of(box, frame.size, self._colour, _SPILL)] = 0
        self.blurred = cv2.blur(
            resize(self._colour, max(1, width // 2), max(1, height // 2)), (3, 3)
        )
        self.grey: Array = cv2.cvtColor(self._colour, cv2.COLOR_RGB2GRAY)
        self.size, self.time, self.follows_gap = frame.size, frame.time, follows_gap
        self.scale = np.array([width / frame.size[0], height / frame.size[1]])

    def differs_from(self, other: Thumbnail) -> bool:
        """Whether anything has moved or changed, however small."""
        changed = cv2.absdiff(self.blurred, other.blurred) > NOISE
        return bool(np.count_nonzero(changed) >= _FEWEST_CHANGED)

    def is_cut_from(self, other: Thumbnail) -> bool:
        """Whether nothing can be followed from the other to this one."""
        if (self.size, self.grey.shape) != (other.size, other.grey.shape):
            return True
        difference = cv2.norm(self.blurred, other.blurred, cv2.NORM_L1) / self.blurred.size
        if difference < _CUT_DIFFERENCE:
            return False
        whole = Box(0, 0, *self.size)
        return correlation(self.template(whole), other.template(whole)) < _CUT_LIKENESS

    def template(self, box: Box) -> Array:
        """What the box holds, for `correlation`."""
        return template_of(self.look(box))

    def look(self, box: Box) -> Pixels:
        """What the box holds, as a square of `LOOK_SIDE` cells."""
        across, down = self.scale.tolist()
        size = max(2, round(box.width * across)), max(2, round(box.height * down))
        (x, y), (height, width) = box.centre, self.grey.shape
        centre = min(max(x * across - 0.5, 0), width - 1), min(max(y * down - 0.5, 0), height - 1)
        crop = cv2.getRectSubPix(self._colour, size, centre)
        return resize(crop, LOOK_SIDE, LOOK_SIDE)


def cells_of(box: Box, size: tuple[int, int], small: Array, more: int = 0) -> tuple[slice, slice]:
    """The rows and columns that a box touches in a small copy of a picture of that size."""
    x0, y0, x1, y1 = box.scaled(small.shape[1] / size[0], small.shape[0] / size[1])
    rows, columns = (
        slice(max(0, math.floor(low + 1e-6) - more), max(0, math.ceil(high - 1e-6) + more))
        for low, high in ((y0, y1), (x0, x1))
    )
    return rows, columns


def template_of(look: Pixels) -> Array:
    """Its colours, less their mean brightness."""
    template: Array = look.astype(np.float32).ravel()
    template -= template.sum() / template.size
    return template


def correlation(one: Array, other: Array) -> float:
    """The correlation of two looks: 1 for the same thing, near 0 for unrelated ones."""
    floor = _FLAT**2 * one.size
    return float((one @ other + floor) / math.sqrt((one @ one + floor) * (other @ other + floor)))
