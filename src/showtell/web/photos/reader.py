"""The library's files as pictures. What is made of them is kept in RAM only."""

from __future__ import annotations

import os
from enum import StrEnum
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import showtell
from showtell.web import pictures
from showtell.web.messages import Corners

_THUMBNAIL_SIDE = 320
_MOST_THUMBNAILS = 1500
"""Of about 30 kB each."""
_CONTEXT = 1.4
"""A thumbnail's side, in those of its find."""
_CLOSEST = 0.3
"""The least of a photo's shorter side that a thumbnail shows, so that it can be told what it is."""
_LONGEST_DECODED = 2000
"""Up to this, a 12-megapixel JPEG is decoded at half its size or less."""
_HEIF = ".heic", ".heif", ".hif"
_HEIF_PREVIEW = 320
"""The copy that a phone puts in such a file. At half the sharpness, it saves decoding the whole."""


class FileAbsence(StrEnum):
    AWAY = "Its disk is unplugged"
    GONE = "Moved or deleted"


class _File(NamedTuple):
    """One picture, for as long as it looks the same."""

    id: int
    frame: int
    version: str

    @classmethod
    def of(cls, photo: showtell.Photo) -> _File:
        return cls(photo.id, photo.frame, photo.version)


def shown_name(path: str) -> str:
    """Its last part, as text even if its bytes are no UTF-8."""
    return os.fsencode(Path(path).name or path).decode(errors="replace")


def box_of(photo: showtell.Photo) -> showtell.Box | None:
    """What it is listed for: its best find, or else what was denied."""
    return photo.detections[0].box if photo.detections else next(iter(photo.denied), None)


def _side_to_decode(photo: showtell.Photo, square: int) -> int:
    needed = ceil(_THUMBNAIL_SIDE * max(photo.size) / square)
    if photo.source.lower().endswith(_HEIF) and needed <= 2 * _HEIF_PREVIEW:
        return _HEIF_PREVIEW
    return min(needed, _LONGEST_DECODED)


class PhotoReader:
    def __init__(self, memory: showtell.Memory) -> None:
        self._memory = memory
        self._folders = frozenset[str]()
        self._square = lru_cache(_MOST_THUMBNAILS)(self._cut)
        self._part = lru_cache(1)(self._decoded)

    def absence(self, photo: showtell.Photo) -> FileAbsence | None:
        """Why its file is not there, if so."""
        if os.path.exists(photo.source):  # noqa: PTH110 (Path's raises for a failing disk.)
            return None
        away = (one.path for one in self._memory.library.folders() if one.is_away)
        is_away = photo.is_away or any(map(Path(photo.source).is_relative_to, away))
        return FileAbsence.AWAY if is_away else FileAbsence.GONE

    def require(self, photo: showtell.Photo, outcome: str = "") -> None:
        name, absence = shown_name(photo.source), self.absence(photo)
        if absence is FileAbsence.AWAY:
            raise showtell.InputError(f"{name} is on a disk that is unplugged.{outcome}")
        if absence:
            raise showtell.InputError(
                f"{name} has been moved or deleted.{outcome} To follow that, run: showtell index"
            )

    def thumbnail(self, photo: showtell.Photo) -> tuple[str, Corners | None]:
        """A square round its `box_of`, as a data URL, and that box in shares of its side."""
        width, height = photo.size
        found = box_of(photo)
        box, shorter = found or showtell.Box(0, 0, width, height), min(width, height)
        side = ceil(min(shorter, max(_CLOSEST * shorter, _CONTEXT * max(box.width, box.height))))
        left, top = (
            round(min(max(middle - side / 2, 0), whole - side))
            for middle, whole in zip(box.centre, photo.size, strict=True)
        )
        square = showtell.Box(left, top, left + side, top + side)
        picture = self._square(_File.of(photo), photo.size, square, _side_to_decode(photo, side))
        if not found:
            return picture, None
        shares = (edge / side for edge in found.moved(-left, -top))
        return picture, showtell.Box(*(round(min(max(share, 0), 1), 3) for share in shares))

    def part(self, photo: showtell.Photo, within: Corners | None) -> pictures.OutlinedPart:
        """That much of it, decoded once for all the clicks on it."""
        return self._part(_File.of(photo), within)

    def note_folders(self) -> None:
        """Before any message about their files, which is reworded where no disk may be read."""
        self._folders |= {one.path for one in self._memory.library.folders()}

    def unpathed(self, message: str) -> str:
        """The library's message, with each file called from its indexed folder on."""
        for folder in sorted(self._folders):
            message = message.replace(folder, shown_name(folder))
        return message.encode(errors="replace").decode()

    def _cut(self, file: _File, size: tuple[int, int], square: showtell.Box, needed: int) -> str:
        picture = Image.fromarray(self._memory.library.picture(file.id, file.frame, needed).pixels)
        # In shares, since the file may have been resized since it was indexed.
        x0, y0, x1, y1 = (
            edge / size[at % 2] * picture.size[at % 2] for at, edge in enumerate(square)
        )
        side = min(_THUMBNAIL_SIDE, ceil(x1 - x0))
        small = picture.resize((side, side), Image.Resampling.BICUBIC, (x0, y0, x1, y1))
        return pictures.jpeg_url(small)

    def _decoded(self, file: _File, within: Corners | None) -> pictures.OutlinedPart:
        return pictures.for_outlining(self._memory.library.picture(file.id, file.frame), within)
