"""The second pass: each proposal is cropped, outlined and named."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from showtell.core.arrays import Mask, Pixels
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD
from showtell.engines.patches.features import PATCHES, CropFeatures, Light
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.naming import name_region
from showtell.engines.patches.proposals import Peak
from showtell.engines.patches.regions import Appearance, Region, elongation_of
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.wholes import ComparedCrop
from showtell.engines.segmenter import Point
from showtell.models.backbone import Backbone
from showtell.vision.regions import box_round

SMALL_AREA, SMALL_CROP_PATCHES = 100**2, 81  # pixels and patches: a finer look would show no more
MOST_CANDIDATES = 100  # each costs a crop, so this bounds a picture's time
NEAR = 1.3  # times their boxes, within which two pieces of one thing touch
OTHER_CONTEXTS = 2.1, 1.5, 1.25  # of a thorough search's further crops
AGREEMENT = 6.0  # log odds that an outline is allowed for each 1 of IoU with the other crops'
CROWD, SEVERAL = 4, 1.35  # copies, and times their usual width or height


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region, and the object that it is most like."""

    index: int
    assessment: Assessment
    region: Region
    appearance: Appearance
    peak: Peak
    other_looks: tuple[Appearance, ...] = ()

    @property
    def is_sure(self) -> bool:
        return self.assessment.score >= DEFAULT_THRESHOLD


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda seen: -seen.assessment.log_odds)


@dataclass(frozen=True, eq=False)
class Verification:
    """The crops of one picture."""

    backbone: Backbone
    gallery: Gallery
    pixels: Pixels
    light: Light

    def candidates(self, peak: Peak) -> list[Candidate]:
        """Usually one; several where copies touch, or things stand close together."""
        found = self._one_by_one(peak)
        if len(found) < CROWD:
            return found
        # The first crops of a crowd are coarse. Its typical size shows which boxes hold several.
        sides = np.array([(seen.region.box.width, seen.region.box.height) for seen in found])
        is_single = (sides < SEVERAL * np.median(sides, axis=0)).all(axis=1)
        single = list(compress(found, is_single))
        rest: Peak | None = None if is_single.all() else peak
        for seen in single:
            rest = rest and rest.beyond(seen.region.box)
        return single + self._one_by_one(rest) if rest else found

    def _one_by_one(self, peak: Peak) -> list[Candidate]:
        settings, misses = self.gallery.settings, 0
        found: list[Candidate] = []
        rest: Peak | None = peak
        while rest and misses < settings.most_misses_in_a_peak and len(found) < MOST_CANDIDATES:
            box = rest.box
            look = self._look(box, peak.objects)
            region, is_hopeful = self._outlined(look, box, rest.seed, peak.objects)
            if not region.box.area:
                break
            found.append(self._named(region, peak))
            misses = misses + 1 if found[-1].assessment.log_odds < settings.near_miss else 0
            rest = rest.beyond(region.box) if is_hopeful else None
        return found

    def reconsidered(self, seen: Candidate) -> Candidate:
        """By crops of several widths: the outline that most agree with, and their mean cues."""
        looks, model = [seen], self.gallery.model(seen.index)
        for context in OTHER_CONTEXTS:
            last = max(looks, key=lambda one: one.assessment.log_odds).region
            crop = CropFeatures.at(self.backbone, self.pixels, last.box, context=context)
            compared = model.compare(crop.tinted(self.light))
            look = ComparedCrop(crop, compared, self.light, self.gallery.settings)
            if (region := look.thing_at(last.middle, self._crop)).box.area:
                looks.append(self._named(region, seen.peak))
        if answered := [one for one in looks if one.assessment.verdict is not None]:
            return answered[0]
        best = max(
            looks,
            key=lambda one: (
                one.assessment.log_odds
                + AGREEMENT * np.mean([one.region.box.iou(other.region.box) for other in looks])
            ),
        )
        same_box = self.gallery.settings.same_box
        others = [
            one
            for one in looks
            if one is not best and one.region.box.iou(best.region.box) > same_box
        ]
        region = best.region
        if region.logits is not None:
            region = region.averaged_with([o.region for o in others if o.region.logits is not None])
        other_looks = tuple(one.appearance for one in others)
        return self.renamed(replace(best, region=region, other_looks=other_looks), {})

    def renamed(self, seen: Candidate, rivalries: Mapping[int, float]) -> Candidate:
        """By all its looks, and with those log odds against some objects."""
        looks, peak = [seen.appearance, *seen.other_looks], seen.peak
        proposed = peak.objects[: self.gallery.settings.outliners]
        index, assessment = name_region(self.gallery, looks, peak.strength, proposed, rivalries)
        return replace(seen, index=index, assessment=assessment)

    def near(self, index: int, box: Box) -> list[Candidate]:
        """From a crop alone: what is there where that object was a moment ago."""
        look = self._look(box, [index], SMALL_CROP_PATCHES)
        crop, response = look.crop, look.compared.response * look.crop.in_picture
        # Of copies side by side, the one in the middle is meant.
        central = cv2.blur(crop.covered_by(box).astype(np.float32), (5, 5))
        seed = crop.centre_of(int((cv2.blur(response, (3, 3)) * central).argmax()))
        region = self._outlined(look, box, seed, [index])[0]
        strength = max(float(response.max()), self.gallery.settings.faintest)
        patch = crop.window.width / crop.grid[1]
        peak = Peak(box, np.array([seed]), patch, [index], strength, {index: strength})
        return [self._named(region, peak)] if region.box.area else []

    def given(self, index: int, mask: Mask) -> Candidate:
        """What a mask of the picture holds, where that object is expected."""
        box = box_round(mask)
        region = Region.given(CropFeatures.at(self.backbone, self.pixels, box), mask)
        peak = Peak(box, np.array([box.centre]), box.width, [index], 1.0, {index: 1.0})
        return self._named(region, peak)

    def with_pieces_joined(self, ranked: list[Candidate]) -> list[Candidate]:
        """A hand or a strap may cut a thing into pieces that are proposed apart."""
        near_miss = self.gallery.settings.near_miss
        for index in {seen.index for seen in ranked if seen.is_sure}:
            own = [
                one for one in ranked if one.index == index and one.assessment.log_odds > near_miss
            ]
            pieces = [one for one in own if _touch(own[0].region, one.region)]
            if len(pieces) > 1 and len(own) < CROWD and (whole := self._joined(pieces)):
                rest = [seen for seen in ranked if seen not in pieces]
                ranked = best_first([whole, *rest])
        return ranked

    def _joined(self, pieces: list[Candidate]) -> Candidate | None:
        """Copies share no pixels, and are no more like the object together than apart."""
        settings, best, regions = self.gallery.settings, pieces[0], [one.region for one in pieces]
        corners = cv2.convexHull(np.vstack([one.points for one in regions]).astype(np.int32))
        hull = cv2.fillConvexPoly(np.zeros(self.pixels.shape[:2], np.uint8), corners, (1,))
        if not hull.any():
            return None
        joint, *apart = np.abs(
            np.median(self.gallery.model(best.index).elongations)
            - [elongation_of(np.argwhere(hull)), *(one.appearance.elongation for one in pieces)]
        )
        if joint - min(apart) > settings.ill_proportioned:
            return None
        mask = np.any([one.crop.in_whole_picture(one.mask) for one in regions], axis=0)
        if not mask.any():
            return None
        crop = CropFeatures.at(self.backbone, self.pixels, box_round(mask))
        whole = self._named(Region.given(crop, mask), best.peak)
        gain = whole.assessment.log_odds - best.assessment.log_odds
        shared = max(best.region.covers(one.points).mean() for one in regions[1:])
        is_better = gain > settings.better_joined or shared > settings.seamless
        return whole if is_better and whole.index == best.index and whole.is_sure else None

    def _outlined(
        self, look: ComparedCrop, box: Box, seed: Point, objects: list[int]
    ) -> tuple[Region, bool]:
        """The thing at the seed, and whether it is hopeful. If so, it gets a crop that fits it."""
        settings, region = self.gallery.settings, look.thing_at(seed, self._crop)
        if region.crop is not look.crop:
            return region, True
        is_hopeful = look.response_on(region) > settings.worth_another_crop
        is_askew = region.box.iou(box) < settings.well_framed or region.spill > settings.cut_off
        if is_hopeful and is_askew and region.box.area:
            region = self._look(region.box, objects).thing_at(region.middle, self._crop)
        return region, is_hopeful

    def _named(self, region: Region, peak: Peak) -> Candidate:
        settings = self.gallery.settings
        seen, proposed = (
            Appearance.of(region, self.light, settings),
            peak.objects[: settings.outliners],
        )
        index, assessment = name_region(self.gallery, [seen], peak.strength, proposed)
        return Candidate(index, assessment, region, seen, peak)

    def _crop(self, box: Box, most: int = PATCHES) -> CropFeatures:
        patches = SMALL_CROP_PATCHES if box.area < SMALL_AREA else most
        return CropFeatures.at(self.backbone, self.pixels, box, patches=patches)

    def _look(self, box: Box, objects: Sequence[int], most: int = PATCHES) -> ComparedCrop:
        """A crop round the box, compared with whichever object responds most in that."""
        settings, crop = self.gallery.settings, self._crop(box, most)
        inside = crop.covered_by(box) * crop.in_picture
        models = map(self.gallery.model, objects[: settings.outliners])
        compared = max(
            (model.compare(crop.tinted(self.light)) for model in models),
            key=lambda one: (inside * np.maximum(one.response, 0) ** 2).sum(),
        )
        return ComparedCrop(crop, compared, self.light, settings)


def _touch(one: Region, other: Region) -> bool:
    return one.box.grown(NEAR).iou(other.box.grown(NEAR)) > 0
