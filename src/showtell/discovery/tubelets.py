"""Tubelets: regions that follow each other in space and time, and so show one thing.

Section II and Fig. 3 of Medjkoune, Armetta, Lefort and Duffner (2017). The paper links consecutive
frames. Ours are sampled, so a tubelet also keeps its pace and may skip a few of them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np

from showtell.core.box import Box
from showtell.engines.proposer import LONGEST_GAP, Proposal, Tubelet
from showtell.vision.matching import match

REACH = 1.5  # boxes are compared this much enlarged, so that a small thing may move its own width
LEAST_OVERLAP = 0.3
LEAST_LIKENESS = 0.6  # cosine of two descriptors under which nearness is a coincidence
LATE = 1.5  # usual steps between frames: a slow camera's next frame still follows on


def link(proposals: Sequence[Proposal], times: Sequence[float]) -> list[Tubelet]:
    """Put every proposal in exactly one tubelet. They come in the order in which they began.

    Args:
        times: in seconds, of each place in the sampled clip.

    Example:
        >>> seen = [Proposal(0, Box(0, 0, 9, 9)), Proposal(1, Box(2, 0, 11, 9)),
        ...         Proposal(1, Box(50, 0, 59, 9))]
        >>> [len(tubelet) for tubelet in link(seen, [0.0, 0.3])]
        [2, 1]
    """
    usual_step = float(np.median(np.diff(times))) if len(times) > 1 else 0.0
    longest_gap = max(LONGEST_GAP, LATE * usual_step)
    by_place: dict[int, list[Proposal]] = {}
    for proposal in proposals:
        by_place.setdefault(proposal.place, []).append(proposal)
    tubelets: list[Tubelet] = []
    alive: list[Tubelet] = []
    for place, fresh in sorted(by_place.items()):
        alive = [one for one in alive if times[place] - times[one[-1].place] <= longest_gap]
        owners = {seen: one for one, seen in match(alive, fresh, partial(_fit, times=times))}
        for seen in fresh:
            if seen in owners:
                owners[seen].append(seen)
            else:
                tubelets.append([seen])
                alive.append(tubelets[-1])
    return tubelets


def box_at(proposals: Sequence[Proposal], place: int, times: Sequence[float]) -> Box | None:
    """Where the thing is in a frame, by its proposals just before and after; None with neither."""
    after = bisect_left(proposals, place, key=lambda seen: seen.place)
    around = proposals[max(after - 1, 0) : after + 1]
    near = [seen for seen in around if abs(times[seen.place] - times[place]) <= LONGEST_GAP]
    if not near:
        return None
    places, edges = [seen.place for seen in near], np.array([seen.box for seen in near]).T
    return Box(*(float(np.interp(place, places, edge)) for edge in edges))


def _fit(tubelet: Tubelet, seen: Proposal, times: Sequence[float]) -> float:
    """Above 0 if the proposal may continue the tubelet."""
    last = tubelet[-1]
    expected = last.box, _carried_on(tubelet, times[seen.place], times)
    overlap = max(box.grown(REACH).iou(seen.box.grown(REACH)) for box in expected)
    likeness = (
        1.0
        if last.descriptor is None or seen.descriptor is None
        else float(last.descriptor @ seen.descriptor)
    )
    return overlap * likeness if overlap >= LEAST_OVERLAP and likeness >= LEAST_LIKENESS else 0.0


def _carried_on(tubelet: Tubelet, time: float, times: Sequence[float]) -> Box:
    """Where the last box would be by then, at the pace of its last step."""
    before, last = tubelet[-2:][0], tubelet[-1]
    step = times[last.place] - times[before.place]
    steps = (time - times[last.place]) / step if step > 0 else 0.0
    across, down = np.subtract(last.box.centre, before.box.centre) * steps
    return last.box.moved(across, down)
