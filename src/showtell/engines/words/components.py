"""From each feature's votes to regions: connected components, as in section 2.1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.engines.words.graph import adjacency, components

LEVEL = 0.42  # of the peak: on an object's edge, about half of a feature's pairs are on it
OTHER_LEVELS = (0.28, 0.56)  # a plain middle votes weakly, and a small thing's votes spill over
PEAK_SMOOTHING = 3  # steps: a peak is then the mean over a few dozen features
MOST_OBJECTS = 10  # whose regions are sought in one picture
MOST_COPIES = 3  # of one object
WEAKEST_COPY = 0.6  # of the first one's peak


@dataclass(frozen=True, eq=False)
class Component:
    """
    Attributes:
        owner: the object voted for.
        votes: (features,) for that object, smoothed over neighbours.
        members: which features belong.
        peak: its highest local mean vote.
    """

    owner: int
    votes: Array
    members: Mask
    peak: float

    def other_extents(self, touching: Array) -> Iterator[Component]:
        """The same region drawn wider and narrower."""
        for labels in components(touching, self.votes > self.peak * np.c_[list(OTHER_LEVELS)]):
            shared = labels[self.members & (labels >= 0)]
            if len(shared):
                yield replace(self, members=labels == np.bincount(shared).argmax())


def regions(votes: Array, touching: Array) -> Iterator[Component]:
    """The biggest component of each likely object's features, and others that come near it.

    Args:
        votes: (features, objects), none negative.
        touching: (m, 2) neighbouring features.
    """
    links = adjacency(touching, len(votes)).astype(np.float32)
    sizes = links.sum(axis=1)[:, None] + 1
    peaks = local = (links @ votes + votes) / sizes
    for _ in range(PEAK_SMOOTHING):
        peaks = (links @ peaks + peaks) / sizes
    highest = peaks.max(axis=0, initial=0)
    owners = np.argsort(-highest, kind="stable")[: min(MOST_OBJECTS, np.count_nonzero(highest))]
    kept = local.T[owners] > LEVEL * highest[owners, None]
    for owner, labels in zip(owners.tolist(), components(touching, kept), strict=True):
        totals = np.bincount(labels + 1, local[:, owner])[1:]
        for rank, label in enumerate(np.argsort(-totals, kind="stable")[:MOST_COPIES]):
            members = labels == label
            peak = float(peaks[members, owner].max(initial=0))
            if members.any() and (rank == 0 or peak >= WEAKEST_COPY * highest[owner]):
                yield Component(owner, local[:, owner], members, peak)
