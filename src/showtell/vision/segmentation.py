"""From patch features and a rough idea of where a thing is, to its outline."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from showtell.core.arrays import Array, Mask, Pixels
from showtell.vision.resize import resize

NEAREST = 3  # one nearest patch is too easily a stray
STIFFNESS = 0.03  # per patch: enough that the fit follows only the strongest few differences
SPILL = 2.0  # patches: deeper than this inside a rough mask is surely the thing
CUT_ROUNDS = 2
COLOUR_LEVELS = 12
DOUBT = 0.15


def likeness(patches: Array, examples: Array, nearest: int = NEAREST) -> Array:
    """For (..., d) patches, the mean cosine to the nearest few of (n, d) examples; 0 with none."""
    if not len(examples):
        return np.zeros(patches.shape[:-1], np.float32)
    cosines = patches.reshape(-1, patches.shape[-1]) @ examples.T
    nearest = min(nearest, len(examples))
    best = (
        cosines.max(axis=1)
        if nearest == 1
        else np.partition(cosines, -nearest)[:, -nearest:].mean(axis=1)
    )
    return np.asarray(best.reshape(patches.shape[:-1]))


def figure_in_box(patches: Array, inside: Array) -> Array:
    """Which patches in a box are the thing.

    A stiff ridge regression tells the inside from the outside. It cannot learn the scraps of
    background in the box's corners, which look like the outside, so they score low.

    Args:
        patches: (rows, columns, d), of length 1.
        inside: (rows, columns), the share of each patch that the box covers.

    Returns:
        (rows, columns) margins, positive on the thing.
    """
    within = inside >= min(0.5, inside.max())
    flat = patches.reshape(within.size, -1)
    flat = flat - flat.mean(axis=0)
    cosines = flat @ flat.T
    labels = within.ravel() - within.mean()
    ridge = STIFFNESS * within.size * np.eye(within.size)
    score = (cosines @ np.linalg.solve(cosines + ridge, labels)).reshape(within.shape)
    low, high = np.median(score[~within]), np.quantile(score[within], 0.75)
    # A box is drawn tight, so the thing reaches nearly every row and column of it.
    held = np.where(within, score, -np.inf)
    reach = min(np.quantile(best[np.isfinite(best)], 0.15) for best in (held.max(0), held.max(1)))
    margin = (score - min((low + high) / 2, reach - 1e-6)) / max(high - low, 1e-6)
    return np.asarray(np.where(within, margin, np.minimum(margin, -0.2)))


def snap_to_edges(pixels: Pixels, margin: Array) -> Mask:
    """A pixel mask from patch margins (positive on the thing), by colour and edges (GrabCut).

    Patch features spill about a patch past a thing's edge, so the mask's outer patches are open to
    doubt, and the outermost half patch starts as background.
    """
    height, width = pixels.shape[:2]
    patch = width / margin.shape[1]
    rough = resize(margin.astype(np.float32), width, height) > 0
    if min(rough.sum(), (~rough).sum()) < patch**2:
        return rough
    depth = cv2.distanceTransform(rough.astype(np.uint8), cv2.DIST_L2, 3)
    distance = cv2.distanceTransform((~rough).astype(np.uint8), cv2.DIST_L2, 3)
    sure = min(SPILL * patch, 0.6 * depth.max())
    labels = np.select(
        [depth > sure, depth > sure / 4, distance < patch / 2],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    ).astype(np.uint8)
    cv2.setRNGSeed(0)  # GrabCut starts from k-means
    colours = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(pixels, labels, (0, 0, 0, 0), *colours, CUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def colour_lean(pixels: Pixels, margin: Array) -> Array:
    """From -1 to 1, how much likelier each pixel's colour is where `margin` is positive."""
    levels = pixels.astype(np.intp) * COLOUR_LEVELS // 256
    shape = (COLOUR_LEVELS,) * 3
    bins = np.ravel_multi_index(tuple(np.moveaxis(levels, 2, 0)), shape)

    def density(where: Mask) -> Array:
        counts = np.bincount(bins[where], minlength=COLOUR_LEVELS**3).reshape(shape)
        return np.asarray(gaussian_filter(counts / max(where.sum(), 1), 0.6).ravel()[bins])

    thing, rest = density(margin > DOUBT), density(margin < -DOUBT)
    return np.asarray((thing - rest) / (thing + rest + 1e-4))
