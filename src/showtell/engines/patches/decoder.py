"""A small network that outlines one thing in a crop. Fitted by ``scripts/fit_decoder.py``.

It knows no object. It is shown how one object's head responds, where the search pointed, how the
patches hang together and the pixels, and so it parts touching copies and completes a thing of
which only a part responds.
"""

from __future__ import annotations

import functools
from importlib.resources import files

import cv2
import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.core.box import Box
from showtell.engines.patches.features import CropFeatures
from showtell.engines.patches.object_model import Comparison
from showtell.engines.patches.priors import load_priors
from showtell.engines.segmenter import Point
from showtell.models.session import Session
from showtell.vision.clustering import unit
from showtell.vision.regions import rim
from showtell.vision.resize import resize
from showtell.vision.segmentation import colour_lean

FILE_NAME = "decoder.onnx"

FINE = 4
"""Mask cells to a side of a patch."""


def decoder_inputs(crop: CropFeatures, seen: Comparison, box: Box, seed: Point) -> Arrays:
    """``patches`` and ``cues`` are (channels, rows, columns), and ``pixels`` the same at `FINE`."""
    patches, (rows, columns) = crop.patches, crop.grid
    inside, response = crop.covered_by(box), seen.response * crop.in_picture
    x, y = crop.window.to_cells(Box(*seed, *seed), rows, columns).centre
    down, across = np.indices((rows, columns)) + 0.5 - np.array([y, x])[:, None, None]
    near = np.exp(-(down**2 + across**2) / 2)
    relative = np.clip(
        response / max(float(np.quantile(response[inside >= inside.max() / 2], 0.85)), 0.05), -1, 2
    )
    priors, flat = load_priors(), patches.reshape(rows * columns, -1)
    places = np.column_stack([down.ravel(), across.ravel()])
    apart = np.abs(places[:, None] - places).max(axis=2) > 2.5
    within = seen.cosines[inside >= inside.max() / 2].max(axis=0)
    cues = [
        response,
        relative,
        priors.thing(patches),
        priors.person(patches),
        crop.in_picture,
        inside,
        near,
        down / rows,
        across / columns,
        patches @ unit(np.tensordot(near, patches, 2)),
        patches @ unit(np.tensordot(inside * np.maximum(relative, 0) ** 2, patches, 2)),
        patches @ unit(patches[rim(rows, columns)].mean(axis=0)),
        2 * seen.cosines.max(axis=2) - 1,
        # Copies echo each other, and add nothing to what the box shows of the object; parts do.
        2 * ((flat @ flat.T) * apart).max(axis=1).reshape(rows, columns) - 1,
        4 * np.maximum(seen.cosines - within, 0).max(axis=2),
        np.full((rows, columns), 2 * within.mean() - 1),
        np.full((rows, columns), np.median(seen.model.elongations)),
        *((patches * np.roll(patches, 1, axis)).sum(axis=2) for axis in (0, 1)),
    ]
    pixels = resize(crop.pixels, columns * FINE, rows * FINE)
    lean = colour_lean(pixels, resize(relative.astype(np.float32), *pixels.shape[1::-1]) - 0.6)
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    lab -= lab.mean(axis=(0, 1))
    lab /= lab.std(axis=(0, 1)) + 10
    return {
        "patches": patches.transpose(2, 0, 1),
        "cues": np.array(cues, np.float32),
        "pixels": np.dstack([lab, lean]).transpose(2, 0, 1).astype(np.float32),
    }


def decode(inputs: Arrays) -> Array:
    """Logits at `FINE`, positive on the thing."""
    batch = {name: np.ascontiguousarray(array[None]) for name, array in inputs.items()}
    return np.asarray(_session().run(**batch)["logits"][0, 0])


@functools.cache
def _session() -> Session:
    return Session(np.frombuffer((files(__package__) / FILE_NAME).read_bytes(), np.uint8), "cpu")
