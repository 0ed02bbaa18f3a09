"""Which untouched labels must be saved as yeses, so that learning the changes does not lose them.

Changes are only ever about mistakes. Noes alone say that an object scores too high everywhere,
while each label that was left says otherwise. To save them all would store the whole data set.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.evidence import View
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.datasets.labels import warn_of
from showtell.datasets.mending.changes import Pair
from showtell.engines.protocol import Detector
from showtell.store.overruling import SAME_REGION

_AT_FIRST = 2
"""Yeses for each object. A few often bring back the rest; if not, twice as many are tried."""
_NOISE = 0.1
"""By which a score may differ between the footage and the data set's JPEG of it."""


class Untouched(NamedTuple):
    """`is_checked` if something else in its picture was changed, so that it was surely seen."""

    pair: Pair
    label: View
    is_checked: bool


class Keeper:
    """Searches the pictures as the memory is, and as it would be.

    Args:
        before: the detector that knows nothing of the changes.
        after: gives one that knows all that is to be saved so far, for those names or all.
    """

    def __init__(
        self,
        before: Detector,
        after: Callable[[Sequence[str] | None], Detector],
        read: Callable[[Pair], Frame],
        job: Job,
    ) -> None:
        self._before, self._after, self._read, self._job = before, after, read, job

    def needed(self, labels: Sequence[Untouched]) -> Iterator[list[Untouched]]:
        """In batches, each of which `after` must know before the next is asked for."""
        doubtful = self._weak(labels)
        finds = self._finds(self._before, (one for one, _ in doubtful))
        before = {one.label: found.score for one, found in finds}
        lost = _fallen(doubtful, before)
        denied = self._denied([one for one in lost if not one.is_checked])
        paths = list(dict.fromkeys(one.pair.mended.path for one in lost if one.label in denied))
        warn_of({"a label that was left is so like a deleted one that it goes with that": paths})
        lost, count = [one for one in lost if one.label not in denied], _AT_FIRST
        # The surest first, for those are the least likely to be mistakes that were overlooked.
        lost.sort(key=lambda one: (not one.is_checked, -before[one.label]))
        while lost:
            batch = [one for own in _by_name(lost).values() for one in own[:count]]
            yield batch
            saved = {one.label for one in batch}
            lost = _fallen(self._weak([one for one in lost if one.label not in saved]), before)
            count *= 2

    def _weak(self, labels: Sequence[Untouched]) -> list[tuple[Untouched, float]]:
        """Those that would not be found with room to spare, and their scores."""
        finds = self._finds(self._after(None), labels) if labels else ()
        scores = {one.label: found.score for one, found in finds}
        scored = ((one, scores.get(one.label, 0)) for one in labels)
        return [(one, score) for one, score in scored if score < DEFAULT_THRESHOLD + _NOISE]

    def _denied(self, labels: Sequence[Untouched]) -> set[View]:
        """Those for which a no holds, as for one thing that was deleted in one frame of many."""
        return {
            one.label
            for name, own in _by_name(labels).items()
            for one, found in self._finds(self._after([name]), own)  # No other name can hide it.
            if found.is_denied
        }

    def _finds(
        self, detector: Detector, labels: Iterable[Untouched]
    ) -> Iterator[tuple[Untouched, Detection]]:
        """Each label that has a guess of its name in its place, with the best."""
        pictures = defaultdict(list)
        for one in labels:
            pictures[one.pair.mended.path].append(one)

        def searched(own: list[Untouched]) -> tuple[tuple[int, int], list[Detection]]:
            return (frame := self._read(own[0].pair)).size, detector.find(frame)

        stage = "Checking the other labels"
        for own, (size, guesses) in self._job.mapped(stage, searched, list(pictures.values())):
            for one in own:
                box = one.pair.placed(one.label.box, size)
                there = [g for g in guesses if g.box.iou(box) > SAME_REGION]
                if named := [g for g in there if g.name == one.label.name]:
                    yield one, max(named, key=lambda guess: guess.score)


def _fallen(weak: Iterable[tuple[Untouched, float]], before: dict[View, float]) -> list[Untouched]:
    """One that was far from found before too, such as a tracked label, is no loss."""
    return [
        one
        for one, score in weak
        if (earlier := before.get(one.label, 0)) >= DEFAULT_THRESHOLD - _NOISE
        and (score < earlier - _NOISE or score < DEFAULT_THRESHOLD <= earlier)
    ]


def _by_name(labels: Iterable[Untouched]) -> dict[str, list[Untouched]]:
    groups = defaultdict(list)
    for one in labels:
        groups[one.label.name].append(one)
    return groups
