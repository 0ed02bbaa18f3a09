"""The things that the demonstration shows, each about one unit tall."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from showtell.demo.solids import Array, Part, Pose, Solid, ellipsoid, handle, lathe


@dataclass(frozen=True)
class Prop:
    """A named object that can be drawn from any side."""

    name: str
    parts: tuple[Part, ...]

    def sprite(self, size: int = 180, pose: Pose = Pose()) -> Array:  # noqa: B008 (immutable)
        """The thing about `size` pixels tall: (height, width, 4) uint8 RGBA, premultiplied."""
        return _solid(self, size).render(pose)


@lru_cache(maxsize=1)  # a clip draws one thing at one size, and each solid holds many megabytes
def _solid(thing: Prop, size: int) -> Solid:
    return Solid(thing.parts, size)


def _spots(u: Array, _: Array, points: Array) -> Array:
    row, down = np.divmod(points[..., 1] * 4.4 + 0.5, 1)
    across = (u * 10 + row / 2) % 1
    spot = (np.hypot(across - 0.5, (down - 0.5) * 0.95) < 0.21) & (abs(points[..., 1]) < 0.35)
    return np.where(spot[..., None], (245, 243, 235), (36, 92, 190))


def _soup_label(u: Array, v: Array, _: Array) -> Array:
    label = Image.new("RGB", (600, 560), (246, 239, 220))
    pen = ImageDraw.Draw(label)
    pen.rectangle((0, 0, 600, 270), (200, 32, 38))
    pen.rectangle((0, 525, 600, 540), (205, 160, 60))
    for text, y, colour in (("Tomato", 115, (255, 255, 255)), ("SOUP", 445, (170, 26, 32))):
        pen.text((300, y), text, colour, ImageFont.load_default(104), "mm", stroke_width=3)
    pen.ellipse((215, 190, 385, 360), (246, 239, 220), (205, 160, 60), 9)
    pen.ellipse((245, 232, 355, 328), (226, 58, 36))
    pen.regular_polygon((300, 236, 24), 3, 180, (52, 128, 52))
    twice_round = (u * 2 + 0.5) % 1
    return np.asarray(np.array(label)[((1 - v) * 559).astype(int), (twice_round * 599).astype(int)])


def _spines(u: Array, v: Array, _: Array) -> Array:
    spine = (abs((u * 12 + 0.5) % 1 - 0.5) < 0.09) & ((v * 16) % 1 < 0.25)
    return np.where(spine[..., None], (235, 235, 200), (62, 140, 72))


_MUG_BLUE, _YELLOW, _STEEL = (36, 92, 190), (255, 208, 28), (190, 194, 200)

MUG = Prop(
    "blue mug",
    (
        Part(
            lathe([(0, -0.45), (0.33, -0.45), (0.37, -0.42), (0.385, -0.36), (0.4, 0.44)]), _spots
        ),
        Part(
            lathe([(0.4, 0.44), (0.39, 0.46), (0.37, 0.46), (0.36, 0.44), (0.34, 0.22)]),
            (240, 236, 226),
        ),
        Part(lathe([(0.34, 0.22), (0, 0.22)]), (70, 42, 24)),
        Part(handle((0.4, 0.01, 0), 0.27, 0.26, 0.05), _MUG_BLUE, gloss=0.6),
    ),
)

DUCK = Prop(
    "rubber duck",
    (
        Part(ellipsoid((0, -0.2, 0), (0.5, 0.3, 0.36)), _YELLOW),
        Part(ellipsoid((-0.42, -0.04, 0), (0.24, 0.12, 0.15), roll=-48), _YELLOW),
        Part(ellipsoid((0.2, 0.23, 0), (0.26, 0.26, 0.25)), _YELLOW),
        Part(ellipsoid((0.47, 0.2, 0), (0.17, 0.05, 0.13), roll=8), (245, 104, 22)),
        Part(ellipsoid((0.44, 0.145, 0), (0.15, 0.04, 0.11), roll=-8), (226, 84, 16)),
        *(
            part
            for side in (-1, 1)
            for part in (
                Part(ellipsoid((-0.05, -0.17, 0.3 * side), (0.27, 0.15, 0.1), -14), (250, 190, 16)),
                Part(ellipsoid((0.32, 0.31, 0.18 * side), (0.04, 0.05, 0.04)), (20, 18, 18), 0.9),
            )
        ),
    ),
)

CAN = Prop(
    "soup can",
    (
        Part(lathe([(0.33, -0.48), (0.33, 0.48)]), _soup_label, gloss=0.25),
        Part(lathe([(0, -0.52), (0.335, -0.52), (0.345, -0.5), (0.33, -0.48)]), _STEEL, 0.7),
        Part(
            lathe(
                [(0.33, 0.48), (0.345, 0.5), (0.335, 0.52), (0.315, 0.52), (0.305, 0.49)]
                + [(radius / 100, 0.49 + 0.012 * (radius % 8 == 0)) for radius in range(28, -1, -4)]
            ),
            _STEEL,
            gloss=0.7,
        ),
    ),
)

CACTUS = Prop(
    "cactus",
    (
        Part(
            lathe(
                [(0, -0.55), (0.2, -0.55), (0.27, -0.2), (0.3, -0.2), (0.31, -0.1), (0.27, -0.1)]
            ),
            (190, 104, 66),
            gloss=0.05,
        ),
        Part(lathe([(0.27, -0.1), (0.26, -0.13), (0, -0.13)]), (66, 48, 36), gloss=0),
        Part(ellipsoid((0, 0.18, 0), (0.19, 0.42, 0.19), ribs=12), _spines, gloss=0.1),
        Part(ellipsoid((0.22, 0.26, 0), (0.09, 0.19, 0.09), roll=-35, ribs=12), _spines, 0.1),
        Part(ellipsoid((-0.21, 0.14, 0), (0.08, 0.16, 0.08), roll=40, ribs=12), _spines, 0.1),
    ),
)
