"""Searching the clip again, and what that says of each hypothesis: the paper's Fig. 1, arrow 4."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.discovery.hypotheses import Hypothesis, likeness_of
from showtell.discovery.identities import SAME_THING
from showtell.discovery.tubelets import box_at, link
from showtell.engines.proposer import Proposal, seen_together
from showtell.engines.protocol import Detector
from showtell.sources.sampler import SampledClip

ON_ITS_PATH = 0.3  # overlap with where a tubelet says that its thing is


class SecondPass:
    """A detector's answers, put right where tubelets know better. A frame is searched only once."""

    def __init__(
        self,
        clip: SampledClip,
        detector: Detector | None,
        hypotheses: Sequence[Hypothesis],
        likeness: Array,
    ) -> None:
        self._clip, self._detector = clip, detector
        self._found: dict[int, list[Detection]] = {}
        self._doubles: dict[str, list[Hypothesis]] = {}
        for one in hypotheses:
            if doubles := [
                other
                for other in hypotheses
                if other.name != one.name
                and likeness_of([one], [other], likeness) > SAME_THING
                and seen_together(one.identity.proposals, other.identity.proposals)
            ]:
                self._doubles.setdefault(one.name, []).extend([one, *doubles])

    def at(self, place: int) -> list[Detection]:
        if place not in self._found:
            found = self._detector.find(self._clip.frame(place)) if self._detector else []
            self._found[place] = one_per_name(self._told_apart(one, place) for one in found)
        return self._found[place]

    def _told_apart(self, found: Detection, place: int) -> Detection:
        """Looks cannot tell two mugs of one set apart, but their paths can."""
        name, best = found.name, ON_ITS_PATH
        for one in self._doubles.get(found.name, ()):
            box = box_at(one.identity.proposals, place, self._clip.times)
            # A proposal may be on a part alone, such as a duck's wing, which IoU makes little of.
            overlap = (box.iou(found.box) + box.nesting(found.box)) / 2 if box else 0
            if self._clip.is_clip and overlap > best:
                name, best = one.name, overlap
        return replace(found, name=name)


def one_per_name(detections: Iterable[Detection]) -> list[Detection]:
    """Each name's best sure find: an identity is in one place at a time."""
    best: dict[str, Detection] = {}
    for found in sorted(detections, key=lambda found: -found.score):
        if found.score >= DEFAULT_THRESHOLD:
            best.setdefault(found.name, found)
    return list(best.values())


Finds: TypeAlias = dict[int, list[Detection]]
"""By place in the sampled clip, best first."""

SAME_PLACE = 0.3  # IoU
LEAST_CONFIRMED = 1 / 3  # of its proposals: what cannot be found again is not worth keeping
RELATED = 0.1  # likeness of two sides of one thing; a thing swapped for another has less
OVERLAID = 0.5  # of the smaller box: two names found at once must lie on each other to be one thing
INSIDE = 0.8
PART_SIZE = 0.15  # of the whole's box: anything smaller may be a thing standing in front of it


def renamed(found: Iterable[Detection], names: Mapping[str, str | None]) -> list[Detection]:
    """Names that map to None are dropped, and those not mentioned stay."""
    return one_per_name(
        replace(one, name=name) for one in found if (name := names.get(one.name, one.name))
    )


def verdicts(
    hypotheses: Sequence[Hypothesis], finds: Finds, likeness: Array, clip: SampledClip
) -> dict[str, str | None]:
    """For each new hypothesis: its own name, that of the thing it is another side of, or None."""
    names: dict[str, str | None] = {one.name: one.name for one in hypotheses}
    new = [one.name for one in hypotheses if one.is_new]
    rank = {name: number for number, name in enumerate(new)}
    for pair in _handovers(hypotheses, finds, clip) if clip.is_clip else ():
        # The known, or else the better supported, keeps its name.
        ends = sorted({names.get(name) or name for name in pair}, key=lambda n: rank.get(n, -1))
        groups = [[one for one in hypotheses if names[one.name] == name] for name in ends]
        if len(ends) == 2 and ends[1] in new and _one_thing(groups[0], groups[1], finds, likeness):
            names |= {one.name: ends[0] for one in groups[1]}

    merged = {place: renamed(found, names) for place, found in finds.items()}
    kept = [one.name for one in hypotheses if not one.is_new]
    for name in new:
        group = [one for one in hypotheses if names[one.name] == name]
        proposals = [seen for one in group for seen in one.identity.proposals]
        is_part = any(_is_part(name, whole, merged) for whole in kept)
        if group and not is_part and _confirmed(name, proposals, merged):
            kept.append(name)
    return {name: names[name] if names[name] in kept else None for name in new}


def _boxes(finds: Finds, *names: str) -> dict[int, Box]:
    return {place: one.box for place, found in finds.items() for one in found if one.name in names}


def _handovers(
    hypotheses: Sequence[Hypothesis], finds: Finds, clip: SampledClip
) -> list[tuple[str, str]]:
    """Pairs of names of which one takes over where the other was a moment ago."""
    names = {Proposal(place, one.box): one.name for place, found in finds.items() for one in found}
    skipped = set(clip.searchable) - finds.keys()
    for one in hypotheses:
        unsearched = (seen for seen in one.identity.proposals if seen.place in skipped)
        names |= {Proposal(seen.place, seen.box): one.name for seen in unsearched}
    steps = (step for tubelet in link(list(names), clip.times) for step in pairwise(tubelet))
    pairs = {(names[before], names[after]) for before, after in steps}
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def _one_thing(
    first: list[Hypothesis], second: list[Hypothesis], finds: Finds, likeness: Array
) -> bool:
    if not first:  # a known object that was found, but never proposed
        return False
    if any(
        seen_together(a.identity.proposals, b.identity.proposals) for a in first for b in second
    ):
        return False
    here, there = (_boxes(finds, *(one.name for one in group)) for group in (first, second))
    at_once = ((here[place], there[place]) for place in here.keys() & there.keys())
    if any(a.nesting(b) < OVERLAID for a, b in at_once):
        return False
    return likeness_of(first, second, likeness) > RELATED


def _confirmed(name: str, proposals: Sequence[Proposal], finds: Finds) -> bool:
    boxes = _boxes(finds, name)

    def is_again(seen: Proposal) -> bool:
        # A proposal may be on a part, which the detector completes.
        box = boxes.get(seen.place)
        return bool(box and (box.iou(seen.box) > SAME_PLACE or seen.box.share_inside(box) > INSIDE))

    again = [is_again(seen) for seen in proposals if seen.place in finds]
    return any(again) and sum(again) >= LEAST_CONFIRMED * len(again)


def _is_part(name: str, whole: str, finds: Finds) -> bool:
    """Whether it is mostly found inside the other, as a cap's brim is."""
    parts, wholes = _boxes(finds, name), _boxes(finds, whole)
    inside = [
        box.share_inside(wholes[place]) > INSIDE and box.area > PART_SIZE * wholes[place].area
        for place, box in parts.items()
        if place in wholes
    ]
    return 2 * sum(inside) > len(parts)
