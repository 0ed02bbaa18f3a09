"""The boxes that the detector considers: salient ones, and those in a known object's colours.

Bottom-up saliency splits a thing of several colours, and joins things that touch. This is the
histogram back-projection of Swain and Ballard, and part of the paper's unbuilt arrow 4.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.engines.siamese.crops import MIDDLE
from showtell.vision.matching import suppress
from showtell.vision.saliency import blobs_in, on_map_grid, saliency_map

LEVELS = 0.38, 0.2, 0.55, 0.28, 0.7, 0.12  # of a blob's peak: no one level suits every thing
SAME_BOX = 0.8


def salient_boxes(pixels: Pixels) -> list[Box]:
    """The blobs' boxes at several thresholds, each once, in pixels."""
    saliency = saliency_map(pixels)
    height, width = pixels.shape[:2]
    boxes = (blob.box for level in LEVELS for blob in blobs_in(saliency, width, height, level))
    return suppress(boxes, lambda earlier, later: earlier.iou(later) >= SAME_BOX)


BINS = 16  # for each of red, green and blue
BLUR = 0.6  # bins: how far the light may shift a colour
SMOOTHING = 1.5  # cells: joins the print on a label
RARITY = 3.0  # a colour this many times as common on the object as in the picture gives 0.5
MOST_OBJECTS, MOST_BLOBS = 8, 2
COLOUR_LEVELS = 0.4, 0.65


def palettes_of(objects: Sequence[Array]) -> Array:
    """(objects, bins) colour histograms, from each object's crops."""
    return np.array([_histogram(_bins(crops[:, MIDDLE])) for crops in objects])


def guided_boxes(pixels: Pixels, palettes: Array) -> list[Box]:
    """Where the colours are of the objects that are best represented in the picture."""
    bins = _bins(on_map_grid(pixels))
    everywhere = _histogram(bins)
    boxes = []
    for index in np.argsort(-np.sqrt(palettes * everywhere).sum(axis=1))[:MOST_OBJECTS]:
        own = palettes[index] / (palettes[index] + RARITY * everywhere + 1e-9)
        attention = cv2.GaussianBlur(own[bins], (0, 0), SMOOTHING)
        for level in COLOUR_LEVELS:
            blobs = blobs_in(attention, pixels.shape[1], pixels.shape[0], level, MOST_BLOBS)
            boxes += [blob.box for blob in blobs]
    return boxes


def _bins(colours: Array) -> Array:
    return np.asarray(colours // (256 // BINS) @ np.array([BINS**2, BINS, 1]))


def _histogram(bins: Array) -> Array:
    counts = np.bincount(bins.ravel(), minlength=BINS**3).astype(np.float32) / bins.size
    return np.asarray(gaussian_filter(counts.reshape(BINS, BINS, BINS), BLUR).ravel())
