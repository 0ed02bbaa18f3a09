"""The chance that a region is an object, by a model that ``scripts/fit_score.py`` fits."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array
from showtell.engines.patches.cues import WHITE, Cues

FILE_NAME = "score.json"

SURE = 4.0  # log odds of a find that stands whatever its rivals
OTHER_COLOURS = -0.15  # of the colour cue: a change of light seldom does more than this
HELD = 3.0  # log odds, for or against, of the very sight that an answer was about
ONLY_COLOUR = -0.5  # the most log odds of a grey sight of a thing that only colour tells


class ScoreModel(NamedTuple):
    """A logistic regression about the cues of a typical right find.

    Attributes:
        rivalry: the weight of `rivalry_of`.
    """

    typical: Array
    weights: Array
    bias: float
    rivalry: float

    def shares(self, cues: Cues) -> Array:
        """What each cue adds to the log odds. One that cannot be had adds nothing."""
        return np.asarray(np.nan_to_num(self.weights * (np.array(cues) - self.typical)))


@functools.cache
def load_score() -> ScoreModel:
    fitted = json.loads((files(__package__) / FILE_NAME).read_bytes())
    typical, weights = np.array([fitted["cues"][name] for name in Cues._fields]).T
    return ScoreModel(typical, weights, fitted["bias"], fitted["rivalry"])


def rivalry_of(rivals: Collection[float]) -> float:
    """What counts against a find, from the log odds of the object's others in its picture.

    A thing is seldom there twice unless as copies, which are no rivals. So many unlike regions
    that all pass for it are probably a shelf of its sort.

    Example:
        >>> [round(rivalry_of(rivals), 1) for rivals in ([], [1], [5, 6])]
        [0.0, 1.3, 4.0]
    """
    return float(min(np.logaddexp.reduce([0, *rivals]), SURE))


@dataclass(frozen=True)
class Assessment:
    """On one region and one object.

    Attributes:
        needs_colour: the picture is grey, and nothing but colour would tell.
        level: what the object's known look-alikes take from all its log odds.
        shift: what the answers about the object add to this region's.
        verdict: the answer that was given about this very sight, if any.
    """

    cues: Cues
    needs_colour: bool = False
    level: float = 0.0
    shift: float = 0.0
    verdict: bool | None = None
    rivalry: float = 0.0

    @functools.cached_property
    def log_odds(self) -> float:
        model = load_score()
        odds = model.bias + float(model.shares(self.cues).sum()) + self.level + self.shift
        odds += model.rivalry * self.rivalry
        if self.verdict is not None:
            return max(odds, HELD) if self.verdict else min(odds, -HELD)
        return min(odds, ONLY_COLOUR) if self.needs_colour else odds

    @property
    def score(self) -> float:
        return float(expit(self.log_odds))

    def among(self, rivals: Collection[float]) -> Assessment:
        return replace(self, rivalry=rivalry_of(rivals))

    @property
    def shortfall(self) -> str:
        """In a few words, what counts most against it, and what would help."""
        model = load_score()
        lost = Cues(*-model.shares(self.cues))
        unlike = lost.kind + lost.instance + lost.response + lost.peak + lost.cover + lost.mutual
        is_small = self.cues.smallness > 0
        causes = {
            "corrected: it was said not to be this": math.inf
            if self.verdict is False
            else -self.shift,
            "another known thing is much like it: teach it from this side": -self.level,
            "too small: come closer, or teach it from this far": unlike * 2 * is_small,
            "an unseen side, or another thing: teach it from this side": unlike,
            "other colours: teach it in this light": lost.colour
            + unlike * (self.cues.colour < OTHER_COLOURS),
            "no colour to go by: teach it with this camera": math.inf
            if self.needs_colour
            else unlike * 2 * (self.cues.lost_colour > 3 * WHITE),
            "partly hidden, or not clear of its surroundings: teach it where it stands": (
                lost.elongation + lost.spill + lost.certainty
            ),
            "another match is in view: if there are two, correct this one as missed": (
                -model.rivalry * self.rivalry
            ),
        }
        return max(causes, key=causes.__getitem__)
