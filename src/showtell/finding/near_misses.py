"""Which weak guesses are worth a mention."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from showtell.core.detection import Detection

_NEAR = 0.2
"""Under this score, a guess is seldom the thing."""
_MOST = 2
_TAKEN = 0.5
"""The IoU from which a guess is only a second opinion on a thing that was found."""


def near_misses(guesses: Iterable[Detection], found: Sequence[Detection]) -> list[Detection]:
    """The best guess at each object that was not found, if it came near and can say why not."""
    names = {one.name for one in found}
    near = []
    for guess in sorted(guesses, key=lambda one: -one.score):
        is_taken = guess.name in names or any(guess.box.iou(one.box) >= _TAKEN for one in found)
        if guess.shortfall and guess.score >= _NEAR and not is_taken:
            names.add(guess.name)
            near.append(guess)
    return near[:_MOST]
