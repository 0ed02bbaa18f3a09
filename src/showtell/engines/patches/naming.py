"""Which object a region shows, look-alikes included."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.patches.cues import Cues
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.object_model import Exemplars, Sights
from showtell.engines.patches.regions import Appearance
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.settings import PatchSettings

RUN_OFF_VIEWS = 16  # of each contender, the nearest


def name_region(
    gallery: Gallery,
    looks: Sequence[Appearance],
    peak: float,
    proposed: Sequence[int],
    rivalries: Mapping[int, float] | None = None,
) -> tuple[int, Assessment]:
    """The object's number, and how likely the region is that.

    Args:
        looks: the region in one crop or several, the best first.
        peak: the strength of its proposal, or NaN.
        rivalries: log odds against the objects that are found elsewhere in the picture.
    """
    settings = gallery.settings
    shortlist = sorted({*proposed, *gallery.nearest_in_shape(looks[0].shape)})
    assessed = {
        index: _averaged([gallery.assess(index, seen, peak) for seen in looks])
        for index in shortlist
    }
    # A level is for keeping strangers out. Between known things, the run-off does better.
    odds = {index: one.log_odds - one.level for index, one in assessed.items()}
    contenders = [index for index in odds if assessed[index].verdict] or [
        index for index in odds if odds[index] > max(odds.values()) - settings.close_call
    ]
    shown = [gallery.model(index).shown for index in contenders]
    votes = np.mean([_run_off(seen, shown, settings) for seen in looks], axis=0)
    standings = votes / settings.cues_say + [odds[index] for index in contenders]
    place = int(np.argmax(standings - [(rivalries or {}).get(index, 0) for index in contenders]))
    # A runner-up that gets the name keeps the doubt, since the region may be a second copy.
    winner, behind = assessed[contenders[place]], float(standings.max() - standings[place])
    return contenders[place], replace(winner, level=winner.level - behind) if behind else winner


def _averaged(assessments: Sequence[Assessment]) -> Assessment:
    first, *others = assessments
    if not others:
        return first
    return replace(first, cues=Cues(*np.mean([one.cues for one in assessments], axis=0)))


def _run_off(seen: Appearance, contenders: Sequence[Exemplars], settings: PatchSettings) -> Array:
    """Each one's vote in a kernel ridge regression on their views alone, solved on the spot.

    What they share, such as being apples, cancels out, and what tells them apart decides.
    """
    if len(contenders) == 1:
        return np.ones(1)
    views = [contender.nearest(seen.shape, RUN_OFF_VIEWS) for contender in contenders]
    owners = np.repeat(np.arange(len(views)), [len(shapes) for shapes, _ in views])
    shapes = np.concatenate([[seen.shape], *(shapes for shapes, _ in views)])
    colours = np.concatenate([[seen.colours], *(colours for _, colours in views)])
    # Of the two signatures, the one that agrees better with some view.
    fairer = np.einsum("vsb,sb->vs", colours[1:], colours[0]).max(axis=0).argmax()
    sights = Sights(shapes, colours[:, [fairer]] * colours.any(axis=(1, 2)).all())
    kernel = np.exp(-sights.unlikeness(sights))
    votes = np.linalg.solve(
        kernel[1:, 1:] + settings.run_off_ridge * np.eye(len(owners)), kernel[0, 1:]
    )
    return np.bincount(owners, votes)
