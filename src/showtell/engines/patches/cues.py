"""How a region compares with one object, in the numbers that the score weighs."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from showtell.engines.patches.object_model import ObjectModel
from showtell.engines.patches.regions import Appearance
from showtell.vision.colour import vividness

EVEN_COLOUR = 0.87  # the likeness of a thing's colours on an ordinary other day
WHITE = 0.1  # the vividness of a white, grey or black thing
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


def measure(model: ObjectModel, seen: Appearance, peak: float = math.nan) -> Cues:
    """`peak` is the strength of the region's proposal, if it had one."""
    compared = model.compare(seen.patches)
    cosines = compared.cosines
    likeness = model.colour_likeness(seen.colours)
    vivid = max(model.vividness, float(vividness(seen.colours).min()))
    colour = math.nan
    if likeness is not None and model.settings.weigh_colour:
        colour = (likeness - EVEN_COLOUR) * max(vivid - WHITE, 0)
    return Cues(
        *model.shown.likenesses(seen.shape),
        compared.response.mean(),
        cosines.max(axis=0).mean(),
        (cosines.argmax(axis=0)[cosines.argmax(axis=1)] == np.arange(len(cosines))).mean(),
        colour,
        vivid if likeness is None else 0.0,
        np.abs(model.elongations - seen.elongation).min(),
        seen.spill,
        seen.certainty,
        max(math.log(SMALL / max(seen.side, 1)), 0),
        math.log(peak),
    )
