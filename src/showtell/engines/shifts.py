"""What yeses and noes add to log odds: a Gaussian process, learned one answer at a time.

The updates are Csató and Opper's (2002), for a probit likelihood with slips.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import ndtr

from showtell.core.arrays import Array

SLIPS = 0.05
"""The share of answers that are wrong. So one that contradicts all else moves nothing far."""


class Shifts:
    """Fitted on n answers.

    Args:
        covariance: (n, n), of the shifts at the answered regions, before any answer.
        log_odds: (n,), of those regions, as they would be scored had none been answered.
        is_yes: (n,).

    Example:
        A no at log odds of 2, when all regions share a shift with a spread of 3:

        >>> shifts = Shifts(np.array([[9.0]]), np.array([2.0]), np.array([False]))
        >>> shifts.mean(np.array([[9.0]])).round(1)
        array([-2.9])
    """

    def __init__(self, covariance: Array, log_odds: Array, is_yes: Array) -> None:
        count = len(log_odds)
        self._weights, self._explained = np.zeros(count), np.zeros((count, count))
        for place, (row, sign) in enumerate(zip(covariance, 2.0 * is_yes - 1, strict=True)):
            spread = float(self.spread(row[None], row[place])[0])
            lead = sign * (log_odds[place] + row @ self._weights) / spread
            density = math.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi)
            surprise = density / (ndtr(lead) + SLIPS / (1 - 2 * SLIPS))
            news = np.eye(1, count, place)[0] - self._explained @ row
            self._weights += sign * surprise / spread * news
            certainty = max(surprise * (surprise + lead), 0) / spread**2
            self._explained += certainty * np.outer(news, news)

    def mean(self, covariance: Array) -> Array:
        """For m regions, from their (m, n) covariance with the answered ones."""
        return np.asarray(covariance @ self._weights)

    def spread(self, covariance: Array, variance: float) -> Array:
        """How far off their shifted log odds may be. `variance` is a shift's, before any answer."""
        explained = ((covariance @ self._explained) * covariance).sum(axis=1)
        return np.asarray(np.sqrt(1 + np.maximum(variance - explained, 0)))
