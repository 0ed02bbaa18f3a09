"""Real prints: the pool's packages, and for each the others that are most easily taken for it.

The photographs are by Open Food Facts' contributors, under CC BY-SA 3.0.
"""

from __future__ import annotations

import zlib
from pathlib import Path

import cv2
import numpy as np

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.engines.patches.priors import load_priors
from showtell.models.backbone import load_backbone
from showtell.sources.pictures import read_picture
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_signature
from showtell.vision.regions import box_round, heaviest_blob
from showtell.vision.resize import resize

GRID = 7  # patches a side: enough to tell a packet from the table round it
MAKER = 7  # leading digits of a barcode
ONE_DESIGN = 0.9  # cosine over which two packets may be one design in two sizes
NEAREST = 8


class Packets:
    """A quarter of the makers are held out: new to the adapter, as a user's things would be."""

    def __init__(self, pool: Path, cache: Path, held_out: bool) -> None:
        paths = [
            path
            for path in sorted(pool.glob("packets/*.jpg"))
            if (zlib.crc32(path.stem[:MAKER].encode()) % 4 == 0) == held_out
        ]
        file = cache / f"packets-{len(paths)}.npy"
        if not file.exists():
            np.save(file, [_described(read_picture(path).pixels) for path in paths])
        boxes, looks = np.split(np.load(file), [4], axis=1)
        self.prints = [
            read_picture(path).pixels[y0:y1, x0:x1].copy()
            for path, (x0, y0, x1, y1) in zip(paths, boxes.astype(int), strict=True)
        ]
        colours = np.array(
            [colour_signature(resize(one, 32, 32).reshape(-1, 3)) for one in self.prints]
        )
        self._is_one_design = (alike := looks @ looks.T) > ONE_DESIGN
        self._nearness = alike + colours @ colours.T

    def are_one_design(self, one: int, other: int) -> bool:
        return bool(self._is_one_design[one, other])

    def impostors(self, number: int, count: int, random: np.random.Generator) -> list[int]:
        """Some of those nearest in colours and in look, each of another design."""
        chosen = [number]
        for _ in range(count):
            nearness = np.where(self._is_one_design[chosen].any(axis=0), 0, self._nearness[number])
            chosen.append(int(random.choice(np.argsort(-nearness)[:NEAREST])))
        return chosen[1:]


def _described(pixels: Pixels) -> Array:
    """The box of its print, a little inside the packet's own, and then its mean feature."""
    patches = load_backbone().features(pixels, GRID, GRID).patches
    chance = load_priors().thing(patches)
    on = heaviest_blob(chance > min(0.5, np.median(chance)), chance)
    box = Box(*np.multiply(box_round(on), pixels.shape[1::-1] * 2) / GRID).grown(0.88)
    return np.r_[box, unit(patches[on].mean(axis=0))]


def recoloured(pixels: Pixels, random: np.random.Generator) -> Pixels | None:
    """Another flavour: its main hue is turned, or every hue. None if too little would change."""
    hsv = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2HSV_FULL)
    angles, is_vivid = hsv[..., 0] * (2 * np.pi / 256), (hsv[..., 1] > 90) & (hsv[..., 2] > 60)
    main = (np.bincount(hsv[..., 0][is_vivid] // 16, minlength=1).argmax() + 0.5) * np.pi / 8
    is_turned = np.cos(angles - main) > (0.8 if random.random() < 0.7 else -2)
    if (is_turned & is_vivid).mean() < 0.25:
        return None
    hsv[..., 0] += is_turned * np.uint8(random.integers(36, 221))
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)
