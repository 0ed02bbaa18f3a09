"""Which object a region shows, look-alikes included, and how sure that is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array
from showtell.engines.patches.object_model import Exemplars, Gallery, ObjectModel
from showtell.engines.patches.regions import Appearance
from showtell.engines.patches.settings import PatchSettings
from showtell.vision.colour import vividness

# Each cue adds to the log odds: its weight, times how far it lies above its even point.
RESPONSE_WEIGHT, EVEN_RESPONSE = 9.0, 0.46
MATCH_WEIGHT, EVEN_MATCH = 12.0, 0.745
COVER_WEIGHT, EVEN_COVER = 6.0, 0.56
VIVID_WEIGHT, MISMATCH_WEIGHT, EVEN_COLOUR = 26.0, 8.0, 0.87
WHITE = 0.15  # the vividness of a white, grey or black thing
PEAK_WEIGHT, EVEN_PEAK = 2.5, 0.43  # on a log scale
FIT_WEIGHT, EVEN_FIT = 1.5, 0.7
SPILL_WEIGHT = 5.0  # a thing ends inside its window; a floor or a wall runs out of it
FULL_RESPONSE = 0.65  # it says no more past this, so that the wrong colour can still veto
DENIED = -3.0  # the most that a region gets which is more like a counter-example than a view


@dataclass(frozen=True)
class Standing:
    """How a region stands out in its picture, whichever object it may be.

    Attributes:
        peak: the strength of its proposal.
        fit: the IoU of the box that was looked at and the box that was found.
        spill: the share of the window's border that it reaches.
    """

    peak: float = EVEN_PEAK
    fit: float = EVEN_FIT
    spill: float = 0.0


@dataclass(frozen=True)
class Cues:
    """How a region compares with one object.

    Attributes:
        response: the mean of the object's head over the region.
        match: the cosine from the region's patches to the object's nearest, between their mean
            and their best.
        cover: the mean cosine from the object's patches to the region's nearest.
        colour: from 0 to 1; None where either was seen in grey, so that colour abstains.
        vividness: that of the region or of the object, whichever is more.
        denied: whether a person has said that such a thing is not the object.
    """

    response: float
    match: float
    cover: float
    colour: float | None
    vividness: float
    denied: bool
    standing: Standing

    @property
    def log_odds(self) -> float:
        evidence = (
            RESPONSE_WEIGHT * (min(self.response, FULL_RESPONSE) - EVEN_RESPONSE)
            + MATCH_WEIGHT * (self.match - EVEN_MATCH)
            + COVER_WEIGHT * (self.cover - EVEN_COVER)
            + self._from_colour
            + PEAK_WEIGHT * math.log(self.standing.peak / EVEN_PEAK)
            + FIT_WEIGHT * (self.standing.fit - EVEN_FIT)
            - SPILL_WEIGHT * self.standing.spill
        )
        return min(evidence, DENIED) if self.denied else evidence

    @property
    def _from_colour(self) -> float:
        """Many things are white, so agreeing on white says nothing; and every lamp changes it."""
        gap = 0 if self.colour is None else self.colour - EVEN_COLOUR
        return gap * (VIVID_WEIGHT * max(self.vividness - WHITE, 0) + MISMATCH_WEIGHT * (gap < 0))

    @property
    def score(self) -> float:
        return float(expit(self.log_odds))


RUN_OFF_VIEWS = 16  # of each contender, the nearest


def name_region(
    gallery: Gallery, seen: Appearance, standing: Standing, proposed: Sequence[int]
) -> tuple[int, Cues]:
    """The object's number, and how the region compares with it."""
    settings = gallery.settings
    shortlist = sorted({*proposed, *gallery.nearest_in_shape(seen.shape)})
    cues = {index: _compare(gallery.model(index), seen, standing, settings) for index in shortlist}
    lead = max(cue.log_odds for cue in cues.values())
    contenders = [index for index in shortlist if cues[index].log_odds > lead - settings.close_call]
    votes = _run_off(seen, [gallery.model(index).shown for index in contenders], settings)
    votes += settings.cues_say * np.array([cues[index].log_odds for index in contenders])
    winner = contenders[int(votes.argmax())]
    return winner, cues[winner]


def _compare(
    model: ObjectModel, seen: Appearance, standing: Standing, settings: PatchSettings
) -> Cues:
    response, cosines = model.compare(seen.patches)
    nearest = cosines.max(axis=1)
    return Cues(
        response=float(response.mean()),
        match=float(nearest.mean() + np.quantile(nearest, settings.best_matches)) / 2,
        cover=float(cosines.max(axis=0).mean()),
        colour=model.colour_likeness(seen.colours) if settings.weigh_colour else None,
        vividness=max(model.vividness, float(vividness(seen.colours).min())),
        denied=_is_denied(model, seen, settings),
        standing=standing,
    )


def _is_denied(model: ObjectModel, seen: Appearance, settings: PatchSettings) -> bool:
    """The nearest view decides, or a long lesson would outvote the one correction."""
    if model.denied is None:
        return False
    closeness, owners = _closeness(seen, [model.shown, model.denied], settings)
    shown, denied = (closeness[0, 1:][owners == side].max() for side in (0, 1))
    return bool(denied > shown - settings.denial_lead)


def _run_off(seen: Appearance, contenders: Sequence[Exemplars], settings: PatchSettings) -> Array:
    """Each one's vote in a kernel ridge regression on their views alone, solved on the spot.

    What they share, such as being apples, cancels out, and what tells them apart decides.
    """
    if len(contenders) == 1:
        return np.ones(1)
    closeness, owners = _closeness(seen, contenders, settings)
    kernel = np.exp(closeness)
    votes = np.linalg.solve(
        kernel[1:, 1:] + settings.run_off_ridge * np.eye(len(owners)), kernel[0, 1:]
    )
    return np.bincount(owners, votes)


def _closeness(
    seen: Appearance, contenders: Sequence[Exemplars], settings: PatchSettings
) -> tuple[Array, Array]:
    """0 or less, between all pairs of the region and the nearest views; and whose each view is."""
    views = [contender.nearest(seen.shape, RUN_OFF_VIEWS) for contender in contenders]
    shapes = np.concatenate([[seen.shape], *(shapes for shapes, _ in views)])
    colours = np.concatenate([[seen.colours], *(colours for _, colours in views)])
    closeness = settings.shape_sharpness * (shapes @ shapes.T - 1)
    if colours.any(axis=(1, 2)).all():
        fairer = colours[:, np.einsum("vsb,sb->vs", colours[1:], colours[0]).max(axis=0).argmax()]
        closeness += settings.colour_sharpness * (fairer @ fairer.T - 1)
    return closeness, np.repeat(np.arange(len(views)), [len(own) for own, _ in views])
