"""Random surfaces: printed labels, patterns and plain colours, and how each shines."""

from __future__ import annotations

import colorsys
import string
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.vision.resize import resize

TILE = 144  # pixels: one of a texture's four sides, its top and its bottom
Random = np.random.Generator


class Paint(NamedTuple):
    """For each of three materials.

    Attributes:
        textures: (3, `TILE`, 6 * `TILE`, 3).
        finishes: (3, 4): gloss, how metallic, how clear and how bumpy, each from 0 to 1.
    """

    textures: Array
    finishes: Array


def colour(random: Random) -> Array:
    if random.random() < 0.38:  # Much of a home is white, black, grey or beige.
        hsv = (
            random.uniform(0.05, 0.15),
            random.uniform(0, 0.2),
            random.choice([0.1, 0.5, 0.9, 0.95]),
        )
    else:
        hue = random.choice([random.random(), random.uniform(-0.03, 0.17) % 1])
        hsv = hue, random.uniform(0.35, 1), random.uniform(0.35, 1)
    return 255 * np.array(colorsys.hsv_to_rgb(*hsv))


def palette(random: Random, unlike: Array | None = None) -> Array:
    """Four colours. The first is plainly not `unlike`, in any light."""
    colours = np.array([colour(random) for _ in range(4)])
    if unlike is None:
        return colours
    change = np.log(colours[0] + 40) - np.log(unlike + 40)
    return colours if np.ptp(change) > 0.45 or abs(change.mean()) > 1 else palette(random, unlike)


class Painter:
    def __init__(self, photos: Sequence[Pixels], prints: Sequence[Pixels]) -> None:
        """`prints` are close-ups of real packaging."""
        self._photos, self._prints = photos, prints

    def paint(self, style: str, colours: Array, random: Random) -> Paint:
        """`style` is the body's: "label", "pattern", "plain" or "steel"."""
        textures = np.empty((3, TILE, 6 * TILE, 3), np.uint8)
        trim = random.choice([colours[2], (190, 190, 190), (20, 20, 20)], p=[0.5, 0.3, 0.2])
        accent = colours[random.choice([0, 1, 1])]
        for texture, ground in zip(textures, (colours[0], accent, trim), strict=True):
            cv2.rectangle(texture, (0, 0), (6 * TILE, TILE), ground.tolist(), cv2.FILLED)
        if style == "label":
            self._label(textures[0], colours, random)
        elif style == "pattern":
            self._pattern(textures[0], colours, random)
        if random.random() < 0.25:
            self._pattern(textures[1], np.array([accent, *colours[:0:-1]]), random)
        finishes = np.zeros((3, 4), np.float32)
        finishes[:, 0] = random.random() ** 1.5
        finishes[:, 1] = random.random(3) < (0.08, 0.08, 0.4)
        finishes[:, 3] = random.uniform(0.3, 1) * (style != "label" and random.random() < 0.35)
        if style == "label" and random.random() < 0.4:
            finishes[1], textures[1] = (1, 0, 1, random.random()), (textures[1, 0, 0] / 4 + 170)
        if style == "steel":
            finishes[0], textures[0] = (1, 1, 0, 0.2), colours[0].mean() / 4 + 140
        return Paint(textures, finishes)

    def _label(self, strip: Pixels, colours: Array, random: Random) -> None:
        for _ in range(random.integers(3)):
            top = random.integers(TILE)
            strip[top : top + random.integers(4, TILE // 2)] = random.choice(colours)
        brand, is_real = _word(random), random.random() < 0.35
        front = strip[:, :TILE].copy()
        self._artwork(front, brand, colours, random)
        if is_real:
            front = _scrap(self._prints, random, 0.7)[..., random.permutation(3)]
            strip[:] = np.median(front[::8, ::8], axis=(0, 1))
        for side in range(6):
            face, draw = strip[:, side * TILE : (side + 1) * TILE].copy(), random.random()
            if side == 0 or draw < (0.6 if side == 2 else 0.2):
                face = front
            elif draw < 0.55:
                self._artwork(face, brand, colours, random)
            elif draw < 0.85 and side < 4:
                _small_print(face, colours, random)
            strip[:, side * TILE : (side + 1) * TILE] = face

    def _artwork(self, face: Pixels, brand: str, colours: Array, random: Random) -> None:
        for _ in range(random.integers(1, 4)):
            outline = np.zeros(face.shape[:2], np.uint8)
            place = random.uniform(0.25, 0.75, 2) * TILE, random.uniform(0.2, 0.8, 2) * TILE
            panel = *(one.tolist() for one in place), random.choice([0, 0, random.normal(0, 20)])
            if random.random() < 0.6:
                cv2.ellipse(outline, panel, 1, cv2.FILLED)
            else:
                cv2.fillConvexPoly(outline, cv2.boxPoints(panel).astype(np.int32), 1)
            if random.random() < 0.45:
                cv2.copyTo(_scrap(self._photos, random, 0.2), outline, face)
            else:
                face[outline > 0] = random.choice(colours[1:])
        for line in range(random.integers(1, 4)):
            text, size = (_word(random), 0.5) if line else (brand, random.uniform(0.7, 1.4))
            ink = random.choice([colours[1], colours[3], (245, 245, 245), (15, 15, 15)])
            _write(face, text, random.integers((4, 28), (40, TILE - 8)), size, ink, len(brand))

    def _pattern(self, strip: Pixels, colours: Array, random: Random) -> None:
        kind, step = random.random(), int(random.integers(10, 48))
        if kind < 0.3:
            scrap = _scrap(self._photos, random, 0.3)[..., random.permutation(3)]
            strip[:] = np.tile(np.hstack([scrap, scrap[:, ::-1]]), (1, 3, 1))
        elif kind < 0.5:
            noise = random.random((TILE // step + 1, 6 * TILE // step), np.float32)
            share = cv2.resize(noise, strip.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            ramp = np.linspace(colours[0], colours[1], 256).astype(np.uint8)
            steep = random.choice([1, 2, 12])
            strip[:] = ramp[np.clip(128 + 255 * steep * (share - 0.6), 0, 255).astype(np.uint8)]
        elif kind < 0.7:
            width, ways = random.integers(2, step // 2 + 1), random.integers(1, 4)
            strip[np.arange(TILE) % step < width * (ways & 1)] = colours[1]
            strip[:, np.arange(6 * TILE) % step < width * (ways >> 1)] = colours[ways]
        else:
            size = random.uniform(0.2, 0.9, 2) * step
            for _ in range(min(3 * TILE * TILE // step**2, 150)):
                spot = (
                    (random.random(2) * (6 * TILE, TILE)).tolist(),
                    size.tolist(),
                    random.uniform(0, 180),
                )
                cv2.ellipse(strip, spot, colours[random.integers(1, 3)].tolist(), cv2.FILLED)


def printed(front: Pixels, is_wrapped: bool, gloss: float, random: Random) -> Paint:
    """A real print. A box's other sides are made of it, and a can has it twice round."""
    textures = np.empty((3, TILE, 6 * TILE, 3), np.uint8)
    textures[:] = ground = np.median(front[::4, ::4], axis=(0, 1))
    if is_wrapped:
        round_it = np.tile(resize(front, 2 * TILE, TILE), (1, 2, 1))
        textures[0, :, : 4 * TILE], textures[2] = np.roll(round_it, -TILE // 2, axis=1), 190
    else:
        faces = [resize(front, TILE, TILE)] + [_scrap([front], random, 0.35) for _ in range(5)]
        _small_print(faces[random.integers(1, 4)], np.array([ground] * 2), random)
        textures[:] = np.hstack(faces)
    return Paint(
        textures, np.float32([(gloss, 0, 0, 0), (gloss, 0, 0, 0), (gloss, is_wrapped, 0, 0)])
    )


FURS = (
    (18, 16, 16),
    (235, 230, 220),
    (205, 135, 65),
    (115, 115, 120),
    (105, 80, 55),
    (220, 195, 150),
)


def coats(count: int, random: Random) -> list[Paint]:
    """Each of another colour, plain, striped or patched."""

    def noise(rows: int, columns: int) -> Array:
        cells = random.normal(size=(rows, columns)).astype(np.float32)
        return cv2.resize(cells, (6 * TILE, TILE), interpolation=cv2.INTER_CUBIC)[..., None]

    paints = []
    for fur in random.permutation(FURS)[:count] * random.lognormal(0, 0.05, (count, 3)):
        stripes = 1 - random.choice([0, 0.3, 0.65]) * np.clip(2 * noise(8, 160), 0, 1)
        is_patch = noise(4, 24) > random.choice([9, 9, 0.6])
        coat = np.where(is_patch, FURS[random.integers(3)], fur * stripes)
        coat = coat * (1 + 0.1 * noise(30, 3 * TILE))
        paws = coat if random.random() < 0.7 else 0 * coat + FURS[1]
        textures = np.clip([coat, paws, 0 * coat + colour(random) / 2], 0, 255).astype(np.uint8)
        paints.append(Paint(textures, np.float32([(0.1, 0, 0, 0.5)] * 3)))
    return paints


def _scrap(pictures: Sequence[Pixels], random: Random, least: float) -> Pixels:
    picture = pictures[random.integers(len(pictures))]
    size = (np.array(picture.shape[:2]) * random.uniform(least, 1)).astype(int)
    top, left = random.integers(np.array(picture.shape[:2]) - size + 1)
    return cv2.resize(picture[top : top + size[0], left : left + size[1]], (TILE, TILE))


def _word(random: Random) -> str:
    word = "".join(random.choice(list(string.ascii_lowercase + "aeio"), random.integers(3, 8)))
    return word.upper() if random.random() < 0.5 else word.title()


def _write(face: Pixels, text: str, at: Array, size: float, ink: Array, font: int) -> None:
    weight = 1 + int(size * 1.8)
    cv2.putText(face, text, at.tolist(), font % 8, size, ink.tolist(), weight, cv2.LINE_AA)


def _small_print(face: Pixels, colours: Array, random: Random) -> None:
    left, top, right, bottom = random.integers((8, 8, 90, 80), (40, 60, TILE - 8, TILE - 8))
    if random.random() < 0.6:
        face[top:bottom, left:right] = random.choice([colours[1], (240, 240, 235)])
    ink = 20 if face[top, left].mean() > 110 else 230
    for row in range(top + 4, bottom - 4, 6):
        face[row : row + 2, left:right][:, random.random(right - left) < 0.6] = ink
