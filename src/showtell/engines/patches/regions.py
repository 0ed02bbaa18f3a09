"""A region outlined in a crop, and what the thing in it is like."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_opening

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.engines.patches.features import CropFeatures, Light, relit
from showtell.engines.patches.object_model import ObjectModel
from showtell.engines.patches.settings import PatchSettings
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_signature
from showtell.vision.regions import box_round, heaviest_blob, rim
from showtell.vision.resize import resize
from showtell.vision.segmentation import by_colour, figure_in_box

FINE = 4
"""Mask cells to a side of a patch."""

BROAD = 4  # mask cells


@dataclass(frozen=True, eq=False)
class Region:
    """`mask` covers the crop's window at `FINE`."""

    crop: CropFeatures
    mask: Mask

    @classmethod
    def responding(
        cls,
        crop: CropFeatures,
        box: Box,
        models: Sequence[ObjectModel],
        light: Light,
        settings: PatchSettings,
    ) -> tuple[Region, float]:
        """That of whichever object responds most in the box, and how much it does."""
        inside = _fine(crop, crop.covered_by(box))
        patches = crop.tinted(light)
        maps = np.array([_fine(crop, one.respond(patches) * crop.in_picture) for one in models])
        heights = np.quantile(
            maps[:, inside >= min(0.5, inside.max())], settings.height_quantile, axis=1
        )
        height = float(heights.max())
        response = maps[heights.argmax()]
        mask = by_colour(
            crop.pixels,
            response / max(abs(height), 1e-6) - settings.outline_level,
            settings.colour_say,
        )
        # Spill is a thin fringe. A broad area that responds is a part, though it match the wall.
        mask |= binary_opening((response > settings.pale_part) & ~mask, np.ones((BROAD, BROAD)))
        return cls(crop, heaviest_blob(mask, inside)), height

    @classmethod
    def given(cls, crop: CropFeatures, mask: Mask) -> Region:
        """From a mask of the whole picture. It is never empty."""
        share = crop.share_of(mask, FINE)
        return cls(crop, share >= min(0.5, share.max()))

    @classmethod
    def standing_out(cls, crop: CropFeatures, box: Box) -> Region:
        """Whatever in the box differs from its surroundings. It is never empty."""
        margin = _fine(crop, figure_in_box(crop.patches, crop.covered_by(box)))
        return cls(crop, margin >= min(0, margin.max()))

    @functools.cached_property
    def box(self) -> Box:
        """In the picture's pixels; empty if the mask is."""
        box = self.crop.window.to_picture(box_round(self.mask), *self.mask.shape)
        return box.clipped(*self.crop.picture_size)

    @property
    def mask_of_box(self) -> Mask:
        x0, y0, x1, y1 = np.round(self.crop.window.to_cells(self.box, *self.mask.shape)).astype(int)
        return self.mask[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]

    @property
    def on_patches(self) -> Mask:
        """The crop's patches that lie on it: at least one."""
        share = resize(self.mask.astype(np.float32), *self.crop.grid[::-1])
        return np.asarray(share >= min(0.5, share.max()))

    @property
    def spill(self) -> float:
        """The share of the window's border that it reaches."""
        return float(self.mask[rim(*self.mask.shape)].mean())

    @property
    def points(self) -> Array:
        """(n, 2): the middle of each cell, in the picture's pixels."""
        return np.asarray((np.argwhere(self.mask)[:, ::-1] + 0.5) * self._cell + self._corner)

    def covers(self, points: Array) -> Mask:
        """For each of (n, 2) points of the picture."""
        cells = np.floor((points - self._corner) / self._cell).astype(int)
        columns, rows = np.clip(cells, -1, self.mask.shape[::-1]).T + 1
        return np.asarray(np.pad(self.mask, 1)[rows, columns])

    @property
    def _corner(self) -> tuple[int, int]:
        return self.crop.window.x0, self.crop.window.y0

    @property
    def _cell(self) -> Array:
        window = self.crop.window
        return np.asarray(np.divide((window.width, window.height), self.mask.shape[::-1]))


def _fine(crop: CropFeatures, values: Array) -> Array:
    rows, columns = crop.grid
    return resize(values.astype(np.float32), columns * FINE, rows * FINE)


FRINGE = 2  # mask cells at the outline, whose colour is partly the background's


@dataclass(frozen=True, eq=False)
class Appearance:
    """Every vector has length 1.

    Attributes:
        patches: (n, d), those on the thing, tinted.
        shape: (768,), the class token beside the mean of those patches.
        colours: two signatures, as seen and with the light taken out; zero in a grey picture.
            Both are kept because a red wall is easily mistaken for a red lamp.
    """

    patches: Array
    shape: Array
    colours: Array

    @classmethod
    def of(cls, region: Region, light: Light) -> Appearance:
        """The region is not empty."""
        crop, mask, on = region.crop, region.mask, region.on_patches
        depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
        seen = resize(crop.pixels, *mask.shape[::-1])[depth >= min(FRINGE, depth.max())]
        colours = np.array([colour_signature(seen), colour_signature(relit(seen, light.gains))])
        shape = unit(np.concatenate([crop.summary, unit(crop.patches[on].mean(axis=0))]))
        return cls(crop.tinted(light)[on], shape, colours * (not light.grey))
