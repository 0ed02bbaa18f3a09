"""The second pass: verify each proposal in a crop, and give each region one name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.frame import Frame
from showtell.core.threads import overlapped
from showtell.engines.patches.features import PATCHES, CropFeatures, Light
from showtell.engines.patches.naming import name_region
from showtell.engines.patches.object_model import Comparison, Gallery
from showtell.engines.patches.proposals import Peak, propose
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.settings import PatchSettings
from showtell.models.backbone import Backbone
from showtell.vision.matching import suppress

SMALL_AREA, SMALL_CROP_PATCHES = 100**2, 81  # pixels and patches: a finer look would show no more
MOST_CANDIDATES = 100  # each costs a crop, so this bounds a picture's time
CROWD, SEVERAL = 4, 1.35  # copies, and times their usual width or height


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region, and the object that it is most like."""

    index: int
    assessment: Assessment
    region: Region
    appearance: Appearance
    peak: Peak

    @property
    def is_sure(self) -> bool:
        return self.assessment.score >= DEFAULT_THRESHOLD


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
            crop, compared = self.responding(box, peak.objects)
            region = Region.decoded(crop, compared, box, rest.seed)
            is_hopeful = compared.response[region.on_patches].mean() > settings.worth_another_crop
            if (
                is_hopeful
                and region.box.area
                and (region.box.iou(box) < settings.well_framed or region.spill > settings.cut_off)
            ):
                box = region.box
                region = Region.decoded(*self.responding(box, peak.objects), box, region.middle)
            if not region.box.area:
                break
            seen = Appearance.of(region, self.light, settings)
            proposed = peak.objects[: settings.outliners]
            index, assessment = name_region(self.gallery, region, seen, peak.strength, proposed)
            found.append(Candidate(index, assessment, region, seen, peak))
            misses = misses + 1 if found[-1].assessment.log_odds < settings.near_miss else 0
            rest = rest.beyond(region.box) if is_hopeful else None
        return found

    def responding(self, box: Box, objects: Sequence[int]) -> tuple[CropFeatures, Comparison]:
        """A crop round the box, compared with whichever object responds most in that."""
        patches = SMALL_CROP_PATCHES if box.area < SMALL_AREA else PATCHES
        crop = CropFeatures.at(self.backbone, self.pixels, box, patches=patches)
        inside = crop.covered_by(box) * crop.in_picture
        models = map(self.gallery.model, objects[: self.gallery.settings.outliners])
        compared = (model.compare(crop.tinted(self.light)) for model in models)
        return crop, max(
            compared, key=lambda one: (inside * np.maximum(one.response, 0) ** 2).sum()
        )


class PatchDetector:
    def __init__(self, backbone: Backbone, gallery: Gallery, names: Sequence[str]) -> None:
        self._backbone, self.gallery, self._names = backbone, gallery, names

    def find(self, frame: Frame) -> list[Detection]:
        best: dict[int, Assessment] = {}
        found = []
        for seen in self.candidates(frame.pixels):
            assessment = seen.assessment.beside(best.setdefault(seen.index, seen.assessment))
            box, mask = frame.to_full_size(seen.region.box), seen.region.mask_of_box
            shortfall = assessment.shortfall if assessment.score < DEFAULT_THRESHOLD else None
            name, embedding = self._names[seen.index], seen.appearance.shape
            found.append(Detection(name, assessment.score, box, mask, None, shortfall, embedding))
        return sorted(found, key=lambda one: -one.score)

    def name_box(self, frame: Frame, box: Box) -> Detection:
        index, assessment = name_region(self.gallery, *self._in_box(frame, box), math.nan, [])
        return Detection(self._names[index], assessment.score, box)

    def embed(self, frame: Frame, box: Box) -> Array:
        return self._in_box(frame, box)[1].shape

    def candidates(self, pixels: Pixels) -> list[Candidate]:
        """One for each region, best first."""
        settings = self.gallery.settings
        light = Light.of(pixels, settings)
        peaks = propose(self._backbone, self.gallery, pixels, light)
        verification = Verification(self._backbone, self.gallery, pixels, light)
        candidates: list[Candidate] = []
        misses = 0

        def is_open(peak: Peak) -> bool:
            # The strongest always gets its crop, so that there is a best guess.
            sure = [seen for seen in candidates if seen.is_sure]
            return peak is peaks[0] or not _is_settled(settings, peak, sure)

        def is_copy(seen: Candidate) -> bool:
            is_near = seen.assessment.log_odds > settings.near_miss
            return is_near and any(_are_copies(settings, other, seen) for other in candidates)

        def verified(peak: Peak) -> tuple[Peak, list[Candidate]]:
            return peak, verification.candidates(peak)

        with closing(overlapped(verified, filter(is_open, peaks))) as results:
            for peak, found in results:
                # It was begun before those ahead of it were done, which must change no answer.
                if is_open(peak):
                    misses += not any(seen.is_sure or is_copy(seen) for seen in found)
                    candidates += found
                if misses == settings.most_misses or len(candidates) >= MOST_CANDIDATES:
                    break
        ranked = sorted(candidates, key=lambda seen: -seen.assessment.log_odds)
        return _with_copies(settings, suppress(ranked, partial(_same_region, settings)))

    def _in_box(self, frame: Frame, box: Box) -> tuple[Region, Appearance]:
        place = frame.to_pixels(box)
        region = Region.standing_out(CropFeatures.at(self._backbone, frame.pixels, place), place)
        settings = self.gallery.settings
        return region, Appearance.of(region, Light.of(frame.pixels, settings), settings)


def _is_settled(settings: PatchSettings, peak: Peak, sure: Sequence[Candidate]) -> bool:
    """Whether it is too weak, a faint echo of a thing that is found, or lies in what is."""
    own = [seen.peak.strength for seen in sure if seen.index == peak.objects[0]]
    if peak.strength < max(settings.hopeless, settings.faint_echo * max(own, default=0)):
        return True
    return peak.lies_in([seen.region for seen in sure if not _stands_on(settings, peak, seen)])


def _stands_on(settings: PatchSettings, peak: Peak, found: Candidate) -> bool:
    """Whether it may be a small thing on or before the found one, and not a part of that."""
    is_small = peak.box.area < settings.stands_on * found.region.box.area
    return is_small and peak.is_foreign_to(found.index)


def _are_copies(settings: PatchSettings, one: Candidate, other: Candidate) -> bool:
    first, second = one.appearance, other.appearance
    colours = float(first.colours[0] @ second.colours[0]) if first.colours.any() else 1
    return (
        one.index == other.index
        and not other.assessment.veto
        and abs(math.log(one.region.box.area / other.region.box.area)) < 1
        and float(first.instance @ second.instance) > settings.copy_likeness
        and colours > settings.copy_colours
    )


def _with_copies(settings: PatchSettings, ranked: list[Candidate]) -> list[Candidate]:
    """Copies stand or fall together."""
    settled, waiting = [], list(ranked)
    while waiting:
        group = [waiting.pop(0)]
        for one in group:
            copies = [other for other in waiting if _are_copies(settings, one, other)]
            group += copies
            waiting = [other for other in waiting if other not in copies]
        settled += [replace(one, assessment=group[0].assessment) for one in group]
    return sorted(settled, key=lambda seen: -seen.assessment.log_odds)


def _same_region(settings: PatchSettings, better: Candidate, worse: Candidate) -> bool:
    first, second = better.region, worse.region
    if not first.box.iou(second.box):
        return False
    shared = float(first.covers(second.points).mean())
    if better.index == worse.index:  # Copies neither nest nor share their pixels.
        return first.box.nesting(second.box) > settings.nested or shared > settings.same_region / 2
    if second.box.area < settings.stands_on * first.box.area:
        if not worse.peak.is_foreign_to(better.index):
            return True  # A head or a foot that the outline left out.
        if worse.is_sure:
            return False
    return first.box.iou(second.box) > settings.same_box or shared > settings.same_region
