"""The second pass: verify each proposal in a crop, and give each region one name."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.frame import Frame
from showtell.core.threads import overlapped
from showtell.engines.patches.copies import alone, repeats
from showtell.engines.patches.features import PATCHES, CropFeatures, Light
from showtell.engines.patches.object_model import Gallery
from showtell.engines.patches.proposals import Peak, propose
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import Cues, Standing, name_region
from showtell.engines.patches.settings import PatchSettings
from showtell.models.backbone import Backbone
from showtell.vision.matching import suppress

SMALL_AREA, SMALL_CROP_PATCHES = 100**2, 100  # pixels and patches: a finer look would show no more


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region, and the object that it is most like."""

    index: int
    cues: Cues
    region: Region

    @property
    def is_sure(self) -> bool:
        return self.cues.score >= DEFAULT_THRESHOLD


@dataclass(frozen=True, eq=False)
class Verification:
    backbone: Backbone
    gallery: Gallery
    light: Light
    proposal: Peak

    def candidates(self, pixels: Pixels) -> list[Candidate]:
        """Usually one; several where copies touch, or things stand close together."""
        box = self.proposal.box
        region, response = self._outline(pixels, box)
        if (
            0 < region.box.iou(box) < self.gallery.settings.well_framed
            and response > self.gallery.settings.worth_another_crop
        ):
            region = self._outline(pixels, region.box)[0]
        found = self._copies(pixels, self._named(region, box)) if region.box.area else []
        if rest := self.proposal.beyond([seen.region.box for seen in found if seen.is_sure]):
            found += replace(self, proposal=rest).candidates(pixels)
        return found

    def _outline(self, pixels: Pixels, box: Box) -> tuple[Region, float]:
        patches = SMALL_CROP_PATCHES if box.area < SMALL_AREA else PATCHES
        crop = CropFeatures.at(self.backbone, pixels, box, patches=patches)
        models = [
            self.gallery.model(index)
            for index in self.proposal.objects[: self.gallery.settings.outliners]
        ]
        return Region.responding(crop, box, models, self.light, self.gallery.settings)

    def _named(self, region: Region, looked_at: Box) -> Candidate:
        standing = Standing(self.proposal.strength, region.box.iou(looked_at), region.spill)
        seen = Appearance.of(region, self.light)
        proposed = self.proposal.objects[: self.gallery.settings.outliners]
        return Candidate(*name_region(self.gallery, seen, standing, proposed), region)

    def _copies(self, pixels: Pixels, whole: Candidate) -> list[Candidate]:
        if (
            whole.cues.log_odds < self.gallery.settings.worth_parting
            or self.gallery.model(whole.index).repeats
        ):
            return [whole]
        copies = []
        for box in repeats(whole.region):
            cleared = alone(pixels, box, whole.region)
            region = self._outline(cleared, box)[0]
            if not 0 < region.box.area < self.gallery.settings.largest_copy * whole.region.box.area:
                return [whole]
            part = self._named(region, box)
            if part.cues.log_odds < max(whole.cues.log_odds - self.gallery.settings.as_alike, 0):
                return [whole]
            copies += self._copies(cleared, part)
        return copies or [whole]


MOST_CANDIDATES = 64


class PatchDetector:
    def __init__(self, backbone: Backbone, gallery: Gallery, names: Sequence[str]) -> None:
        self._backbone, self._gallery, self._names = backbone, gallery, names

    def find(self, frame: Frame) -> list[Detection]:
        ranked = sorted(self._candidates(frame.pixels), key=lambda seen: -seen.cues.log_odds)
        return [
            Detection(
                self._names[seen.index],
                seen.cues.score,
                frame.to_full_size(seen.region.box),
                seen.region.mask_of_box,
            )
            for seen in suppress(ranked, partial(_same_region, self._gallery.settings))
        ]

    def name_box(self, frame: Frame, box: Box) -> Detection:
        index, cues = name_region(self._gallery, self._in_box(frame, box), Standing(), [])
        return Detection(self._names[index], cues.score, box)

    def embed(self, frame: Frame, box: Box) -> Array:
        return self._in_box(frame, box).shape

    def _in_box(self, frame: Frame, box: Box) -> Appearance:
        place = frame.to_pixels(box)
        region = Region.standing_out(CropFeatures.at(self._backbone, frame.pixels, place), place)
        return Appearance.of(region, Light.of(frame.pixels, self._gallery.settings))

    def _candidates(self, pixels: Pixels) -> list[Candidate]:
        settings = self._gallery.settings
        light = Light.of(pixels, settings)
        proposals = propose(self._backbone, self._gallery, pixels, light)
        # The strongest always gets its crop, so that there is a best guess.
        hopeful = proposals[:1] + [
            one for one in proposals[1:] if one.strength >= settings.hopeless
        ]
        candidates: list[Candidate] = []
        misses = 0

        def is_open(proposal: Peak) -> bool:
            return not proposal.lies_in([seen.region for seen in candidates if seen.is_sure])

        def examine(proposal: Peak) -> tuple[Peak, list[Candidate]]:
            return proposal, Verification(
                self._backbone, self._gallery, light, proposal
            ).candidates(pixels)

        with closing(overlapped(examine, filter(is_open, hopeful))) as examined:
            for proposal, found in examined:
                # It was begun before those ahead of it were done, which must change no answer.
                if is_open(proposal):
                    candidates += found
                    misses += not any(seen.is_sure for seen in found)
                if misses == settings.most_misses or len(candidates) >= MOST_CANDIDATES:
                    break
        return candidates


def _same_region(settings: PatchSettings, better: Candidate, worse: Candidate) -> bool:
    first, second = better.region, worse.region
    if not first.box.iou(second.box):
        return False
    shared = float(first.covers(second.points).mean())
    if first.box.iou(second.box) > settings.same_box or shared > settings.same_region:
        return True
    # One thing may stand before another, but copies neither nest nor share their pixels.
    nested = first.box.nesting(second.box)
    return better.index == worse.index and (
        nested > settings.nested or shared > settings.same_region / 2
    )
