"""Where a confirmed thing stood, so that it is looked for there whenever that place looks the same.

That gives a yes its own outline back in its own picture, however small the thing is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.vision.clustering import unit
from showtell.vision.regions import box_round
from showtell.vision.resize import Window, resize

LOOK, OUTLINE = 12, 64  # cells a side
SAME_SCENE, SAME_LOOK = 0.8, 0.95  # correlations: the rest of a room may change more than the place

PLACE = np.dtype(
    [
        ("box", np.float32, 4),  # in shares of the picture, so that any size of it will do
        ("scene", np.uint8, LOOK**2 * 3),
        ("look", np.uint8, LOOK**2 * 3),
        ("outline", np.uint8, OUTLINE**2 // 8),
    ]
)


def place_of(pixels: Pixels, mask: Mask) -> Array:
    """The bytes of a `PLACE`. The mask is not empty."""
    box, (height, width) = box_round(mask), mask.shape
    share = Window.round(box, 1).cut(mask.astype(np.float32), OUTLINE, OUTLINE)
    outline = np.packbits(share >= min(0.5, share.max()))
    looks = _look(pixels, Box(0, 0, width, height)), _look(pixels, box)
    return np.array([(box.scaled(1 / width, 1 / height), *looks, outline)], PLACE).view(np.uint8)


def unchanged(places: Array, pixels: Pixels, areas: Sequence[Box]) -> Iterator[tuple[int, Mask]]:
    """Of (n, bytes) places, the number and mask of each in the areas that is unchanged."""
    (height, width), known, taken = pixels.shape[:2], places.view(PLACE)[:, 0], list[Box]()
    scene = _look(pixels, Box(0, 0, width, height))
    for number in np.flatnonzero(_correlation(known["scene"], scene) > SAME_SCENE).tolist():
        box = Box(*np.round(known["box"][number] * (width, height, width, height)).tolist())
        if not any(map(box.iou, areas)) or any(box.iou(other) > 0.5 for other in taken):
            continue
        if _correlation(known["look"][number], _look(pixels, box)) > SAME_LOOK:
            taken.append(box)
            outline = np.unpackbits(known["outline"][number]).reshape(OUTLINE, OUTLINE)
            share = Window.round(box, 1).paste(outline.astype(np.float32), width, height)
            if share.any():
                yield number, share >= min(0.5, share.max())


def _look(pixels: Pixels, box: Box) -> Array:
    """With a little of the surroundings, or a plain thing would have no look."""
    window = Window.round(box, 1.2).within(*pixels.shape[1::-1])
    step = max(1, min(window.width, window.height) // (8 * LOOK))
    part = pixels[window.y0 : window.y1 : step, window.x0 : window.x1 : step]
    return resize(np.ascontiguousarray(part), LOOK, LOOK).ravel()


def _correlation(looks: Array, look: Array) -> Array:
    centred = [unit(one - one.mean(axis=-1, keepdims=True)) for one in (looks, look)]
    return np.asarray(centred[0] @ centred[1])
