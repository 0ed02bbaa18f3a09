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
_EDGE = 0.25
"""The outer share of a mask's thickness, where masks and depth both go wrong."""
_RIM = 2
"""Cells at the mask's edge that stand for the outline."""
_STRAYS = 0.05
_LEAST_SHARE = 0.15
"""The share of the mask's inside that must agree on a depth."""
_NOISE = 0.02
"""A depth camera's error, as a share of the distance."""


def locate(result: Result, depth: DepthLike, intrinsics: IntrinsicsLike) -> Result:
    """The result with positions, for depth that comes after its picture has been searched."""
    picture = result.picture and with_depth(result.picture, depth, intrinsics)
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
    inside, rim, around = _samples(found, depth.metres)
    layer = _layer(inside, around, reach=min(across, down) / 2)
    if layer is None:
        return found
    body = _joined(np.r_[inside, rim], layer, reach=max(across, down) / 2)
    outline = rim[(body[0] <= rim) & (rim <= body[-1])]
    z = float(np.median(outline if outline.size >= _LEAST_SHARE * rim.size > 0 else body))
    thickness = 2 * max(0.0, z - float(np.quantile(body, _STRAYS)))
    # Intrinsics count from the middle of the first pixel, and boxes from its corner.
    u, v = box.centre[0] - 0.5, box.centre[1] - 0.5
    position = (u - lens.cx) / lens.fx * z, (v - lens.cy) / lens.fy * z, z
    return replace(found, position=position, size=(across * z, down * z, thickness))


def _samples(found: Detection, metres: Array) -> tuple[Array, Array, Array]:
    """The depths well inside the mask, on its rim, and round the box. Holes are NaN."""
    side, box = _SAMPLES + 2 * _MARGIN, found.box
    steps = (np.arange(side) + 0.5 - _MARGIN) / _SAMPLES
    columns = np.floor(box.x0 + steps * box.width).astype(int)
    rows = np.floor(box.y0 + steps * box.height).astype(int)
    height, width = metres.shape
    grid = metres[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    is_seen = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))

    on_grid = Box(_MARGIN, _MARGIN, _MARGIN + _SAMPLES, _MARGIN + _SAMPLES)
    mask = replace(found, box=on_grid).mask_in((side, side))
    inwards = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    inside, rim = inwards > _EDGE * inwards.max(), mask & (inwards <= _RIM)
    around = ~Detection("", 0, on_grid).mask_in((side, side))
    return grid[is_seen & inside], grid[is_seen & rim], grid[is_seen & around]


def _layer(inside: Array, around: Array, reach: float) -> float | None:
    """The depth of the thing's own surface: the layer that is most inside and least round it.

    A wall seen past the thing, and a hand in front of it, both go on outside its box.

    Args:
        reach: half a layer's thickness, as a share of its distance.
    """
    known = inside[~np.isnan(inside)]
    if not known.size:
        return None

    def lead(own: Array, others: Array) -> float:
        return float(own.mean() - others.sum() / max(1, others.size))

    leads = {
        z: lead(_is_near(inside, z, reach), _is_near(around, z, reach))
        for z in np.quantile(known, np.linspace(0.05, 0.95, 10), method="nearest").tolist()
        if _is_near(inside, z, reach).mean() >= _LEAST_SHARE
    }
    if not leads:
        return None
    best = max(leads, key=leads.__getitem__)
    # Glass leaves a hole of its own shape, and what is measured is only the wall beside it.
    if leads[best] <= 0 and lead(np.isnan(inside), np.isnan(around)) > 0.5:
        return None
    return float(np.quantile(known[_is_near(known, best, reach)], 0.5, method="nearest"))


def _joined(depths: Array, z: float, reach: float) -> Array:
    """In order, those that lead on from `z` with no jump, such as that to a wall close behind."""
    near = np.sort(depths[_is_near(depths, z, reach)])
    runs = np.split(near, np.flatnonzero(np.diff(near) > _NOISE * z) + 1)
    return next(run for run in runs if run[-1] >= z)


def _is_near(depths: Array, z: float, reach: float) -> Array:
    return np.asarray(np.abs(depths - z) <= z * max(reach, _NOISE))
