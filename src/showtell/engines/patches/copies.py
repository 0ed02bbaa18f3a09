"""Whether a region is several copies of one thing that touch: then it repeats itself."""

from __future__ import annotations

import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.engines.patches.regions import Region
from showtell.vision.clustering import unit
from showtell.vision.regions import coverage, dilated
from showtell.vision.resize import PADDING

SHORTEST_PERIOD = 2  # patches
ECHO = 0.15  # how far the likeness must rise again, at a shift of one copy
LEAST_OVERLAP = 0.25  # of the region's patches still lie on it after that shift
LEAST_FILL = 0.35  # of a cell: three copies in a square leave the fourth empty
MOST_COPIES = 16
SHORTFALL = 0.15  # periods: in doubt, fewer copies
CLEAR_ECHO = 0.6  # of the strongest
FRINGE = 0.1  # of a copy's size: what the region's outline may have left out


def repeats(region: Region) -> list[Box]:
    """A box for each repeat, in rows and columns; none if it does not repeat.

    So does one keyboard: the caller must know whether the object does.
    """
    on = region.on_patches
    patches = region.crop.patches[on]
    patches = unit(patches - patches.mean(axis=0))
    likeness = patches @ patches.T
    down, across = (_count(likeness, places, others) for places, others in _axes(on))
    if not 1 < down * across <= MOST_COPIES:
        return []
    box, points = region.box, region.points
    xs, ys = np.linspace(box.x0, box.x1, across + 1), np.linspace(box.y0, box.y1, down + 1)
    fill = np.histogram2d(points[:, 0], points[:, 1], (xs, ys))[0]
    full = np.argwhere(fill > LEAST_FILL * fill.max())
    return (
        [Box(*map(float, (xs[i], ys[j], xs[i + 1], ys[j + 1]))) for i, j in full]
        if len(full) > 1
        else []
    )


def alone(pixels: Pixels, part: Box, whole: Region) -> Pixels:
    """The picture with the rest of the region painted out."""
    rest = dilated(whole.crop.in_whole_picture(whole.mask), round(FRINGE * part.area**0.5))
    rest &= coverage(part, *rest.shape) == 0
    return np.where(rest[..., None], np.array(PADDING, np.uint8), pixels)


def _axes(on: Mask) -> list[tuple[Array, Array]]:
    rows, columns = np.nonzero(on)
    return [(rows, columns), (columns, rows)]


def _count(likeness: Array, places: Array, others: Array) -> int:
    """How many periods fit along one axis, on which the patches lie at `places`."""
    extent = int(np.ptp(places)) + 1
    shifts = places[None, :] - places[:, None]
    in_line = np.abs(others[None, :] - others[:, None]) <= 1

    def likeness_of(pairs: Mask, fewest: float) -> float:
        best = np.where(in_line & pairs, likeness, -np.inf).max(axis=1)
        best = best[np.isfinite(best)]
        return float(best.mean()) if len(best) > fewest else -1

    profile = np.array(
        [likeness_of(shifts == s, LEAST_OVERLAP * len(places)) for s in range(extent)]
    )
    rise = profile - np.minimum.accumulate(profile)
    echoes = np.flatnonzero((rise > max(ECHO, CLEAR_ECHO * rise.max())) & (profile > 2 * ECHO))
    if not len(echoes) or echoes[0] < SHORTEST_PERIOD:
        return 1
    first = echoes[echoes - np.arange(len(echoes)) == echoes[0]]
    # The halves of one symmetric thing are alike too, but more so when mirrored than when shifted.
    opposite = places[None, :] + places[:, None] == places.min() + places.max()
    if likeness_of(opposite & (2 * np.abs(shifts) >= first[0]), 0) > profile[first].max():
        return 1
    return round(extent / float(np.average(first, weights=rise[first] ** 2)) - SHORTFALL)
