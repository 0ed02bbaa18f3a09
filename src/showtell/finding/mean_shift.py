"""Holding on to a thing by its colours, which a turn leaves much as they were.

Optical flow follows a surface, and so slides off a thing that turns. Mean shift over the colours
(Bradski, "Computer Vision Face Tracking for Use in a Perceptual User Interface", 1998) does not.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.vision.thumbnail import Thumbnail

_LEVELS = 8
"""Of each channel: coarse, so that a little shade leaves a colour in its bin."""
_WINDOW = 1.3
"""Times the box, so that what has slid out of it pulls it back."""
_SURROUNDINGS = 2.0
_SHIFTS = 2
_DISTINCT = 0.15
"""The least contrast in the key frame. A thing in the colours of its surroundings has less."""
_KEPT = 0.4
"""The share of its contrast that a thing keeps when it turns, and not when it is hidden or gone."""
_WHOLE = 0.6
"""The share of its first area that counts as most of a thing."""
_RESIZING = 0.3
"""The share of the way to the size that the colours suggest, per frame, since that one jitters."""


class _Blob(NamedTuple):
    """The thing's colours in and around a box, in pixels of the frame.

    Attributes:
        contrast: how much more of the box they fill than of its surroundings.
    """

    x: float
    y: float
    area: float
    contrast: float


class ColourModel:
    """The colours that set a box apart from the rest of its key frame, worked out when needed."""

    def __init__(self, box: Box, thumbnail: Thumbnail) -> None:
        self._box, self._thumbnail = box, thumbnail

    def place(self, near: Box, thumbnail: Thumbnail, *, whole: bool) -> Box | None:
        """The box, put back on the thing; None if its colours cannot vouch for it there.

        Args:
            whole: most of it must show, so that the box does not cling to an uncovered part.
        """
        first = self._first
        if first is None or first.contrast < _DISTINCT:
            return None
        box = near
        for _ in range(_SHIFTS):
            if (blob := self._blob(box, thumbnail)) is None:
                return None
            scale = near.width / self._box.width
            scale += _RESIZING * (math.sqrt(blob.area / first.area) - scale)
            across, down = blob.x - scale * first.x, blob.y - scale * first.y
            box = self._box.scaled(scale, scale).moved(across, down)
        if blob is None or (whole and blob.area < _WHOLE * first.area):
            return None
        return box if blob.contrast >= _KEPT * first.contrast else None

    @cached_property
    def _first(self) -> _Blob | None:
        return self._blob(self._box, self._thumbnail)

    @cached_property
    def _weights(self) -> Array:
        """For each colour, from 0 if it is as common outside the box to 1 if it is only inside."""
        inside, around, everywhere = (
            np.bincount(_colours(box, self._thumbnail).ravel(), minlength=_LEVELS**3)
            for box in (self._box, self._box.grown(_SURROUNDINGS), Box(0, 0, *self._thumbnail.size))
        )
        own, near, far = (
            counts / max(1, counts.sum())
            for counts in (inside, around - inside, everywhere - inside)
        )
        other = np.maximum(near, far)
        return np.asarray(np.maximum(own - other, 0) / np.maximum(own + other, 1e-9))

    def _blob(self, box: Box, thumbnail: Thumbnail) -> _Blob | None:
        inside, window, around = (
            self._weights[_colours(box.grown(times), thumbnail)]
            for times in (1, _WINDOW, _SURROUNDINGS)
        )
        if not inside.any():
            return None
        outside = (around.sum() - inside.sum()) / max(1, around.size - inside.size)
        rows, columns = _span(box.grown(_WINDOW), thumbnail)
        mass, (across, down) = window.sum(), _pixel(thumbnail)
        x = window.sum(axis=0) @ np.arange(columns.start + 0.5, columns.stop) / mass * across
        y = window.sum(axis=1) @ np.arange(rows.start + 0.5, rows.stop) / mass * down
        return _Blob(*map(float, (x, y, mass * across * down, inside.mean() - outside)))


def _pixel(thumbnail: Thumbnail) -> tuple[float, float]:
    """The width and height, in the frame, of one blurred pixel."""
    height, width = thumbnail.blurred.shape[:2]
    return thumbnail.size[0] / width, thumbnail.size[1] / height


def _span(box: Box, thumbnail: Thumbnail) -> tuple[slice, slice]:
    across, down = _pixel(thumbnail)
    x0, y0, x1, y1 = map(round, box.clipped(*thumbnail.size).scaled(1 / across, 1 / down))
    return slice(y0, y1), slice(x0, x1)


def _colours(box: Box, thumbnail: Thumbnail) -> Array:
    """The bin of each blurred pixel in the box."""
    levels = thumbnail.blurred[_span(box, thumbnail)] // (256 // _LEVELS)
    return np.asarray(levels @ (_LEVELS**2, _LEVELS, 1))
