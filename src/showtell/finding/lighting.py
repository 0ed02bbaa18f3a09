"""Whether there is light enough to tell that a place is empty.

No level says so alone: a camera's gain makes darkness grey, a screen lights part of a dark room,
and a black cloth is dark by day. So a picture is compared with one in which things were seen.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.finding.tracklet import own_cells
from showtell.vision.regions import coverage, dilated
from showtell.vision.thumbnail import Thumbnail

_COLUMNS, _ROWS, _SAMPLES = 40, 30, 4
"""Cells in a picture, and pixels read along each one's side."""
_FAINTEST_EDGE = 2.0
"""Levels by which a cell must stand out of its neighbours, over what noise would give."""
_FAR, _NO_SHAPES = 4, 1.45
"""Cells so far apart differ more than neighbours do: hardly in noise, and twofold in a scene."""
_SAME_PATTERN = 0.2
"""The mean product of two pictures' signs of detail, if they show one surface. Noise gives 0."""
_DUSKY, _GRAINY = 96, 6
"""A bare stretch that is brighter than the first, with less noise than the second, is a wall."""
_MOST, _ALL = 0.6, 0.98
"""Shares of a picture: the first leaves room for a screen, the second for a clock's digits."""
_POORER = 1.5
"""Times less light, or more noise, from which the engine may miss what is there."""
_SURROUNDINGS = 2.0
_SAME_EDGES = 0.5
"""The mean cosine between two looks' gradients. Unrelated ones give 0."""


class Exposure(NamedTuple):
    """A picture's median level, and the standard deviation of its noise."""

    level: float
    grain: float

    def best_with(self, other: Exposure) -> Exposure:
        return Exposure(max(self.level, other.level), min(self.grain, other.grain))

    def is_poorer_than(self, other: Exposure) -> bool:
        return _POORER * (self.level + 1) < other.level or self.grain > _POORER * (other.grain + 1)


class Lighting:
    """One picture's light, and where it is murky: dark or grainy, with nothing to make out."""

    def __init__(self, pixels: Pixels) -> None:
        size = _SAMPLES * _COLUMNS, _SAMPLES * _ROWS
        sample = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST).astype(np.float32)
        self._cells = cv2.resize(sample, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        fine, grey = (cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in (sample, self._cells))
        # Of Gaussian noise, the median step between two samples is about one standard deviation.
        grain = float(np.median(np.abs(np.diff(fine[::_SAMPLES]))))
        self.light = Exposure(float(np.median(grey)), grain)
        self._grey = grey
        self._is_poor: Mask = (grey < _DUSKY) | (grain > _GRAINY)
        self._murky = self._is_poor & _is_bare(grey, grain / _SAMPLES)

    @property
    def shows_nothing(self) -> bool:
        return bool(self._murky.mean() > _ALL)

    def has_gone_dark(self, before: Lighting, place: Box | None = None) -> bool:
        """Whether most of the picture is murky, and has turned so since `before`.

        Args:
            place: in shares of the picture's sides. Only its surroundings need have turned.
        """
        murky = self._murky_since(before)
        if murky.mean() < _MOST:
            return False
        then, now = before._cells, self._cells
        changed = (np.maximum(then, now) > _POORER * np.minimum(then, now) + 1).any(axis=2)
        turned = murky & (changed | self.light.is_poorer_than(before.light))
        if place is None:
            return bool(turned.sum() > murky.sum() / 2)
        around, own = (
            coverage(box.scaled(_COLUMNS, _ROWS), _ROWS, _COLUMNS)
            for box in (place.grown(_SURROUNDINGS), place)
        )
        return bool((turned * (around - own)).sum() > (around - own).sum() / 2)

    def _murky_since(self, before: Lighting) -> Mask:
        """Also where all that shows is a sensor's bands, or the blotches that a denoiser leaves.

        Those look like a carpet, but for not having been there before.
        """
        signs = np.sign(_detail(self._grey) * _detail(before._grey))
        if signs.mean() > _SAME_PATTERN or self._is_poor.mean() < _MOST:
            return self._murky
        cells = np.full_like(self._grey, np.nan)  # What is lit stays out of it.
        for row, levels, is_poor in zip(cells, self._grey, self._is_poor, strict=True):
            if is_poor.any():
                row[is_poor] = levels[is_poor] - np.median(levels[is_poor])
        near, far = (np.nanmedian(np.abs(cells[n:, n:] - cells[:-n, :-n])) for n in (1, _FAR))
        if far > _NO_SHAPES * near:
            return self._murky
        return self._murky | (self._is_poor & _is_bare(np.nan_to_num(cells), float(near)))


def _detail(cells: Array) -> Array:
    return np.asarray(cells - cv2.blur(cells, (3, 3)))


def _is_bare(cells: Array, noise: float) -> Mask:
    return ~dilated(np.abs(_detail(cells)) > _FAINTEST_EDGE + 3 * noise)


def keeps_its_edges(thing: Detection, before: Thumbnail, now: Thumbnail) -> bool:
    """Whether the thing still shows in its place, in whatever light.

    Light changes how strong its edges are, but not which way they run.
    """
    first, second = (
        _gradients(one.look(thing.box))[own_cells(thing.mask)] for one in (before, now)
    )
    strengths = np.abs(first)
    weights = np.minimum(strengths, np.quantile(strengths, 0.75))  # No one edge has the say.
    cosines = (first * second.conj()).real / (strengths * np.abs(second) + 1e-6)
    return bool(weights @ cosines > _SAME_EDGES * weights.sum())


def _gradients(look: Pixels) -> Array:
    """Of its brightness, as complex numbers."""
    grey = look.sum(axis=2, dtype=np.float32)
    return np.asarray(cv2.Sobel(grey, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(grey, cv2.CV_32F, 0, 1))
