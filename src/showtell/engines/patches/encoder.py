"""The costly stage: what the backbone sees in one shot.

An encoding holds ``background`` patches. For view i it adds ``on{i}`` (patches of the thing),
``beside{i}`` (patches just off it), ``shapes{i}`` (one for each way it was turned), the rest of its
upright `Appearance`, and its place in the picture.
"""

from __future__ import annotations

import zlib
from dataclasses import replace

import numpy as np

from showtell.core.arrays import Array, Arrays, Mask
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.engines.patches.features import PATCHES, CropFeatures, Light, pack, tinted, unpack
from showtell.engines.patches.places import place_of
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import Backbone
from showtell.vision.clustering import cluster
from showtell.vision.regions import box_round, coverage
from showtell.vision.resize import resize
from showtell.vision.segmentation import figure_in_box

OUTLINE_PATCHES = 256
WARM_LAMP = np.array([1.1, 1.0, 0.87])  # how far the estimate of a picture's light may be off
TURNED_PATCHES = 81
ROUNDS = 3


def encode_shot(backbone: Backbone, settings: LearningSettings, shot: Shot) -> Arrays:
    scene = _ShotEncoder(backbone, settings, shot)
    arrays = {
        "background": _centres(
            [scene.patches[_share(scene.taken, scene.patches) < settings.clear]], settings
        )
    }
    for index, (view, mask) in enumerate(zip(shot.views, scene.masks, strict=True)):
        if view.role is not Role.IGNORE:
            arrays |= {f"{name}{index}": array for name, array in scene.encode(mask).items()}
    return arrays


class _ShotEncoder:
    """What the views of one shot share. `taken` is all that any of them may cover."""

    def __init__(self, backbone: Backbone, settings: LearningSettings, shot: Shot) -> None:
        self._backbone, self._settings = backbone, settings
        self._effort = settings.clip if shot.following else settings.photo
        self._pixels = pixels = shot.frame.pixels
        self._light = Light.of(pixels, settings)
        frame_features = backbone.frame_features(pixels, self._effort.scene_patches).instance
        self.patches = tinted(frame_features, pixels, self._light)
        self.masks = []
        self.taken = np.zeros(pixels.shape[:2], bool)
        for view in shot.views:
            sure, possible = _outline(backbone, settings, shot.frame, view)
            self.masks.append(sure)
            self.taken |= possible

    def encode(self, mask: Mask) -> Arrays:
        backbone, pixels, light, effort = self._backbone, self._pixels, self._light, self._effort
        settings = self._settings
        random = np.random.default_rng(zlib.crc32(pixels[mask].tobytes()))
        on, beside, regions = [self.patches[_share(mask, self.patches) > 0.5]], [], []

        def add(patches: Array, own: Array, taken: Array) -> None:
            on.append(patches[(own >= min(0.5, own.max())) & (own > 0)])
            beside.append(patches[taken < settings.clear])

        first = int(random.integers(1, 4))
        for turns in (0, *sorted((first + n) % 3 + 1 for n in range(-1, effort.other_turns - 1))):
            turned, own, taken = (np.rot90(a, turns) for a in (pixels, mask, self.taken))
            crop = CropFeatures.at(
                backbone, turned, box_round(own), patches=TURNED_PATCHES if turns else PATCHES
            )
            regions.append(Region.given(crop, own))
            patches = crop.tinted(_misjudged(light, turns))
            add(patches, crop.share_of(own), crop.share_of(taken))
        if effort.from_afar:
            far = CropFeatures.at(backbone, pixels, box_round(mask), context=settings.far_context)
            patches = far.tinted(light)
            add(patches, far.share_of(mask), far.share_of(self.taken))
        appearances = [Appearance.of(region, light, settings) for region in regions]
        return {
            "on": _centres(on, settings),
            "beside": _centres(beside, settings),
            "shapes": pack(np.array([appearance.shape for appearance in appearances])),
            "colours": pack(appearances[0].colours),
            "elongation": np.array([appearances[0].elongation]),
            "patches": pack(appearances[0].patches),
            "side": np.array(appearances[0].side),
            "place": place_of(pixels, mask),
        }


def view_in(encoding: Arrays, index: int) -> Arrays:
    parts = "on", "beside", "shapes", "colours", "elongation", "patches", "side", "place"
    return {part: encoding[f"{part}{index}"] for part in parts}


def appearance_of(view: Arrays) -> Appearance:
    """As a search would see that view."""
    seen = (unpack(one) for one in (view["patches"], view["shapes"][0], view["colours"]))
    patches, shape, colours = seen
    return Appearance(patches, shape, colours, float(view["elongation"][0]), float(view["side"]))


def _outline(
    backbone: Backbone, settings: LearningSettings, frame: Frame, view: View
) -> tuple[Mask, Mask]:
    """What is surely the thing, and what may be."""
    if view.mask is not None and view.mask.any():
        return view.mask, view.mask
    share = coverage(frame.to_pixels(view.box), *frame.pixels.shape[:2])
    region = share >= min(0.5, share.max())
    if view.role is Role.IGNORE:
        return region, region
    box = box_round(region)
    crop = CropFeatures.at(backbone, frame.pixels, box, patches=OUTLINE_PATCHES)
    margin = figure_in_box(crop.patches, crop.covered_by(box))
    figure = crop.in_whole_picture(crop.cut_out(margin)) & region
    if box_round(figure).iou(box) < settings.least_figure:
        return region, region
    # The thing reaches every side of its box, so where the cut falls short, it cut a part off.
    short = region & (coverage(box_round(figure), *region.shape) == 0)
    rough = crop.window.paste(margin.astype(np.float32), *crop.picture_size) > 0
    return figure | (short & rough), figure | short


def _misjudged(light: Light, turns: int) -> Light:
    """Each turn is also lit a little differently, which costs nothing."""
    gains = light.gains, np.ones(3), light.gains * WARM_LAMP, light.gains / WARM_LAMP
    return replace(light, gains=gains[turns])


def _share(mask: Mask, patches: Array) -> Array:
    return resize(mask.astype(np.float32), patches.shape[1], patches.shape[0])


def _centres(patches: list[Array], settings: LearningSettings) -> Array:
    return pack(cluster(np.concatenate(patches), settings.centres, ROUNDS)[0])
