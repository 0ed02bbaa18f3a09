"""How like a studied view a region is, from its embedding and its colours."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import View
from showtell.core.frame import Frame
from showtell.engines.patches.features import gains, relit, unpack
from showtell.vision.colour import colour_signature
from showtell.vision.resize import Window

COLOURS_SAY = 0.25  # beside the embedding: enough to part two flavours in one design of packet
CELLS, FRINGE = 64, 2  # across the region, and at its outline, where the ground shows through


def likeness_to(frame: Frame, region: View, embedding: Array) -> Callable[[Arrays, int], float]:
    window = Window.round(frame.to_pixels(region.box), 1)
    mask = np.ones((CELLS, CELLS), np.uint8)
    if region.mask is not None:
        mask = window.cut(region.mask.astype(np.uint8), CELLS, CELLS)
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    seen = window.cut(frame.pixels, CELLS, CELLS)[depth >= min(FRINGE, depth.max())]
    colours = np.array([colour_signature(one) for one in (seen, relit(seen, gains(frame.pixels)))])

    def likeness(arrays: Arrays, view: int) -> float:
        shapes, own = unpack(arrays[f"shapes{view}"]), unpack(arrays[f"colours{view}"])
        unlike = 1 - (own * colours).sum(axis=1).max() if own.any() else 0
        return float((shapes @ embedding).max() - COLOURS_SAY * unlike)

    return likeness
