"""How well each pixel is walled off from the border, and fitting a rough box to a thing by that."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.vision.regions import box_round, coverage, heaviest_blob
from showtell.vision.resize import Window

PASSES = 2  # each sweeps down, up, right and left; later ones change little


def enclosure(pictures: Array) -> Array:
    """The minimum barrier distance to the border, by raster scans (Zhang and others, 2015).

    A path's barrier is its highest value less its lowest, so gentle shading adds up to little.

    Args:
        pictures: (n, height, width, channels).

    Returns:
        (n, height, width) float32, summed over the channels.
    """
    values = np.ascontiguousarray(np.moveaxis(pictures, 0, 2), np.float32)
    highest, lowest = values.copy(), values.copy()
    barrier = np.zeros_like(values)
    barrier[1:-1, 1:-1] = np.inf
    planes = values, highest, lowest, barrier
    for _ in range(PASSES):
        for turned in (planes, [plane.swapaxes(0, 1) for plane in planes]):
            _sweep(*turned)
            _sweep(*(plane[::-1] for plane in turned))
    return np.asarray(np.moveaxis(barrier.sum(axis=3), 2, 0))


def _sweep(values: Array, highest: Array, lowest: Array, barrier: Array) -> None:
    for row in range(1, len(values) - 1):
        high = np.maximum(highest[row - 1], values[row])
        low = np.minimum(lowest[row - 1], values[row])
        better = high - low < barrier[row]
        np.copyto(highest[row], high, where=better)
        np.copyto(lowest[row], low, where=better)
        np.copyto(barrier[row], high - low, where=better)


CONTEXT = 1.8  # room for a thing's dull half, which saliency leaves out
CELLS = 40  # across and down
LIGHTNESS = 0.4  # against chroma: shading changes it, and so it parts a thing from itself
CORE = 0.7  # of the rough box: this much is mostly the thing
LEVEL = 0.5  # of the core's usual enclosure: where the thing ends


def fitted_boxes(pixels: Pixels, boxes: Sequence[Box]) -> list[Box]:
    """For each box in the picture, that of the region which is walled off from its surroundings.

    A box that holds no such region stays as it is.
    """
    if not boxes:
        return []
    height, width = pixels.shape[:2]
    windows = [
        Window(max(near.x0, 0), max(near.y0, 0), min(near.x1, width), min(near.y1, height))
        for near in (Window.round(box, CONTEXT) for box in boxes)
    ]
    cuts = [cv2.cvtColor(one.cut(pixels, CELLS, CELLS), cv2.COLOR_RGB2LAB) for one in windows]
    enclosures = enclosure(np.array(cuts) * np.array([LIGHTNESS, 1, 1], np.float32))
    fitted = []
    for box, window, enclosed in zip(boxes, windows, enclosures, strict=True):
        core = coverage(window.to_cells(box.grown(CORE), CELLS, CELLS), CELLS, CELLS)
        usual = np.median(enclosed[core > 0])
        thing = heaviest_blob(enclosed > LEVEL * usual, core)
        fitted.append(window.to_picture(box_round(thing), CELLS, CELLS) if usual else box)
    return fitted
