"""Masks, boxes and blobs on a grid of pixels or patches."""

from __future__ import annotations

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box


def box_round(mask: Mask) -> Box:
    """The tightest box, in cells of the mask. An empty mask gives an empty box."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return Box(x, y, x + width, y + height)


def coverage(box: Box, rows: int, columns: int) -> Array:
    """(rows, columns): the share of each cell that a box, given in cells, covers."""

    def along(start: float, end: float, cells: int) -> Array:
        edges = np.arange(cells, dtype=np.float32)
        return np.asarray(np.clip(np.minimum(end, edges + 1) - np.maximum(start, edges), 0, 1))

    return np.outer(along(box.y0, box.y1, rows), along(box.x0, box.x1, columns))


def blobs(mask: Mask) -> list[Mask]:
    """The parts of the mask that touch at a side or a corner, one mask each."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=8)
    return [labels == label for label in range(1, count)]


def heaviest_blob(mask: Mask, weight: Array) -> Mask:
    """The blob that holds the most weight; empty if the mask is."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=8)
    if count <= 2:
        return mask
    return np.asarray(labels == 1 + np.bincount(labels.ravel(), weight.ravel())[1:].argmax())


def dilated(mask: Mask, cells: int = 1) -> Mask:
    square = np.ones((2 * cells + 1, 2 * cells + 1), np.uint8)
    return cv2.dilate(mask.astype(np.uint8), square) > 0


def rim(rows: int, columns: int) -> Mask:
    """The outermost cells of a grid."""
    mask = np.ones((rows, columns), bool)
    mask[1:-1, 1:-1] = False
    return mask


def grid_neighbours(rows: int, columns: int) -> Array:
    """(n, 2): each pair of cells that share a side, numbered row by row."""
    places = np.arange(rows * columns).reshape(rows, columns)
    across, down = (places[:, :-1], places[:, 1:]), (places[:-1], places[1:])
    return np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in (across, down)])
