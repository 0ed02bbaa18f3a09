"""A region outlined in a crop, and what the thing in it is like."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
from scipy.special import expit, logit

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.engines.patches.decoder import FINE, decode
from showtell.engines.patches.features import CropFeatures, Light, relit
from showtell.engines.patches.object_model import Comparison
from showtell.engines.patches.settings import LearningSettings
from showtell.engines.segmenter import Point
from showtell.models.backbone import FEATURES
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_signature
from showtell.vision.regions import blobs, box_round, rim
from showtell.vision.resize import resize
from showtell.vision.segmentation import figure_in_box

LEAST_PIECE = 0.15  # of the largest
SUBCELLS = 3  # to a cell, for a box and its mask
KEPT_CHANCE = 0.4  # the mean over crops: one more often leaves out a thin part than adds any


@dataclass(frozen=True, eq=False)
class Region:
    """`mask` covers the crop's window at `FINE`. The decoder's `logits` place its edges finer."""

    crop: CropFeatures
    mask: Mask
    logits: Array | None = None

    @classmethod
    def decoded(cls, crop: CropFeatures, seen: Comparison, seed: Point) -> Region:
        """The one thing at the seed, given how one object compares. It is never empty."""
        logits = decode(crop, seen, seed)
        logits = np.where(_fine(crop, crop.in_picture) > 0.1, logits, np.minimum(logits, -1))
        logits = _somewhere_positive(logits)
        # A finger or a handle may cut a thing in two, but scraps are noise.
        pieces = blobs(logits > 0)
        weights = np.array([logits[piece].sum() for piece in pieces])
        kept = compress(pieces, weights >= LEAST_PIECE * weights.max())
        return cls(crop, np.any(list(kept), axis=0), logits)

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

    def joined_to(self, other: Region) -> Region:
        """Both are the decoder's, of one crop."""
        return Region(self.crop, self.mask | other.mask, np.maximum(self._margins, other._margins))

    def averaged_with(self, others: Sequence[Region]) -> Region:
        """In its own crop. All are the decoder's, of any crops. It is never empty."""
        rows, columns = self.mask.shape
        centres = (np.indices((columns, rows)).T + 0.5) * self._cell + self._corner
        chance = np.mean([one._chance_at(centres) for one in (self, *others)], axis=0)
        logits = _somewhere_positive(logit(chance.clip(1e-4, 1 - 1e-4)) - logit(KEPT_CHANCE))
        return Region(self.crop, logits > 0, logits)

    def _chance_at(self, points: Array) -> Array:
        """For (rows, columns, 2) points of the picture."""
        cells = ((points - self._corner) / self._cell - 0.5).astype(np.float32)
        return cv2.remap(expit(self._margins), cells[..., 0], cells[..., 1], cv2.INTER_LINEAR)

    @property
    def _margins(self) -> Array:
        """The logits, made negative on the scraps that the mask leaves out."""
        assert self.logits is not None
        return np.where(self.mask, self.logits, -np.abs(self.logits))

    @functools.cached_property
    def _smooth(self) -> Mask:
        if self.logits is None:
            return self.mask
        finer = resize(self._margins, *np.multiply(self.mask.shape[::-1], SUBCELLS)) > 0
        return finer if finer.any() else self.mask

    @functools.cached_property
    def box(self) -> Box:
        """In the picture's pixels; empty if the mask is."""
        box = self.crop.window.to_picture(box_round(self._smooth), *self._smooth.shape)
        return box.clipped(*self.crop.picture_size)

    @property
    def mask_of_box(self) -> Mask:
        cells = self.crop.window.to_cells(self.box, *self._smooth.shape)
        x0, y0, x1, y1 = np.round(cells).astype(int)
        return self._smooth[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]

    @property
    def shares(self) -> Array:
        """How much of each of the crop's patches it covers."""
        return resize(self.mask.astype(np.float32), *self.crop.grid[::-1])

    @property
    def on_patches(self) -> Mask:
        """The crop's patches that lie on it: at least one."""
        shares = self.shares
        return np.asarray(shares >= min(0.5, shares.max()))

    @property
    def certainty(self) -> float:
        """The IoU that the decoder expects of its outline; NaN for another's."""
        if self.logits is None:
            return math.nan
        chance = expit(self.logits)
        return float(chance[self.mask].sum() / (self.mask.sum() + chance[~self.mask].sum()))

    @property
    def middle(self) -> Point:
        """The point that lies deepest in it."""
        depth = cv2.distanceTransform(np.pad(self.mask, 1).astype(np.uint8), cv2.DIST_L2, 3)
        x, y = self.points[depth[1:-1, 1:-1][self.mask].argmax()]
        return x, y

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


def _somewhere_positive(logits: Array) -> Array:
    """Raised if need be, so that their mask is not empty."""
    return np.asarray(logits - min(0, logits.max() - 0.5))


def _fine(crop: CropFeatures, values: Array) -> Array:
    rows, columns = crop.grid
    return resize(values.astype(np.float32), columns * FINE, rows * FINE)


def elongation_of(points: Array) -> float:
    """The log of the length of (n, 2) points over their width, whichever way they lie."""
    points = points - points.mean(axis=0)
    narrow, long = np.linalg.eigvalsh(points.T @ points / len(points)) + 1
    return float(np.log(long / narrow) / 2)


FRINGE = 2  # mask cells at the outline, whose colour is partly the background's


@dataclass(frozen=True, eq=False)
class Appearance:
    """Every vector has length 1.

    Attributes:
        patches: (n, d), the tinted instance features on the thing.
        shape: (768,), the means of the general and of the instance features on it.
        colours: two signatures, as seen and with the light taken out; zero in a grey picture.
            Both are kept because a red wall is easily mistaken for a red lamp.
        elongation: see `elongation_of`.
        side: of a square as large as its box, in pixels.
        plainness: the mean cosine between its patches.
        spill, certainty: as its `Region`'s.
    """

    patches: Array
    shape: Array
    colours: Array
    elongation: float
    side: float
    plainness: float = 0.0
    spill: float = 0.0
    certainty: float = math.nan

    @property
    def instance(self) -> Array:
        return unit(self.shape[FEATURES:])

    @classmethod
    def of(cls, region: Region, light: Light, settings: LearningSettings) -> Appearance:
        """The region is not empty."""
        crop, mask, on = region.crop, region.mask, region.on_patches
        depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
        seen = resize(crop.pixels, *mask.shape[::-1])[depth >= min(FRINGE, depth.max())]
        colours = np.array([colour_signature(seen), colour_signature(relit(seen, light.gains))])
        mean = crop.patches[on].mean(axis=0)
        instance, share = unit(crop.tokens.instance[on].mean(axis=0)), settings.kind_share
        shape = np.concatenate([share**0.5 * unit(mean), (1 - share) ** 0.5 * instance])
        return cls(
            crop.tinted(light)[on],
            shape,
            colours * (not light.grey),
            elongation_of(region.points),
            region.box.area**0.5,
            float(mean @ mean),
            region.spill,
            region.certainty,
        )
