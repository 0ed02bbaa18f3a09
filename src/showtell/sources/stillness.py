"""Whether a stream's picture has changed, told from its planes before any conversion to RGB."""

from __future__ import annotations

import cv2
import numpy as np
from av.video.frame import VideoFrame

from showtell.core.arrays import Array
from showtell.vision.resize import resize

_LONGEST_SIDE = 256
"""As fine as the picture in which a tracker looks for change."""
_NOISE = 7
"""Levels of one plane: less than the least change that a tracker heeds."""
_PLANAR = frozenset(
    f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)
) | {"gray"}
"""What cameras send. A picture in any other format counts as changed."""


class Stillness:
    """Each picture is compared with the first that looked like it, so a slow creep adds up."""

    def __init__(self) -> None:
        self._scene = object()
        self._layout: object = None
        self._planes: list[Array] = []

    def scene(self, decoded: VideoFrame) -> object:
        """The same object for as long as nothing changes."""
        if decoded.format.name not in _PLANAR:
            return object()
        layout = decoded.format.name, decoded.width, decoded.height, decoded.rotation
        planes = [
            _reduced(np.asarray(memoryview(plane)).reshape(plane.height, -1)[:, : plane.width])
            for plane in decoded.planes
        ]
        if layout != self._layout or any(
            cv2.norm(now, then, cv2.NORM_INF) > _NOISE
            for now, then in zip(planes, self._planes, strict=True)
        ):
            self._scene, self._layout = object(), layout
            self._planes = [plane.copy() for plane in planes]
        return self._scene


def _reduced(plane: Array) -> Array:
    while max(plane.shape) > _LONGEST_SIDE and min(plane.shape) > 1:
        rows, columns = plane.shape[0] // 2, plane.shape[1] // 2
        plane = resize(plane[: 2 * rows, : 2 * columns], columns, rows)
    return plane
