"""From tubelets to identities, one for each thing, and to the few shots that it is learned from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.engines.proposer import Proposal, Tubelet, seen_together
from showtell.sources.sampler import SampledClip
from showtell.vision.resize import resize_mask

SAME_THING = 0.5  # likeness
NEIGHBOURHOOD = 2  # proposals on each side that say how large a thing is at that time


@dataclass(frozen=True, eq=False)
class Identity:
    """One thing.

    Attributes:
        tubelets: their numbers.
        proposals: all of theirs, in order of time and at most one to a frame.
    """

    tubelets: tuple[int, ...]
    proposals: list[Proposal]

    @property
    def support(self) -> float:
        """How much evidence there is for it: each clear proposal adds 1."""
        return sum(seen.strength for seen in self.proposals)

    def soundness(self) -> Array:
        """From 0 to 1 for each proposal: low for a fragment, or a blob holding something else."""
        areas = np.array([seen.box.area for seen in self.proposals])
        near = [slice(max(i - NEIGHBOURHOOD, 0), i + NEIGHBOURHOOD + 1) for i in range(len(areas))]
        usual = np.array([np.median(areas[window]) for window in near])
        soundness = np.minimum(areas / usual, usual / areas)
        descriptors = np.array(
            [seen.descriptor for seen in self.proposals if seen.descriptor is not None]
        )
        if len(descriptors):
            typical = descriptors @ descriptors.mean(axis=0)
            soundness *= (typical / typical.max()) ** 2
        return np.asarray(soundness * np.sqrt([seen.strength for seen in self.proposals]))


def merge(tubelets: Sequence[Tubelet], likeness: Array) -> list[Identity]:
    """Join the most alike first (average linkage), but never two that were seen together.

    Args:
        likeness: (tubelets, tubelets), from 0 to 1.

    Returns:
        Every tubelet in exactly one identity, the best supported first.
    """
    groups = {number: Identity((number,), one) for number, one in enumerate(tubelets)}
    # NaN marks a pair that must stay apart, and averaging hands that on to whatever they join.
    scores = likeness.astype(np.float64)
    for number, one in enumerate(tubelets):
        scores[number, [seen_together(one, other) for other in tubelets]] = np.nan
    while (scores > SAME_THING).any():
        kept, gone = sorted(map(int, np.unravel_index(np.nanargmax(scores), scores.shape)))
        first, second = groups[kept], groups.pop(gone)
        sizes = len(first.proposals), len(second.proposals)
        scores[kept] = scores[:, kept] = np.average(scores[[kept, gone]], axis=0, weights=sizes)
        scores[gone] = scores[:, gone] = np.nan
        groups[kept] = _joined(first, second)
    return sorted(groups.values(), key=lambda identity: -identity.support)


def _joined(one: Identity, other: Identity) -> Identity:
    proposals = sorted(one.proposals + other.proposals, key=lambda seen: seen.place)
    return Identity(one.tubelets + other.tubelets, proposals)


VIEWS = 8  # of each thing: one for every 45 degrees of a walk round it
SHARING_BONUS = 0.1  # in soundness, for a frame that is chosen already: frames cost time and room
REPEAT_PENALTY = (
    1.0  # on the cosine to the nearest view so far: a long clip shows a side many times
)


def choose_views(identities: Sequence[Identity]) -> list[list[Proposal]]:
    """For each identity, the soundest proposal from each of a few equal parts of its life.

    One that looks like those chosen already counts for less.
    """
    used: Counter[int] = Counter()
    chosen = []
    for identity in identities:
        shared = np.array([used[seen.place] > 0 for seen in identity.proposals])
        merits = identity.soundness() + SHARING_BONUS * shared
        parts = np.array_split(np.arange(len(merits)), min(VIEWS, len(merits)))
        views: list[Proposal] = []
        for part in parts:
            repeats = np.array([_repetition(identity.proposals[n], views) for n in part])
            views.append(
                identity.proposals[part[(merits[part] - REPEAT_PENALTY * repeats).argmax()]]
            )
        chosen.append(views)
        used.update(seen.place for seen in chosen[-1])
    return chosen


def _repetition(seen: Proposal, views: Sequence[Proposal]) -> float:
    descriptors = (view.descriptor for view in views if view.descriptor is not None)
    return (
        0.0
        if seen.descriptor is None
        else max((float(seen.descriptor @ one) for one in descriptors), default=0.0)
    )


def shots_of(
    clip: SampledClip, views: Mapping[str, Sequence[Proposal]], identities: Sequence[Identity]
) -> Iterator[Shot]:
    """The frames with those views. Other things in them are marked, so as not to be background."""
    shown = {seen for own in views.values() for seen in own}
    others = [seen for identity in identities for seen in identity.proposals if seen not in shown]
    for place in sorted({seen.place for seen in shown}):
        moment = clip.moment(place)
        marks = [
            View(seen.box, _mask_of(seen, moment.frame), Role.IS, name)
            for name, own in views.items()
            for seen in own
            if seen.place == place
        ]
        # Every view needs an owner, and a named object's views are not ours to add to.
        owner = marks[0].name
        marks += [
            View(seen.box, None, Role.IGNORE, owner) for seen in others if seen.place == place
        ]
        yield Shot(moment.frame, tuple(marks), moment.following)


def _mask_of(seen: Proposal, frame: Frame) -> Mask | None:
    height, width = frame.pixels.shape[:2]
    x0, y0, x1, y1 = map(round, frame.to_pixels(seen.box).clipped(width, height))
    if seen.mask is None or x1 <= x0 or y1 <= y0:
        return None
    mask = np.zeros((height, width), bool)
    mask[y0:y1, x0:x1] = resize_mask(seen.mask, x1 - x0, y1 - y0)
    return mask
