"""Bottom-up saliency (Itti, Koch and Niebur, 1998), and the blobs that stand out in it.

The model's finest centre is level 2 of the pyramid of a 640-pixel picture, so every picture is
brought straight to that size and the pyramids start there.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.vision.regions import box_round
from showtell.vision.resize import resize

MAP_SIDE = 160  # cells along the longer side, at level 2
LEVELS = range(2, 9)
CENTRE_SURROUND = [(centre, centre + delta) for centre in (2, 3, 4) for delta in (3, 4)]
FAINT = 0.02  # a feature map with no more contrast than this holds only noise
PEAK_FLOOR = 0.1  # of a map's maximum: ripples under it are not local maxima

FLOOR = 0.15  # of the map's maximum: a lower peak starts no blob
LEVEL = 0.38  # of a blob's own peak: where it ends
SMALLEST, LARGEST = 0.001, 0.6  # shares of the picture that a blob's box may fill
MOST_BLOBS = 16


@dataclass(frozen=True, eq=False)
class Blob:
    """A proto-object.

    Attributes:
        box: in pixels of the picture.
        mask: on the saliency map's grid.
        strength: its peak, from 0 to 1.
    """

    box: Box
    mask: Mask
    strength: float


def salient_blobs(pixels: Pixels) -> list[Blob]:
    """The regions that stand out from their surroundings, strongest first."""
    return blobs_in(saliency_map(pixels), pixels.shape[1], pixels.shape[0])


def saliency_map(pixels: Pixels) -> Array:
    """(rows, columns) float32 from 0 to 1, `MAP_SIDE` on the longer side; all 0 for a blank.

    The maps are summed at level 2, where the 1998 model uses level 4: its 40x30 cells serve to
    point the eye, but are too coarse to box a mug. The sum's median is taken off, since wide
    surrounds lift the whole map.
    """
    total = np.sum([normalise(each) for each in conspicuities(pixels).values()], axis=0)
    return _scaled_to_one(np.maximum(total - np.median(total), 0))


def on_map_grid(pixels: Pixels) -> Pixels:
    """The picture with one pixel for each cell of its saliency map."""
    height, width = pixels.shape[:2]
    factor = MAP_SIDE / max(height, width)
    return resize(pixels, max(1, round(width * factor)), max(1, round(height * factor)))


def conspicuities(pixels: Pixels) -> dict[str, Array]:
    """How much each cell stands out by ``intensity``, ``colour`` and ``orientation`` (Eq. 5-7)."""
    rgb = on_map_grid(pixels).astype(np.float32) / 255
    intensity = _pyramid(rgb.mean(axis=2))
    orientations = (_across_scales(_oriented(intensity, kernels)) for kernels in _GABORS)
    return {
        "intensity": _across_scales(intensity),
        "colour": np.sum([_across_scales(_pyramid(pair)) for pair in _opponents(rgb)], axis=0),
        "orientation": np.sum([normalise(each) for each in orientations], axis=0),
    }


def normalise(feature: Array) -> Array:
    """The operator N: promote a map with one strong peak, and suppress one with many alike.

    The map is scaled to a maximum of 1, then multiplied by (1 - m)², where m is the mean of its
    other local maxima.

    Example:
        >>> feature = np.zeros((5, 9), np.float32)
        >>> feature[2, 2], feature[2, 6] = 4, 2
        >>> float(normalise(feature).max())
        0.25
    """
    scaled = _scaled_to_one(feature)
    peaks = scaled[(scaled == cv2.dilate(scaled, np.ones((3, 3)))) & (scaled > PEAK_FLOOR)]
    others = peaks[peaks < 1]
    return np.asarray(scaled * (1 - others.mean()) ** 2) if len(others) else scaled


def blobs_in(
    saliency: Array, width: int, height: int, level: float = LEVEL, most: int = MOST_BLOBS
) -> list[Blob]:
    """Threshold the map, and box the blobs in a picture of that size, strongest first.

    Medjkoune et al. (2017) use one threshold for the whole map. That either loses the faint things
    or joins the strong ones, so here each blob is cut at `level` times its own peak.
    """
    rows, columns = saliency.shape
    ys, xs = np.nonzero((saliency == cv2.dilate(saliency, np.ones((5, 5)))) & (saliency > FLOOR))
    taken = np.zeros(saliency.shape, bool)
    blobs: list[Blob] = []
    for peak in np.argsort(-saliency[ys, xs], kind="stable"):
        y, x = ys[peak], xs[peak]
        if taken[y, x]:
            continue
        _, labels = cv2.connectedComponents((saliency > level * saliency[y, x]).astype(np.uint8))
        mask = labels == labels[y, x]
        is_shoulder = (mask & taken).any()  # Of a stronger blob, as all lower peaks in it then are.
        taken |= mask
        if is_shoulder:
            continue
        box = box_round(mask)
        if SMALLEST <= box.area / saliency.size <= LARGEST:
            in_picture = box.scaled(width / columns, height / rows)
            blobs.append(Blob(in_picture, mask, float(saliency[y, x])))
        if len(blobs) == most:
            break
    return blobs


def _opponents(rgb: Array) -> tuple[Array, Array]:
    """Red less green and blue less yellow.

    The 1998 model first divides by intensity, which makes the noise in shadows the most colourful
    thing in a dim room.
    """
    r, g, b = np.moveaxis(rgb, 2, 0)
    red, green, blue, yellow = np.maximum(
        [r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - abs(r - g) / 2 - b], 0
    )
    return red - green, blue - yellow


def _pyramid(channel: Array) -> dict[int, Array]:
    levels = {LEVELS[0]: channel}
    for level in LEVELS[1:]:
        # Unlike pyrDown, this keeps the levels' centres in line, so that blobs are not shifted.
        rows, columns = channel.shape
        channel = resize(cv2.GaussianBlur(channel, (3, 3), 0), (columns + 1) // 2, (rows + 1) // 2)
        levels[level] = channel
    return levels


def _gabor_pair(angle: float) -> list[Array]:
    kernels = [cv2.getGaborKernel((7, 7), 1.5, angle, 4, 1, phase) for phase in (0, np.pi / 2)]
    return [((k - k.mean()) / np.abs(k).sum()).astype(np.float32) for k in kernels]


_GABORS = [_gabor_pair(np.radians(degrees)) for degrees in (0, 45, 90, 135)]


def _oriented(intensity: dict[int, Array], kernels: list[Array]) -> dict[int, Array]:
    return {
        level: np.hypot(*(cv2.filter2D(picture, -1, kernel) for kernel in kernels))
        for level, picture in intensity.items()
    }


def _across_scales(pyramid: dict[int, Array]) -> Array:
    """The sum of the six normalised centre-surround maps (Eq. 1-4)."""
    rows, columns = pyramid[LEVELS[0]].shape
    total = np.zeros((rows, columns), np.float32)
    for centre, surround in CENTRE_SURROUND:
        fine = pyramid[centre]
        contrast = cv2.absdiff(fine, cv2.resize(pyramid[surround], fine.shape[::-1]))
        if contrast.max() > FAINT:
            total += cv2.resize(normalise(contrast), (columns, rows))
    return total


def _scaled_to_one(feature: Array) -> Array:
    return np.asarray(feature / max(float(feature.max()), 1e-9), np.float32)
