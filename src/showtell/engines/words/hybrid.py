"""When keypoints are not enough: the saliency of a model, and the confidence of a vote."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array
from showtell.engines.words.pairs import Phrase, words_of


def saliency(views: Sequence[Phrase]) -> float:
    """How many other words a word of the model is seen with, on average.

    Equation 2 of Zhang, Filliat and Wu (2012). Were ``P(v_j | v_i)`` normalised over j, every
    model would score 1. So it is read as the share of the views showing word i in which word j
    is paired with it.

    Returns:
        0 for a model with no features, up to a little over the number of neighbours.
    """
    none = np.empty(0, np.int32)
    shown = np.concatenate([none, *(np.unique(view.words) for view in views)])
    if not len(shown):
        return 0.0
    first, second = words_of(np.concatenate([np.unique(view.pair_keys()) for view in views]))
    views_with = np.bincount(shown)
    given = np.concatenate([first, second[second != first]])
    return float((1 / views_with[given]).sum() / np.count_nonzero(views_with))


def confidence(votes: Array) -> float:
    """How far the winning object leads the runner-up, as a share of all votes.

    Equation 4. The paper always has a runner-up; with a single object known, its vote is zero.

    Args:
        votes: (objects,) non-negative, one total for each known object.

    Example:
        >>> confidence(np.array([6.0, 3.0, 1.0]))
        0.3
    """
    second, winner = np.sort(np.append(votes, 0))[-2:]
    return float((winner - second) / votes.sum()) if winner else 0.0
