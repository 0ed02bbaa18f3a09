"""The first pass: places in a picture that deserve a crop of their own."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.threads import overlapped
from showtell.engines.patches.features import Light, tinted
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.regions import Region
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Focus, Grain
from showtell.engines.segmenter import Point
from showtell.models.backbone import FEATURES, FINEST_PATCH, Backbone, Grid, grid_for, patches_for
from showtell.vision.regions import blobs, box_round
from showtell.vision.resize import Window

MARGIN = 2  # patches round an area, so that a thing at its edge shows
OVERLAP = 1  # patches that a tile, or a close look, sees past each of its edges


def frame_grid(
    width: int, height: int, settings: PatchSettings, grain: Grain = Grain.USUAL
) -> Grid:
    """Rows and columns of patches over a whole picture.

    Example:
        >>> sizes = (1280, 720), (1920, 1080), (8000, 6000)
        >>> [frame_grid(*size, PatchSettings()) for size in sizes]
        [(18, 33), (27, 48), (42, 56)]
    """
    usual = settings.quick_patches if grain is Grain.COARSE else settings.frame_patches
    wanted = max(usual, width * height // settings.coarsest_patch**2)
    wanted = min(wanted, settings.most_tiles * settings.frame_patches)
    wanted *= settings.fineness if grain is Grain.FINE else 1
    rows, columns = grid_for(width, height, patches_for(width, height, wanted))
    return min(rows, height), min(columns, width)


def close_grid(width: int, height: int, area: Box, settings: PatchSettings) -> Grid:
    """Over a whole picture, for a close look at that area: the smaller that is, the finer.

    Example:
        >>> areas = (Box(0, 0, side, side) for side in (50, 200, 1000))
        >>> [close_grid(1920, 1080, area, PatchSettings()) for area in areas]
        [(108, 192), (76, 136), (54, 96)]
    """
    rows, columns = frame_grid(width, height, settings, Grain.FINE)
    most = settings.fineness * settings.most_tiles * settings.frame_patches
    patch = min((area.area / settings.close_patches) ** 0.5, settings.close_patch)
    patch = max(patch, FINEST_PATCH, (area.area / most) ** 0.5)
    return max(rows, round(height / patch)), max(columns, round(width / patch))


def tiles_for(rows: int, columns: int, settings: PatchSettings) -> Grid:
    """Attention costs the square of the patches, so many are cheaper in several passes."""
    return grid_for(columns, rows, max(round(rows * columns / settings.frame_patches), 1))


def instance_features(
    backbone: Backbone, pixels: Pixels, area: Box, whole: Grid, margin: int, settings: PatchSettings
) -> tuple[Array, Window]:
    """(rows, columns, 384), and where they lie. They owe little to their context, so tiles join."""
    cell = np.divide(pixels.shape[:2], whole)
    low = np.maximum(np.floor((area.y0, area.x0) / cell) - margin, 0).astype(int)
    grid = np.minimum(np.ceil((area.y1, area.x1) / cell) + margin, whole).astype(int) - low
    tiles, features = tiles_for(grid[0], grid[1], settings), np.empty((*grid, FEATURES), np.float32)

    def window(start: Array, stop: Array) -> Window:
        return Window(
            *np.round(np.add(low, [start, stop]) * cell)[:, ::-1].astype(int).ravel().tolist()
        )

    def describe(tile: tuple[int, ...]) -> None:
        start, stop = ((np.add(tile, side) * grid) // tiles for side in (0, 1))
        first, last = np.maximum(start - OVERLAP, 0), np.minimum(stop + OVERLAP, grid)
        own = window(first, last)
        part = pixels[own.y0 : own.y1, own.x0 : own.x1]
        seen = backbone.features(part, *(last - first).tolist()).instance
        features[*map(slice, start, stop)] = seen[*map(slice, start - first, stop - first)]

    list(overlapped(describe, list(product(*map(range, tiles)))))
    return features, window(0 * grid, grid)


SOLID_PATCHES = 4  # a peak on fewer patches is more often noise
SAME_PLACE = 0.5
MOST_PROPOSALS = 256
SPILL = 0.4  # patches that a response reaches past a thing's box
EXPLAINED = 0.6  # of a proposal
FOREIGN = 0.35  # of a proposal's own response
LEAST_LEFT, COPY_REACH = 0.35, 0.75  # of the box just found: its area, and its sides


@dataclass(frozen=True, eq=False)
class Peak:
    """A blob of patches that respond. Places are in the picture's pixels.

    Attributes:
        points: (n, 2) the patches' centres, the likeliest to lie well inside a thing first.
        patch: their size.
        objects: those that respond there, strongest first.
        responses: each shortlisted object's mean response on it.
        is_favoured: it gets a crop however weak it is.
        passed_over: the area from which a thing there was large enough for the usual pass.
    """

    box: Box
    points: Array
    patch: float
    objects: list[int]
    strength: float
    responses: dict[int, float]
    is_favoured: bool = False
    passed_over: float = math.inf

    @property
    def seed(self) -> Point:
        return self.points[0, 0], self.points[0, 1]

    def is_foreign_to(self, index: int) -> bool:
        """Whether it is no part of that object, whose head would respond to its own parts."""
        return self.responses.get(index, 0) < FOREIGN * self.responses[self.objects[0]]

    def lies_in(self, regions: Sequence[Region]) -> bool:
        near = [region for region in regions if region.box.iou(self.box)]
        return bool(np.any([one.covers(self.points) for one in near], axis=0).mean() > EXPLAINED)

    def beyond(self, found: Box) -> Peak | None:
        """What is left to look at once that box is; None if only scraps are."""
        x0, y0, x1, y1 = np.add(found, np.array([-1, -1, 1, 1]) * SPILL * self.patch)
        points = self.points[~((self.points > (x0, y0)) & (self.points < (x1, y1))).all(axis=1)]
        if len(points) == len(self.points):  # The search must move on even so.
            points = points[1:]
        # A copy is about as large as what was found, so its patches lie within that reach.
        reach = np.maximum((found.width, found.height), 2 * self.patch)
        near = (np.abs(points[:, None] - points) < reach * COPY_REACH).all(axis=2)
        enough = near.sum(axis=1) >= max(LEAST_LEFT * found.area / self.patch**2, SOLID_PATCHES - 1)
        if not enough.any():
            return None
        first, half = enough.argmax(), self.patch / 2
        own = points[near[first]]
        box = Box(*map(float, (*(own.min(axis=0) - half), *(own.max(axis=0) + half))))
        return replace(self, box=box, points=np.roll(points, -first, axis=0))


def propose(
    backbone: Backbone, gallery: Gallery, pixels: Pixels, light: Light, focus: Focus
) -> list[Peak]:
    """Those in and just round the focus, whose boxes are in those pixels, strongest first."""
    settings, peaks, (height, width) = gallery.settings, list[Peak](), pixels.shape[:2]
    # A draft gets as many patches as its photo would: fewer lose small things.
    coarsest = max(round(settings.coarsest_patch / focus.reduction), 1)
    settings = replace(settings, coarsest_patch=coarsest)

    def peaks_in(area: Box, grid: Grid, margin: int) -> list[Peak]:
        features, window = instance_features(backbone, pixels, area, grid, margin, settings)
        part = pixels[window.y0 : window.y1, window.x0 : window.x1]
        found = _peaks(gallery, tinted(features, part, light), window)
        return [peak for peak in found if not peak.box.is_mostly_in(focus.ignored)]

    if focus.area:
        # A fine pass alone would cut a large thing into parts.
        grains = (Grain.USUAL, Grain.FINE) if focus.grain is Grain.FINE else (focus.grain,)
        for grid in {frame_grid(width, height, settings, grain) for grain in grains}:
            peaks += peaks_in(focus.area, grid, MARGIN)
    usual_patch = height / frame_grid(width, height, settings)[0]
    for area in focus.close:
        found = peaks_in(area, close_grid(width, height, area, settings), OVERLAP)
        peaks += _from_close(found, area, usual_patch, settings)
    return _one_per_place(peaks)


def _from_close(
    peaks: list[Peak], area: Box, usual_patch: float, settings: PatchSettings
) -> list[Peak]:
    """Of a large area, only what is too small for the usual pass. Its best few get a crop."""
    looks = math.ceil(area.area / settings.close_patch**2 / settings.close_patches)
    if looks > 1:
        small = (settings.small_thing * usual_patch) ** 2
        # A response spills past its thing.
        peaks = [replace(one, passed_over=small) for one in peaks if one.box.area <= 4 * small]
    return [
        replace(peak, is_favoured=rank < looks and peak.strength >= settings.small_peak)
        for rank, peak in enumerate(_one_per_place(peaks))
    ]


def _peaks(gallery: Gallery, patches: Array, window: Window) -> Iterator[Peak]:
    settings, (rows, columns) = gallery.settings, patches.shape[:2]
    cell = np.array([window.width / columns, window.height / rows])
    objects, responses = _responses(gallery, patches)
    faintest = min(settings.faintest, max(responses.max() / 2, 1e-3))
    floor = np.maximum(settings.contested * responses.max(axis=0), faintest)
    # Where nothing is strong, the strongest is still the best guess.
    least = min(settings.least_peak, responses.max() / 2)
    for index, response in zip(objects, responses, strict=True):
        if response.max() <= least:
            continue
        for region in blobs(response >= floor):
            for body in blobs(region & (response > settings.body * response[region].max())):
                strength = response[body].max() * min(body.sum() / SOLID_PATCHES, 1) ** 0.25
                if strength > least:
                    box = window.to_picture(box_round(body), rows, columns)
                    inner = cv2.blur(response * body, (3, 3), borderType=cv2.BORDER_CONSTANT)
                    cells = np.argwhere(body)[np.argsort(-(inner + response)[body], kind="stable")]
                    points = (cells[:, ::-1] + 0.5) * cell + (window.x0, window.y0)
                    means = dict(zip(objects, responses[:, body].mean(axis=1), strict=True))
                    yield Peak(box, points, float(cell.mean()), [index], float(strength), means)


def _responses(gallery: Gallery, patches: Array) -> tuple[list[int], Array]:
    """The likeliest objects and their heads' maps."""
    settings, flat = gallery.settings, patches.reshape(-1, patches.shape[-1])
    rough = gallery.prefilter(flat)
    objects = np.argsort(-rough.max(axis=1), kind="stable")[: settings.shortlist].tolist()
    responses = np.zeros((len(objects), len(flat)), np.float32)
    for response, index in zip(responses, objects, strict=True):
        passed = rough[index] > settings.prefilter_level
        if passed.any():
            response[passed] = gallery.model(index).compare(flat[passed]).response
    return objects, responses.reshape(-1, *patches.shape[:2])


def _one_per_place(proposals: list[Peak]) -> list[Peak]:
    kept: list[Peak] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.strength)[:MOST_PROPOSALS]:
        twin = next((other for other in kept if other.box.iou(proposal.box) > SAME_PLACE), None)
        if twin is None:
            kept.append(proposal)
        elif proposal.objects[0] not in twin.objects:
            twin.objects.append(proposal.objects[0])
    return kept
