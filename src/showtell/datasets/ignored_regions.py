"""Painting ignored regions out, for a format in which all that has no box is background."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Mask
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.store.images import FRAME_QUALITY, encode_pixels
from showtell.store.overruling import SAME_REGION

GREY = (114, 114, 114)
"""What YOLO's trainers pad every picture with, so they know it as nothing."""

_MOSTLY = 0.5
_NOISE = 3
"""Levels by which JPEG changes a plain region."""


def painted_out(shot: Shot) -> bytes | None:
    """A JPEG with the ignored regions grey wherever no labelled thing is; None if none shows."""
    frame = shot.frame
    labelled = [view for view in shot.views if view.role is Role.IS]
    paint = np.zeros(frame.pixels.shape[:2], bool)
    for region in (view for view in shot.views if view.role is Role.IGNORE):
        window = _window(region.box, frame)
        paint[window] |= ~_spared(region.box, labelled, frame)[window]
    if not paint.any():
        return None
    pixels = frame.pixels.copy()
    pixels[paint] = GREY
    return encode_pixels(pixels, FRAME_QUALITY)


def is_painted(frame: Frame, box: Box) -> bool:
    """Whether most of that box has been painted out."""
    off_grey = np.abs(frame.pixels[_window(box, frame)] - np.array(GREY)).max(axis=2)
    return bool((off_grey <= _NOISE).mean() > _MOSTLY)


def _spared(region: Box, labelled: Sequence[View], frame: Frame) -> Mask:
    """Each labelled box; or only its mask, where the box would leave most of the region showing."""
    spared = np.zeros(frame.pixels.shape[:2], bool)
    for view in labelled:
        is_within = region.share_inside(view.box) > _MOSTLY and region.iou(view.box) <= SAME_REGION
        if is_within and view.mask is not None:
            spared |= view.mask
        else:
            spared[_window(view.box, frame)] = True
    return spared


def _window(box: Box, frame: Frame) -> tuple[slice, slice]:
    """The rows and columns of every pixel that the box touches."""
    x0, y0, x1, y1 = (max(0.0, edge) for edge in frame.to_pixels(box))
    return slice(math.floor(y0), math.ceil(y1)), slice(math.floor(x0), math.ceil(x1))
