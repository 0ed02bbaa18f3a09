"""Which object a region shows, look-alikes included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.patches.object_model import Exemplars, Gallery, ObjectModel
from showtell.engines.patches.regions import Appearance, Region
from showtell.engines.patches.scoring import Assessment, measure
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
            _denial(gallery.model(index), seen, settings),
            _is_colour_all(gallery.model(index), seen, settings),
        )
        for index in shortlist
    }
    lead = max(assessment.log_odds for assessment in odds.values())
    contenders = [index for index in odds if odds[index].log_odds > lead - settings.close_call]
    votes = _run_off(seen, [gallery.model(index).shown for index in contenders], settings)
    votes += settings.cues_say * np.array([odds[index].log_odds for index in contenders])
    winner = contenders[int(votes.argmax())]
    return winner, odds[winner]


def _is_colour_all(model: ObjectModel, seen: Appearance, settings: PatchSettings) -> bool:
    is_plain = model.vividness > settings.one_colour and seen.plainness > settings.featureless
    return bool(is_plain and not seen.colours.any())


def _denial(model: ObjectModel, seen: Appearance, settings: PatchSettings) -> float:
    """1 on a counter-example, falling to 0 where a view is as near: a no may have been a slip.

    The nearest of each decides, or a long lesson would outvote the one correction.
    """
    if model.denied is None:
        return 0.0
    closeness, owners = _closeness(seen, [model.shown, model.denied], settings)
    shown, denied = (-closeness[0, 1:][owners == side].max() for side in (0, 1))
    return float(np.clip(1 - (denied - settings.denial_lead) / max(shown, 1e-6), 0, 1))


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
