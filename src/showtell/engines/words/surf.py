"""SURF (Bay, Tuytelaars and Van Gool, 2006), vectorised over an integral image."""

from __future__ import annotations

import cv2
import numpy as np

from showtell.core.arrays import Array

OCTAVES = ((9, 15, 21, 27), (15, 27, 39, 51), (27, 51, 75, 99))
"""Filter sides in pixels. Each octave is sampled half as finely as the one before."""

SCALE_PER_SIDE = 1.2 / 9  # the smallest filter stands for a Gaussian of 1.2 pixels
MIXED_WEIGHT = 0.9  # makes up for boxes standing in for Gaussian derivatives
LEAST_RESPONSE = 12.0  # squared grey levels: sensor noise and compression stay under it
SAMPLES, CELLS = 20, 4  # along each side of the descriptor's square
DIRECTIONS, SECTOR = 36, 6  # the orientation window is a sixth of a turn


class _Integral:
    """Sums of boxes placed relative to every `step`-th pixel. The picture's edge is repeated."""

    def __init__(self, grey: Array, reach: int) -> None:
        self._height, self._width = grey.shape
        self._reach = reach
        # Sums may wrap round in 32 bits; the differences taken from them are still exact.
        self._sums = cv2.integral(np.pad(grey, reach, mode="edge"), sdepth=cv2.CV_32S)

    def box(self, left: int, top: int, right: int, bottom: int, step: int = 1) -> Array:
        def corner(x: int, y: int) -> Array:
            rest = self._sums[self._reach + y :, self._reach + x :]
            return rest[: self._height : step, : self._width : step]

        return np.asarray(
            corner(right, bottom) - corner(left, bottom) - corner(right, top) + corner(left, top)
        )

    def squares(self, side: int) -> Array:
        """(height + side, width + side): sums of squares, from the one that ends at pixel 0, 0."""
        first = self._reach - side
        sums = self._sums[first:, first:][: self._height + 2 * side, : self._width + 2 * side]
        strips = sums[side:] - sums[:-side]
        return np.asarray(strips[:, side:] - strips[:, :-side])


def find_keypoints(grey: Array, most: int) -> Array:
    """The fast-Hessian blobs of a (height, width) uint8 picture, strongest first.

    Returns:
        (n, 3) float32: x, y (a pixel's centre is whole) and scale, in pixels.
    """
    integral = _Integral(grey, OCTAVES[-1][-1] // 2 + 1)
    found = []
    for octave, sides in enumerate(OCTAVES):
        step = 2**octave
        layers = np.stack([_hessian(integral, side, step) for side in sides])
        nearby = np.stack([cv2.dilate(layer, np.ones((3, 3), np.uint8)) for layer in layers])
        highest = np.maximum(np.maximum(nearby[:-2], nearby[2:]), nearby[1:-1])
        is_peak = layers[1:-1] >= np.maximum(highest, LEAST_RESPONSE)
        peaks = np.argwhere(is_peak[:, 1:-1, 1:-1]) + 1
        layer, y, x = (peaks + _peak_offsets(layers, peaks)).T
        scale = SCALE_PER_SIDE * (sides[0] + layer * (sides[1] - sides[0]))
        found.append(np.column_stack([x * step, y * step, scale, layers[tuple(peaks.T)]]))
    blobs = np.concatenate(found)
    return blobs[np.argsort(-blobs[:, 3], kind="stable")[:most], :3].astype(np.float32)


def _hessian(integral: _Integral, side: int, step: int) -> Array:
    """The determinant of the box-filter Hessian."""
    lobe, half = side // 3, side // 2

    def centred(across: int, down: int) -> Array:
        return integral.box(-across, -down, across + 1, down + 1, step)

    def quadrant(left: int, top: int) -> Array:
        return integral.box(left, top, left + lobe, top + lobe, step)

    xx = (centred(half, lobe - 1) - 3 * centred(lobe // 2, lobe - 1)).astype(np.float32)
    yy = (centred(lobe - 1, half) - 3 * centred(lobe - 1, lobe // 2)).astype(np.float32)
    xy = quadrant(1, 1) + quadrant(-lobe, -lobe) - quadrant(1, -lobe) - quadrant(-lobe, 1)
    return np.asarray((xx * yy - (MIXED_WEIGHT * xy.astype(np.float32)) ** 2) / side**4)


def _peak_offsets(layers: Array, peaks: Array) -> Array:
    """(n, 3): the top of a parabola through each peak, along each axis."""
    steps = np.eye(3, dtype=int)[:, :, None]
    at = layers[tuple(peaks.T)]
    before = np.array([layers[tuple(peaks.T - step)] for step in steps])
    after = np.array([layers[tuple(peaks.T + step)] for step in steps])
    return np.asarray(((after - before) / np.maximum(4 * at - 2 * (after + before), 1e-6)).T)


def orientations(grey: Array, points: Array) -> Array:
    """(n,) radians from x towards y: the sector in which the wavelet responses add up to most."""
    offsets = _square(13)
    offsets = offsets[np.abs(offsets) <= 6]
    scaled = points[:, 2:, None] * offsets
    responses = _wavelets(grey, points, scaled.real, scaled.imag, 2 * points[:, 2])
    responses *= np.exp(-(np.abs(offsets) ** 2) / (2 * 2.5**2))
    direction = np.floor(np.angle(responses) * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
    bins = (direction + DIRECTIONS * np.arange(len(points))[:, None]).ravel()
    across, down = (
        np.bincount(bins, part.ravel(), DIRECTIONS * len(points)).reshape(-1, DIRECTIONS)
        for part in (responses.real, responses.imag)
    )
    sectors = sum(np.roll(across + 1j * down, shift, axis=1) for shift in range(SECTOR))
    longest = np.take_along_axis(np.asarray(sectors), np.abs(sectors).argmax(1)[:, None], axis=1)
    return np.asarray(np.angle(longest[:, 0]), np.float32)


def describe(
    grey: Array, points: Array, angles: Array | None = None, *, sigma: float, noise: float = 0.0
) -> Array:
    """The 64-d descriptors of squares 20 scales wide. No point is dropped, even at the border.

    Args:
        grey: (height, width) uint8.
        points: (n, 3) x, y and scale.
        angles: (n,) from `orientations`; None for upright descriptors.
        sigma: in scales, of the Gaussian that weights the samples.
        noise: a slope, in grey levels a scale. A region no steeper than this gets a short
            descriptor, where scaling it to length 1 would describe only its noise.

    Returns:
        (n, 64) float32 of length at most 1: for each of 4x4 cells, row by row, the sums of dx,
        dy, ``|dx|`` and ``|dy|``.
    """
    offsets = _square(SAMPLES)
    scales = points[:, 2:, None]
    if angles is None:  # Columns share their x and rows their y, which saves most of the work.
        along = scales * offsets[:SAMPLES].real
        responses = _wavelets(grey, points, along, along.swapaxes(1, 2), points[:, 2])
    else:
        turns = np.exp(1j * angles).astype(np.complex64)[:, None]
        turned = scales * turns[:, None] * offsets
        responses = _wavelets(grey, points, turned.real, turned.imag, points[:, 2]) * turns.conj()
    cell = np.arange(SAMPLES) * CELLS // SAMPLES
    pool = (cell[:, None] * CELLS + cell).reshape(-1, 1) == np.arange(CELLS**2)
    weights = np.exp(-(np.abs(offsets) ** 2) / (2 * sigma**2))[:, None] * pool
    parts = responses.view(np.float32)  # dx and dy by turns
    pooling = np.kron(weights, np.eye(2, dtype=np.float32))
    halves = [(part @ pooling).reshape(-1, CELLS**2, 2) for part in (parts, np.abs(parts))]
    sums = np.concatenate(halves, axis=2).reshape(-1, 4 * CELLS**2)
    floor = max(noise * float(np.linalg.norm(weights.sum(axis=0))), 1e-6)
    return np.asarray(sums / np.hypot(np.linalg.norm(sums, axis=1, keepdims=True), floor))


def _square(side: int) -> Array:
    """A grid of unit steps round 0, row by row, as x + iy."""
    along = np.arange(side) - (side - 1) / 2
    return np.asarray(along + 1j * along[:, None], np.complex64).ravel()


def _wavelets(grey: Array, points: Array, across: Array, down: Array, half_sides: Array) -> Array:
    """(n, m) Haar responses dx + i dy, in grey levels, at offsets from n points.

    The offsets `across` and `down` broadcast to (n, rows, columns), with m in the last two.
    """
    height, width = grey.shape
    halves, which = np.unique(np.maximum(np.rint(half_sides), 1).astype(int), return_inverse=True)
    integral = _Integral(grey, int(halves.max(initial=1)))
    maps = np.empty((len(halves), height, width), np.complex64)
    for response, half in zip(maps, halves.tolist(), strict=True):
        quarters = integral.squares(half).astype(np.float32) / (2 * half**2)
        falling = quarters[half:, half:] - quarters[:-half, :-half]
        rising = quarters[:-half, half:] - quarters[half:, :-half]
        response.real, response.imag = falling + rising, falling - rising
    # A map's entry is centred on its pixel's top left corner, so the nearest is found by adding 1.
    x = np.clip(across + (points[:, :1, None] + 1), 0, width - 1).astype(np.int32)
    y = np.clip(down + (points[:, 1:2, None] + 1), 0, height - 1).astype(np.int32)
    places = (which.astype(np.int32)[:, None, None] * height + y) * width + x
    return np.asarray(maps.take(places).reshape(len(points), places.shape[1] * places.shape[2]))
