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

_SAMPLES, _MARGIN = 40, 10
"""Depth is sampled on a grid: so many cells across the box, and so many more on each side."""
_RIM = 0.25
"""The outer share of a mask's thickness. Masks and depth both go wrong at edges."""
_LEAST_SHARE = 0.15
"""The share of the mask's inside that must agree on a depth."""
_NOISE = 0.02
"""A depth camera's error, as a share of the distance."""


def located(result: Result) -> Result:
    """With `position` and `size` on its detections, if its picture has depth."""
    if result.picture is None or (depth := result.picture.depth) is None:
        return result
    return replace(result, detections=[locate(found, depth) for found in result.detections])


def locate(found: Detection, depth: DepthMap) -> Detection:
    """The position is the box's centre, at the median depth of the surface that is seen."""
    box, lens = found.box, depth.intrinsics
    if found.coasting or not box.area:
        return found
    across, down = box.width / lens.fx, box.height / lens.fy
    surface = _surface(*_samples(found, depth.metres), reach=min(across, down) / 2)
    if surface is None:
        return found
    near, z, far = np.quantile(surface, [0.05, 0.5, 0.95]).tolist()
    # Intrinsics count from the middle of the first pixel, and boxes from its corner.
    u, v = box.centre[0] - 0.5, box.centre[1] - 0.5
    position = (u - lens.cx) / lens.fx * z, (v - lens.cy) / lens.fy * z, z
    return replace(found, position=position, size=(across * z, down * z, far - near))


def _samples(found: Detection, metres: Array) -> tuple[Array, Array]:
    """The depths well inside the mask, and those round the box. Holes are NaN."""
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
    in_box = Detection("", 0, on_grid).mask_in((side, side))
    return grid[is_seen & (inwards > _RIM * inwards.max())], grid[is_seen & ~in_box]


def _surface(inside: Array, around: Array, reach: float) -> Array | None:
    """The depths that are the thing's own: the layer that is most inside and least round it.

    A wall seen past the thing, and a hand in front of it, both go on outside its box.

    Args:
        reach: half a layer's thickness, as a share of its distance.
    """
    known = inside[~np.isnan(inside)]
    if not known.size:
        return None

    def is_near(depths: Array, z: float) -> Array:
        return np.asarray(np.abs(depths - z) <= z * max(reach, _NOISE))

    def lead(own: Array, others: Array) -> float:
        return float(own.mean() - others.sum() / max(1, others.size))

    leads = {
        z: lead(is_near(inside, z), is_near(around, z))
        for z in np.quantile(known, np.linspace(0.05, 0.95, 10), method="nearest").tolist()
        if is_near(inside, z).mean() >= _LEAST_SHARE
    }
    if not leads:
        return None
    best = max(leads, key=leads.__getitem__)
    # Glass leaves a hole of its own shape, and what is measured is only the wall beside it.
    if leads[best] <= 0 and lead(np.isnan(inside), np.isnan(around)) > 0.5:
        return None
    return np.asarray(known[is_near(known, float(np.median(known[is_near(known, best)])))])
