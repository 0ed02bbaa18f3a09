"""What a person's yeses and noes about one object do to its scores.

They shift all its log odds a little, and a no those of like sights more, except where a lesson has
shown the thing. For the very sight that it was about, an answer simply holds.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.engines.patches.cues import Cues, measure
from showtell.engines.patches.encoder import appearance_of
from showtell.engines.patches.features import unpack
from showtell.engines.patches.heads import exemplars_of, refit_object
from showtell.engines.patches.object_model import ObjectModel, Sights
from showtell.engines.patches.regions import Appearance
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.settings import LearningSettings, PatchSettings
from showtell.engines.shifts import Shifts

MOST_WEIGHED = 128  # an even sample of more gives the same shifts. All of them hold.
FOLDS = 4  # a yes is scored without itself, and past so many without some others
SURE_LESSON = 0.1  # the share of a sight's own variance that is left at a lesson's view


def fit_answers(
    model: Arrays,
    lessons: Sequence[Arrays],
    yeses: Sequence[Arrays],
    noes: Sequence[Arrays],
    settings: LearningSettings,
) -> Arrays:
    """The arrays that `AnswerModel` reads. The model has the views of the lessons and the yeses."""
    views = [*yeses, *noes]
    sample = range(0, len(views), len(views) // (MOST_WEIGHED + 1) + 1)
    judges = {number: model for number in sample if number >= len(yeses)}
    # Scored by a model that has its view, a yes would say that all is well.
    for fold in range(FOLDS):
        left_out = [number for number in sample if number < len(yeses)][fold::FOLDS]
        rest = [*lessons, *(one for number, one in enumerate(yeses) if number not in left_out)]
        if left_out:
            judges |= dict.fromkeys(left_out, refit_object(model, rest, settings))
    weighed = sorted(judges)
    cues = [measure(ObjectModel(judges[n], settings), appearance_of(views[n])) for n in weighed]
    shown = exemplars_of(lessons, settings)
    # The answers come first, and the lessons' views after them.
    shapes = [view["shapes"][0] for view in views] + list(shown["shapes"])
    colours = [view["colours"] for view in views] + list(shown["colours"][shown["places"]])
    return {
        "sight_shapes": np.array(shapes),
        "sight_colours": np.array(colours),
        "is_yes": np.arange(len(views)) < len(yeses),
        "weighed": np.array(weighed, int),
        "weighed_cues": np.array(cues, np.float32),
    }


class AnswerModel:
    """`level` is the object's before any answer."""

    def __init__(self, arrays: Arrays, level: float, settings: PatchSettings) -> None:
        self._settings, self._is_yes, self._weighed = settings, arrays["is_yes"], arrays["weighed"]
        self._sights = Sights(unpack(arrays["sight_shapes"]), unpack(arrays["sight_colours"]))
        self._lessons = np.arange(len(self._is_yes), len(self._sights.shapes))
        lessons, weighed = self._alike(self._lessons), self._alike(self._weighed)
        among = lessons[:, self._lessons] + SURE_LESSON * np.eye(len(lessons))
        self._by_lessons = np.linalg.solve(among, lessons[:, self._weighed])
        odds = [Assessment(Cues(*cues), level=level).log_odds for cues in arrays["weighed_cues"]]
        self._shifts = Shifts(
            self._covariance(weighed), np.array(odds), self._is_yes[self._weighed]
        )

    def on(self, seen: Appearance) -> tuple[float, bool | None]:
        """The shift of that region's log odds, and the answer that holds for it, if any."""
        settings = self._settings
        unlike = Sights(seen.shape[None], seen.colours[None]).unlikeness(self._sights)
        # The model has a yes's view, which lifts its like already. Only the level is left to move.
        own = self._covariance(self._kernel(unlike))
        covariance = np.where(self._is_yes[self._weighed], settings.level_spread**2, own)
        shift = float(self._shifts.mean(covariance)[0])
        answers, lessons = np.split(unlike[0], [len(self._is_yes)])
        yes, no = (answers[self._is_yes == said].min(initial=np.inf) for said in (True, False))
        # A yes needs no further reach, since the model has its view.
        if no < min(yes, settings.same_sight + settings.nearer * min(yes, lessons.min())):
            return shift, False
        return shift, True if yes < settings.same_sight else None

    def _alike(self, numbers: Array) -> Array:
        """Between those sights and all."""
        some = Sights(self._sights.shapes[numbers], self._sights.colours[numbers])
        return self._kernel(some.unlikeness(self._sights))

    def _kernel(self, unlikeness: Array) -> Array:
        return np.asarray(np.exp(-unlikeness / self._settings.answer_reach))

    def _covariance(self, alike: Array) -> Array:
        """Of regions with the weighed answers, from how alike they are to all the sights."""
        own = alike[:, self._weighed] - alike[:, self._lessons] @ self._by_lessons
        return np.asarray(self._settings.level_spread**2 + self._settings.sight_spread**2 * own)
