"""Telling what the numbers in YOLO's rows are.

Ultralytics writes a box, a polygon, or a box and keypoints; then maybe a confidence; then maybe a
track's number. No row says which, so all the rows of a data set are weighed together.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from showtell.core.box import Box
from showtell.core.errors import InputError

_MARGIN = 0.02
"""The share of the picture by which a box may pass its edge, or a keypoint its box."""
_MOST_KEYPOINTS = 2 / 3
"""The share that must lie in the box: a hand may be outside, or the last pair no point at all."""
_SHORT_EDGE = 0.4
"""Of a polygon's diagonal. The edges of a traced outline are shorter; a hexagon's are 0.38."""
_ROUNDING = 0.002


class Row(NamedTuple):
    """The numbers after the class. A track's number is written without a decimal point."""

    line: int
    name: str
    values: list[float]
    ends_in_integer: bool


def centred_box(values: Sequence[float]) -> Box:
    x, y, width, height = values[:4]
    return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def shape_lengths(rows: Sequence[Row], task: str | None) -> list[int]:
    """How many of each row's values are its box (four) or its polygon (more)."""
    if task in ("pose", "detect"):
        return [4] * len(rows)
    paired = [row for row in rows if len(row.values) > 4 and len(row.values) % 2 == 0]
    tracks = [row.values[-1] for row in paired if _may_end_in_track(row)]
    is_tracked = len(tracks) == len(paired) or max(tracks, default=0) > 1
    lengths = [
        len(row.values) - 2
        if is_tracked and len(row.values) % 2 == 0 and _may_end_in_track(row)
        else len(row.values) // 2 * 2
        for row in rows
    ]
    long = [(row.values, n) for row, n in zip(rows, lengths, strict=True) if n > 4]
    if task in ("segment", "obb") or not long:
        return lengths
    if all(_has_visibility_flags(values) for values, _ in long):
        return [4] * len(rows)
    doubtful = sum(
        (_surrounds(values[:n], 2) or _surrounds(values, 3)) and not _is_outline(values[:n])
        for values, n in long
    )
    # Every row of a pose has as many points, give or take a track's number. Outlines seldom do.
    if doubtful > len(long) / 2 and np.ptp([len(values) for values, _ in long]) <= 1:
        raise InputError(
            "its rows may be boxes with keypoints, or polygons. Say which in a data.yaml that has "
            'the names: "kpt_shape: [number of points, 2 or 3]", or "task: segment".'
        )
    return lengths


def _may_end_in_track(row: Row) -> bool:
    *values, last = row.values
    if len(values) < 5 or not last.is_integer() or not 0 <= values[-1] <= 1:
        return False
    if last > 1:
        return True
    # A polygon may end on the picture's edge, which is 0 or 1 too.
    if len(values) == 5:
        return _fits(centred_box(values))
    return last == 1 and row.ends_in_integer and last not in values[1::2]


def _fits(box: Box) -> bool:
    return min(box) >= -_MARGIN and max(box) <= 1 + _MARGIN


def _has_visibility_flags(values: list[float]) -> bool:
    flags = set(values[6::3])
    return bool(flags) and flags <= {0, 1, 2} and (2 in values[6:-1:3] or _surrounds(values, 3))


def _surrounds(values: list[float], stride: int) -> bool:
    """Whether the first four are a box round the points that follow. Unseen ones are at 0, 0."""
    box = centred_box(values)
    inside = [
        box.x0 - _MARGIN <= x <= box.x1 + _MARGIN and box.y0 - _MARGIN <= y <= box.y1 + _MARGIN
        for x, y, *_ in zip(*(values[4 + n :: stride] for n in range(stride)), strict=False)
        if x or y
    ]
    has_points = len(values) >= 4 + stride
    return has_points and _fits(box) and sum(inside) >= _MOST_KEYPOINTS * len(inside)


def _is_outline(values: list[float]) -> bool:
    """Whether, read as corners, they are a tilted box or a traced shape, as keypoints never are."""
    corners = np.reshape(values, (-1, 2)).clip(-1, 2)
    edges = corners - np.roll(corners, 1, axis=0)
    if len(edges) == 4:
        return bool(np.abs(edges[0] + edges[2]).max() < _ROUNDING)
    return bool(np.hypot(*edges.T).max() < _SHORT_EDGE * np.hypot(*np.ptp(corners, axis=0)))
