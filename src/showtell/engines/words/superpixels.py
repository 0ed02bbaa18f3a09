"""Superpixels as Zhang, Filliat and Wu (2012, section 1.2) cut them."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.segmentation import watershed

from showtell.core.arrays import Array

SEED_STEP = 5  # pixels: the paper's step for seeking seeds


@dataclass(frozen=True, eq=False)
class Superpixels:
    """A picture cut into pieces.

    Attributes:
        labels: (height, width), each pixel's piece, from 0.
        areas: (pieces,) in pixels.
    """

    labels: Array
    areas: Array

    @classmethod
    def of(cls, grey: Array, sigma: float) -> Superpixels:
        """Watershed on the negative absolute Laplacian, flooded from its extrema."""
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma)
        strength = np.abs(cv2.Laplacian(smooth, cv2.CV_32F))
        extrema = strength >= cv2.dilate(strength, np.ones((SEED_STEP, SEED_STEP), np.uint8))
        # On a flat area every pixel is an extremum, so there the seeds stand on a grid.
        grid = np.zeros_like(extrema)
        grid[::SEED_STEP, ::SEED_STEP] = True
        tied = cv2.blur(extrema.astype(np.float32), (3, 3)) > 2.5 / 9
        seeds = extrema & (grid | ~tied)
        seeds.flat[strength.argmax()] = True
        markers = np.where(seeds, np.cumsum(seeds, dtype=np.int32).reshape(seeds.shape), 0)
        labels = watershed(-strength, markers) - 1
        return cls(labels, np.bincount(labels.ravel()))

    def means(self, values: Array) -> Array:
        """(pieces, channels): the mean of (height, width, channels) values over each piece."""
        channels = values.reshape(self.labels.size, -1).T
        sums = [np.bincount(self.labels.ravel(), channel) for channel in channels]
        return np.asarray(np.column_stack(sums) / self.areas[:, None], np.float32)

    def centres(self) -> Array:
        """(pieces, 2) x and y."""
        return self.means(np.moveaxis(np.indices(self.labels.shape)[::-1], 0, 2))

    def touching(self) -> Array:
        """(n, 2) pieces that share a boundary, once for each pixel's length of it."""
        labels = self.labels
        sides = (labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])
        return np.concatenate([np.column_stack([a[a != b], b[a != b]]) for a, b in sides])
