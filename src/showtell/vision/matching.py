"""Matching regions one to one between frames, and keeping one region for each place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Left = TypeVar("Left")
Right = TypeVar("Right")


def match(
    left: Sequence[Left], right: Sequence[Right], fit: Callable[[Left, Right], float]
) -> list[tuple[Left, Right]]:
    """Pairs, one to one and the best fit first. A fit of 0 is none.

    Example:
        >>> match([1, 9], [8, 2, 3], lambda a, b: max(3 - abs(a - b), 0))
        [(1, 2), (9, 8)]
    """
    fits = [(fit(a, b), i, j) for i, a in enumerate(left) for j, b in enumerate(right)]
    pairs: dict[int, int] = {}
    for value, i, j in sorted(fits, key=lambda each: -each[0]):
        if value > 0 and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return [(left[i], right[j]) for i, j in pairs.items()]


def suppress(ranked: Iterable[Left], same: Callable[[Left, Left], bool]) -> list[Left]:
    """Non-maximum suppression: of regions, best first, those that no better one kept is `same` as.

    Example:
        >>> suppress([5, 6, 9, 7], lambda better, worse: abs(better - worse) < 2)
        [5, 9, 7]
    """
    kept: list[Left] = []
    for region in ranked:
        if not any(same(better, region) for better in kept):
            kept.append(region)
    return kept
