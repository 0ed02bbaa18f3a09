"""Redrawing a depth camera's picture as the colour camera beside it would see it."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from showtell.core.arrays import Array
from showtell.core.frame import Intrinsics


class Lens(NamedTuple):
    """`distortion` is OpenCV's coefficients, or empty."""

    intrinsics: Intrinsics
    size: tuple[int, int]
    distortion: tuple[float, ...] = ()


class Mounts:
    """How ROS frames are fixed to one another."""

    def __init__(self) -> None:
        self._into: dict[str, dict[str, Array]] = {}

    def add(self, parent: str, child: str, transform: Any) -> None:
        """A ``geometry_msgs`` Transform, which takes the child's points to the parent's frame."""
        from scipy.spatial.transform import Rotation

        turn, shift, matrix = transform.rotation, transform.translation, np.eye(4)
        try:
            matrix[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        except ValueError:  # All zeros, from a driver that has no calibration.
            return
        matrix[:3, 3] = shift.x, shift.y, shift.z
        self._into.setdefault(child, {})[parent] = matrix
        self._into.setdefault(parent, {})[child] = np.linalg.inv(matrix)

    def between(self, source: str, target: str) -> Array | None:
        """The 4x4 matrix that takes points from one frame to the other, if the two are joined."""
        reached, frames = {source: np.eye(4)}, [source]
        for frame in frames:
            for other, matrix in self._into.get(frame, {}).items():
                if other not in reached:
                    reached[other] = matrix @ reached[frame]
                    frames.append(other)
        return reached.get(target)


def registered(metres: Array, own: Lens, colour: Lens, motion: Array) -> Array:
    """Depth at the colour picture's size, NaN where the depth camera saw nothing.

    Args:
        metres: as the depth camera saw it, through its `own` lens.
        motion: 4x4, from the depth camera's frame to the colour camera's.
    """
    across, down = _rays(own)
    x, y, z = (
        (a * across + b * down + c) * metres + shift for a, b, c, shift in motion[:3].tolist()
    )
    fx, fy, cx, cy = colour.intrinsics
    # On a grid finer than the depth's own, a wall would show between a nearer thing's points.
    scale = min(1, own.intrinsics.fx / fx, own.intrinsics.fy / fy)
    width, height = (max(1, int(side * scale)) for side in colour.size)
    with np.errstate(all="ignore"):
        columns = (fx * x / z + cx + 0.5) * (width / colour.size[0])
        rows = (fy * y / z + cy + 0.5) * (height / colour.size[1])
    is_seen = (z > 0) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    cells = rows[is_seen].astype(int) * width + columns[is_seen].astype(int)
    nearest = np.full(height * width, np.inf, np.float32)
    np.minimum.at(nearest, cells, z[is_seen])
    nearest[np.isinf(nearest)] = np.nan
    grid = nearest.reshape(height, width)
    return cv2.resize(grid, colour.size, interpolation=cv2.INTER_NEAREST_EXACT)


@lru_cache(maxsize=2)
def _rays(lens: Lens) -> tuple[Array, Array]:
    """Each pixel's x and y at a depth of one."""
    fx, fy, cx, cy = lens.intrinsics
    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in lens.size))
    if not any(lens.distortion):
        return (columns - cx) / fx, (rows - cy) / fy
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    points = np.dstack([columns, rows]).reshape(-1, 1, 2)
    rays = cv2.undistortPoints(points, matrix, np.array(lens.distortion)).reshape(*rows.shape, 2)
    return rays[:, :, 0], rays[:, :, 1]
