"""Which finds are in doubt, given the answers so far, and when an object needs no more questions.

A new place may put all of an object's scores too high or too low, so at first nearly any find is
in doubt. Each question is the likeliest mistake, which homes in on the score that parts the object
from strangers. This is all of a review's policy. It reads no memory and runs no network.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
from scipy.special import logit, ndtr

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.engines.shifts import Shifts
from showtell.teaching.questions import Question, Sighting
from showtell.vision.thumbnail import correlation

FAINTEST, SUREST = 0.01, 0.998
"""Outside these scores, no level that answers could set would change the verdict."""
LONG_SHOT = 0.1
"""Under this, only an object's best guess in a picture may be the thing."""
_MOSTLY_GROUND = 0.02
"""Under this, a guess is a wall or a floor, unless a long shot has turned out right."""
_LEVEL_SPREAD, _SIGHT_SPREAD = 2.5, 1.5
"""Log odds by which all of an object's finds may be off together, and each with its like."""
_LEAST_DOUBT = 0.1
"""The chance of a mistake, under which a question wastes a person's time."""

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
    """Whether it could be wrong, and is outlined so that a person can say yes or no."""
    better = [one for one in guesses if one.score > guess.score]
    return (
        FAINTEST <= guess.score <= SUREST
        and not guess.is_denied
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
    """A bounded pool, in which none repeats another, or anything that was asked or answered."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._open: list[Question] = []
        self._settled: list[Sighting] = []
        self._round: list[Sighting] = []
        # None for a skip, and for an answer that is undone or still to come.
        self._answers: dict[Sighting, bool | None] = {}
        # Of the open and the asked, as they would be without this review's answers.
        self._log_odds: dict[Sighting, float] = {}
        self._doubts: dict[Question, float] | None = None

    def pool(self, picture: str, doubts: Iterable[Question], answered: Iterable[Sighting]) -> None:
        """Put these in the place of all that an earlier search of the picture gave."""
        for sight in answered:
            self._settle(sight)
        self._open = [one for one in self._open if one.sight.picture != picture]
        for doubt in doubts:
            sight = doubt.sight
            if any(_repeats(sight, other) for other in self._settled):
                continue
            twins = [one for one in self._open if _repeats(sight, one.sight)]
            if all(abs(one.score - 0.5) > abs(sight.score - 0.5) for one in twins):
                self._open = [*(one for one in self._open if one not in twins), doubt]
                # The engine has heeded the answers already, and they must not count twice.
                self._log_odds[sight] = float(logit(sight.score) - self._shifts(sight.owner)[0][-1])
        self._trim()

    def heed(self, objects: Collection[int], verdict: Callable[[Sighting], bool | None]) -> None:
        """After any change to the memory: the objects that are left, and its word on a sight."""
        self._open = [one for one in self._open if one.sight.owner in objects]
        said = [one.sight for one in self._open if verdict(one.sight) is not None]
        self._answers = {sight: verdict(sight) for sight in (*self._answers, *said)}
        for sight in said:
            self._settle(sight)
        self._doubts = None

    def next_up(self) -> list[Question]:
        """One object's, best first. Objects take turns, for a first answer tells most."""
        ready, used = self._ready(self._round), Counter(sight.owner for sight in self._round)
        owners = sorted({one.sight.owner for one in ready}, key=lambda owner: (used[owner], owner))
        own = [one for one in ready if one.sight.owner == owners[0]]
        return sorted(own, key=lambda one: -self._doubted()[one])

    def ask(self, sight: Sighting) -> None:
        self._answers[sight] = None
        self._round.append(sight)
        self._settle(sight)

    def renew(self) -> None:
        """Begin another round of `limit` questions an object."""
        self._round = []

    def waiting(self, *, if_renewed: bool = False) -> int:
        """At most how many questions are left. Each live frame asks, so it must be quick."""
        asked = [] if if_renewed else self._round
        used = Counter(sight.owner for sight in asked)
        ready = Counter(doubt.sight.owner for doubt in self._ready(asked))
        return sum(min(count, self._limit - used[owner]) for owner, count in ready.items())

    def _ready(self, asked: Sequence[Sighting]) -> list[Question]:
        """Long shots and near certainties are asked about only while the answers surprise."""
        used = Counter(sight.owner for sight in asked)
        settled = {
            (one.owner, one.score > 0.5)
            for one in asked
            if _is_far_out(one) and self._answers[one] is not (one.score < 0.5)
        }
        fallen = {one.owner for one in asked if one.score < LONG_SHOT and self._answers[one]}
        return [
            one
            for one in self._doubted()
            if one.score >= _MOSTLY_GROUND or one.sight.owner in fallen
            if used[one.sight.owner] < self._limit
            and not (_is_far_out(one.sight) and (one.sight.owner, one.score > 0.5) in settled)
        ]

    def _doubted(self) -> dict[Question, float]:
        """Those worth a question, and how much: less for the like of one that got no answer."""
        if self._doubts is None:
            self._doubts = {}
            for owner in dict.fromkeys(one.sight.owner for one in self._open):
                own, (shifts, spreads, covered) = self._of(owner), self._shifts(owner)
                doubts = ndtr(-np.abs(shifts + [self._log_odds[q.sight] for q in own]) / spreads)
                for one, doubt, cover in zip(own, doubts, covered, strict=True):
                    if doubt > _LEAST_DOUBT:
                        self._doubts[one] = doubt * (1 - cover)
        return self._doubts

    def _shifts(self, owner: int) -> tuple[Array, Array, Array]:
        """Of its open finds: the shifts, their spreads, and the likeness to any unanswered."""
        own = [one.sight for one in self._of(owner)]
        asked = [sight for sight in self._answers if sight.owner == owner]
        said = [sight for sight in asked if self._answers[sight] is not None]
        alike = _likeness([*said, *own, *(sight for sight in asked if sight not in said)])
        among, between, _ = np.split(alike, [len(said), len(said) + len(own)])
        covariances = [
            _LEVEL_SPREAD**2 + _SIGHT_SPREAD**2 * one[:, : len(said)] for one in (among, between)
        ]
        is_yes = np.array([self._answers[one] for one in said])
        shifts = Shifts(covariances[0], np.array([self._log_odds[one] for one in said]), is_yes)
        return (
            shifts.mean(covariances[1]),
            shifts.spread(covariances[1], _LEVEL_SPREAD**2 + _SIGHT_SPREAD**2),
            between[:, len(said) + len(own) :].max(axis=1, initial=0),
        )

    def _of(self, owner: int) -> list[Question]:
        return [one for one in self._open if one.sight.owner == owner]

    def _settle(self, sight: Sighting) -> None:
        if not any(one.picture == sight.picture and one.box == sight.box for one in self._settled):
            self._settled.append(sight)
        self._open = [one for one in self._open if not _repeats(one.sight, sight)]
        self._doubts = None

    def _trim(self) -> None:
        """The object with most loses one where its scores crowd, for its level may lie anywhere."""
        while self._open:
            [(owner, count)] = Counter(one.sight.owner for one in self._open).most_common(1)
            held = sum(len(each.jpeg) for each in {one.held for one in self._open})
            if count <= _MOST_PER_OBJECT and len(self._open) <= _MOST and held <= _MOST_BYTES:
                break
            own = sorted(self._of(owner), key=lambda one: self._log_odds[one.sight])
            ends = [logit(FAINTEST), *(self._log_odds[one.sight] for one in own), logit(SUREST)]
            self._open.remove(own[int(np.subtract(ends[2:], ends[:-2]).argmin())])
        kept = *self._answers, *(one.sight for one in self._open)
        self._log_odds, self._doubts = {sight: self._log_odds[sight] for sight in kept}, None


def _is_far_out(sight: Sighting) -> bool:
    return not LONG_SHOT <= sight.score <= 1 - LONG_SHOT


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
