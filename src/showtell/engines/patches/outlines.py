"""From a thing's blobs of patches, or a user's box, to its pixel masks."""

from __future__ import annotations

import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.engines.patches.features import PIXELS_PER_PATCH, CropFeatures
from showtell.engines.patches.priors import load_priors
from showtell.models.backbone import Backbone
from showtell.vision.clustering import cluster
from showtell.vision.regions import blobs, box_round, coverage, dilated
from showtell.vision.resize import resize_mask
from showtell.vision.segmentation import figure_in_box, likeness

OBJECT_CENTRES, BACKGROUND_CENTRES = 64, 192
OUTLINE_PATCHES = 256  # finer than a detector's look: every later answer stands on these masks
PERSON_MARGIN = 0.3  # turns the probe's distance from even odds into a cosine margin
SMALLEST_PART = 0.1  # of the largest: fingers may cut a thing in pieces, but specks are noise


class Outliner:
    """Learns what the thing and its surroundings look like from all frames, then cuts it out."""

    def __init__(
        self, backbone: Backbone, patches: list[Array], rough: list[Mask], people_too: bool
    ) -> None:
        seen = [(grid, blob) for grid, blob in zip(patches, rough, strict=True) if blob.any()]
        on = np.concatenate([grid[blob] for grid, blob in seen])
        off = np.concatenate([grid[~blob] for grid, blob in seen])
        self._backbone = backbone
        self._people_too = people_too
        self._object = cluster(on, OBJECT_CENTRES)[0]
        self._background = cluster(off, BACKGROUND_CENTRES, rounds=3)[0]

    def outline(self, pixels: Pixels, blob: Mask) -> Mask:
        """The thing's mask, as large as the picture. It is empty if a closer look finds nothing."""
        height, width = pixels.shape[:2]
        rough = resize_mask(blob, width, height)
        crop = CropFeatures.at(self._backbone, pixels, box_round(rough), patches=OUTLINE_PATCHES)
        patches, share = crop.patches, crop.share_of(rough)
        margin = likeness(patches, self._object, 1) - likeness(patches, self._background, 1)
        # The frame's own patches know this light and scale better than the lesson's do.
        on, off = patches[(share > 0.5) & (margin > 0)], patches[(share < 0.25) & (margin < 0)]
        margin = (margin + likeness(patches, on) - likeness(patches, off)) / 2
        mask = _cut_out(crop, margin, self._people_too)
        return crop.in_whole_picture(_main_parts(mask, resize_mask(share > 0.5, *mask.shape[::-1])))


def outline_in_box(backbone: Backbone, pixels: Pixels, box: Box, people_too: bool) -> Mask | None:
    """The mask of the thing in a user's box; None if no outline shows."""
    crop = CropFeatures.at(backbone, pixels, box, patches=OUTLINE_PATCHES)
    margin = figure_in_box(crop.patches, crop.covered_by(box))
    mask = crop.in_whole_picture(_cut_out(crop, margin, people_too))
    mask &= coverage(box, *mask.shape) > 0.5
    return mask if mask.any() else None


def _cut_out(crop: CropFeatures, margin: Array, people_too: bool) -> Mask:
    if not people_too:
        margin = np.minimum(margin, PERSON_MARGIN * (0.8 - load_priors().person(crop.patches)))
    return crop.cut_out(np.where(crop.in_picture, margin, -np.abs(margin)))


def _main_parts(mask: Mask, rough: Mask) -> Mask:
    """The largest piece, and sizeable ones that only a finger's width parts from it."""
    pieces = [piece for piece in blobs(mask) if rough[piece].any()]
    if not pieces:
        return np.zeros_like(mask)
    largest = max(pieces, key=np.count_nonzero)
    near = dilated(largest, PIXELS_PER_PATCH)
    kept = [p for p in pieces if p.sum() >= SMALLEST_PART * largest.sum() and (p & near).any()]
    return np.asarray(np.any(kept, axis=0))
