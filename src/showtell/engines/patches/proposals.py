"""The first pass: places in a picture that deserve a crop of their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.threads import overlapped
from showtell.engines.patches.features import Light, tinted
from showtell.engines.patches.object_model import Gallery
from showtell.engines.patches.regions import Region
from showtell.models.backbone import FRAME_PATCHES, Backbone, grid_for
from showtell.vision.regions import blobs, box_round
from showtell.vision.resize import Window

COARSEST_PATCH = 22  # pixels: a thing 60 wide then spans the three patches that it needs
FEWEST_TILES = 3  # fewer would show too little more to be worth their passes
MOST_TILES = 6  # bounds the cost at seven passes a picture
OVERLAP = 0.04  # of a tile, at each side


def tiles(width: int, height: int) -> list[Window]:
    """None up to 720p.

    Example:
        >>> [len(tiles(*size)) for size in ((1280, 720), (1920, 1080), (8000, 6000))]
        [0, 6, 6]
    """
    needed = width * height / (FRAME_PATCHES * COARSEST_PATCH**2)
    if needed < FEWEST_TILES:
        return []
    count = min(int(np.ceil(needed)), MOST_TILES)
    rows = grid_for(width, height, count)[0]
    return [
        Window(x0, y0, x1, y1)
        for y0, y1 in _spans(height, rows)
        for x0, x1 in _spans(width, count // rows)
    ]


def _spans(length: int, count: int) -> list[tuple[int, int]]:
    starts = np.arange(count)[:, None] + (-OVERLAP, 1 + OVERLAP)
    return [(a, b) for a, b in np.clip(starts * length / count, 0, length).astype(int).tolist()]


SOLID_PATCHES = 4  # a peak on fewer patches is more often noise
SAME_PLACE = 0.5
MOST_PROPOSALS = 256
SPILL = 0.8  # patches that a response reaches past a thing's box
EXPLAINED, LEAST_LEFT = 0.6, 0.35  # shares of a proposal
MOST_FOR_A_TILE = 36  # patches: the pass over the whole picture shows a larger thing well


@dataclass(frozen=True, eq=False)
class Peak:
    """A box, and the (n, 2) centres and the size of its patches, all in the picture's pixels.

    `objects` are those that respond there, strongest first.
    """

    box: Box
    points: Array
    patch: float
    objects: list[int]
    strength: float

    def lies_in(self, regions: Sequence[Region]) -> bool:
        near = [region for region in regions if region.box.iou(self.box)]
        return bool(np.any([one.covers(self.points) for one in near], axis=0).mean() > EXPLAINED)

    def beyond(self, boxes: Sequence[Box]) -> Peak | None:
        """What is left to look at once those boxes are named; None if all is, or only scraps."""
        left = np.ones(len(self.points), bool)
        for box in boxes:
            x0, y0, x1, y1 = np.add(box, np.array([-1, -1, 1, 1]) * SPILL * self.patch)
            left &= ~((self.points > (x0, y0)) & (self.points < (x1, y1))).all(axis=1)
        if not LEAST_LEFT < left.mean() < 1 or left.sum() < SOLID_PATCHES:
            return None
        half = self.patch / 2
        corners = *(self.points[left] - half).min(axis=0), *(self.points[left] + half).max(axis=0)
        return replace(self, box=Box(*map(float, corners)), points=self.points[left])


def propose(backbone: Backbone, gallery: Gallery, pixels: Pixels, light: Light) -> list[Peak]:
    """Strongest first."""
    height, width = pixels.shape[:2]

    def within(window: Window) -> list[Peak]:
        part = pixels[window.y0 : window.y1, window.x0 : window.x1]
        return list(_peaks(gallery, tinted(backbone.frame_features(part), part, light), window))

    found, *tiled = overlapped(within, [Window(0, 0, width, height), *tiles(width, height)])
    found += [one for tile in tiled for one in tile if len(one.points) <= MOST_FOR_A_TILE]
    return _one_per_place(found)


def _peaks(gallery: Gallery, patches: Array, window: Window) -> Iterator[Peak]:
    settings, (rows, columns) = gallery.settings, patches.shape[:2]
    cell = np.array([window.width / columns, window.height / rows])
    objects, responses = _responses(gallery, patches)
    floor = np.maximum(settings.contested * responses.max(axis=0), settings.faintest)
    for index, response in zip(objects, responses, strict=True):
        if response.max() <= settings.least_peak:
            continue
        for region in blobs(response >= floor):
            for body in blobs(region & (response > settings.body * response[region].max())):
                if (peak := float(response[body].max())) > settings.least_peak:
                    box = window.to_picture(box_round(body), rows, columns)
                    points = (np.argwhere(body)[:, ::-1] + 0.5) * cell + (window.x0, window.y0)
                    solid = min(len(points) / SOLID_PATCHES, 1) ** 0.25
                    if peak * solid > settings.least_peak:
                        yield Peak(box, points, float(cell.mean()), [index], peak * solid)


def _responses(gallery: Gallery, patches: Array) -> tuple[list[int], Array]:
    """The likeliest objects and their heads' maps."""
    settings, flat = gallery.settings, patches.reshape(-1, patches.shape[-1])
    rough = gallery.prefilter(flat)
    objects = np.argsort(-rough.max(axis=1), kind="stable")[: settings.shortlist].tolist()
    responses = np.zeros((len(objects), len(flat)), np.float32)
    for response, index in zip(responses, objects, strict=True):
        passed = rough[index] > settings.prefilter_level
        response[passed] = gallery.model(index).respond(flat[passed])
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
