"""How far down the index's ranking to search: until the finds have thinned out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from showtell.core.detection import DEFAULT_THRESHOLD

HOPELESS = 0.15
"""Promise under which a photo is searched only while the finds keep coming."""
LIKELY = 0.5
"""Promise over which a photo is always searched, however many look-alikes come before it."""
_DRY_RUN = 24
"""The fewest misses in a row that end a search."""
_DRY_SHARE = 0.25
"""And as a share of the photos before them: the more that look alike, the longer their tail."""
_LOST = 0.005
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
    hits, judged = [0], 0  # How many hits there are in the first so many verdicts.
    for picture, promise in ranking:
        while ranking[judged][0] in scores:
            if (score := scores[ranking[judged][0]]) is not None:
                hits.append(hits[-1] + (score >= threshold))
            if (judged := judged + 1) == len(ranking):
                return
        if _has_run_dry(hits, promise, threshold):
            return
        if picture not in scores:
            yield picture


def _has_run_dry(hits: list[int], promise: float, threshold: float) -> bool:
    searched, found = len(hits) - 1, hits[-1]
    run = max(_DRY_RUN, round(_DRY_SHARE * searched))
    if promise >= LIKELY * min(1, threshold / DEFAULT_THRESHOLD) ** 0.5 or searched < run:
        return False
    return found - hits[-1 - run] <= _LOST * found
