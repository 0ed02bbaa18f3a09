"""The pictures that may be fitted on, and the pool's things as the segmenter cuts them out."""

from __future__ import annotations

import csv
import functools
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from showtell.core.arrays import Mask, Pixels
from showtell.core.threads import overlapped
from showtell.engines.patches.outlines import Outliner
from showtell.models.backbone import load_backbone
from showtell.models.sam import load_sam
from showtell.sources.pictures import read_picture

# The rest are mostly sheets of paper and cloth that run out of the picture.
PATTERNS = (
    "grocery/*/*.jpg",
    *(f"clothing/{kind}*.jpg" for kind in ("hat", "shoes", "t-shirt")),
    *(f"trashnet/{kind}*.jpg" for kind in ("glass", "metal", "plastic", "trash")),
)
LEAST_WHOLENESS, MOST_OPEN, LEAST_AREA = -0.3, 0.12, 0.02
NO_MASK = np.zeros((0, 0), bool)


@dataclass(frozen=True, eq=False)
class CutOut:
    """Pictures of one product share an `identity`; those of one sort of thing, a `kind`."""

    path: Path
    mask: Mask

    @functools.cached_property
    def pixels(self) -> Pixels:
        return read_picture(self.path).pixels

    @property
    def has_other_views(self) -> bool:
        return self.path.parents[1].name == "grocery"

    @property
    def identity(self) -> str:
        return self.path.parent.name if self.has_other_views else self.path.stem

    @property
    def is_held_out(self) -> bool:
        """Half the things, whole brands at a time, are new to the adapter, as a user's would be."""
        return zlib.crc32(self.identity.split("-")[0].encode()) % 2 == 0

    @property
    def kind(self) -> str:
        if self.has_other_views:
            return "carton" if (self.path.parent / "9.jpg").exists() else "produce"
        return self.path.stem.split("_")[0].rstrip("0123456789")


def cut_outs(pool: Path, cache: Path, held_out: bool | None = None) -> list[CutOut]:
    """The whole thing in the middle of every second picture, where there is one.

    `held_out` keeps to one side of `CutOut.is_held_out`. Masks are cached.
    """
    cache.mkdir(parents=True, exist_ok=True)

    def cut_out(path: Path) -> CutOut:
        file = cache / f"{path.parent.name}-{path.stem}.png"
        if not file.exists():
            outliner = Outliner(load_backbone, load_sam, read_picture(path).pixels)
            middle = outliner.size[0] / 2, outliner.size[1] / 2
            outline = outliner.at_point(middle)[0]
            is_whole = (
                outliner.wholeness(outline) > LEAST_WHOLENESS and outline.openness < MOST_OPEN
            )
            Image.fromarray(outliner.sharpened(outline) & is_whole).save(file)
        return CutOut(path, np.asarray(Image.open(file)))

    paths = [path for pattern in PATTERNS for path in sorted(pool.glob(pattern))][::2]
    paths = [path for path in paths if held_out in (None, CutOut(path, NO_MASK).is_held_out)]
    return [one for one in overlapped(cut_out, paths) if one.mask.mean() > LEAST_AREA]


def surfaces(pool: Path) -> list[Path]:
    """Backdrops with none of the things in them: card, paper, cloth and heaps of produce."""
    patterns = "trashnet/card*", "trashnet/paper*", "clothing/[dlop]*", "grocery/*/1.jpg"
    paths = (path for pattern in patterns for path in sorted(pool.glob(pattern)))
    return [path for path in paths if not (path.parent / "9.jpg").exists()]


def people(data: Path) -> tuple[list[Path], list[Path]]:
    """The `people` pictures that may be fitted on, and the rest: NC, ND, or a trial's lesson."""
    with (data / "people/credits.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    free, rest = [], []
    for row in rows:
        is_bound = "-NC" in row["licence"] or "-ND" in row["licence"] or "dreambooth" in row["name"]
        (rest if is_bound else free).append(data / f"people/{row['name']}.jpg")
    return free, rest
