"""Positive and negative pairs: two patches of one group, and two of different groups.

A group is a tubelet, or the views of an object. The paper lists its pairs beforehand. We draw a
batch of patches and use every pair in it, which gives thousands of pairs for the cost of forty.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.engines.siamese.settings import SiameseSettings


@dataclass(frozen=True, eq=False)
class Examples:
    """What to learn from.

    Attributes:
        groups: for each, (n, side, side, 3) patches of one thing.
        apart: (groups, groups), true where two are taken to be different things.
        clutter: (n, side, side, 3) patches that pair with nothing as the same.
        clear_of: (n, groups), true where that clutter is taken not to be that group's thing.
    """

    groups: Sequence[Array]
    apart: Mask
    clutter: Array
    clear_of: Mask

    @classmethod
    def of(cls, groups: Sequence[Array], apart: Mask | None = None) -> Examples:
        """With no clutter. Unless told otherwise, all groups differ, as in the paper."""
        apart = ~np.eye(len(groups), dtype=bool) if apart is None else apart
        return cls(groups, apart, groups[0][:0], np.zeros((0, len(groups)), bool))


class Batch(NamedTuple):
    """Patches, those of groups first, and the pairs among them.

    Attributes:
        same, different: (patches, patches of groups), true for a pair of that kind.
        clutter: which of the examples' clutter the last patches are.
    """

    patches: Array
    same: Mask
    different: Mask
    clutter: Array


def draw_batch(
    examples: Examples, difficulty: Array, random: np.random.Generator, settings: SiameseSettings
) -> Batch:
    """Long groups are drawn more often, and clutter in proportion to its (n,) `difficulty`."""
    sizes = np.array([len(group) for group in examples.groups])
    chosen = _draw(sizes, settings.groups_at_once, random)
    owners = np.repeat(chosen, settings.patches_at_once // max(len(chosen), 3))
    picks = random.integers(sizes[owners])
    things = [examples.groups[owner][pick] for owner, pick in zip(owners, picks, strict=True)]
    clutter = _draw(difficulty, settings.clutter_at_once, random)
    different = np.vstack(
        [np.tril(examples.apart[owners][:, owners]), examples.clear_of[clutter][:, owners]]
    )
    same = np.zeros_like(different)
    same[: len(owners)] = np.tril(owners[:, None] == owners, -1)
    return Batch(np.concatenate([things, examples.clutter[clutter]]), same, different, clutter)


def _draw(weights: Array, most: int, random: np.random.Generator) -> Array:
    """Without replacement: each runs a race at its own speed, and the first few are taken."""
    return np.argsort(random.exponential(size=len(weights)) / weights)[:most]
