"""The vocabulary tree (Nistér and Stewénius, 2006): k-means, again within each cluster."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from showtell.core.arrays import Array

SHAPES = {625: (5, 4), 1024: (4, 5), 3125: (5, 5)}
"""The paper's vocabulary sizes, as branches and depth."""

ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A full tree. A word is a leaf's number, so ``word // branches`` is its parent's.

    Attributes:
        centres: (forks, branches, d), the centres of each fork's children, level by level.
    """

    centres: Array

    @classmethod
    def grow(cls, vectors: Array, words: int) -> Vocabulary:
        """From (n, d) float32 vectors, however few; the same tree on every run."""
        branches, depth = SHAPES[words]
        random = np.random.default_rng(0)
        centres, groups = [], [vectors]
        for _ in range(depth):
            splits = [_split(group, branches, random) for group in groups]
            centres += [fork for fork, _ in splits]
            groups = [
                group[labels == branch]
                for group, (_, labels) in zip(groups, splits, strict=True)
                for branch in range(branches)
            ]
        return cls(np.array(centres))

    @property
    def branches(self) -> int:
        return int(self.centres.shape[1])

    @property
    def size(self) -> int:
        return len(self.centres) * (self.branches - 1) + 1

    def words(self, vectors: Array) -> Array:
        """(n,) the leaf that each vector reaches by always taking the nearest branch."""
        halves = (self.centres**2).sum(axis=2) / 2
        node = np.zeros(len(vectors), np.int64)
        while len(node) and node[0] < len(self.centres):
            nearness = np.einsum("nbd,nd->nb", self.centres[node], vectors) - halves[node]
            node = node * self.branches + 1 + nearness.argmax(axis=1)
        return node - len(self.centres)


def _split(vectors: Array, branches: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Euclidean k-means. Spare branches repeat the first centre, which wins every tie."""
    if len(vectors) <= branches:
        centres = np.zeros((branches, vectors.shape[1]), np.float32)
        if len(vectors):
            centres[:] = vectors[0]
            centres[: len(vectors)] = vectors
    else:
        seeds = vectors[random.choice(len(vectors), branches, replace=False)]
        # Flat regions give equal vectors, and so empty clusters, which keep their centres.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            centres = kmeans2(vectors, seeds, ROUNDS, minit="matrix")[0]
    return centres, vq(vectors, centres)[0]
