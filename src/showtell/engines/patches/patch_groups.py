"""Groups of alike patches across a lesson's frames, and how like the thing shown each is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.vision.clustering import agglomerate, cluster
from showtell.vision.regions import dilated, grid_neighbours, heaviest_blob

CENTRES = 120
PATCHES_PER_CENTRE = 12  # in a lone photo, more centres than this would only split hairs
LARGEST_SHARE = 0.75  # of the picture: a larger group is the scene
DULL = 0.4  # of a group's interest: a part with less may be scenery that resembles it
GROWTH_ROUNDS = 4
HALF_A_HAND = 3  # patches: pieces twice this far apart may be one thing, held in the middle


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame at patch level. Every array starts (rows, columns).

    Attributes:
        patches: features of length 1.
        allowed: patches that may be part of the thing.
        interest: from 0 to 1, how much each patch draws the eye.
    """

    patches: Array
    allowed: Mask
    interest: Array

    def heaviest(self, members: Mask) -> Mask:
        """Their most interesting blob, which may go on behind a hand."""
        hidden = dilated(members, HALF_A_HAND) & ~self.allowed
        return members & heaviest_blob(members | hidden, members * (self.interest + 0.05))

    def outline(self, blob: Mask) -> tuple[int, int, int, float]:
        """A blob's patch sides: on the picture's border, inside it, and of those, facing allowed
        patches; then the sum of the feature steps across the last kind.

        Sides that face a hand say nothing: the wall round an empty hand has sharp ones too.
        """
        first, second, open_sides, steps = self._sides
        flat = blob.ravel()
        cut = flat[first] != flat[second]
        on_rim = blob[[0, -1]].sum() + blob[:, [0, -1]].sum()
        return on_rim, cut.sum(), (cut & open_sides).sum(), steps[cut & open_sides].sum()

    @cached_property
    def _sides(self) -> tuple[Array, Array, Mask, Array]:
        """Each pair of touching patches, whether both are allowed, and their cosine distance."""
        first, second = grid_neighbours(*self.allowed.shape).T
        allowed, features = self.allowed.ravel(), self.patches.reshape(self.allowed.size, -1)
        steps = 1 - (features[first] * features[second]).sum(axis=1)
        return first, second, allowed[first] & allowed[second], steps


@dataclass(frozen=True, eq=False)
class Group:
    """Some clusters, with their one blob in each frame, and measures that run from 0 to 1.

    Attributes:
        precision: how interesting the blobs are.
        recall: how much of all interest lies in them.
        share: how many of the allowed patches do.
        compactness: how much of the clusters lies in them, rather than strewn about.
        freedom: how well they keep off the picture's border.
        distinctness: how sharply the features change at their outline.
        presence: the share of frames that have one.
    """

    clusters: Mask
    blobs: list[Mask]
    precision: float
    recall: float
    share: float
    compactness: float
    freedom: float
    distinctness: float
    presence: float

    @property
    def wholeness(self) -> float:
        """How much it looks like one whole thing, wherever the interest is."""
        return self.compactness * self.freedom * self.distinctness * self.presence

    def prominence(self, recall_weight: float) -> float:
        """How well it explains the interest: a geometric mean of precision and recall."""
        return float(self.precision ** (1 - recall_weight) * self.recall**recall_weight)


class Grouping:
    """Clusters the patches of all frames together, then searches unions of clusters."""

    def __init__(self, sights: list[Sight]) -> None:
        self._sights = sights
        features = np.concatenate([sight.patches[sight.allowed] for sight in sights])
        count = min(CENTRES, max(2, len(features) // PATCHES_PER_CENTRE))
        self._centres, labels = cluster(features, count)
        self._labels = []
        ends = np.cumsum([sight.allowed.sum() for sight in sights])
        for sight, part in zip(sights, np.split(labels, ends[:-1]), strict=True):
            grid = np.full(sight.allowed.shape, len(self._centres))
            grid[sight.allowed] = part
            self._labels.append(grid)
        self._all_allowed = len(features)
        self._all_interest = sum(sight.interest[sight.allowed].sum() for sight in sights) + 1e-9
        self._nodes = [self._group(clusters) for clusters in self._tree()]

    def best(self, merit: Callable[[Group], float]) -> Group:
        """The best node of the clusters' tree, with whichever nodes added or removed gain merit.

        The halves of a two-coloured thing need not be siblings in the tree, and a still thing of
        the same sort may be one.
        """
        best = max(self._nodes, key=merit)
        for _ in range(GROWTH_ROUNDS):
            wider = [self._group(best.clusters | node.clusters) for node in self._beside(best)]
            narrower = [self._group(best.clusters & ~node.clusters) for node in self._dull_in(best)]
            grown = max([best, *wider, *narrower], key=merit)
            if grown is best:
                break
            best = grown
        return best

    def _tree(self) -> list[Mask]:
        count = len(self._centres)
        nodes = (
            *np.eye(count, dtype=bool),
            *agglomerate(self._centres, combinations(range(count), 2)),
        )
        return [np.append(node, False) for node in nodes]  # the last place is "not allowed"

    def _dull_in(self, group: Group) -> list[Group]:
        return [
            node
            for node in self._nodes
            if group.clusters[node.clusters].all() and node.precision < DULL * group.precision
        ]

    def _beside(self, group: Group) -> list[Group]:
        touching = np.zeros_like(group.clusters)
        for labels, blob in zip(self._labels, group.blobs, strict=True):
            touching[labels[dilated(blob)]] = True
        touching &= ~group.clusters
        return [node for node in self._nodes if (node.clusters & touching).any()]

    def _group(self, clusters: Mask) -> Group:
        blobs, tallies = [], []
        for sight, labels in zip(self._sights, self._labels, strict=True):
            members = clusters[labels]
            blob = sight.heaviest(members)
            if blob.mean() > LARGEST_SHARE:
                blob = np.zeros_like(blob)
            blobs.append(blob)
            tallies.append(
                (blob.sum(), members.sum(), sight.interest[blob].sum(), *sight.outline(blob))
            )
        size, strewn, interest, on_rim, outline, open_outline, step = np.sum(tallies, axis=0) + 1e-9
        return Group(
            clusters,
            blobs,
            precision=interest / size,
            recall=interest / self._all_interest,
            share=size / self._all_allowed,
            compactness=size / strewn,
            freedom=1 - on_rim / (on_rim + outline),
            distinctness=step / max(open_outline, 1),
            presence=float(np.mean([blob.any() for blob in blobs])),
        )
