"""Made-up pictures of a view: pasted on a strange background, and as another camera sees it."""

from __future__ import annotations

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.vision.regions import box_round
from showtell.vision.resize import resize

SIDE = 168  # pixels of the picture
SIZES = 0.45, 0.95  # of that: the range of the copy's longer side
TILT = 20  # degrees
SQUEEZE = 0.2  # log of the change of aspect that stands for another viewpoint
TURNED_SHARE = 0.25  # of the copies lie at any angle
LEAVES = 88
SMALLEST_LEAF, LARGEST_LEAF = 3, 60  # pixels of radius
LEAF_CHROMA = 35  # grey levels
# Spreads, on a log scale, between one camera and room and the next.
EXPOSURE, GAMMA, CAST, SATURATION = 0.35, 0.25, 0.08, 0.25


def copy_paste(pixels: Pixels, mask: Mask, random: np.random.Generator) -> tuple[Pixels, Mask]:
    """A square picture of what the mask covers, posed anew, and its mask there."""
    x0, y0, x1, y1 = map(int, box_round(mask))
    alpha = mask[y0:y1, x0:x1, None].astype(np.float32)
    copy = _posed(np.dstack([pixels[y0:y1, x0:x1] * alpha, alpha]), random)
    picture = copy[..., :3] + _dead_leaves(random) * (1 - copy[..., 3:])
    return np.asarray(np.clip(picture, 0, 255), np.uint8), copy[..., 3] > 0.5


def degraded(
    pixels: Pixels, random: np.random.Generator, coarsest: float, severity: float = 1.0
) -> Pixels:
    """Under another exposure and colour cast, up to `coarsest` times softer, noisy, compressed."""
    height, width = pixels.shape[:2]
    coarse = random.uniform(1, coarsest)
    levels = resize(pixels, round(width / coarse), round(height / coarse)) / np.float32(255)
    grey = levels.mean(axis=2, keepdims=True)
    levels = np.clip(grey + (levels - grey) * random.lognormal(0, severity * SATURATION), 0, 1)
    gains = 255 * random.lognormal(0, severity * EXPOSURE) * random.lognormal(0, severity * CAST, 3)
    levels = levels ** random.lognormal(0, severity * GAMMA) * gains.astype(np.float32)
    levels += random.uniform(0, 5) * random.standard_normal(levels.shape, np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 95))]
    jpeg = cv2.imencode(".jpg", np.clip(levels, 0, 255).astype(np.uint8), quality)[1]
    return resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), width, height)


def _posed(cut_out: Array, random: np.random.Generator) -> Array:
    scale = random.uniform(*SIZES) * SIDE / max(cut_out.shape[:2])
    squeeze = np.exp(random.uniform(-SQUEEZE, SQUEEZE) * np.array([1, -1]) / 2)
    width, height = np.maximum(np.array(cut_out.shape[1::-1]) * scale * squeeze, 2).astype(int)
    small = resize(cut_out, width, height)[:, :: random.choice([1, -1])]
    reach = 180 if random.random() < TURNED_SHARE else TILT
    move = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-reach, reach), 1)
    move[:, 2] += (SIDE - np.array([width, height])) * random.uniform(0.3, 0.7, 2)
    return cv2.warpAffine(small, move, (SIDE, SIDE))


def _dead_leaves(random: np.random.Generator) -> Array:
    """Shapes of all sizes that hide each other, which have the statistics of photographs."""
    canvas = np.full((SIDE, SIDE, 3), random.uniform(40, 220), np.float32)
    radii = np.exp(random.uniform(np.log(SMALLEST_LEAF), np.log(LARGEST_LEAF), LEAVES))
    for radius in np.sort(radii)[::-1] * random.uniform(0.5, 1.5, len(radii)):
        centre = random.uniform(0, SIDE, 2).tolist()
        leaf = centre, (2 * radius, 2 * radius * random.uniform(0.1, 1)), random.uniform(0, 180)
        colour = (
            random.uniform(20, 230) + random.normal(0, LEAF_CHROMA * random.random(), 3)
        ).tolist()
        if random.random() < 0.5:
            cv2.ellipse(canvas, leaf, colour, cv2.FILLED)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(leaf).astype(np.int32), colour)
    return cv2.GaussianBlur(canvas, (0, 0), 0.7)
