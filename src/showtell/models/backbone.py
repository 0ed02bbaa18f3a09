"""Running DINOv2-small, with or without our adapter: features for each 14x14 patch."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from showtell.core.arrays import Array, Arrays, Pixels
from showtell.core.threads import loaded_once
from showtell.models.devices import chosen_device
from showtell.models.session import Session
from showtell.models.weights import ADAPTED, DINOV2, converted, model_folder

PATCH = 14
FEATURES = 384
FRAME_PATCHES = 768  # fewer lose small things in a crowded scene
FINEST_PATCH = 10  # pixels: enlarging a small picture further shows nothing new
FEWEST_PATCHES = 64

Grid = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Tokens:
    """What the network sees in one picture, in float32.

    Attributes:
        summary: (384,) the class token, of length 1.
        heads: (rows, columns, d) for each of the graph's outputs.
    """

    summary: Array
    heads: Arrays

    @property
    def patches(self) -> Array:
        """384 numbers of length 1, which say what kind of thing or part each patch shows."""
        return self.heads["tokens"]

    @property
    def instance(self) -> Array:
        """The adapter's: as `patches`, but alike only on one and the same thing, however seen."""
        return self.heads["instance"]

    @property
    def outline(self) -> Array:
        """The adapter's: what the mask decoder needs to know of edges and of wholes."""
        return self.heads["outline"]


def grid_for(width: float, height: float, patches: int) -> Grid:
    """Rows and columns of nearly square patches that cover a picture with about that many.

    Example:
        >>> grid_for(640, 480, 768)
        (24, 32)
    """
    rows = min(max(round((patches * height / width) ** 0.5), 1), patches)
    return rows, max(round(patches / rows), 1)


def patches_for(width: int, height: int, most: int) -> int:
    return min(most, max(FEWEST_PATCHES, width * height // FINEST_PATCH**2))


class Backbone:
    """The network, ready to run. Threads may share it."""

    def __init__(self, folder: Path | None, device: str, int8: bool, adapted: bool = False) -> None:
        checkpoint = ADAPTED if adapted else DINOV2
        arrays = converted(checkpoint, folder, int8)
        self.version = checkpoint.version(int8)
        # Without the adapter, it serves lessons and not searches.
        self._session = Session(lambda: arrays["graph"], device, is_occasional=not adapted)
        positions = arrays["positions"]
        # OpenCV resizes a limited number of channels at once.
        self._position_table = [part.copy() for part in np.split(positions, 3, axis=2)]
        self._positions = functools.lru_cache(maxsize=32)(self._resized_positions)

    def features(self, pixels: Pixels, rows: int, columns: int) -> Tokens:
        """Stretch the picture over a grid of patches and describe each.

        Pictures are never batched: int8 scales are taken over a whole run, so a picture's features
        would depend on its companions.
        """
        size = columns * PATCH, rows * PATCH
        method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
        squares = cv2.resize(pixels, size, interpolation=method)
        squares = squares.reshape(rows, PATCH, columns, PATCH * 3).transpose(0, 2, 1, 3)
        outputs = self._session.run(
            patches=squares.reshape(1, rows * columns, -1), positions=self._positions(rows, columns)
        )
        for name in outputs.keys() - {"outline"}:
            outputs[name] /= np.linalg.norm(outputs[name], axis=2, keepdims=True)
        grids = {name: one[0, 1:].reshape(rows, columns, -1) for name, one in outputs.items()}
        return Tokens(outputs["tokens"][0, 0], grids)

    def frame_features(self, pixels: Pixels, most: int = FRAME_PATCHES) -> Tokens:
        """Those of a whole picture."""
        height, width = pixels.shape[:2]
        return self.features(pixels, *grid_for(width, height, patches_for(width, height, most)))

    def _resized_positions(self, rows: int, columns: int) -> Array:
        resized = [
            cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC)
            for part in self._position_table
        ]
        return np.concatenate(resized, axis=2).reshape(1, rows * columns, FEATURES)


def load_backbone(folder: Path | None = None, *, adapted: bool = False) -> Backbone:
    """The network from that folder, else from SHOWTELL_MODEL, else from the hub (once)."""
    return _load(model_folder(folder), chosen_device(), adapted)


@functools.partial(loaded_once, most=2)
def _load(folder: Path | None, device: str, adapted: bool) -> Backbone:
    # Other providers have no kernel for our int8 products, and would hand them to the CPU.
    return Backbone(folder, device, device == "cpu", adapted)
