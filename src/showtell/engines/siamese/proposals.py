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
from showtell.engines.siamese.settings import SiameseSettings
from showtell.vision.matching import suppress
from showtell.vision.saliency import blobs_in, on_map_grid, saliency_map

BINS = 16  # for each of red, green and blue


def salient_boxes(pixels: Pixels, settings: SiameseSettings) -> list[Box]:
    """The blobs' boxes at several thresholds, each once, in pixels."""
    saliency = saliency_map(pixels)
    height, width = pixels.shape[:2]
    blobs = (blob for level in settings.levels for blob in blobs_in(saliency, width, height, level))
    boxes = (blob.box for blob in blobs)
    return suppress(boxes, lambda earlier, later: earlier.iou(later) >= settings.same_box)


def palettes_of(objects: Sequence[Array], blur: float) -> Array:
    """(objects, bins) colour histograms, from each object's crops."""
    return np.array([_histogram(_bins(crops[:, MIDDLE]), blur) for crops in objects])


def guided_boxes(pixels: Pixels, palettes: Array, settings: SiameseSettings) -> list[Box]:
    """Where the colours are of the objects that are best represented in the picture."""
    bins, (height, width) = _bins(on_map_grid(pixels)), pixels.shape[:2]
    everywhere = _histogram(bins, settings.colour_blur)
    boxes = []
    for index in np.argsort(-np.sqrt(palettes * everywhere).sum(axis=1))[: settings.most_objects]:
        own = palettes[index] / (palettes[index] + settings.rarity * everywhere + 1e-9)
        attention = cv2.GaussianBlur(own[bins], (0, 0), settings.smoothing)
        for level in settings.colour_levels:
            blobs = blobs_in(attention, width, height, level, settings.most_blobs)
            boxes += [blob.box for blob in blobs]
    return boxes


def _bins(colours: Array) -> Array:
    return np.asarray(colours // (256 // BINS) @ np.array([BINS**2, BINS, 1]))


def _histogram(bins: Array, blur: float) -> Array:
    counts = np.bincount(bins.ravel(), minlength=BINS**3).astype(np.float32) / bins.size
    return np.asarray(gaussian_filter(counts.reshape(BINS, BINS, BINS), blur).ravel())
