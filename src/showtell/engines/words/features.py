"""The two ways of sampling a picture (section 1.2): at keypoints, and at every superpixel."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.engines.words import sift, surf
from showtell.engines.words.graph import Graph, adjacency, listed, nearest_pairs, two_depth_pairs
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.superpixels import Superpixels
from showtell.vision.resize import resize

WORKING_AREA = 320 * 240  # the paper's pictures
LONGEST_SIDE = 1280  # bounds the work on a strip
SHAPE_SHARE = 0.87  # p of Equation 1


@dataclass(frozen=True, eq=False)
class Features:
    """One sampling of one picture.

    Attributes:
        places: (n, 2) x and y.
        touching: (m, 2) the pairs along which a region may spread.
        shape: the picture's height and width.
        labels: each pixel's superpixel; None for keypoints.
    """

    graph: Graph
    places: Array
    touching: Array
    shape: tuple[int, int]
    labels: Array | None = None

    def within(self, mask: Mask) -> Mask:
        """Which features lie on a mask of the picture."""
        x, y = np.rint(self.places).astype(int).T
        return np.asarray(mask[y, x])

    def area_of(self, chosen: Mask) -> Mask:
        """The part of the picture that those features cover."""
        if self.labels is not None:
            return np.asarray(chosen.take(self.labels))
        hull = cv2.convexHull(np.rint(self.places[chosen]).astype(np.int32))
        filled = cv2.fillConvexPoly(np.zeros(self.shape, np.uint8), hull, 1)
        return cv2.dilate(filled, np.ones((5, 5), np.uint8)) > 0


def working_copy(pixels: Pixels) -> Pixels:
    """The picture with as many pixels as the paper's, so that a camera's resolution is no cue."""
    height, width = pixels.shape[:2]
    factor = min(math.sqrt(WORKING_AREA / (height * width)), LONGEST_SIDE / max(height, width))
    return resize(pixels, max(8, round(width * factor)), max(8, round(height * factor)))


def sample(pixels: Pixels, sampling: Sampling, settings: WordSettings) -> Features:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if sampling is Sampling.KEYPOINTS:
        return _at_keypoints(grey, settings)
    return _at_superpixels(pixels, grey, settings)


def _at_keypoints(grey: Array, settings: WordSettings) -> Features:
    if settings.keypoints == "sift":
        places, shapes = sift.find_and_describe(grey, settings.most_keypoints)
    else:
        points = surf.find_keypoints(grey, settings.most_keypoints)
        places, angles = points[:, :2], surf.orientations(grey, points)
        shapes = surf.describe(grey, points, angles, sigma=settings.descriptor_sigma)
    pairs = nearest_pairs(places, settings.neighbours)
    return Features(Graph(_as_bytes(shapes), pairs), places, pairs, grey.shape)


def _at_superpixels(pixels: Pixels, grey: Array, settings: WordSettings) -> Features:
    pieces = Superpixels.of(grey, settings.log_sigma)
    places = pieces.centres()
    sides = settings.region * np.sqrt(pieces.areas, dtype=np.float32)
    if settings.keypoints == "sift":
        shapes = sift.describe_upright(grey, places, sides, noise=settings.noise)
    else:
        points = np.column_stack([places, sides / surf.SAMPLES])
        shapes = surf.describe(grey, points, sigma=settings.descriptor_sigma, noise=settings.noise)
    colours = np.rint(pieces.means(pixels)).astype(np.uint8)
    hsv = cv2.cvtColor(colours[None], cv2.COLOR_RGB2HSV_FULL)[0]
    touching = adjacency(pieces.touching(), len(places))
    graph = Graph(np.hstack([_as_bytes(shapes), hsv]), two_depth_pairs(touching))
    return Features(graph, places, listed(touching), grey.shape, pieces.labels)


def _as_bytes(shapes: Array) -> Array:
    """From -1..1 to the paper's 0..256."""
    return np.asarray(np.clip(np.rint(128 * shapes + 128), 0, 255), np.uint8)


def embed(descriptors: Array, sampling: Sampling, settings: WordSettings) -> Array:
    """Descriptors as float32 vectors whose Euclidean distance is that of Equation 1.

    Hue is laid round a circle 256 long, so two hues are a chord apart. The paper uses hue alone.
    Here the circle shrinks as a colour greys, since grey has no hue, and brightness is one more
    axis, without which a white mug and a black mouse are the same word.

    Args:
        descriptors: (n, d) uint8. A superpixel's ends with hue, saturation and value.
    """
    values = descriptors.astype(np.float32) / 256
    if sampling is Sampling.KEYPOINTS:
        return values - np.float32(0.5)
    hue, saturation, value = values[:, -3:].T
    vividness = np.minimum(
        saturation * value / (value + settings.dark) / settings.full_saturation, 1
    )
    radius = vividness * math.sqrt(1 - SHAPE_SHARE) / (2 * math.pi)
    return np.column_stack(
        [
            (values[:, :-3] - 0.5) * math.sqrt(SHAPE_SHARE / 64),
            radius * np.cos(2 * math.pi * hue),
            radius * np.sin(2 * math.pi * hue),
            settings.brightness_weight * np.sqrt(value),
        ]
    )
