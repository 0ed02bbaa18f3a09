"""The t-SNE plot of the true boxes' features, as in Fig. 4 of Medjkoune et al. (2017)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.distance import pdist, squareform

from showtell.core.arrays import Array
from showtell.core.evidence import View
from showtell.core.frame import Frame
from showtell.engines.protocol import Embedder
from showtell.evaluation.report.markup import named, tag
from showtell.evaluation.report.tsne import tsne

MOST_BOXES = 500  # more would hide each other, and t-SNE's time grows with the square


class Embedded(NamedTuple):
    name: str
    source: str
    features: Array


class Embeddings:
    """`kept` holds every box offered or, of more than `MOST_BOXES`, a fixed random sample.

    Args:
        total: how many boxes there are to offer.
    """

    def __init__(self, embedder: Embedder, total: int) -> None:
        self.kept: list[Embedded] = []
        self._embedder = embedder
        self._chosen = iter(np.random.default_rng(0).permutation(total) < MOST_BOXES)

    def offer(self, frame: Frame, views: Sequence[View]) -> None:
        self.kept += [
            Embedded(view.name, frame.source, self._embedder.embed(frame, view.box))
            for view in views
            if next(self._chosen)
        ]


FEWEST_BOXES = 5  # fewer make no pattern

_SIDE, _MARGIN = 560, 14
# Seven colours and five shapes: no two of the first 35 objects have both in common.
_COLOURS = "#1f8fe0", "#f08a00", "#12a878", "#d6409f", "#8a6be8", "#b8a400", "#e0453a"
_SHAPES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5l5.5 10h-11z",
    "M0-6l5 6-5 6-5-6z",
    "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
)


def scatter(boxes: Sequence[Embedded]) -> Element:
    """A mark for each box, and a key. A mark's tooltip gives its name and file."""
    features = np.array([box.features for box in boxes])
    counts = Counter(box.name for box in boxes)
    styles = {name: number for number, name in enumerate(sorted(counts))}
    marks = (
        _mark(styles[box.name], x, y, tag("title", f"{box.name}: {PurePath(box.source).name}"))
        for box, (x, y) in zip(boxes, _on_chart(tsne(features)), strict=True)
    )
    chart = tag(
        "svg",
        *marks,
        viewBox=f"0 0 {_SIDE} {_SIDE}",
        class_="scatter",
        role="img",
        aria_label="The true boxes, with those that look alike to the engine close together",
    )
    entries = (
        tag("li", _swatch(style), named(name), " ", tag("small", f"{counts[name]:,}"))
        for name, style in styles.items()
    )
    alike = f"{_beside_their_own(boxes, features):,} of {len(boxes):,} boxes"
    summary = tag("p", f"{alike} are nearest, in the embedding itself, to one of the same name.")
    return tag(
        "div", chart, tag("div", summary, tag("ul", *entries), class_="key"), class_="beside"
    )


def _beside_their_own(boxes: Sequence[Embedded], features: Array) -> int:
    distances = squareform(pdist(features))
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)
    return sum(box.name == boxes[other].name for box, other in zip(boxes, nearest, strict=True))


def _on_chart(places: Array) -> Array:
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    extent = np.ptp(places, axis=0).max() or 1
    return np.asarray(_SIDE / 2 + (places - middle) / extent * (_SIDE - 2 * _MARGIN))


def _swatch(style: int) -> Element:
    return tag("svg", _mark(style, 0, 0), viewBox="-7 -7 14 14")


def _mark(style: int, x: float, y: float, tooltip: Element | None = None) -> Element:
    shape, colour = _SHAPES[style % len(_SHAPES)], _COLOURS[style % len(_COLOURS)]
    return tag("path", tooltip, d=shape, fill=colour, transform=f"translate({x:.1f} {y:.1f})")
