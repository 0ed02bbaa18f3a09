"""From the decoder's outline at one seed to the whole thing.

The decoder must part touching copies, so it may also part a thing of like or loose parts. Copies
come out with a clean seam, from whichever seed, and each is more like the object from close by. The
parts of one thing come out overlapping, or are more like the object together than apart.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass

import cv2

from showtell.core.box import Box
from showtell.engines.patches.cues import measure
from showtell.engines.patches.features import CropFeatures, Light
from showtell.engines.patches.object_model import Comparison
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.segmenter import Point
from showtell.vision.regions import heaviest_blob

MOST_PARTS = 4
ECHO = 0.3  # of the outline's mean response: what responds less is no part of the thing
EDGE = 0.1  # of a patch: with more of the outline in it, it responds to that
CLEARER = 0.75  # log odds: one of a crowd gains more from close by, and a tidy part less
SEVERAL = 1.5  # times the area of one, which copies side by side would have


@dataclass(frozen=True, eq=False)
class ComparedCrop:
    """A crop of a picture in that light, and how it compares with one object."""

    crop: CropFeatures
    compared: Comparison
    light: Light
    settings: PatchSettings

    def thing_at(self, seed: Point, crop_round: Callable[[Box], CropFeatures]) -> Region:
        """It is never empty, and may be of a closer crop."""
        piece = Region.decoded(self.crop, self.compared, seed)
        whole = self._completed(piece)
        if whole.box.area <= SEVERAL * piece.box.area or not piece.box.area:
            return whole
        # From afar, the decoder is as unsure of a crowd as of a thing of like parts.
        crop = crop_round(piece.box)
        closer = Region.decoded(crop, self.compared.model.compare(crop.tinted(self.light)), seed)
        is_crowd = self._log_odds(closer) > self._log_odds(whole) + CLEARER
        return closer if is_crowd else whole

    def response_on(self, region: Region) -> float:
        return float(self.compared.response[region.on_patches].mean())

    def _completed(self, region: Region) -> Region:
        crop, settings, level = self.crop, self.settings, self.response_on(region)
        if level < settings.worth_another_crop:
            return region
        response, on = self.compared.response * crop.in_picture, region.on_patches
        log_odds = functools.cache(self._log_odds)
        left = heaviest_blob(on | (response > ECHO * level), on) & (region.shares < EDGE)
        for _ in range(MOST_PARTS):
            core = cv2.blur(response * left, (3, 3), borderType=cv2.BORDER_CONSTANT) * left
            if core.max() < ECHO * level / 2 or response[left].max() < settings.body * level:
                break
            part = Region.decoded(crop, self.compared, crop.centre_of(int(core.argmax())))
            whole = region.joined_to(part)
            added = whole.on_patches & ~region.on_patches
            if not added.any() or response[added].mean() < settings.body * level:
                break
            has_seam = (region.mask & part.mask).sum() < settings.seamless * whole.mask.sum()
            least = settings.better_joined if has_seam else settings.worse_joined
            if any(log_odds(whole) - log_odds(one) < least for one in (region, part)):
                break
            region, left = whole, left & (part.shares < EDGE)
        return region

    def _log_odds(self, region: Region) -> float:
        seen = Appearance.of(region, self.light, self.settings)
        return Assessment(measure(self.compared.model, seen)).log_odds
