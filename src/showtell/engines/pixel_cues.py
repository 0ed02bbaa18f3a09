"""Where the thing probably is, judged from pixels alone. Every cue runs from 0 to 1."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from showtell.core.arrays import Array, Pixels
from showtell.vision.enclosure import enclosure
from showtell.vision.interest import nearness

CHROMA_GAIN = 2  # light and shade change lightness far more than they change colour
NOISE_SPEED = 0.003  # diagonals a second
SLOWEST_FULL_SPEED = 0.01  # in a pause, noise must not be scaled up into motion
CLEAR_CHANGE = 20  # grey levels
UNCHANGED = 0.3  # over 0, since the inside of a plain thing moves without changing
SKIN_DOUBT = 0.85  # under 1, so that a skin-coloured thing still wins where nothing else moves
CENTRE_SPREAD = 0.22  # of the picture's side
COLOUR_CELL = (12, 4, 4)  # of 8-bit Lab
COLOUR_BLUR = 0.8  # cells
RARE_COLOUR = 1.0  # pixels a frame: a colour rarer than this proves little


def lab_of(pictures: Array) -> Array:
    """(n, height, width, 3) 8-bit Lab, lightly smoothed."""
    smooth = (cv2.GaussianBlur(picture, (3, 3), 0) for picture in pictures)
    return np.array([cv2.cvtColor(picture, cv2.COLOR_RGB2Lab) for picture in smooth])


def relative(cue: Array, quantile: float, least: float = 1e-6) -> Array:
    """Each frame of a cue as a share of its own high values, or of `least` if they are lower."""
    full = np.maximum(np.quantile(cue, quantile, axis=(1, 2), keepdims=True), least)
    return np.asarray(np.clip(cue / full, 0, 1), np.float32)


def walled_off(lab: Array) -> Array:
    """High on a held or standing thing; low on walls, and on arms, which reach the border."""
    return relative(enclosure(lab * np.array([1, CHROMA_GAIN, CHROMA_GAIN], np.float32)), 0.97)


def moving(speeds: Array) -> Array:
    return relative(speeds - NOISE_SPEED, 0.98, SLOWEST_FULL_SPEED)


def central(height: int, width: int) -> Array:
    return nearness(height, width, CENTRE_SPREAD)


def changing(differences: Array) -> Array:
    """Optical flow spills past a thing's edge; the frame difference does not."""
    return np.asarray(np.interp(differences, (0, CLEAR_CHANGE), (UNCHANGED, 1)), np.float32)


def not_skin(picture: Pixels) -> Array:
    """Low on and beside moderately saturated red to orange, which is skin of any darkness."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2HSV))
    hue = (hue + 180) % 360 - 180
    hue = hue - (hue > 0) * np.interp(
        saturation, (0.25, 0.45), (14, 0)
    )  # Pale skin may be yellower.
    skin = np.interp(hue, (-35, -15, 26, 38), (0, 1, 1, 0))
    skin *= np.interp(saturation, (0.08, 0.16, 0.58, 0.72), (0, 1, 1, 0))
    widened = cv2.dilate(cv2.medianBlur(skin.astype(np.float32), 3), np.ones((3, 3), np.uint8))
    return np.asarray(1 - SKIN_DOUBT * widened)


def by_colour(lab: Array, examples: Array, cue: Array) -> Array:
    """For each pixel of `lab`, the mean of the cue over the pixels of its colour in `examples`."""
    shape = tuple(255 // cell + 1 for cell in COLOUR_CELL)

    def cells(colours: Array) -> Array:
        bins = np.moveaxis(colours // COLOUR_CELL, 3, 0)
        return np.asarray(np.ravel_multi_index(tuple(bins), shape))

    def total(weights: Array | None) -> Array:
        counts = np.bincount(seen, weights, int(np.prod(shape))).astype(np.float32)
        return np.asarray(gaussian_filter(counts.reshape(shape), COLOUR_BLUR).ravel())

    seen = cells(examples).ravel()
    return np.asarray((total(cue.ravel()) / (total(None) + RARE_COLOUR * len(cue)))[cells(lab)])


def blurred(cue: Array, pixels: float) -> Array:
    return np.array([cv2.GaussianBlur(frame, (0, 0), pixels) for frame in cue.astype(np.float32)])
