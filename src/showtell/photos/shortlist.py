"""How far down the index's ranking to search: until the finds have thinned out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from showtell.core.detection import DEFAULT_THRESHOLD

LIKELY = 0.4
"""Promise from which a photo is always searched, however many look-alikes come before it."""
_DRY_RUN, _OF_LIBRARY, _OF_SEARCHED = 24, 0.02, 0.3
"""The misses in a row that end a search: at least so many, and these shares. A larger library puts
more strangers between the last finds, and so does a thing that many resemble."""
_STRAGGLERS = 0.005
"""The share of all finds that such a run may still hold."""


def shortlist(
    ranking: Sequence[tuple[int, float]], scores: Mapping[int, float | None], threshold: float
) -> Iterator[int]:
    """The pictures to search, best first.

    Args:
        ranking: each picture and its promise, highest first.
        scores: of the pictures that have a verdict, which the caller adds to as it goes. One that
            cannot be searched has None, which is no evidence.
    """
    likely = LIKELY * min(1, threshold / DEFAULT_THRESHOLD) ** 0.5
    hits, judged = [0], 0  # How many hits there are in the first so many verdicts.
    for place, (picture, promise) in enumerate(ranking):
        while judged < place and ranking[judged][0] in scores:
            if (score := scores[ranking[judged][0]]) is not None:
                hits.append(hits[-1] + (score >= threshold))
            judged += 1
        if threshold and promise < likely and _has_run_dry(hits, len(ranking)):
            return
        if picture not in scores:
            yield picture


def _has_run_dry(hits: list[int], library: int) -> bool:
    searched, found = len(hits) - 1, hits[-1]
    run = round(max(_DRY_RUN, _OF_LIBRARY * library, _OF_SEARCHED * searched))
    return searched >= run and found - hits[-1 - run] <= _STRAGGLERS * found
