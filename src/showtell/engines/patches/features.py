"""Patch features of a frame or a crop: the backbone's, nearly colour-blind, and a tint."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import FEATURES, PATCH, Backbone, Tokens, grid_for
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_grid, is_grey
from showtell.vision.regions import coverage
from showtell.vision.resize import Window, resize
from showtell.vision.segmentation import snap_to_edges

SAMPLES = 80  # along the longer side
NORM = 6  # of "shades of grey" (Finlayson and Trezzi, 2004): between the mean and the brightest
WELL_LIT = 150  # that norm in an ordinary room
BURNT_OUT = 250
MOST_GAIN = 4.0  # a darker picture is mostly noise
MOST_CAST = 1.35  # a channel further from the others than this shows the walls, not the lamp


def gains(pixels: Pixels) -> Array:
    """(3,) factors for red, green and blue that make the light white and ordinarily bright."""
    step = max(1, max(pixels.shape) // SAMPLES)
    sample = pixels[::step, ::step].reshape(-1, 3).astype(np.float32)
    # A burnt-out window or a catalogue's white ground says nothing about the light on the thing.
    sample = sample[sample.min(axis=1) < BURNT_OUT]
    if len(sample) < SAMPLES:
        return np.ones(3)
    light = np.maximum((sample**NORM).mean(axis=0) ** (1 / NORM), WELL_LIT / MOST_GAIN)
    middle = np.median(light)
    return np.asarray(WELL_LIT / np.clip(light, middle / MOST_CAST, middle * MOST_CAST))


def relit(colours: Array, factors: Array) -> Pixels:
    table = np.clip(np.arange(256)[:, None, None] * factors, 0, 255).astype(np.uint8)
    return cv2.LUT(colours.reshape(1, -1, 3), table).reshape(colours.shape)


def pack(features: Array) -> Array:
    """Unit vectors as int8. Only their direction matters, so no scale is kept."""
    largest = np.abs(features).max(axis=-1, keepdims=True, initial=1e-9)
    return np.asarray(np.round(features / largest * 127), np.int8)


def unpack(packed: Array) -> Array:
    return unit(packed)


@dataclass(frozen=True, eq=False)
class Light:
    """What a whole picture says about the colours in it."""

    grey: bool
    gains: Array
    tint_share: float

    @classmethod
    def of(cls, pixels: Pixels, settings: LearningSettings) -> Light:
        factors = gains(pixels) if settings.relight else np.ones(3)
        return cls(is_grey(pixels), factors, settings.tint_share)


def tinted(patches: Array, pixels: Pixels, light: Light) -> Array:
    """(rows, columns, d) of length 1, from the backbone's patches of those pixels."""
    tints = colour_grid(relit(pixels, light.gains), *patches.shape[:2]) * (not light.grey)
    return with_tints(patches, tints, light.tint_share)


def with_tints(patches: Array, tints: Array, share: float) -> Array:
    return unit(np.concatenate([patches, tints * (share / (1 - share)) ** 0.5], axis=-1))


def has_tint(features: Array) -> bool:
    return bool(features[..., FEATURES:].any())


def untinted(features: Array) -> Array:
    """As they would be in a grey picture."""
    return unit(features * (np.arange(features.shape[-1]) < FEATURES))


CONTEXT = 1.5
PATCHES = 144
PIXELS_PER_PATCH = 8  # of the copy that is cut along edges


@dataclass(frozen=True, eq=False)
class CropFeatures:
    """What the backbone sees in a window.

    Attributes:
        picture_size: width and height of the pixels that the window lies in.
        pixels: the window's content, as the backbone saw it.
    """

    window: Window
    picture_size: tuple[int, int]
    pixels: Pixels
    tokens: Tokens
    _tinted: dict[Light, Array] = field(default_factory=dict, repr=False)

    @classmethod
    def at(
        cls,
        backbone: Backbone,
        picture: Pixels,
        box: Box,
        *,
        context: float = CONTEXT,
        patches: int = PATCHES,
    ) -> CropFeatures:
        window = Window.round(box, context)
        rows, columns = grid_for(window.width, window.height, patches)
        pixels = window.cut(picture, columns * PATCH, rows * PATCH)
        tokens = backbone.features(pixels, rows, columns)
        size = picture.shape[1], picture.shape[0]
        return cls(window, size, pixels, tokens)

    @property
    def patches(self) -> Array:
        return self.tokens.patches

    @property
    def grid(self) -> tuple[int, int]:
        rows, columns = self.patches.shape[:2]
        return rows, columns

    @cached_property
    def in_picture(self) -> Mask:
        """The patches that are not padding."""
        return self.covered_by(Box(0, 0, *self.picture_size)) > 0.5

    def tinted(self, light: Light) -> Array:
        if light not in self._tinted:
            self._tinted[light] = tinted(self.tokens.instance, self.pixels, light)
        return self._tinted[light]

    def centre_of(self, patch: int) -> tuple[float, float]:
        """In the picture's pixels. Patches are numbered row by row."""
        row, column = divmod(patch, self.grid[1])
        return self.window.to_picture(Box(column, row, column + 1, row + 1), *self.grid).centre

    def covered_by(self, box: Box) -> Array:
        """The share of each patch that a box of the picture covers."""
        return coverage(self.window.to_cells(box, *self.grid), *self.grid)

    def share_of(self, mask: Array, cells_per_patch: int = 1) -> Array:
        """The share of each patch that a mask, as large as the picture, covers."""
        rows, columns = self.grid
        return self.window.cut(
            mask.astype(np.float32), columns * cells_per_patch, rows * cells_per_patch
        )

    def cut_out(self, on: Array) -> Mask:
        """The window's mask at `PIXELS_PER_PATCH`, from margins, positive on the thing."""
        rows, columns = self.grid
        small = resize(self.pixels, columns * PIXELS_PER_PATCH, rows * PIXELS_PER_PATCH)
        return snap_to_edges(small, on)

    def in_whole_picture(self, mask: Mask) -> Mask:
        """A mask of the window, at any size, as a mask of the picture."""
        return self.window.paste(mask.astype(np.float32), *self.picture_size) > 0.5
