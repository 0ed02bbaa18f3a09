"""Which object a region shows, look-alikes included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.patches.object_model import Exemplars, Gallery, ObjectModel
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import Assessment, Veto, measure
from showtell.engines.patches.settings import PatchSettings

RUN_OFF_VIEWS = 16  # of each contender, the nearest


def name_region(
    gallery: Gallery, region: Region, seen: Appearance, peak: float, proposed: Sequence[int]
) -> tuple[int, Assessment]:
    """The object's number, and how likely the region is that. `peak` is its proposal's, or NaN."""
    settings = gallery.settings
    shortlist = sorted({*proposed, *gallery.nearest_in_shape(seen.shape)})
    odds = {
        index: Assessment(
            measure(gallery.model(index), region, seen, peak, settings.weigh_colour),
            region.box.area**0.5,
            _veto(gallery.model(index), seen, settings),
        )
        for index in shortlist
    }
    lead = max(assessment.log_odds for assessment in odds.values())
    contenders = [index for index in odds if odds[index].log_odds > lead - settings.close_call]
    votes = _run_off(seen, [gallery.model(index).shown for index in contenders], settings)
    votes += settings.cues_say * np.array([odds[index].log_odds for index in contenders])
    winner = contenders[int(votes.argmax())]
    return winner, odds[winner]


def _veto(model: ObjectModel, seen: Appearance, settings: PatchSettings) -> Veto | None:
    if _is_denied(model, seen, settings):
        return Veto.DENIED
    is_plain = model.vividness > settings.one_colour and seen.plainness > settings.featureless
    return Veto.ONLY_COLOUR if is_plain and not seen.colours.any() else None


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
