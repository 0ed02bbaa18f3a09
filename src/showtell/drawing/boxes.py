"""Named boxes drawn on a picture."""

from __future__ import annotations

import colorsys
import hashlib
import io
import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from showtell.core.arrays import Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.drawing.text import lettering
from showtell.sources.kinds import PictureLike
from showtell.sources.pictures import read_picture

_INK = (16, 18, 24)
_LETTERS_PER_PICTURE = 38
"""Sets the size of text and lines, so that a drawing looks the same at any resolution."""
_SMALLEST_LETTERS = 11
_HARMLESS_COVER = 0.25
"""A tag may hide this share of a box before it moves, so that it does not hop about in video."""
_TINT = 0.22
"""Enough to show a mask, and little enough to leave the thing its own colour."""


def draw(frame: PictureLike, detections: Iterable[Detection]) -> Pixels:
    """An RGB copy of any picture with a box, name and score for each detection, and its mask.

    A name has the same colour in every picture and on every run.

    Example:
        >>> frame = np.zeros((240, 320, 3), np.uint8)
        >>> draw(frame, [Detection("blue mug", 0.93, Box(40, 60, 200, 180))]).shape
        (240, 320, 3)
    """
    frame = frame if isinstance(frame, Frame) else read_picture(frame)
    image = Image.fromarray(frame.pixels).copy()
    pen = ImageDraw.Draw(image)
    size = max(
        _SMALLEST_LETTERS, round(math.sqrt(image.width * image.height) / _LETTERS_PER_PICTURE)
    )
    line = max(2, round(size / 6))

    boxes = [(one, frame.to_pixels(one.box).clipped(*image.size)) for one in detections]
    visible = sorted((pair for pair in boxes if pair[1].area), key=lambda pair: -pair[0].score)
    for detection, box in reversed(visible):
        _tint(image, detection, frame.to_pixels(detection.box), box)
    for detection, box in reversed(visible):
        left, top, right, bottom = corners = pixel_corners(box)
        # A dark edge keeps the line visible on a background of its own colour.
        pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), outline=_INK)
        pen.rectangle(corners, outline=colour_of(detection.name), width=line)

    # Tags go on last, so that no line crosses one. The best detection chooses its place first.
    taken: list[Box] = []
    outlines = [box for _, box in visible]
    for detection, box in visible:
        tag = _tag(detection, size, image.width)
        taken.append(_place(tag.size, Box(*pixel_corners(box)), image.size, taken, outlines))
        image.paste(tag, (int(taken[-1].x0), int(taken[-1].y0)))
    return np.array(image)


def colour_of(name: str) -> tuple[int, int, int]:
    """Always light enough for dark text. From a digest, since `hash` changes between runs."""
    hue, tint = hashlib.sha256(name.encode(errors="surrogatepass")).digest()[:2]
    red, green, blue = colorsys.hls_to_rgb(hue / 256, 0.62 + 0.1 * tint / 255, 1)
    # Blue and red look darker than their lightness says: mix in white until they do not.
    brightness = 0.299 * red + 0.587 * green + 0.114 * blue
    white = max(0.0, (0.6 - brightness) / (1 - brightness))
    red, green, blue = (round(255 * (part + white * (1 - part))) for part in (red, green, blue))
    return red, green, blue


def pixel_corners(box: Box) -> tuple[int, int, int, int]:
    """The first and last pixels that a box touches, which is how Pillow takes rectangles."""
    return math.floor(box.x0), math.floor(box.y0), math.ceil(box.x1) - 1, math.ceil(box.y1) - 1


def _tint(image: Image.Image, detection: Detection, box: Box, visible: Box) -> None:
    """Wash the mask with the name's colour, and trace its edge. Both boxes are in the image."""
    if detection.mask is None:
        return
    left, top, right, bottom = pixel_corners(visible)
    mask = Image.fromarray(detection.mask).convert("L")
    part = visible.moved(-box.x0, -box.y0)
    part = part.scaled(mask.width / box.width, mask.height / box.height).clipped(*mask.size)
    size = right + 1 - left, bottom + 1 - top
    # Blurring and then steepening rounds off a coarse mask's steps, and leaves a smooth edge.
    soft = mask.resize(size, Image.Resampling.BICUBIC, part).filter(ImageFilter.GaussianBlur(1))
    shape = ImageOps.expand(soft.point(lambda level: min(255, max(0, 4 * level - 384))), 1)
    edge = ImageChops.subtract(shape, shape.filter(ImageFilter.MinFilter(3)))
    wash = shape.point(lambda level: round(level * _TINT))
    image.paste(colour_of(detection.name), (left - 1, top - 1), ImageChops.add(wash, edge))


def _tag(detection: Detection, size: int, widest: int) -> Image.Image:
    gap = round(size * 0.4)
    score = lettering(f"{detection.score:.2f}", size, widest)
    name = lettering(detection.name, size, widest - score.width - 3 * gap)
    colour = colour_of(detection.name)
    tag = Image.new("RGB", (name.width + score.width + 3 * gap, name.height), colour)
    tag.paste(_INK, (gap, 0), name)
    tag.paste(_INK, (name.width + 2 * gap, 0), score.point(lambda level: level * 2 // 3))
    return tag


def _place(
    tag: tuple[int, int], box: Box, picture: tuple[int, int], tags: list[Box], boxes: list[Box]
) -> Box:
    """Above the box, else below or inside it: the first place that hides least."""
    width, height = tag
    lefts = [max(0, min(x, picture[0] - width)) for x in (box.x0, box.x1 + 1 - width)]
    tops = (box.y0 - height, box.y1 + 1, box.y0, box.y1 + 1 - height)
    places = [
        Box(x, y, x + width, y + height)
        for y in tops
        for x in lefts
        if 0 <= y <= picture[1] - height
    ]

    def harm(place: Box) -> tuple[float, float]:
        hidden = sum(other.share_inside(place) for other in boxes)
        return sum(place.intersection(other).area for other in tags), max(hidden, _HARMLESS_COVER)

    return min(places, key=harm, default=Box(lefts[0], 0, lefts[0] + width, height))


def jpeg_of(picture: Pixels | Image.Image, quality: int = 95) -> bytes:
    """Upright and with no metadata, so every reader sees what was drawn or labelled."""
    jpeg = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()
