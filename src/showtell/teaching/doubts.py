"""Which finds are in doubt, and which one's answer would settle most of the others."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.store.images import PackedFrame
from showtell.teaching.questions import Question
from showtell.vision.thumbnail import correlation

FAINTEST, SURE = 0.02, 0.85
"""Outside these scores, the engine is so seldom wrong that a question wastes a person's time."""
LONG_SHOT = 0.1
"""Under this, a guess is right only where all of an object's scores have fallen."""
_MOST_DOUBTFUL, _DOUBT_WIDTH = -0.8, 1.5
"""In log odds. Below the threshold, since a new place brings many more misses than false finds."""

_SMALLEST_SIDE = 8
"""Pixels. Nobody could tell what less than that shows."""
_PART = 0.7
"""The share by which a box nests with a likelier find, if it is a part of that or holds it too."""
_SAME_PLACE = 0.3
"""IoU. Low, so that a second try at an answered thing's outline counts as that thing."""

_ALIKE_ANYWHERE, _ALIKE_IN_PLACE, _ALIKE_MEANWHILE = 0.97, 0.85, 0.5
"""Correlations from which two crops are one sight: anywhere, in one place, and there just after."""
_MEANWHILE = 2.0

_MOST_PER_OBJECT, _MOST, _MOST_BYTES = 40, 400, 128 << 20


def is_worth_asking(guess: Detection, guesses: Sequence[Detection]) -> bool:
    """Whether it is doubtful, and outlined so that a person can say yes or no."""
    better = [one for one in guesses if one.score > guess.score]
    return (
        FAINTEST <= guess.score <= SURE
        and min(guess.box.width, guess.box.height) >= _SMALLEST_SIDE
        and all(one.box.nesting(guess.box) < _PART for one in better if _may_hold(one, guess))
        and (guess.score >= LONG_SHOT or all(one.name != guess.name for one in better))
    )


def _may_hold(better: Detection, guess: Detection) -> bool:
    """Keys that lie on a found book are no part of it, unless they are only a long shot."""
    return better.name == guess.name or guess.score < LONG_SHOT


def is_same_place(one: Box, other: Box) -> bool:
    return one.iou(other) > _SAME_PLACE


@dataclass(frozen=True, eq=False)
class Sighting:
    """What is remembered of a find once its picture is let go of.

    Attributes:
        picture: the hash of that.
        template: its colours, which tell near-duplicates whatever the engine.
        embedding: the engine's, or else the template.
    """

    owner: int
    score: float
    box: Box
    picture: str
    source: str
    time: float
    template: Array
    embedding: Array

    @cached_property
    def doubt(self) -> float:
        """From 0 to 1."""
        odds = math.log(self.score / (1 - self.score))
        return math.exp(-(((odds - _MOST_DOUBTFUL) / _DOUBT_WIDTH) ** 2) / 2)

    def repeats(self, other: Sighting) -> bool:
        """Whether to ask about both would be to ask twice, under whichever names."""
        enough = _ALIKE_ANYWHERE
        if is_same_place(self.box, other.box):
            if self.picture == other.picture:
                return True
            is_soon = self.source == other.source and abs(self.time - other.time) < _MEANWHILE
            enough = _ALIKE_MEANWHILE if is_soon else _ALIKE_IN_PLACE
        return correlation(self.template, other.template) > enough


@dataclass(frozen=True, eq=False)
class OpenQuestion:
    """A question that may be asked, and the `revision` of its object when it was found."""

    question: Question
    sight: Sighting
    revision: str


class Doubts:
    """A bounded pool, in which none repeats another, or anything that was asked or answered."""

    def __init__(self) -> None:
        self.open: list[OpenQuestion] = []
        self._settled: list[Sighting] = []

    def renew(self, picture: PackedFrame, doubts: Iterable[OpenQuestion]) -> None:
        """Put these in the place of all that an earlier search of the picture gave."""
        self.keep(lambda one: one.sight.picture != picture.hash)
        for doubt in doubts:
            if any(map(doubt.sight.repeats, self._settled)):
                continue
            twins = [one for one in self.open if doubt.sight.repeats(one.sight)]
            if all(one.sight.doubt < doubt.sight.doubt for one in twins):
                self.open = [*(one for one in self.open if one not in twins), doubt]
        self._trim()

    def settle(self, sight: Sighting) -> None:
        if not any(one.picture == sight.picture and one.box == sight.box for one in self._settled):
            self._settled.append(sight)
        self.keep(lambda one: not one.sight.repeats(sight))

    def keep(self, is_wanted: Callable[[OpenQuestion], bool]) -> None:
        self.open = list(filter(is_wanted, self.open))

    def next_up(self, doubts: Iterable[OpenQuestion]) -> list[OpenQuestion]:
        """The best of these to ask about, and then the rest of its object's, best first.

        The best stands for the most doubt that no settled sight stands for: a greedy step of
        facility location, with each sight weighed by its doubt.
        """
        gains: dict[OpenQuestion, float] = {}
        groups = defaultdict(list)
        for doubt in doubts:
            groups[doubt.sight.owner].append(doubt)
        for owner, own in groups.items():
            sights = [one.sight for one in own]
            alike = _likeness([*sights, *(one for one in self._settled if one.owner == owner)])
            alike, covered = alike[: len(own), : len(own)], alike[len(own) :, : len(own)]
            weights = np.array([sight.doubt for sight in sights])
            gain = np.maximum(alike - covered.max(axis=0, initial=0), 0) @ weights
            gains.update(zip(own, (gain * weights).tolist(), strict=True))
        ranked = sorted(gains, key=lambda one: -gains[one])
        return [one for one in ranked if one.sight.owner == ranked[0].sight.owner]

    def _trim(self) -> None:
        """The object with most loses its least doubtful, or one that a more doubtful stands for."""
        while self.open:
            [(owner, count)] = Counter(one.sight.owner for one in self.open).most_common(1)
            held = sum(len(each.jpeg) for each in {one.question.held for one in self.open})
            if count <= _MOST_PER_OBJECT and len(self.open) <= _MOST and held <= _MOST_BYTES:
                return
            own = [one for one in self.open if one.sight.owner == owner]
            own.sort(key=lambda one: -one.sight.doubt)
            covered = np.tril(_likeness([one.sight for one in own]), -1).max(axis=1)
            self.open.remove(own[int(np.argmin([one.sight.doubt for one in own] * (1 - covered)))])


def _likeness(sights: Sequence[Sighting]) -> Array:
    """From 0 to 1, for every pair. Engines differ in scale, so the median distance sets it."""
    points = np.array([sight.embedding for sight in sights], np.float64)
    products = points @ points.T
    squares = np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)
    pairs = squares[np.triu_indices(len(sights), 1)]
    return np.asarray(np.exp(-2 * squares / max(np.median(pairs) if len(pairs) else 0, 1e-9)))
