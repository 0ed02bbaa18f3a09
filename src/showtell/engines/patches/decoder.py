"""A small network that outlines one thing in a crop. Fitted by ``scripts/fit.py``.

It knows no object. It is shown how one object's head responds, that object's proportions, where the
search pointed, how the patches hang together and the pixels. So it parts touching copies, and
completes a thing of which only a part responds.
"""

from __future__ import annotations

import functools
from importlib.resources import files

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.engines.patches.features import CropFeatures
from showtell.engines.patches.object_model import Comparison
from showtell.engines.segmenter import Point
from showtell.models.session import Session
from showtell.vision.resize import resize

FILE_NAME = "decoder.onnx"

FINE = 4
"""Mask cells to a side of a patch."""


def decode(crop: CropFeatures, seen: Comparison, seed: Point) -> Array:
    """Logits at `FINE`, positive on the thing that is at the seed."""
    rows, columns = crop.grid
    x, y = crop.window.to_cells(Box(*seed, *seed), rows, columns).centre
    inputs = {
        "outline": crop.tokens.outline.transpose(2, 0, 1),
        "response": (seen.response * crop.in_picture)[None],
        "offsets": np.indices((rows, columns)) + 0.5 - np.array([y, x])[:, None, None],
        "elongation": np.full((1, rows, columns), np.median(seen.model.elongations)),
        "pixels": resize(crop.pixels, columns * FINE, rows * FINE).transpose(2, 0, 1) / 255,
    }
    batch = {name: np.ascontiguousarray(one[None], np.float32) for name, one in inputs.items()}
    return np.asarray(_session().run(**batch)["logits"][0, 0])


@functools.cache
def _session() -> Session:
    return Session(
        lambda: np.frombuffer((files(__package__) / FILE_NAME).read_bytes(), np.uint8), "cpu"
    )
