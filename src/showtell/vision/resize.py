"""Resizing pictures, frames and masks, and cutting windows out of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.frame import Frame


def resize(picture: Array, width: int, height: int) -> Array:
    """Average when shrinking, so that fine print does not alias; interpolate when enlarging."""
    if picture.shape[:2] == (height, width):
        return picture
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, (width, height), interpolation=method)


def halved_to(picture: Array, width: int, height: int) -> Array:
    """As `resize`, in halves as far as they go: OpenCV averages those three times as quickly."""
    while picture.shape[1] >= 4 * width and picture.shape[0] >= 4 * height:
        rows, columns = picture.shape[:2]
        if rows % 2 or columns % 2:
            break
        picture = resize(picture, columns // 2, rows // 2)
    return resize(picture, width, height)


def resize_mask(mask: Mask, width: int, height: int) -> Mask:
    return resize(mask.astype(np.uint8) * 255, width, height) > 127


def shrink(frame: Frame, longest_side: int) -> Frame:
    """The frame with no side of its pixels over the limit. Its `size`, and so its boxes, stay."""
    height, width = frame.pixels.shape[:2]
    factor = longest_side / max(height, width)
    if factor >= 1:
        return frame
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return replace(frame, pixels=resize(frame.pixels, *size))


PADDING = (124, 116, 104)  # the mean colour of photographs, which networks read as nothing


@dataclass(frozen=True)
class Window:
    """Whole pixels of a picture. It may reach past the edges, where `cut` pads it."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def round(cls, box: Box, context: float) -> Window:
        """The box with an even margin: a square box grows `context` times."""
        margin = (context - 1) / 2 * math.sqrt(max(box.area, 1))
        return cls(
            math.floor(box.x0 - margin),
            math.floor(box.y0 - margin),
            math.ceil(box.x1 + margin),
            math.ceil(box.y1 + margin),
        )

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    def within(self, width: int, height: int) -> Window:
        return Window(max(self.x0, 0), max(self.y0, 0), min(self.x1, width), min(self.y1, height))

    def cut(self, picture: Array, width: int, height: int) -> Array:
        """The window's content at that size. Padding is grey in a picture, 0 in a map."""
        inside = picture[max(self.y0, 0) : max(self.y1, 0), max(self.x0, 0) : max(self.x1, 0)]
        top, left = max(-self.y0, 0), max(-self.x0, 0)
        bottom, right = self.height - inside.shape[0] - top, self.width - inside.shape[1] - left
        colour = PADDING if picture.ndim == 3 else (0,)
        padded = cv2.copyMakeBorder(
            inside, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour
        )
        return resize(padded, width, height)

    def paste(self, cut: Array, width: int, height: int) -> Array:
        """The inverse of `cut` for a map: as large as the picture, and 0 outside the window."""
        whole = Window(-self.x0, -self.y0, width - self.x0, height - self.y0)
        return whole.cut(resize(cut, self.width, self.height), width, height)

    def to_cells(self, box: Box, rows: int, columns: int) -> Box:
        """Where a box of the picture lies on a grid laid over the window."""
        return box.moved(-self.x0, -self.y0).scaled(columns / self.width, rows / self.height)

    def to_picture(self, box: Box, rows: int, columns: int) -> Box:
        """The inverse of `to_cells`."""
        return box.scaled(self.width / columns, self.height / rows).moved(self.x0, self.y0)
