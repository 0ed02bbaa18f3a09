"""The one box type."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple


class Box(NamedTuple):
    """``x0, y0, x1, y1`` in pixels of the upright, full-size picture, origin top left.

    Edges lie between pixels, so a box round a whole 640x480 picture is ``0, 0, 640, 480``.

    Example:
        >>> Box(0, 0, 10, 10).iou(Box(0, 0, 10, 5))
        0.5
    """

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return max(0.0, self.x1 - self.x0)

    @property
    def height(self) -> float:
        return max(0.0, self.y1 - self.y0)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def intersection(self, other: Box) -> Box:
        """The part inside both; its area is 0 when they are apart."""
        return Box(
            max(self.x0, other.x0),
            max(self.y0, other.y0),
            min(self.x1, other.x1),
            min(self.y1, other.y1),
        )

    def iou(self, other: Box) -> float:
        """Intersection over union, from 0 (apart) to 1 (the same)."""
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def share_inside(self, other: Box) -> float:
        """How much of this box lies in the other, from 0 to 1."""
        return self.intersection(other).area / self.area if self.area else 0.0

    def nesting(self, other: Box) -> float:
        """How much of the smaller box lies in the larger, from 0 to 1."""
        return max(self.share_inside(other), other.share_inside(self))

    def is_mostly_in(self, others: Sequence[Box]) -> bool:
        """Whether they cover more than half of it between them."""
        parts = [part for other in others if (part := self.intersection(other)).area]
        across, down = (
            pairwise(sorted({edge for part in parts for edge in part[axis::2]})) for axis in (0, 1)
        )
        cells = (Box(x0, y0, x1, y1) for (x0, x1), (y0, y1) in product(across, down))
        covered = sum(one.area for one in cells if any(part.holds(one.centre) for part in parts))
        return covered > self.area / 2

    def union(self, *others: Box) -> Box:
        """The smallest box round this and those."""
        x0, y0, x1, y1 = zip(self, *others, strict=True)
        return Box(min(x0), min(y0), max(x1), max(y1))

    def holds(self, point: tuple[float, float]) -> bool:
        return self.x0 <= point[0] <= self.x1 and self.y0 <= point[1] <= self.y1

    def moved(self, across: float, down: float) -> Box:
        return Box(self.x0 + across, self.y0 + down, self.x1 + across, self.y1 + down)

    def clipped(self, width: float, height: float) -> Box:
        """The part inside a picture of that size."""
        return self.intersection(Box(0, 0, width, height))

    def scaled(self, across: float, down: float) -> Box:
        """The same box in a picture resized by these factors."""
        return Box(self.x0 * across, self.y0 * down, self.x1 * across, self.y1 * down)

    def padded(self, margin: float) -> Box:
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def grown(self, factor: float) -> Box:
        """A box with the same centre, `factor` times as wide and as high."""
        x, y = self.centre
        half_width, half_height = self.width * factor / 2, self.height * factor / 2
        return Box(x - half_width, y - half_height, x + half_width, y + half_height)
