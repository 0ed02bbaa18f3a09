"""From each feature's votes to regions: connected components, as in section 2.1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.engines.words.graph import adjacency, components
from showtell.engines.words.settings import WordSettings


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

    def other_extents(self, touching: Array, levels: Sequence[float]) -> Iterator[Component]:
        """The same region drawn wider and narrower."""
        for labels in components(touching, self.votes > self.peak * np.c_[list(levels)]):
            shared = labels[self.members & (labels >= 0)]
            if len(shared):
                yield replace(self, members=labels == np.bincount(shared).argmax())


def regions(votes: Array, touching: Array, settings: WordSettings) -> Iterator[Component]:
    """The biggest component of each likely object's features, and others that come near it.

    Args:
        votes: (features, objects), none negative.
        touching: (m, 2) neighbouring features.
    """
    links = adjacency(touching, len(votes)).astype(np.float32)
    sizes = links.sum(axis=1)[:, None] + 1
    peaks = local = (links @ votes + votes) / sizes
    for _ in range(settings.peak_smoothing):
        peaks = (links @ peaks + peaks) / sizes
    highest = peaks.max(axis=0, initial=0)
    owners = np.argsort(-highest, kind="stable")[: np.count_nonzero(highest)]
    owners = owners[: settings.most_objects]
    kept = local.T[owners] > settings.level * highest[owners, None]
    for owner, labels in zip(owners.tolist(), components(touching, kept), strict=True):
        totals = np.bincount(labels + 1, local[:, owner])[1:]
        for rank, label in enumerate(np.argsort(-totals, kind="stable")[: settings.most_copies]):
            members = labels == label
            peak = float(peaks[members, owner].max(initial=0))
            if members.any() and (rank == 0 or peak >= settings.weakest_copy * highest[owner]):
                yield Component(owner, local[:, owner], members, peak)
