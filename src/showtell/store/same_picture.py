"""Knowing one photo at two sizes: a lesson stores it smaller than a correction or import does."""

from __future__ import annotations

import io
from functools import cache
from sqlite3 import Connection

import numpy as np
from PIL import Image, ImageChops, ImageFilter

_GLANCE_SIDE = 16
"""Enough to rule out nearly every other photo, at an eighth of the decoding's size."""
_SIDE = 640
"""Enough to tell look-alikes that were photographed in one place, from a tripod."""
_NOISE = 24
"""Levels by which resampling and JPEG can change a pixel."""


class StoredPictures:
    """Compares the frames of one reading of the memory, each given by its hash."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._glance = cache(lambda image: self._reduced(image, _GLANCE_SIDE))
        self._size = cache(lambda image: self._open(image).size)
        self.are_one = cache(self._are_one)

    def _are_one(self, one: str, other: str) -> bool:
        if one == other:
            return True
        try:
            if self._size(one) == self._size(other):  # The same pixels would have the same hash.
                return False
            difference = ImageChops.difference(self._glance(one), self._glance(other))
            if np.asarray(difference).max() > _NOISE:
                return False
            first, second = self._reduced(one, _SIDE), self._reduced(other, _SIDE)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            return False  # Whatever needs its pixels will report the damage.
        return _lies_within(first, second) and _lies_within(second, first)

    def _open(self, image: str) -> Image.Image:
        query = "SELECT CAST(data AS BLOB) FROM images WHERE hash = ?"
        (data,) = self._connection.execute(query, (image,)).fetchone() or (b"",)
        return Image.open(io.BytesIO(data), formats=["JPEG"])

    def _reduced(self, image: str, side: int) -> Image.Image:
        picture = self._open(image)
        drafted = picture.draft(None, (4 * side, 4 * side))  # Any smaller, it would blur.
        whole = drafted[1] if drafted else None
        return picture.convert("RGB").resize((side, side), Image.Resampling.BILINEAR, whole)


def _lies_within(one: Image.Image, other: Image.Image) -> bool:
    """Each pixel is in the range of the other's nearby ones, since resampling shifts edges."""
    pixels = np.asarray(one, np.int16)
    low, high = other.filter(ImageFilter.MinFilter(3)), other.filter(ImageFilter.MaxFilter(3))
    return bool(np.maximum(np.asarray(low) - pixels, pixels - np.asarray(high)).max() <= _NOISE)
