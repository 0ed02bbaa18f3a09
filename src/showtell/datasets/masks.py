"""COCO's ``segmentation``, as polygons or run lengths, to a mask and back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.datasets.label_files import numbers
from showtell.sources.limits import MOST_PICTURE_PIXELS
from showtell.sources.pictures import SIDEWAYS, TO_UPRIGHT
from showtell.vision.regions import box_round
from showtell.vision.resize import resize_mask

_FRACTION_BITS = 4
_FINE_SIDE = 2048
"""OpenCV fills every pixel that an edge touches, so small pictures are drawn this large first."""
_ONLY_A_BOX = 0.99
"""Many tools write a box out as a polygon, which says nothing of the thing's shape."""
_LONGEST_COUNT_BITS = 35


class BoxedRuns(NamedTuple):
    """CVAT's own form of a mask: along each row of its box, starting with a run of background."""

    box: Box
    counts: list[str]


@dataclass(frozen=True)
class Outline:
    """A segmentation as the file gave it. It is drawn only when its picture is read.

    Attributes:
        drawn_on: the width and height to which a polygon's numbers refer.
        orientation: the EXIF turn that is still to be applied to it.
    """

    segmentation: object
    drawn_on: tuple[float, ...] = (1, 1)
    orientation: int = 1

    def mask(self, width: int, height: int) -> Mask | None:
        """At that size; None if it is only a box. Raises `InputError` if it makes no sense."""
        if self.orientation in SIDEWAYS:
            width, height = height, width
        if isinstance(self.segmentation, dict):
            mask = _from_runs(self.segmentation, width, height)
        elif isinstance(self.segmentation, BoxedRuns):
            mask = _from_boxed_runs(self.segmentation, self.drawn_on, width, height)
        else:
            mask = _from_polygons(self.segmentation, self.drawn_on, width, height)
            if mask.any() and mask.sum() >= _ONLY_A_BOX * box_round(mask).area:
                return None
        if self.orientation in TO_UPRIGHT:
            mask = np.array(Image.fromarray(mask).transpose(TO_UPRIGHT[self.orientation]))
        return mask


def round_corners(corners: list[float]) -> Box:
    """The box round a polygon's ``[x, y, x, y, ...]``."""
    xs, ys = corners[::2], corners[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys)) if ys else Box(0, 0, 0, 0)


def run_lengths(mask: Mask) -> dict[str, list[int]]:
    """COCO's uncompressed form: down each column in turn, starting with a run of background.

    Example:
        >>> run_lengths(np.array([[True, False], [True, True]]))
        {'size': [2, 2], 'counts': [0, 2, 1, 1]}
    """
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    counts = np.diff(changes, prepend=0, append=mask.size)
    return {"size": list(mask.shape), "counts": counts.tolist()}


def _from_polygons(polygons: object, drawn_on: tuple[float, ...], width: int, height: int) -> Mask:
    if not isinstance(polygons, list) or not all(isinstance(one, list) for one in polygons):
        raise InputError("it is not a list of polygons.")
    fine = max(1, _FINE_SIDE // max(width, height))
    mask = np.zeros((height * fine, width * fine), np.uint8)
    for polygon in polygons:
        if len(polygon) % 2:
            raise InputError("a corner lacks its y.")
        if len(polygon) >= 6:
            corners = np.reshape(numbers(polygon, "a polygon"), (-1, 2))
            shares = corners.clip(np.negative(drawn_on), np.multiply(drawn_on, 2)) / drawn_on
            # OpenCV counts from the centres of pixels, and COCO from their edges.
            points = (shares * mask.shape[::-1] - 0.5) * 2**_FRACTION_BITS
            cv2.fillPoly(mask, [points.round().astype(np.int32)], (1,), shift=_FRACTION_BITS)
    return resize_mask(mask > 0, width, height)


def _from_runs(runs: dict[str, Any], width: int, height: int) -> Mask:
    size, counts = runs.get("size"), runs.get("counts")
    if isinstance(counts, str):
        counts = _uncompressed(counts)
    if not isinstance(size, list) or len(size) != 2 or not isinstance(counts, list):
        raise InputError("it lacks a size or counts.")
    rows, columns = map(int, numbers(size, "its size"))
    lengths = numbers(counts, "its counts")
    is_sound = min(rows, columns) > 0 and rows * columns <= MOST_PICTURE_PIXELS
    if not is_sound or sum(lengths) != rows * columns or min(lengths) < 0:
        raise InputError("its counts do not fill its size.")
    # Only the pixels that are wanted are looked up, so a huge mask is never laid out whole.
    places = _centres(columns, width)[:, None] * rows + _centres(rows, height)
    runs_before = np.searchsorted(np.cumsum(lengths).astype(np.int64), places, side="right")
    return np.ascontiguousarray(runs_before.T % 2 == 1)


def _from_boxed_runs(runs: BoxedRuns, drawn_on: tuple[float, ...], width: int, height: int) -> Mask:
    box = runs.box.scaled(width / drawn_on[0], height / drawn_on[1])
    x0, y0, x1, y1 = map(round, box.clipped(width, height))
    if box.share_inside(Box(0, 0, width, height)) < _ONLY_A_BOX or x0 == x1 or y0 == y1:
        raise InputError("it leaves the picture.")
    # Rows read as columns give the mask on its side.
    sideways = {"size": [runs.box.width, runs.box.height], "counts": runs.counts}
    mask = np.zeros((height, width), bool)
    mask[y0:y1, x0:x1] = _from_runs(sideways, y1 - y0, x1 - x0).T
    return mask


def _centres(length: int, wanted: int) -> Array:
    return ((np.arange(wanted) + 0.5) * length / wanted).astype(np.int64)


def _uncompressed(text: str) -> list[int]:
    """Five bits a letter, lowest first. From the fourth on, a count is a change from two before."""
    counts: list[int] = []
    value = bits = 0
    for letter in text:
        code = ord(letter) - ord("0")
        value |= (code & 0b11111) << bits
        bits += 5
        if not 0 <= code < 64 or bits > _LONGEST_COUNT_BITS:
            raise InputError("its counts are damaged.")
        if not code & 0b100000:
            value -= (1 << bits) if code & 0b10000 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = bits = 0
    return counts


_SAMPLES_PER_PIXEL = 2
"""Contours run through the centres of samples, so finer ones keep nearer to the true edge."""
_MOST_SAMPLES = 1024
_TOLERANCE = 0.75
"""Pixels by which a polygon may leave the edge: enough to straighten a staircase."""


def polygons(detection: Detection) -> list[list[float]]:
    """One ``[x, y, x, y, ...]`` for each piece of the mask, in pixels of the full-size picture.

    As in COCO, holes are filled. A detection with no mask gives its box.

    Example:
        >>> from showtell import Box
        >>> polygons(Detection("mug", 0.9, Box(1, 2, 5, 8)))
        [[1, 2, 5, 2, 5, 8, 1, 8]]
    """
    left, top, right, bottom = box = detection.box
    if detection.mask is None:
        return [[left, top, right, top, right, bottom, left, bottom]]
    extent = np.array([box.width, box.height])
    samples = (extent * _SAMPLES_PER_PIXEL).round().clip(2, _MOST_SAMPLES).astype(int)
    mask = resize_mask(detection.mask, *map(int, samples)).astype(np.uint8)
    pieces = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        edge = contour * extent / (samples - 1) + (left, top)
        corners = cv2.approxPolyDP(edge.astype(np.float32), _TOLERANCE, closed=True)
        if len(corners) >= 3:
            pieces.append([round(float(value), 1) for value in corners.ravel()])
    return pieces
