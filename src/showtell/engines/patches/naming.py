"""Which object a region shows, look-alikes included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.object_model import Exemplars, Sights
from showtell.engines.patches.regions import Appearance
from showtell.engines.patches.scoring import Assessment
from showtell.engines.patches.settings import PatchSettings

RUN_OFF_VIEWS = 16  # of each contender, the nearest


def name_region(
    gallery: Gallery, seen: Appearance, peak: float, proposed: Sequence[int]
) -> tuple[int, Assessment]:
    """The object's number, and how likely the region is that. `peak` is its proposal's, or NaN."""
    settings = gallery.settings
    shortlist = sorted({*proposed, *gallery.nearest_in_shape(seen.shape)})
    assessed = {index: gallery.assess(index, seen, peak) for index in shortlist}
    # A level is for keeping strangers out. Between known things, the run-off does better.
    odds = {index: one.log_odds - one.level for index, one in assessed.items()}
    contenders = [index for index in odds if assessed[index].verdict] or [
        index for index in odds if odds[index] > max(odds.values()) - settings.close_call
    ]
    votes = _run_off(seen, [gallery.model(index).shown for index in contenders], settings)
    votes += settings.cues_say * np.array([odds[index] for index in contenders])
    winner = contenders[int(votes.argmax())]
    return winner, assessed[winner]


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
