"""Grouping unit-length features."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator

import numpy as np

from showtell.core.arrays import Array, Mask


def unit(vectors: Array) -> Array:
    """The vectors along the last axis at length 1, as float32. Zero stays zero."""
    vectors = vectors.astype(np.float32, copy=False)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9))


def cluster(features: Array, count: int, rounds: int = 8) -> tuple[Array, Array]:
    """Spherical k-means, with the same answer on every run.

    Centres start as far apart as k-means++ puts them, so that a small object gets its own.
    SciPy's, OpenCV's and scikit-learn's k-means do not keep their centres at length 1.

    Args:
        features: (n, d), each of length 1.

    Returns:
        At most `count` centres of length 1, none of them empty, and each feature's centre.
    """
    if len(features) <= count:
        return features, np.arange(len(features))
    centres = _spread_seeds(features, count)
    for _ in range(rounds):
        _, labels = np.unique((features @ centres.T).argmax(axis=1), return_inverse=True)
        members = labels == np.arange(labels.max() + 1)[:, None]
        centres = unit(members.astype(np.float32) @ features)
    return centres, labels


def _spread_seeds(features: Array, count: int) -> Array:
    random = np.random.default_rng(0)
    chosen = [0]
    distance = 1 - features @ features[0]
    # Drawing several seeds a pass keeps the passes over the features few.
    per_pass = max(1, count // 24)
    while len(chosen) < count:
        weights = np.maximum(distance, 1e-6).astype(np.float64) ** 2
        wanted = min(per_pass, count - len(chosen))
        drawn = random.choice(len(features), wanted, replace=False, p=weights / weights.sum())
        chosen.extend(drawn)
        distance = np.minimum(distance, 1 - (features @ features[drawn].T).max(axis=1))
    return features[chosen]


def farthest_first(features: Array, count: int) -> Array:
    """The places of at most `count` unit features, each as far as can be from those before it."""
    chosen = [0]
    nearness = features @ features[0]
    for _ in range(min(count, len(features)) - 1):
        nearness[chosen[-1]] = np.inf
        chosen.append(int(nearness.argmin()))
        nearness = np.maximum(nearness, features @ features[chosen[-1]])
    return np.array(chosen)


def agglomerate(features: Array, neighbours: Iterable[tuple[int, int]]) -> Iterator[Mask]:
    """Average linkage: join the two neighbouring groups that are most alike, until none is left.

    Args:
        features: (n, d), each of length 1.
        neighbours: the pairs of features that may be joined directly.

    Yields:
        (n,), the members of each group as it is made.
    """
    means, sizes = list(features), [1] * len(features)
    members = list(np.eye(len(features), dtype=bool))
    touching: dict[int, set[int]] = {place: set() for place in range(len(features))}
    queue = []
    for one, other in neighbours:
        touching[one].add(other)
        touching[other].add(one)
        queue.append((-float(means[one] @ means[other]), one, other))
    heapq.heapify(queue)
    while queue:
        _, one, other = heapq.heappop(queue)
        if one not in touching or other not in touching:
            continue
        joined = len(means)
        sizes.append(sizes[one] + sizes[other])
        means.append((means[one] * sizes[one] + means[other] * sizes[other]) / sizes[joined])
        members.append(members[one] | members[other])
        touching[joined] = (touching.pop(one) | touching.pop(other)) - {one, other}
        for beside in touching[joined]:
            touching[beside] -= {one, other}
            touching[beside].add(joined)
            heapq.heappush(queue, (-float(means[beside] @ means[joined]), beside, joined))
        yield members[joined]
