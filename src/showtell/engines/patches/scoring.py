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
from showtell.engines.patches.object_model import ObjectModel
from showtell.engines.patches.regions import Appearance, Region
from showtell.vision.colour import vividness

FILE_NAME = "score.json"

SURE = 4.0  # log odds of a find that stands whatever its rivals
EVEN_COLOUR = 0.87  # the likeness of a thing's colours on an ordinary other day
OTHER_COLOURS = -0.15  # of the colour cue: a change of light seldom does more than this
WHITE = 0.1  # the vividness of a white, grey or black thing
DENIED, DENIAL_COST = 0.7, 7.0  # a denial that rules a region out, and the log odds that 1 costs
RULED_OUT, ONLY_COLOUR = -3.0, -0.5  # the most log odds that such regions get
SMALL = 48  # pixels a side: under it the backbone sees little but a blur


class Cues(NamedTuple):
    """How a region compares with one object. NaN is a cue that cannot be had.

    Attributes:
        kind, instance: the cosine to the nearest view, by each of those features.
        response: the mean of the object's head over the region.
        cover: the mean cosine from the object's patches to the region's nearest.
        mutual: the share of the region's patches that are their nearest's nearest.
        colour: how alike the colours are, weighed by how vivid: agreeing on white says little.
        lost_colour: the object's vividness, where it cannot be seen; else 0.
        elongation: how far its proportions are from every view's.
        spill: the share of the crop's border that it reaches, as a wall or a floor does.
        certainty: the decoder's, of its outline.
        smallness: the log of how many times its side is under `SMALL`.
        peak: the log of its proposal's strength.
    """

    kind: float
    instance: float
    response: float
    cover: float
    mutual: float
    colour: float
    lost_colour: float
    elongation: float
    spill: float
    certainty: float
    smallness: float
    peak: float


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


def rivalry_of(own: float, finds: Collection[float]) -> float:
    """What counts against a find, from the log odds of all the object's finds in its picture.

    A thing is seldom there twice unless as copies, which share their log odds. So many unlike
    regions that all pass for it are probably a shelf of its sort.

    Example:
        >>> [round(rivalry_of(2, finds), 1) for finds in ([2, 2], [2, 1], [2, 5, 6])]
        [0.0, 1.3, 4.0]
    """
    return float(min(np.logaddexp.reduce([0, *set(finds) - {own}]), SURE))


@dataclass(frozen=True)
class Assessment:
    """On one region and one object.

    Attributes:
        side: the region's size in pixels.
        denial: from 0 to 1, how much more it is like a counter-example than like a view.
        needs_colour: the picture is grey, and nothing but colour would tell.
    """

    cues: Cues
    side: float
    denial: float
    needs_colour: bool
    rivalry: float = 0.0

    @functools.cached_property
    def log_odds(self) -> float:
        model = load_score()
        odds = model.bias + model.shares(self.cues).sum() + model.rivalry * self.rivalry
        most = RULED_OUT if self.denial > DENIED else ONLY_COLOUR if self.needs_colour else math.inf
        return float(min(odds - DENIAL_COST * self.denial**2, most))

    @property
    def score(self) -> float:
        return float(expit(self.log_odds))

    def among(self, rivals: Collection[float]) -> Assessment:
        return replace(self, rivalry=rivalry_of(self.log_odds, rivals))

    @property
    def shortfall(self) -> str:
        """In a few words, what counts most against it, and what would help."""
        model = load_score()
        lost = Cues(*-model.shares(self.cues))
        unlike = lost.kind + lost.instance + lost.response + lost.peak + lost.cover + lost.mutual
        causes = {
            "corrected: it was said not to be this": math.inf
            if self.denial > DENIED
            else DENIAL_COST * self.denial**2,
            "too small: come closer, or teach it from this far": unlike * 2 * (self.side < SMALL),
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


def measure(
    model: ObjectModel, region: Region, seen: Appearance, peak: float, weigh_colour: bool
) -> Cues:
    """`peak` is the strength of the region's proposal, or NaN for a box that was given."""
    compared = model.compare(seen.patches)
    cosines = compared.cosines
    likeness = model.colour_likeness(seen.colours)
    vivid = max(model.vividness, float(vividness(seen.colours).min()))
    colour = math.nan
    if likeness is not None and weigh_colour:
        colour = (likeness - EVEN_COLOUR) * max(vivid - WHITE, 0)
    return Cues(
        *model.shown.likenesses(seen.shape),
        compared.response.mean(),
        cosines.max(axis=0).mean(),
        (cosines.argmax(axis=0)[cosines.argmax(axis=1)] == np.arange(len(cosines))).mean(),
        colour,
        vivid if likeness is None else 0.0,
        np.abs(model.elongations - seen.elongation).min(),
        region.spill,
        region.certainty,
        max(math.log(SMALL / max(region.box.area, 1) ** 0.5), 0),
        math.log(peak),
    )
