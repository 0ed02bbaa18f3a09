"""A thing's colours, as a histogram that bears a change of light."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter

from showtell.core.arrays import Array, Pixels
from showtell.vision.clustering import unit
from showtell.vision.resize import resize

SHAPE = 21, 21, 4  # two axes of chroma, fine enough to part yellow from lime; one of lightness
BLUR = 0.7, 0.7, 0.9  # bins: how far another lamp may shift a colour
DARK_OFFSET = 40  # grey levels added before taking ratios, since near black they are noise
FULL_CHROMA = 1.3  # log ratio of channels at which a colour counts as fully saturated
FAINT_CHROMA = 0.1  # under this, hue is mostly white balance
GREY_SPREAD = 4  # grey levels between channels that compression leaves in grey footage

CELL_SAMPLES = 3  # to a side
HUE_SPREAD, SHADE_SPREAD = 0.22, 0.2
SHADE_WEIGHT = 0.7  # shadows change lightness, so it says less than hue
_STEPS = np.linspace(-0.9, 0.9, 7)
_HUES = np.array([(x, y) for x in _STEPS for y in _STEPS if np.hypot(x, y) < 1], np.float32)
_SHADES = np.array([0.3, 0.6, 0.9], np.float32)
TINTS = len(_HUES) + len(_SHADES)
_SATURATIONS = np.hypot(*(np.indices(SHAPE)[:2] + 0.5) * 2 / SHAPE[0] - 1).ravel()


def is_grey(pixels: Pixels) -> bool:
    """Whether the whole picture has no colour, as from a night-vision camera."""
    sample = pixels[::4, ::4].astype(np.int16)
    spread = np.abs(np.diff(sample, axis=2)).max(axis=2)
    return bool(np.quantile(spread, 0.999) <= GREY_SPREAD)


def colour_signature(colours: Array) -> Array:
    """For (n, 3) uint8 colours, the square root of their histogram, flat and of length 1.

    The dot product of two is their Bhattacharyya coefficient: 1 for the same colours, 0 for none
    in common.
    """
    chroma, lightness = _coordinates(colours)
    places = np.column_stack([(chroma + 1) / 2, lightness])
    cells = np.clip((places * SHAPE).astype(int), 0, np.subtract(SHAPE, 1))
    counts = np.bincount(np.ravel_multi_index(tuple(cells.T), SHAPE), minlength=np.prod(SHAPE))
    smooth = gaussian_filter(counts.reshape(SHAPE).astype(np.float32), BLUR).ravel()
    return np.asarray(np.sqrt(smooth / smooth.sum()))


def colour_grid(pixels: Pixels, rows: int, columns: int) -> Array:
    """(rows, columns, `TINTS`): a coarse, soft histogram of each cell's colours, of length 1."""
    small = resize(pixels, columns * CELL_SAMPLES, rows * CELL_SAMPLES)
    chroma, lightness = _coordinates(small.reshape(-1, 3))
    gaps = (chroma**2).sum(axis=1)[:, None] - 2 * chroma @ _HUES.T + (_HUES**2).sum(axis=1)
    hues = np.exp(-gaps / (2 * HUE_SPREAD**2))
    shades = SHADE_WEIGHT * np.exp(-((lightness[:, None] - _SHADES) ** 2) / (2 * SHADE_SPREAD**2))
    votes = np.hstack([hues, shades]).reshape(rows, CELL_SAMPLES, columns, CELL_SAMPLES, TINTS)
    return unit(votes.sum(axis=(1, 3)))


def _coordinates(colours: Array) -> tuple[Array, Array]:
    """(n, 2) chroma, about -1 to 1, and (n,) lightness, 0 to 1."""
    red, green, blue = np.log(colours.astype(np.float32) + DARK_OFFSET).T
    chroma = np.stack([(red - green) / 2**0.5, (red + green - 2 * blue) / 6**0.5], axis=1)
    # Saturation varies with exposure and gloss far more than hue does, so it is compressed.
    strength = np.linalg.norm(chroma, axis=1, keepdims=True)
    chroma /= np.sqrt(FULL_CHROMA * (strength + FAINT_CHROMA))
    return chroma, np.sqrt(colours.max(axis=1) / np.float32(255))


def vividness(signatures: Array) -> Array:
    """For (..., bins) signatures: about 0.15 for white or black, and 0.8 for a pure colour."""
    return np.asarray(signatures**2 @ _SATURATIONS)
