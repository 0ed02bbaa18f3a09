"""From a frame's evidence to its labels, and to what a person should check."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.datasets.labelling.propagation import (
    FrameEvidence,
    Observation,
    Propagated,
    overlap,
)
from showtell.vision.matching import match

_SAME_BOX = 0.5
_INSIDE = 0.8
"""The share of a box that lies in another when it is a part of that thing, or swallowed by it."""
_MARGIN = 0.2
"""A score this near the threshold, on either side, is in doubt until tracking bears it out."""
_FAINTEST = 0.05
"""A weak guess below this is noise, and no support."""


@dataclass(frozen=True)
class Doubt:
    """Something to check, and the box that it is about. The reason follows that one's name."""

    detection: Detection
    reason: str


@dataclass
class Decision:
    """`ignored` are the guesses too weak for a label and too strong to pass for background."""

    labels: list[Detection] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    ignored: list[Detection] = field(default_factory=list)

    def doubt(self, detection: Detection, reason: str) -> None:
        if Doubt(detection, reason) not in self.doubts:
            self.doubts.append(Doubt(detection, reason))


def decide(evidence: FrameEvidence, threshold: float) -> Decision:
    decision = Decision()
    tracks = list(_tracks(evidence))
    bridges = [track for track in tracks if len(track) == 2]
    for observation in evidence.observations:
        _weigh(observation, bridges, threshold, decision)
    for track in tracks:
        _fill(track, evidence.weak_guesses, decision)
    # Where the engine saw a thing in pieces, one of them now has the box of the whole.
    labels = list(dict.fromkeys(decision.labels))
    decision.labels = [one for one in labels if not any(_is_piece(one, other) for other in labels)]
    for outer, inner in permutations(decision.labels, 2):
        # Engines merge things that touch, and then tracking only agrees with them.
        if inner.box.share_inside(outer.box) > _INSIDE:
            decision.doubt(outer, f'has "{inner.name}" inside its box, which may be too large')
    for guess in evidence.weak_guesses:
        settled = [*decision.labels, *(doubt.detection for doubt in decision.doubts)]
        if guess.score >= threshold - _MARGIN and not _rival(guess, settled):
            decision.doubt(guess, "may be there, and has no label")
            decision.ignored.append(guess)
    return decision


def _tracks(evidence: FrameEvidence) -> Iterator[list[Propagated]]:
    """The propagated boxes of each thing: first those that came from both sides, then from one."""
    before, after = evidence.from_before, evidence.from_after
    bridges = match(before, after, lambda one, other: overlap(one.detection, other.detection))
    yield from map(list, bridges)
    single = [one for one in before + after if not any(one in bridge for bridge in bridges)]
    yield from ([one] for one in sorted(single, key=lambda one: one.distance))


def _weigh(
    observation: Observation, bridges: list[list[Propagated]], threshold: float, decision: Decision
) -> None:
    """The engine's word stands, unless the frames on both sides agree on something else."""
    found = observation.detection
    if observation.confirmed:
        own = [bridge for bridge in bridges if overlap(_between(bridge), found)]
        if own and all(_between(bridge).box.iou(found.box) < _SAME_BOX for bridge in own):
            before, after = own[0]
            if before.detection.box.iou(after.detection.box) > _SAME_BOX:
                found = _between(own[0])
                decision.doubt(found, "was given the box of the frames round this one")
    elif rival := _rival(found, map(_between, bridges)):
        if rival.name != found.name:
            decision.doubt(rival, f'was taken for "{found.name}" in this frame alone')
        return
    elif observation.missed:
        decision.doubt(found, "was not found in the frames round this one")
    elif found.score < threshold + _MARGIN:
        decision.doubt(found, "was only just found")
    decision.labels.append(found)


def _fill(track: list[Propagated], weak_guesses: Sequence[Detection], decision: Decision) -> None:
    """A gap needs two witnesses: a frame on each side, two on one side, or one and a weak guess."""
    expected = _between(track)
    is_bridge, is_confirmed = len(track) == 2, track[0].origin.confirmed
    if rival := _rival(expected, decision.labels):
        if rival.name != expected.name and (is_bridge or is_confirmed):
            decision.doubt(rival, f'may be "{expected.name}"')
        return
    own = [one for one in weak_guesses if one.name == expected.name and one.score >= _FAINTEST]
    guess = next((one for one in own if one.box.iou(expected.box) > _SAME_BOX), None)
    if is_bridge or is_confirmed or guess:
        decision.labels.append(guess or expected)
        if not (is_bridge or (is_confirmed and guess)):
            decision.doubt(guess or expected, "was labelled by tracking from one side")


def _between(propagations: list[Propagated]) -> Detection:
    """The nearer propagated box has drifted less, so it counts for more."""
    ranked = sorted(propagations, key=lambda propagated: propagated.distance)
    near, far = ranked[0], ranked[-1]
    share = near.distance / (near.distance + far.distance)
    edges = zip(near.detection.box, far.detection.box, strict=True)
    return replace(near.detection, box=Box(*(one + share * (other - one) for one, other in edges)))


def _is_piece(one: Detection, whole: Detection) -> bool:
    is_smaller = one.name == whole.name and one.box.area < whole.box.area
    return is_smaller and one.box.share_inside(whole.box) > _INSIDE


def _rival(detection: Detection, others: Iterable[Detection]) -> Detection | None:
    """The first that claims the same region, or under the same name a part or the whole of it."""
    box = detection.box
    for other in others:
        is_own = other.name == detection.name and box.nesting(other.box) > _SAME_BOX
        if is_own or overlap(detection, other) or box.iou(other.box) > _SAME_BOX:
            return other
    return None
