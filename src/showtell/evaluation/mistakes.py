"""Which of a picture's detections are right, and the cause of each mistake."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from showtell.core.detection import Detection
from showtell.core.evidence import Role, View

MATCH_IOU = 0.5
"""The overlap at which a box is right, as in PASCAL VOC."""

_CROWD_SHARE = 0.5
"""A crowd's box outlines no one thing, so it is enough that either lies mostly in the other."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """A detection, and the true box that it stands for. One that stands for none is false."""

    found: Detection
    truth: View | None

    @property
    def is_hit(self) -> bool:
        return self.truth is not None and self.truth.name == self.found.name


def wanted(views: Iterable[View]) -> list[View]:
    """The true boxes that must be found: all but the crowds."""
    return [view for view in views if view.role is Role.IS]


def ranked(detections: Iterable[Detection]) -> list[Detection]:
    return sorted(detections, key=lambda found: -found.score)


def match(views: Sequence[View], detections: Iterable[Detection]) -> list[Verdict]:
    """Give each detection, best first, the free true box of its name that it overlaps most.

    No verdict depends on a weaker detection, so this one pass serves every threshold. A detection
    on a crowd of its own name is neither right nor false, and gets no verdict.
    """
    free = wanted(views)
    crowds = [view for view in views if view.role is Role.IGNORE]
    verdicts = []
    for found in ranked(detections):
        overlaps = {view: view.box.iou(found.box) for view in free if view.name == found.name}
        closest = max(overlaps, key=overlaps.__getitem__, default=None)
        if closest is not None and overlaps[closest] >= MATCH_IOU:
            free.remove(closest)
            verdicts.append(Verdict(found, closest))
        elif not any(_excuses(crowd, found) for crowd in crowds):
            verdicts.append(Verdict(found, None))
    return verdicts


def _excuses(crowd: View, found: Detection) -> bool:
    return crowd.name == found.name and found.box.nesting(crowd.box) > _CROWD_SHARE


_NEAR_IOU = 0.1
"""Below this a box is elsewhere, not loose (Hoiem, Chodpathumwan and Dai, 2012)."""


class Cause(StrEnum):
    """The kinds of mistake, from seeing nothing to seeing what is not there."""

    MISSED = "missed"
    LOW_SCORE = "score too low"
    LOOSE_BOX = "loose box"
    WRONG_NAME = "wrong name"
    FALSE_FIND = "false find"
    UNTAUGHT = "never taught"


@dataclass(frozen=True, eq=False)
class Mistake:
    """Only a false find has no `truth`. What was missed or never taught has no `found`."""

    cause: Cause
    truth: View | None
    found: Detection | None


def diagnose(
    truths: Sequence[View], verdicts: Sequence[Verdict], threshold: float, untaught: Container[str]
) -> list[Mistake]:
    """Every true box not hit and every false find of a picture, each in exactly one mistake.

    Args:
        truths: the boxes that were to be found.
        verdicts: those under the threshold included. Earlier ones get first choice.
        untaught: true names that the memory does not know.
    """
    said = [verdict for verdict in verdicts if verdict.found.score >= threshold]
    paired = {verdict.truth for verdict in said}
    unfound = [truth for truth in truths if truth not in paired]
    strays = [verdict.found for verdict in said if verdict.truth is None]
    mistakes = [
        Mistake(Cause.WRONG_NAME, verdict.truth, verdict.found)
        for verdict in said
        if verdict.truth is not None and not verdict.is_hit
    ]

    for cause, same_name, least_iou in (
        (Cause.WRONG_NAME, False, MATCH_IOU),
        (Cause.LOOSE_BOX, True, _NEAR_IOU),
    ):
        for found in list(strays):
            candidates = (truth for truth in unfound if (truth.name == found.name) == same_name)
            closest = max(candidates, key=lambda truth: truth.box.iou(found.box), default=None)
            if closest is not None and closest.box.iou(found.box) >= least_iou:
                unfound.remove(closest)
                strays.remove(found)
                mistakes.append(Mistake(cause, closest, found))

    guesses = {verdict.truth: verdict.found for verdict in verdicts if verdict.is_hit}
    for truth in unfound:
        unseen = Cause.UNTAUGHT if truth.name in untaught else Cause.MISSED
        cause = Cause.LOW_SCORE if truth in guesses else unseen
        mistakes.append(Mistake(cause, truth, guesses.get(truth)))
    return mistakes + [Mistake(Cause.FALSE_FIND, None, found) for found in strays]
