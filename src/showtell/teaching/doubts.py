"""Which finds are in doubt, and which one's answer would settle most of the others.

This is all of a review's policy. It reads no memory, runs no network and takes no lock.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.teaching.questions import Question, Sighting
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


class Doubts:
    """A bounded pool, in which none repeats another, or anything that was asked or answered.

    Attributes:
        answers: each sight that was asked about, as it scored then, and whether the memory now
            says that it is its object. None for a skip, or an answer that is undone or to come.
    """

    def __init__(self, limit: int) -> None:
        self.answers: dict[Sighting, bool | None] = {}
        self._limit = limit
        self._round: list[Sighting] = []
        self._open: list[Question] = []
        self._settled: list[Sighting] = []

    def pool(self, picture: str, doubts: Iterable[Question], answered: Iterable[Sighting]) -> None:
        """Put these in the place of all that an earlier search of the picture gave."""
        for sight in answered:
            self._settle(sight)
        self._open = [one for one in self._open if one.sight.picture != picture]
        for doubt in doubts:
            if any(_repeats(doubt.sight, sight) for sight in self._settled):
                continue
            twins = [one for one in self._open if _repeats(doubt.sight, one.sight)]
            if all(_doubt(one.sight) < _doubt(doubt.sight) for one in twins):
                self._open = [*(one for one in self._open if one not in twins), doubt]
        self._trim()

    def heed(self, objects: Collection[int], verdict: Callable[[Sighting], bool | None]) -> None:
        """After any change to the memory: the objects that are left, and its word on a sight."""
        self.answers = {sight: verdict(sight) for sight in self.answers}
        self._open = [one for one in self._open if one.sight.owner in objects]
        for doubt in self._open:
            if verdict(doubt.sight) is not None:
                self._settle(doubt.sight)

    def next_up(self) -> list[Question]:
        """The best to ask about, and then the rest of its object's, best first.

        The best stands for the most doubt that no settled sight stands for: a greedy step of
        facility location, with each sight weighed by its doubt.
        """
        gains: dict[Question, float] = {}
        groups = defaultdict(list)
        for doubt in self._ready(self._round):
            groups[doubt.sight.owner].append(doubt)
        for owner, own in groups.items():
            sights = [one.sight for one in own]
            alike = _likeness([*sights, *(one for one in self._settled if one.owner == owner)])
            alike, covered = alike[: len(own), : len(own)], alike[len(own) :, : len(own)]
            weights = np.array([_doubt(sight) for sight in sights])
            gain = np.maximum(alike - covered.max(axis=0, initial=0), 0) @ weights
            gains.update(zip(own, (gain * weights).tolist(), strict=True))
        ranked = sorted(gains, key=lambda one: -gains[one])
        return [one for one in ranked if one.sight.owner == ranked[0].sight.owner]

    def ask(self, sight: Sighting) -> None:
        self.answers[sight] = None
        self._round.append(sight)
        self._settle(sight)

    def renew(self) -> None:
        """Begin another round of `limit` questions an object."""
        self._round = []

    def waiting(self, *, if_renewed: bool = False) -> int:
        """About how many questions are left. Each live frame asks, so it must be quick."""
        asked = [] if if_renewed else self._round
        used = Counter(sight.owner for sight in asked)
        ready = Counter(doubt.sight.owner for doubt in self._ready(asked))
        return sum(min(count, self._limit - used[owner]) for owner, count in ready.items())

    def _ready(self, asked: Sequence[Sighting]) -> list[Question]:
        """An object's long shots are asked about only for as long as they turn out right."""
        used = Counter(sight.owner for sight in asked)
        wrong = {one.owner for one in asked if one.score < LONG_SHOT and not self.answers[one]}
        return [
            doubt
            for doubt in self._open
            if used[doubt.sight.owner] < self._limit
            and not (doubt.sight.score < LONG_SHOT and doubt.sight.owner in wrong)
        ]

    def _settle(self, sight: Sighting) -> None:
        if not any(one.picture == sight.picture and one.box == sight.box for one in self._settled):
            self._settled.append(sight)
        self._open = [one for one in self._open if not _repeats(one.sight, sight)]

    def _trim(self) -> None:
        """The object with most loses its least doubtful, or one that a more doubtful stands for."""
        while self._open:
            [(owner, count)] = Counter(one.sight.owner for one in self._open).most_common(1)
            held = sum(len(each.jpeg) for each in {one.held for one in self._open})
            if count <= _MOST_PER_OBJECT and len(self._open) <= _MOST and held <= _MOST_BYTES:
                return
            own = [one for one in self._open if one.sight.owner == owner]
            own.sort(key=lambda one: -_doubt(one.sight))
            covered = np.tril(_likeness([one.sight for one in own]), -1).max(axis=1)
            worth = [_doubt(one.sight) for one in own] * (1 - covered)
            self._open.remove(own[int(np.argmin(worth))])


def _doubt(sight: Sighting) -> float:
    """From 0 to 1."""
    odds = math.log(sight.score / (1 - sight.score))
    return math.exp(-(((odds - _MOST_DOUBTFUL) / _DOUBT_WIDTH) ** 2) / 2)


def _repeats(one: Sighting, other: Sighting) -> bool:
    """Whether to ask about both would be to ask twice, under whichever names."""
    enough = _ALIKE_ANYWHERE
    if is_same_place(one.box, other.box):
        if one.picture == other.picture:
            return True
        is_soon = one.source == other.source and abs(one.time - other.time) < _MEANWHILE
        enough = _ALIKE_MEANWHILE if is_soon else _ALIKE_IN_PLACE
    return correlation(one.template, other.template) > enough


def _likeness(sights: Sequence[Sighting]) -> Array:
    """From 0 to 1, for every pair. Engines differ in scale, so the median distance sets it."""
    points = np.array([sight.embedding for sight in sights], np.float64)
    products = points @ points.T
    squares = np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)
    pairs = squares[np.triu_indices(len(sights), 1)]
    return np.asarray(np.exp(-2 * squares / max(np.median(pairs) if len(pairs) else 0, 1e-9)))
