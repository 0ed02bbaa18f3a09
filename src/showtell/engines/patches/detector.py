"""A search of one picture: which proposals get a crop, and which candidates stand."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import numpy as np
from scipy.special import logit

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.frame import Frame
from showtell.core.threads import overlapped
from showtell.engines.patches.features import CropFeatures, Light
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.naming import name_region
from showtell.engines.patches.proposals import EXPLAINED, Peak, propose
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import rivalry_of
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.patches.verification import (
    MOST_CANDIDATES,
    Candidate,
    Verification,
    best_first,
)
from showtell.engines.protocol import Focus, Grain
from showtell.models.backbone import Backbone
from showtell.vision.matching import suppress
from showtell.vision.regions import box_round

Known = tuple[int, Box]
"""An object's number, and where it is in a picture's pixels."""


class PatchDetector:
    def __init__(self, backbone: Backbone, gallery: Gallery, names: Sequence[str]) -> None:
        self._backbone, self.gallery, self._names = backbone, gallery, names
        self._numbers = {name: number for number, name in enumerate(names)}

    def find(self, frame: Frame) -> list[Detection]:
        return self.find_in(frame, Focus(Box(0, 0, *frame.size)))

    def find_in(self, frame: Frame, focus: Focus) -> list[Detection]:
        if focus.grain is not Grain.FINE and not focus.close and frame.draft() is not frame:
            frame = frame.draft()
            focus = focus._replace(reduction=frame.size[0] / frame.pixels.shape[1])
        checked, trusted = (
            [
                (self._numbers[one.name], frame.to_pixels(one.box))
                for one in some
                if one.name in self._numbers
            ]
            for some in (focus.checked, focus.trusted)
        )
        in_pixels = focus._replace(
            area=focus.area and frame.to_pixels(focus.area),
            close=[frame.to_pixels(box) for box in focus.close],
            ignored=[frame.to_pixels(box) for box in focus.ignored],
        )
        found = []
        groups = self._candidates(frame.pixels, in_pixels, checked, trusted)
        for group in groups:
            best = group[0]
            name = self._names[best.index]
            rivals = [
                float(logit(one.score))
                for one in focus.trusted
                if one.name == name and one.embedding is not None
                if one.embedding @ best.appearance.shape < self.gallery.settings.copy_likeness
            ]
            rivals += [
                other.assessment.log_odds
                for other, *_ in groups
                if other.index == best.index and other is not best
            ]
            assessment = best.assessment.among(rivals)
            found += [
                Detection(
                    name,
                    assessment.score,
                    frame.to_full_size(seen.region.box),
                    seen.region.mask_of_box,
                    shortfall=assessment.shortfall if assessment.log_odds < 0 else None,
                    embedding=seen.appearance.shape,
                    is_denied=assessment.verdict is False,
                )
                for seen in group
            ]
        return sorted(found, key=lambda one: -one.score)

    def name_box(self, frame: Frame, box: Box) -> Detection:
        index, assessment = name_region(self.gallery, [self._in_box(frame, box)], math.nan, [])
        return Detection(self._names[index], assessment.score, box)

    def embed(self, frame: Frame, box: Box) -> Array:
        return self._in_box(frame, box).shape

    def candidates(self, pixels: Pixels) -> list[list[Candidate]]:
        """One for each region, best first, in groups of copies. Each is scored as its first."""
        return self._candidates(pixels, Focus(Box(0, 0, *pixels.shape[1::-1])), [], [])

    def _candidates(
        self, pixels: Pixels, focus: Focus, checked: list[Known], trusted: list[Known]
    ) -> list[list[Candidate]]:
        """The focus's areas are in those pixels."""
        settings, area = self.gallery.settings, focus.area
        hopeless = _hopeless(settings, focus)
        light = Light.of(pixels, settings)
        verification = Verification(self._backbone, self.gallery, pixels, light)
        again = overlapped(lambda known: verification.near(*known), checked)
        candidates = [seen for found in again for seen in found]
        searched = [area, *focus.close] if area else focus.close
        unchanged = [
            (index, verification.given(index, mask))
            for index, mask in self.gallery.confirmed_in(pixels, searched)
            if not any(box.iou(box_round(mask)) > settings.same_box for _, box in checked + trusted)
        ]
        confirmed = [seen for index, seen in unchanged if seen.index == index and seen.is_sure]
        peaks = propose(self._backbone, self.gallery, pixels, light, focus)
        peaks = [peak for peak in peaks if not any(_is_of(peak, *known) for known in trusted)]

        def is_open(peak: Peak) -> bool:
            # The strongest always gets its crop, so that there is a best guess.
            sure = [seen for seen in confirmed + candidates if seen.is_sure]
            is_hopeful = peak.strength >= hopeless or peak.is_favoured
            return (peak is peaks[0] and bool(area) and not checked + trusted) or (
                is_hopeful and not _is_settled(settings, peak, sure)
            )

        def verified(peak: Peak) -> tuple[Peak, list[Candidate]]:
            # A second chance for every look-alike in the room would only add false finds.
            return peak, [
                seen
                for seen in verification.candidates(peak)
                if seen.region.box.area < peak.passed_over
                or seen.assessment.log_odds > settings.surely_whole
            ]

        with closing(overlapped(verified, filter(is_open, peaks))) as results:
            for peak, found in results:
                # It was begun before those ahead of it were done, which must change no answer.
                if is_open(peak):
                    candidates += found
                if len(candidates) >= MOST_CANDIDATES:
                    break
        candidates = [seen for seen in candidates if not _is_part(settings, seen, candidates)]
        # The outline that a person has confirmed beats any other, and is whole.
        apart = suppress(confirmed + best_first(candidates), partial(_same_region, settings))
        kept = [seen for seen in apart if seen in confirmed]
        rest = verification.with_pieces_joined([seen for seen in apart if seen not in kept])
        if focus.grain is Grain.FINE:
            hopeful = [seen for seen in rest if seen.assessment.log_odds > settings.beyond_saving]
            rest = [*overlapped(verification.reconsidered, hopeful), *rest[len(hopeful) :]]
            rest = suppress(kept + best_first(rest), partial(_same_region, settings))[len(kept) :]
            rest = _named_together(verification, kept, rest)
        return _by_copies(settings, best_first(kept + rest))

    def _in_box(self, frame: Frame, box: Box) -> Appearance:
        place = frame.to_pixels(box)
        region = Region.standing_out(CropFeatures.at(self._backbone, frame.pixels, place), place)
        settings = self.gallery.settings
        return Appearance.of(region, Light.of(frame.pixels, settings), settings)


def _is_of(peak: Peak, index: int, box: Box) -> bool:
    reach = box.grown(1 + peak.patch / max(min(box.width, box.height), 1))
    is_inside = np.mean([reach.holds(point) for point in peak.points]) > EXPLAINED
    return bool(is_inside) and not peak.is_foreign_to(index)


def _hopeless(settings: PatchSettings, focus: Focus) -> float:
    """The strength under which a proposal would not reach the threshold."""
    if focus.grain is Grain.FINE:
        return settings.least_peak
    reaches = settings.least_peak, settings.hopeless
    return float(np.interp(focus.threshold**0.5, (0, DEFAULT_THRESHOLD**0.5), reaches))


def _is_settled(settings: PatchSettings, peak: Peak, sure: Sequence[Candidate]) -> bool:
    """Whether it is a faint echo of a thing that is found, or lies in what is."""
    own = [seen.peak.strength for seen in sure if seen.index == peak.objects[0]]
    if peak.strength < settings.faint_echo * max(own, default=0):
        return True
    return peak.lies_in([seen.region for seen in sure if not _stands_on(settings, peak, seen)])


def _stands_on(settings: PatchSettings, peak: Peak, found: Candidate) -> bool:
    """Whether it may be a small thing on or before the found one, and not a part of that."""
    is_small = peak.box.area < settings.stands_on * found.region.box.area
    return is_small and peak.is_foreign_to(found.index)


def _is_part(settings: PatchSettings, seen: Candidate, others: Sequence[Candidate]) -> bool:
    """Whether it lies in another object that is found: a cow's legs may pass for a horse."""
    return any(
        whole.is_sure
        and whole.index != seen.index
        and seen.region.box.area < settings.stands_on * whole.region.box.area
        and not seen.peak.is_foreign_to(whole.index)
        and whole.region.covers(seen.region.points).mean() > settings.same_region
        for whole in others
    )


def _named_together(
    verification: Verification, kept: list[Candidate], ranked: list[Candidate]
) -> list[Candidate]:
    """A half-hidden thing that passes for one in plain view is more likely its look-alike."""
    settings, named = verification.gallery.settings, list(kept)
    for seen in ranked:
        rivals = defaultdict(list)
        for other in named:
            if not _are_copies(settings, other, seen):
                rivals[other.index].append(other.assessment.log_odds)
        if seen.index in rivals:
            seen = verification.renamed(seen, {i: rivalry_of(own) for i, own in rivals.items()})
        named.append(seen)
    return named[len(kept) :]


def _are_copies(settings: PatchSettings, one: Candidate, other: Candidate) -> bool:
    first, second = one.appearance, other.appearance
    likeness = float(first.instance @ second.instance)
    # In a grey picture, the features alone must tell a copy from a twin.
    colours = float(first.colours[0] @ second.colours[0]) if first.colours.any() else likeness
    return (
        one.index == other.index
        and one.assessment.verdict is not False
        and other.assessment.verdict is not False
        and not other.assessment.needs_colour
        and abs(math.log(one.region.box.area / other.region.box.area)) < 1
        and likeness > settings.copy_likeness
        and colours > settings.copy_colours
    )


def _by_copies(settings: PatchSettings, ranked: list[Candidate]) -> list[list[Candidate]]:
    """Copies stand or fall together."""
    groups, waiting = [], list(ranked)
    while waiting:
        groups.append(group := [waiting.pop(0)])
        for one in group:
            copies = [other for other in waiting if _are_copies(settings, one, other)]
            group += copies
            waiting = [other for other in waiting if other not in copies]
    return groups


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
