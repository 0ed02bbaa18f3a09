"""OpenCV's SIFT (Lowe, 2004), whose patent has expired, in the form that `surf` gives."""

from __future__ import annotations

import cv2
import numpy as np

from showtell.core.arrays import Array
from showtell.vision.clustering import unit

LENGTH = 128
SIDE_PER_SIZE = 6  # OpenCV describes four cells, each 1.5 times a keypoint's size
LEAST_CONTRAST = 0.02  # half the default, which leaves a small picture few keypoints


def find_and_describe(grey: Array, most: int) -> tuple[Array, Array]:
    """(n, 2) x and y of the strongest keypoints, and their (n, 128) descriptors of length 1."""
    detector = cv2.SIFT.create(most, contrastThreshold=LEAST_CONTRAST)
    points, descriptors = detector.detectAndCompute(grey, None)
    if not points:
        return np.empty((0, 2), np.float32), np.empty((0, LENGTH), np.float32)
    return np.array([point.pt for point in points], np.float32), unit(descriptors)


def describe_upright(grey: Array, places: Array, sides: Array, *, noise: float) -> Array:
    """(n, 128) descriptors of squares round (n, 2) places, shortened where the picture is flat.

    Args:
        noise: the slope, in grey levels a pixel, at which a descriptor has length 0.7.
    """
    sizes = (sides / SIDE_PER_SIZE).tolist()
    points = [cv2.KeyPoint(x, y, s, 0) for (x, y), s in zip(places.tolist(), sizes, strict=True)]
    descriptors = cv2.SIFT.create().compute(grey, points)[1]
    window = 2 * int(np.median(sides) / 2) + 1
    slopes = cv2.blur(np.hypot(*np.gradient(grey.astype(np.float32))), (window, window))
    x, y = np.rint(places).astype(int).T
    return np.asarray(unit(descriptors) * (slopes / np.hypot(slopes, noise))[y, x, None])
