"""The thing that some photos share, wherever it stands in each; or the one that a photo shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.engines.patches.outlines import Offer, Outliner
from showtell.engines.patches.priors import load_priors
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_signature
from showtell.vision.interest import nearness
from showtell.vision.regions import dilated, rim
from showtell.vision.resize import resize
from showtell.vision.segmentation import likeness

MOST_SEEDS, MOST_OUTLINES = 3, 3  # clicks tried in each photo, and outlines kept of each
RUNNER_UP = 0.15  # wholeness that an outline forfeits for not being a click's first
AMPLE = 0.3  # of the photo: being larger says no more
FAINTEST_SEED = 0.1  # of the first
CENTRE_SPREAD = 0.4  # of the picture's side: people aim at the thing, but loosely
COLOUR_SHARE = 0.35  # of the likeness of two subjects
WHOLENESS_SAY, SIZE_SAY, CENTRE_SAY = 0.25, 0.03, 0.1  # beside likeness; size is on a log scale
SAME_THING = 0.4  # likeness, under which a photo does not show what the others share
FILLED = 0.15  # the mean chance, along a photo's border, that it is on a thing


@dataclass(frozen=True, eq=False)
class Subject:
    """A thing that a photo may be about.

    Attributes:
        outline: None for one that fills the photo from edge to edge.
        descriptor: of length 1, alike for alike things.
        prominence: how much it looks like what a person photographs.
    """

    outline: Offer | None
    descriptor: Array
    prominence: float

    @classmethod
    def of(cls, photo: Outliner, outline: Offer | None, wholeness: float = 0.0) -> Subject:
        rows, columns = photo.patches.shape[:2]
        mask = outline.mask if outline else np.ones((rows, columns), bool)
        share = resize(mask.astype(np.float32), columns, rows)
        shape = unit(np.tensordot(share**2, photo.patches, 2))
        colours = colour_signature(resize(photo.pixels, *mask.shape[::-1])[mask])
        central = np.average(nearness(rows, columns, CENTRE_SPREAD), weights=share)
        size = np.log(min(mask.mean(), AMPLE))
        return cls(
            outline,
            np.concatenate([shape * (1 - COLOUR_SHARE) ** 0.5, colours * COLOUR_SHARE**0.5]),
            WHOLENESS_SAY * wholeness + SIZE_SAY * size + CENTRE_SAY * central,
        )

    def mask(self, photo: Outliner) -> Mask:
        if self.outline:
            # A click's outline often lacks a dark or printed part, which its box's has.
            mask = photo.in_box(self.outline.box)
            return photo.sharpened(self.outline) if mask is None else mask
        mask = photo.in_box(Box(0, 0, *photo.size))
        # Asked about a whole picture, SAM may outline the ground in its corners.
        return mask if mask is not None and mask.mean() > 0.5 else np.ones(photo.size[::-1], bool)


def subjects(photo: Outliner, others: Sequence[Array]) -> list[Subject]:
    """Whole things in a photo, sought first where its patches recur in each of the `others`."""
    patches, grid = photo.patches, (len(photo.patches), photo.patches.shape[1])
    thing = load_priors().thing(patches) * (1 - photo.people)
    if thing[rim(*grid)].mean() > FILLED:
        return [Subject.of(photo, None)]
    interest = (thing + 0.1) * (1 - photo.people) * nearness(*grid, CENTRE_SPREAD)
    if others:
        recurs = np.mean([likeness(patches, np.vstack(list(other)), 1) for other in others], axis=0)
        interest *= np.maximum(recurs, 0) ** 3
    interest = (
        resize(resize(interest, grid[1] // 2 or 1, grid[0] // 2 or 1), *grid[::-1]) * interest
    )
    found, faintest = [], FAINTEST_SEED**2 * interest.max()
    for _ in range(MOST_SEEDS):
        if interest.max() <= faintest:
            break
        seed = interest == interest.max()
        x, y = (np.argwhere(seed)[0, ::-1] + 0.5) / grid[::-1] * photo.size
        outlines = photo.at_point((x, y))[:MOST_OUTLINES]
        interest[dilated(seed | (photo.share_of(outlines[0]) > 0.3))] = 0
        found += [
            Subject.of(photo, one, photo.wholeness(one) - RUNNER_UP * bool(rank))
            for rank, one in enumerate(outlines)
            if photo.is_thing(one) and photo.person_share(one) < 0.5
        ]
    return found


def shared(offers: Sequence[Sequence[Subject]]) -> list[Subject | None]:
    """For each photo, its subject that is the same thing as the others'; None if it has none."""

    def merit(anchor: Subject, one: Subject) -> float:
        return float(anchor.descriptor @ one.descriptor) + one.prominence

    def matches(anchor: Subject) -> list[Subject | None]:
        return [
            anchor if anchor in own else max(own, key=lambda one: merit(anchor, one), default=None)
            for own in offers
        ]

    def agreement(chosen: list[Subject | None]) -> float:
        return sum(merit(one, other) for one in chosen if one for other in chosen if other)

    anchors = [one for own in offers for one in own]
    if not anchors:
        return [None] * len(offers)
    chosen = max(map(matches, anchors), key=agreement)
    present = [one for one in chosen if one]
    typical = max(present, key=lambda one: sum(merit(other, one) for other in present))
    return [
        one if one and one.descriptor @ typical.descriptor > SAME_THING else None for one in chosen
    ]
