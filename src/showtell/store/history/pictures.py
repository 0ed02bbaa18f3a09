"""A stay's picture: the whole frame small, and a close-up of the thing at its own resolution."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from PIL import Image

from showtell.core.arrays import Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.sources.pictures import LONGEST_SIDE
from showtell.store import images
from showtell.store.database import Database
from showtell.store.history.rows import StayPicture
from showtell.vision.resize import resize, resize_mask, shrink

MOST_PICTURE_BYTES = 40_000
"""Of the frame's JPEG, and of the close-up's."""
_SCENE_SIDE, _SCENE_QUALITY = 640, 70
_CLOSE_UP_SIDE, _CLOSE_UP_QUALITY = 320, 88
_CONTEXT, _NARROWEST, _SHAPE = 3, 200, 3 / 4
"""A close-up is so many times its box, at least so many pixels wide, and this high for that."""
_MASK_SIDE = 64

UNREADABLE = (OSError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError)
"""What decoding raises for a damaged row."""


@contextmanager
def decoding(database: Database) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        raise database.damaged("a picture in its history cannot be read") from None


def scene_of(frame: Frame) -> tuple[tuple[int, int], bytes]:
    """The size and the JPEG of the whole frame, which things that were seen together share."""
    small = shrink(frame, _SCENE_SIDE)
    while len(jpeg := _jpeg(small.pixels)) > MOST_PICTURE_BYTES:
        small = shrink(frame, max(small.pixels.shape) * 7 // 8)
    return (small.pixels.shape[1], small.pixels.shape[0]), jpeg


def _jpeg(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=_SCENE_QUALITY)
    return buffer.getvalue()


def stay_picture(
    frame: Frame, scene: tuple[tuple[int, int], bytes], found: Detection
) -> StayPicture:
    (width, height), jpeg = scene
    box = found.box.scaled(width / frame.size[0], height / frame.size[1])
    mask = None
    if found.mask is not None and found.mask.size:
        rows, columns = (min(side, _MASK_SIDE) for side in found.mask.shape)
        mask = images.encode_mask(resize_mask(found.mask, columns, rows))
    picture = StayPicture(box, jpeg, frame.size, mask=mask)

    window = _window_round(frame.to_pixels(found.box), frame.pixels)
    whole = Frame.of(_cut(frame.pixels, window))
    close = shrink(whole, _CLOSE_UP_SIDE)
    while len(data := images.encode_pixels(close.pixels, _CLOSE_UP_QUALITY)) > MOST_PICTURE_BYTES:
        close = shrink(whole, max(close.pixels.shape) * 7 // 8)
    if close.pixels.shape[1] / window.width < width / frame.pixels.shape[1]:
        return picture  # The thing is so large that the whole frame shows it better.
    return picture._replace(window=frame.to_full_size(window), close_up=data)


def _window_round(box: Box, pixels: Pixels) -> Box:
    """The whole pixels that a close-up of the box shows. At an edge, it slides inwards."""
    wanted = max(_CONTEXT * box.width, _CONTEXT * box.height / _SHAPE, _NARROWEST)
    height, width = pixels.shape[:2]
    across, down = min(math.ceil(wanted), width), min(math.ceil(wanted * _SHAPE), height)
    x0 = min(max(round(box.centre[0] - across / 2), 0), width - across)
    y0 = min(max(round(box.centre[1] - down / 2), 0), height - down)
    return Box(x0, y0, x0 + across, y0 + down)


def _cut(pixels: Pixels, window: Box) -> Pixels:
    x0, y0, x1, y1 = map(round, window)
    return np.ascontiguousarray(pixels[y0:y1, x0:x1])


def close_up_of(picture: StayPicture) -> Pixels:
    if picture.close_up:
        return images.decode_pixels(picture.close_up)
    scene = images.decode_pixels(picture.jpeg)
    return _cut(scene, _window_round(picture.box, scene))


def restored(picture: StayPicture, found: Detection) -> tuple[Frame, Detection]:
    """The frame, sharp round the thing, and the thing in it."""
    scene = images.decode_pixels(picture.jpeg)
    frame = Frame(scene, picture.size or (scene.shape[1], scene.shape[0]))
    if picture.window and picture.close_up:
        scale = min(1, LONGEST_SIDE / max(frame.size))
        width, height = (max(1, round(side * scale)) for side in frame.size)
        frame = replace(frame, pixels=resize(scene, width, height))
        x0, y0, x1, y1 = map(round, frame.to_pixels(picture.window))
        if x0 < x1 and y0 < y1:
            close_up = images.decode_pixels(picture.close_up)
            frame.pixels[y0:y1, x0:x1] = resize(close_up, x1 - x0, y1 - y0)
    box = Frame(scene, frame.size).to_full_size(picture.box)
    return frame, replace(
        found, box=box, mask=images.decode_mask(picture.mask) if picture.mask else None
    )
