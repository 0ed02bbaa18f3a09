"""Regions that are not one whole thing: two that touched and were cut as one, or a piece."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from showtell.core.detection import DEFAULT_THRESHOLD
from showtell.discovery.hypotheses import Hypothesis
from showtell.engines.fitter import Fitter
from showtell.engines.proposer import Proposal, seen_together
from showtell.engines.protocol import Detector
from showtell.sources.sampler import SampledClip, spread

VIEWS_CHECKED = 3
SLACK = 1.2  # a detector's boxes are a little looser than a proposal's
INSIDE = 0.7
SAME_BOX = 0.5  # IoU
FILLED = 0.5  # of the hypothesis's box: a tray is more than the two cups on it


def is_compound(
    hypothesis: Hypothesis,
    others: Sequence[Hypothesis],
    clip: SampledClip,
    known: Detector | None,
    fitter: Fitter,
    known_names: Collection[str],
) -> bool:
    """Whether detectors that never learned it see two things that fill its place.

    Args:
        others: the known hypotheses, and the new ones that have more support.
    """
    own = hypothesis.identity.proposals
    beside = {one.name for one in others if seen_together(own, one.identity.proposals)}
    new_absent = [one.name for one in others if one.is_new and one.name not in beside]
    known_absent = set(known_names) - beside
    if len(new_absent) + len(known_absent) < 2:
        return False
    detectors = [fitter.detector(new_absent)] if new_absent else []
    detectors += [known] if known and known_absent else []
    views = [hypothesis.unfamiliar[n] for n in spread(len(hypothesis.unfamiliar), VIEWS_CHECKED)]
    fillers = [_filling(seen, clip, detectors) - beside for seen in views]
    return 2 * sum(map(bool, fillers)) > len(views) and len(set().union(*fillers)) >= 2


def is_whole_view(seen: Proposal, name: str, clip: SampledClip, detector: Detector) -> bool:
    """Whether a view that did not pass for its object is a new side, and not just badly cut."""
    for found in detector.find(clip.frame(seen.place)):
        holds = found.box.share_inside(seen.box.grown(SLACK)) > INSIDE
        if found.name == name:
            is_wrong = found.box.iou(seen.box) < SAME_BOX and (
                holds or seen.box.share_inside(found.box) > INSIDE
            )
        else:
            is_wrong = holds
        if is_wrong and found.score >= DEFAULT_THRESHOLD:
            return False
    return True


def _filling(seen: Proposal, clip: SampledClip, detectors: Sequence[Detector]) -> set[str]:
    """The names found inside the proposal, if together they fill it."""
    frame = clip.frame(seen.place)
    inside = [
        found
        for detector in detectors
        for found in detector.find(frame)
        if found.score >= DEFAULT_THRESHOLD
        and found.box.share_inside(seen.box.grown(SLACK)) > INSIDE
    ]
    filled = sum(seen.box.share_inside(found.box) for found in inside)
    return {found.name for found in inside} if filled > FILLED else set()
