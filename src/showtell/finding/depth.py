"""From the depth under a detection's mask to where the thing is, and how large, in metres."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import DepthMap
from showtell.finding.result import Result
from showtell.sources.depth_maps import DepthLike, IntrinsicsLike, with_depth

_SAMPLES, _MARGIN = 40, 10
"""Depth is sampled on a grid: so many cells across the box, and so many more on each side."""
_SIDE = _SAMPLES + 2 * _MARGIN
_EDGE = 0.25
"""The outer share of a mask's thickness, where masks and depth both go wrong."""
_RIM = 2
"""Cells at the mask's edge that stand for the outline."""
_STRAYS = 0.05
_LEAST_SHARE = 0.15
"""The share of the mask's inside that must agree on a depth."""
_NOISE = 0.02
"""A depth camera's error, as a share of the distance."""


def locate(
    result: Result,
    depth: DepthLike,
    intrinsics: IntrinsicsLike | None = None,
    depth_unit: float | None = None,
) -> Result:
    """The result with positions, for depth that comes after its picture has been searched."""
    picture = result.picture and with_depth(result.picture, depth, intrinsics, depth_unit)
    return located(replace(result, picture=picture))


def located(result: Result) -> Result:
    """With `position` and `size` on its detections, if its picture has depth."""
    if result.picture is None or (depth := result.picture.depth) is None:
        return result
    return replace(result, detections=[measured(found, depth) for found in result.detections])


def measured(found: Detection, depth: DepthMap) -> Detection:
    """The position is the box's centre, at the depth of the thing's outline.

    The surface that faces the camera would wander as the camera goes round. But a ball's outline
    is level with its middle, and so on the whole are a can's, a bowl's and a card's.
    """
    box, lens = found.box, depth.intrinsics
    if found.coasting or not box.area:
        return found
    across, down = box.width / lens.fx, box.height / lens.fy
    grid, is_seen = _samples(box, depth.metres)
    whole, inside, on_rim, around = (is_seen & part for part in _parts(found))
    passes, stands_out = _against_surroundings(grid)
    own, reach = np.where(passes, np.nan, grid), min(across, down) / 2
    raised = np.where(stands_out, own, np.nan)
    if (layer := _layer(raised[inside], grid[around], reach)) is not None:
        grid = own  # Its clear parts show what is behind it.
    elif (layer := _layer(raised[whole], grid[around], reach)) is not None:
        # A shiny thing's middle gives no depth, or that of what it mirrors, but the rest is right.
        grid, inside = own, whole
    elif (layer := _level_layer(grid[inside], grid[around], reach)) is None:
        return found
    rim = grid[on_rim]
    body = _joined(np.r_[grid[inside], rim], layer, reach=max(across, down) / 2)
    outline = rim[(body[0] <= rim) & (rim <= body[-1])]
    z = float(np.median(outline if outline.size >= _LEAST_SHARE * rim.size > 0 else body))
    thickness = 2 * max(0.0, z - float(np.quantile(body, _STRAYS)))
    # Intrinsics count from the middle of the first pixel, and boxes from its corner.
    u, v = box.centre[0] - 0.5, box.centre[1] - 0.5
    position = (u - lens.cx) / lens.fx * z, (v - lens.cy) / lens.fy * z, z
    return replace(found, position=position, size=(across * z, down * z, thickness))


def _samples(box: Box, metres: Array) -> tuple[Array, Array]:
    """The depths on the grid, with NaN for holes, and which of its cells are in the picture."""
    steps = (np.arange(_SIDE) + 0.5 - _MARGIN) / _SAMPLES
    columns = np.floor(box.x0 + steps * box.width).astype(int)
    rows = np.floor(box.y0 + steps * box.height).astype(int)
    height, width = metres.shape
    grid = metres[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    is_seen = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))
    return np.where(is_seen, grid, np.nan), is_seen


def _parts(found: Detection) -> tuple[Array, Array, Array, Array]:
    """The cells in the mask, well inside it, on its rim, and round the box."""
    on_grid = Box(_MARGIN, _MARGIN, _MARGIN + _SAMPLES, _MARGIN + _SAMPLES)
    mask = replace(found, box=on_grid).mask_in((_SIDE, _SIDE))
    inwards = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    around = ~Detection("", 0, on_grid).mask_in((_SIDE, _SIDE))
    return mask, inwards > _EDGE * inwards.max(), mask & (inwards <= _RIM), around


def _against_surroundings(grid: Array) -> tuple[Array, Array]:
    """The cells of a surface that passes right across the box, and those in front of both sides.

    The first are a table seen through a bottle, or an arm held across it.
    """
    (passes, stands_out), (passes_down, stands_out_down) = _along_rows(grid), _along_rows(grid.T)
    return passes | passes_down.T, stands_out | stands_out_down.T


def _along_rows(grid: Array) -> tuple[Array, Array]:
    nearness = 1 / grid  # On a plane, this changes evenly along a row.
    left, right = _medians(nearness[:, :_MARGIN]), _medians(nearness[:, -_MARGIN:])
    left, right = np.where(np.isnan(left), right, left), np.where(np.isnan(right), left, right)
    way = (np.arange(_SIDE) + 0.5 - _MARGIN / 2) / (_SIDE - _MARGIN)
    passes = np.abs(nearness - (left + way * (right - left))) <= _NOISE * nearness
    return passes, nearness > (1 + _NOISE) * np.maximum(left, right)


def _medians(rows: Array) -> Array:
    """A column of them. NumPy's `nanmedian` is far slower, and warns of a row of holes."""
    known = np.count_nonzero(~np.isnan(rows), axis=1, keepdims=True)
    return np.take_along_axis(np.sort(rows, axis=1), known // 2, axis=1)


def _layer(inside: Array, around: Array, reach: float) -> float | None:
    """The depth of the thing's own surface: the layer that is most inside and least round it.

    A wall seen past the thing, and a hand in front of it, both go on outside its box.

    Args:
        reach: half a layer's thickness, as a share of its distance.
    """
    known = inside[~np.isnan(inside)]
    if not known.size:
        return None
    leads = {
        z: _lead(_is_near(inside, z, reach), _is_near(around, z, reach))
        for z in np.quantile(known, np.linspace(0.05, 0.95, 10), method="nearest").tolist()
        if _is_near(inside, z, reach).mean() >= _LEAST_SHARE
    }
    if not leads:
        return None
    best = max(leads, key=leads.__getitem__)
    return float(np.quantile(known[_is_near(known, best, reach)], 0.5, method="nearest"))


def _level_layer(inside: Array, around: Array, reach: float) -> float | None:
    """That of a thing which does not stand out, such as a picture on a wall."""
    if (z := _layer(inside, around, reach)) is None:
        return None
    # Glass leaves a hole of its own shape, and what is measured is only the wall beside it.
    is_wall = _lead(_is_near(inside, z, reach), _is_near(around, z, reach)) <= 0
    return None if is_wall and _lead(np.isnan(inside), np.isnan(around)) > 0.5 else z


def _lead(inside: Array, around: Array) -> float:
    return float(inside.mean() - around.sum() / max(1, around.size))


def _joined(depths: Array, z: float, reach: float) -> Array:
    """In order, those that lead on from `z` with no jump, such as that to a wall close behind."""
    near = np.sort(depths[_is_near(depths, z, reach)])
    runs = np.split(near, np.flatnonzero(np.diff(near) > _NOISE * z) + 1)
    return next(run for run in runs if run[-1] >= z)


def _is_near(depths: Array, z: float, reach: float) -> Array:
    return np.asarray(np.abs(depths - z) <= z * max(reach, _NOISE))
