"""Knowing an exported picture again, after a tool has renamed, resized or compressed it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array
from showtell.datasets.label_files import comparable
from showtell.sources.kinds import PictureLike
from showtell.sources.pictures import read_picture
from showtell.store.exports import THUMBNAIL_BYTES, THUMBNAIL_SIZE, ExportedPicture
from showtell.vision.resize import resize

_DECODED_SIDE = 640
_MOST_CHANGE, _USUAL_CHANGE = 24, 4
"""Levels by which harsh compression and resampling may change one cell, and the average one."""
_AS_NEAR = 1.25
"""Times the nearest one's squared distance. Only a file's name can choose between such."""
_AT_ONCE = 256


class Miniature(NamedTuple):
    """With the width and height of its picture."""

    values: bytes
    size: tuple[int, int]

    @classmethod
    def of(cls, picture: PictureLike) -> Miniature:
        frame = read_picture(picture, longest_side=_DECODED_SIDE)
        return cls(resize(frame.pixels, *THUMBNAIL_SIZE).tobytes(), frame.size)

    def is_of(self, picture: ExportedPicture) -> bool:
        change = np.abs(_rows(picture.thumbnails) - _rows(self.values))
        fits = (change.max(axis=1) <= _MOST_CHANGE) & (change.mean(axis=1) <= _USUAL_CHANGE)
        return bool(fits.any())


def recognised(
    files: dict[Path, Miniature], exported: Sequence[ExportedPicture]
) -> dict[Path, ExportedPicture]:
    """One to one: of a picture's copies, only the truest stands for it."""
    rows = [_rows(picture.thumbnails) for picture in exported]
    known, owners = np.vstack(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
    squares, paths = (known**2).sum(axis=1), list(files)
    claims = []
    for start in range(0, len(paths), _AT_ONCE):
        some = paths[start : start + _AT_ONCE]
        seen = _rows(b"".join(files[path].values for path in some))
        distances = squares - 2 * seen @ known.T + (seen**2).sum(axis=1)[:, None]
        for path, own in zip(some, distances, strict=True):
            for row in np.flatnonzero(own <= _AS_NEAR * own.min()):
                if files[path].is_of(picture := exported[owners[row]]):
                    stem = Path(picture.file).stem
                    name_fit = len(stem) * (stem in comparable(path.stem))
                    claims.append((-name_fit, own[row], path, int(owners[row])))
    pairs: dict[Path, ExportedPicture] = {}
    taken = set()
    for *_, path, owner in sorted(claims):
        if path not in pairs and owner not in taken:
            pairs[path] = exported[owner]
            taken.add(owner)
    return pairs


def _rows(thumbnails: bytes) -> Array:
    return np.frombuffer(thumbnails, np.uint8).reshape(-1, THUMBNAIL_BYTES).astype(np.float64)
