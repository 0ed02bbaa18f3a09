"""Whether the camera still shows the same view, told from the corners that it showed before."""

from __future__ import annotations

import math

import cv2
import numpy as np

from showtell.core.arrays import Array
from showtell.vision.thumbnail import Thumbnail

_SPACING = 1 / 16
"""Of the picture's side, between corners, so that no one busy patch has most of the votes."""
_WEAKEST_CORNER = 0.02
_FEWEST_CORNERS = 12
_SPREAD = 0.4
"""The share of the picture that the corners must span, or one person might hide them all."""
_AGREEING = 0.2
"""The share of the corners that must have moved as one. The rest may be covered."""
_TOLERANCE = 1.0
_NUDGE = 0.03
"""Of the picture's side. After a longer move, parallax would pass for something in the way."""
_CLEAR_PEAK = 0.1
"""Of the phase correlation. Unrelated pictures give about a tenth of this."""
_FLAT = 4.0
"""Levels of local contrast that are only noise."""

_UNMOVED = np.eye(2, 3)


def camera_shift(before: Thumbnail, now: Thumbnail) -> Array | None:
    """The (2, 3) affine map between their `grey` pictures; None if it is more than a nudge.

    A bare scene gives nothing to go by, and counts as unmoved.
    """
    if before.grey.shape != now.grey.shape:
        return None
    side = max(before.grey.shape)
    corners = cv2.goodFeaturesToTrack(before.grey, 0, _WEAKEST_CORNER, _SPACING * side)
    if corners is None or len(corners) < _FEWEST_CORNERS:
        return _UNMOVED
    first, second = _relief(before), _relief(now)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy())
    starts, ends = corners[found.ravel() > 0], ends[found.ravel() > 0]
    enough = max(_AGREEING * len(corners), _FEWEST_CORNERS / 2)
    if len(starts) >= enough:
        shift, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=_TOLERANCE)
        if agree.sum() >= enough:
            moved = np.linalg.norm(cv2.transform(corners, shift) - corners, axis=-1).max()
            return shift if moved <= _NUDGE * side else None
    if cv2.contourArea(cv2.convexHull(corners)) >= _SPREAD * before.grey.size:
        return None
    # The corners are hidden, or else too far away for the flow to follow.
    offset, peak = cv2.phaseCorrelate(first.astype(np.float32), second.astype(np.float32))
    return None if peak >= _CLEAR_PEAK and math.hypot(*offset) > _NUDGE * side else _UNMOVED


def _relief(thumbnail: Thumbnail) -> Array:
    """The edges' strength against that nearby, which a lamp or infrared leaves much as it was."""
    grey = cv2.GaussianBlur(thumbnail.grey.astype(np.float32), (0, 0), 1)
    edges = cv2.magnitude(*(cv2.Sobel(grey, cv2.CV_32F, x, 1 - x, scale=1 / 4) for x in (0, 1)))
    return cv2.convertScaleAbs(edges / (cv2.blur(edges, (15, 15)) + _FLAT), alpha=80)
