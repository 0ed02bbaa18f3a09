"""Carrying what the engine saw in one chosen frame to those before and after it."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.finding.tracklet import Tracklet, carry
from showtell.vision.matching import match
from showtell.vision.thumbnail import Thumbnail

SAME_THING = 0.3
"""The IoU from which two boxes of one name are about one thing, though one has drifted."""

_REACH = 90
"""Frames of motion through which a box is carried: three seconds, usually. Still ones are free."""


@dataclass(eq=False)
class Observation:
    """A detection that passed the threshold.

    Attributes:
        confirmed: tracking joins it to one of the same name in another frame.
        missed: in how many other frames tracking found its place and the engine did not.
    """

    detection: Detection
    confirmed: bool = False
    missed: int = 0


class Propagated(NamedTuple):
    """An observation `distance` frames away, where tracking puts it in this frame."""

    origin: Observation
    detection: Detection
    distance: int


@dataclass(eq=False)
class FrameEvidence:
    """All that bears on one chosen frame. `weak_guesses` are the guesses under the threshold."""

    observations: list[Observation]
    weak_guesses: list[Detection]
    from_before: list[Propagated] = field(default_factory=list)
    from_after: list[Propagated] = field(default_factory=list)

    @classmethod
    def of(cls, guesses: Sequence[Detection], threshold: float) -> FrameEvidence:
        observations = [
            Observation(one) for one in guesses if one.score >= threshold and one.box.area
        ]
        return cls(observations, [one for one in guesses if one.score < threshold])


class _Step(NamedTuple):
    number: int
    thumbnail: Thumbnail
    evidence: FrameEvidence | None


class _Carried(NamedTuple):
    origin: Observation
    tracklet: Tracklet
    start: int


class Propagator:
    """Is given every frame of a clip, and adds propagated boxes to the chosen ones' evidence."""

    def __init__(self) -> None:
        self._steps: deque[_Step] = deque(maxlen=_REACH + 1)
        self._forward: list[_Carried] = []

    def advance(self, frame: Frame, evidence: FrameEvidence | None) -> None:
        thumbnail = Thumbnail(frame)
        if self._steps and thumbnail.is_cut_from(self._steps[-1].thumbnail):
            self._steps.clear()
            self._forward = []
        last = self._steps[-1] if self._steps else None
        if last and not evidence and not thumbnail.differs_from(last.thumbnail):
            return
        step = _Step(last.number + 1 if last else 0, thumbnail, evidence)
        self._steps.append(step)
        if last:
            self._forward = _moved(self._forward, last, step)
        if evidence:
            self._forward += _started(step)
            self._carry_back()

    def _carry_back(self) -> None:
        steps = [
            step._replace(thumbnail=_rewound(step.thumbnail)) for step in reversed(self._steps)
        ]
        carried = _started(steps[0])
        for later, earlier in pairwise(steps):
            if not (carried := _moved(carried, later, earlier)):
                return


def _rewound(thumbnail: Thumbnail) -> Thumbnail:
    """A tracklet takes time to run forwards."""
    rewound = copy.copy(thumbnail)
    rewound.time = -thumbnail.time
    return rewound


def _started(step: _Step) -> list[_Carried]:
    observations = step.evidence.observations if step.evidence else []
    return [
        _Carried(one, Tracklet(one.detection, step.thumbnail), step.number) for one in observations
    ]


def _moved(carried: list[_Carried], source: _Step, target: _Step) -> list[_Carried]:
    """Those that go on. One that meets an observation of its thing ends: that one takes over."""
    carry([one.tracklet for one in carried], source.thumbnail, target.thumbnail)
    going = {
        one: Propagated(one.origin, found, distance)
        for one in carried
        if (distance := abs(target.number - one.start)) <= _REACH
        and one.tracklet.lost_at is None
        and (found := one.tracklet.in_view(target.thumbnail.size))
    }
    if evidence := target.evidence:
        forwards = target.number > source.number
        (evidence.from_before if forwards else evidence.from_after).extend(going.values())
        for one, met in match(
            list(going),
            evidence.observations,
            lambda one, seen: overlap(going[one].detection, seen.detection),
        ):
            one.origin.confirmed = met.confirmed = True
            del going[one]
        for one in going:
            one.origin.missed += 1
    return list(going)


def overlap(one: Detection, other: Detection) -> float:
    """Their IoU if they are about one thing, else 0."""
    iou = one.box.iou(other.box)
    return iou if one.name == other.name and iou >= SAME_THING else 0.0
