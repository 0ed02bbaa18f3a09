"""From a region that won a vote to the odds that it really is the object.

The paper always names its winner. To stay silent on the unknown, a region must also have the
object's colours, show a fair part of its words, and be a thing rather than a wall.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.engines.words.pairs import Phrase

LEAST = 1e-3


@dataclass(frozen=True)
class WordCues:
    """
    Attributes:
        vote: the region's peak, as a multiple of its voter's even vote.
        profile: the Bhattacharyya coefficient of its words and the nearest view's.
        colour: the same for its colours.
        border: how much more `border_contact` it has than the object's views have.
    """

    vote: float
    profile: float
    colour: float = 1.0
    border: float = 0.0

    def terms(self) -> tuple[float, ...]:
        """The cues on scales along which their evidence adds up."""
        shares = self.vote, self.profile, self.colour
        return *(math.log(max(share, LEAST)) for share in shares), -max(self.border, 0)

    def score(self, weights: Sequence[float]) -> float:
        """From 0 to 1."""
        log_odds = sum(weight * term for weight, term in zip(weights, self.terms(), strict=True))
        return 1 / (1 + math.exp(-log_odds))


def profile(
    phrase: Phrase, size: int, levels_up: int, members: Mask | slice = slice(None)
) -> Array:
    """The root of the histogram of coarse words (section 1.1), for a vocabulary of that size."""
    merged = phrase.branches**levels_up
    counts = np.bincount(phrase.words[members] // merged, minlength=size // merged)
    return np.asarray(np.sqrt(counts / max(1, counts.sum())), np.float32)


def border_contact(area: Mask, most: float) -> float:
    """How much of the picture's border a region runs along, in lengths of its own side."""
    pixels = int(np.count_nonzero(area))
    along = pixels - np.count_nonzero(area[1:-1, 1:-1])
    return min(float(along / math.sqrt(max(pixels, 1))), most)
