"""Pictures on the wire."""

from __future__ import annotations

import base64
import io
from contextlib import closing
from dataclasses import replace
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

import showtell

STILL_SIDE = 960
CUT_OUT_SIDE = 256
_LONGEST_LIVE_SIDE = 4096
_LEAST_PART_SIDE = 2
_OUTLINED_SIDE = 1280
"""As large as a lesson's photos. Each click costs time in proportion to the pixels."""


def first_frame(path: Path) -> showtell.Frame:
    with closing(showtell.read_frames(path)) as frames:
        return next(frames)


class OutlinedPart(NamedTuple):
    """Some or all of a picture as a frame of its own, and where its corner lies in the whole."""

    frame: showtell.Frame
    left: int
    top: int


def for_outlining(
    frame: showtell.Frame, within: tuple[float, float, float, float] | None
) -> OutlinedPart:
    """A thing that is a speck in the whole picture is outlined well in a part of it."""
    picture, size, left, top = Image.fromarray(frame.pixels), frame.size, 0, 0
    if within:
        inside = showtell.Box(*within).clipped(*size)
        if min(inside.width, inside.height) < _LEAST_PART_SIDE:
            raise showtell.InputError(
                f"`within` must hold {_LEAST_PART_SIDE} pixels a side of the "
                f"{size[0]}x{size[1]} picture."
            )
        left, top, right, bottom = *map(floor, inside[:2]), *map(ceil, inside[2:])
        picture = picture.crop(frame.to_pixels(showtell.Box(left, top, right, bottom)))
        size = right - left, bottom - top
    picture.thumbnail((_OUTLINED_SIDE, _OUTLINED_SIDE), Image.Resampling.BOX)
    return OutlinedPart(replace(frame, pixels=np.array(picture), size=size), left, top)


def holes(thing: showtell.Detection) -> list[list[float]]:
    """What COCO's polygons fill in. Without them, a part that was taken away might still show."""
    if thing.mask is None:
        return []
    cells = np.pad(thing.mask, 1).astype(np.uint8)
    cv2.floodFill(cells, None, (0, 0), (1,))
    return showtell.polygons(replace(thing, mask=cells[1:-1, 1:-1] == 0))


def still(frame: showtell.Frame, side: int = STILL_SIDE) -> str:
    """A JPEG, as a data URL."""
    picture = Image.fromarray(frame.pixels)
    picture.thumbnail((side, side), Image.Resampling.BILINEAR, reducing_gap=1)
    return jpeg_url(picture)


def jpeg(picture: Image.Image) -> bytes:
    return _encoded(picture, "JPEG")


def jpeg_url(picture: Image.Image) -> str:
    return data_url(jpeg(picture), "jpeg")


def webp(cut_out: Image.Image) -> bytes:
    cut_out.thumbnail((CUT_OUT_SIDE, CUT_OUT_SIDE))
    return _encoded(cut_out, "WEBP")


def data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def live_frame(data: bytes, time: float) -> showtell.Frame:
    """A JPEG or PNG from a socket, decoded. Raises `InputError`."""
    try:
        picture = Image.open(io.BytesIO(data), formats=["JPEG", "PNG"])
        if max(picture.size) > _LONGEST_LIVE_SIDE:
            raise showtell.InputError(
                f"The frame is {picture.width}x{picture.height}, and the limit is "
                f"{_LONGEST_LIVE_SIDE} pixels a side."
            )
        picture.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise showtell.InputError("The frame is damaged, or not a JPEG or PNG.") from None
    return replace(next(showtell.read_frames(picture)), time=time)


def _encoded(picture: Image.Image, kind: str) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, kind, quality=85)
    return buffer.getvalue()
