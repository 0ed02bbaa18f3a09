"""Reviews that are under way."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import showtell
from showtell.web.expiring_cache import ExpiringCache

_MOST_KEPT = 16


class KeptReview:
    """No request waits for the engine, which catches up with the answers on a thread of its own."""

    is_busy = False

    def __init__(self, review: showtell.Review) -> None:
        self.review = review
        self._thinker = ThreadPoolExecutor(1, "showtell review")
        self._thought: Future[None] | None = None

    def rethink(self) -> None:
        """At most one waits behind the one that is running. A failure only leaves the old order."""
        if self._thought:
            self._thought.cancel()
        with suppress(RuntimeError):  # It has been discarded.
            self._thought = self._thinker.submit(self.review.rethink)

    def discard(self) -> None:
        self._thinker.shutdown(wait=False, cancel_futures=True)
        self.review.close()


class Reviews(ExpiringCache[KeptReview]):
    def __init__(self) -> None:
        super().__init__("review", _MOST_KEPT)
