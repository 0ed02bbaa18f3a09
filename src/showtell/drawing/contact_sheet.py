"""Views cut out and laid side by side, so that a person can check a lesson or name a thing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageDraw

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.drawing.boxes import colour_of, pixel_corners
from showtell.drawing.text import lettering
from showtell.vision.resize import resize


def cut_out(frame: Frame, view: View) -> Image.Image:
    """The view's box as an RGBA picture, clear outside its mask.

    Example:
        >>> from showtell import Box
        >>> cut_out(Frame.of(np.zeros((90, 120, 3), np.uint8)), View(Box(10, 20, 50, 80))).size
        (40, 60)
    """
    picture = Image.fromarray(frame.pixels).convert("RGBA")
    if view.mask is not None:
        picture.putalpha(Image.fromarray(cv2.GaussianBlur(view.mask * np.uint8(255), (3, 3), 0)))
    left, top, right, bottom = pixel_corners(frame.to_pixels(view.box))
    return picture.crop((left, top, max(left, right) + 1, max(top, bottom) + 1))


MOST_TILES = 48
TILE = 200
_MOST_COLUMNS = 8
_GAP = 8
_HEADER = 52

_CONTEXT = 1.5
"""A tile is this many times as wide as its view, to show what was left out round it."""
_DIMMED = 0.35

PAPER = (24, 26, 32)
_TEXT = (240, 240, 244)
_FAINT_TEXT = (150, 155, 168)


def contact_sheet(
    title: str,
    shots: Iterable[Shot],
    total: int | None = None,
    numbers: Sequence[int] = (),
    role: Role = Role.IS,
) -> Image.Image:
    """A tile for each view of the object, dimmed outside its mask, or its box if it has none.

    Args:
        shots: read one at a time. Of more than `MOST_TILES` views, an even spread is shown.
        total: how many views there are, if `shots` holds only some of them.
        numbers: to write on the tiles; one for each view of the object in `shots`, or none.
    """
    tiles: list[Image.Image] = []
    seen, stride = 0, 1
    for shot in shots:
        for view in shot.views:
            if view.role is not role:
                continue
            if seen % stride == 0:
                tiles.append(tile(shot.frame, view, colour_of(view.name or title)))
                if numbers:
                    _caption(tiles[-1], str(numbers[seen]))
            if len(tiles) > 2 * MOST_TILES:
                del tiles[1::2]
                stride *= 2
            seen += 1
    if len(tiles) > MOST_TILES:
        tiles = [tiles[round(place)] for place in np.linspace(0, len(tiles) - 1, MOST_TILES)]

    total = max(total or 0, seen)
    shown = f"{len(tiles)} of {total}" if len(tiles) < total else str(total)
    return _lay_out(title, f"{shown} view{'' if total == 1 else 's'}", tiles)


def _caption(picture: Image.Image, text: str, size: int = 14) -> None:
    letters = lettering(text, size, TILE)
    picture.paste(PAPER, (0, 0, letters.width + _GAP, letters.height))
    picture.paste(_TEXT, (_GAP // 2, 0), letters)


def _lay_out(title: str, caption: str, tiles: list[Image.Image]) -> Image.Image:
    side = math.ceil(math.sqrt(len(tiles)))
    columns = max(2, side) if side <= 6 else _MOST_COLUMNS
    rows, step = math.ceil(len(tiles) / columns), TILE + _GAP
    sheet = Image.new("RGB", (columns * step + _GAP, _HEADER + rows * step), PAPER)

    count = lettering(caption, 15, sheet.width // 2)
    heading = lettering(title, 22, sheet.width - count.width - 6 * _GAP)
    sheet.paste(_TEXT, (_GAP + 2, 11), heading)
    sheet.paste(_FAINT_TEXT, (sheet.width - _GAP - 2 - count.width, 18), count)
    for place, picture in enumerate(tiles):
        row, column = divmod(place, columns)
        sheet.paste(picture, (_GAP + column * step, _HEADER + row * step))
    return sheet


def tile(frame: Frame, view: View, colour: tuple[int, int, int], side: int = TILE) -> Image.Image:
    box = frame.to_pixels(view.box)
    window = _window(box, frame.pixels.shape[1], frame.pixels.shape[0])
    scale = side / max(window.width, window.height)
    size = max(1, round(window.width * scale)), max(1, round(window.height * scale))

    def cut(picture: Array) -> Array:
        left, top, right, bottom = map(int, window)
        return resize(picture[top:bottom, left:right], *size)

    if view.mask is None:
        shape = Image.new("L", frame.pixels.shape[1::-1])
        if box.area:
            ImageDraw.Draw(shape).rectangle(pixel_corners(box), fill=255)
        mask = cut(np.asarray(shape))
    else:
        mask = cut(view.mask.astype(np.uint8) * 255)
    light = _DIMMED + (1 - _DIMMED) * mask[:, :, None] / 255
    pixels = (cut(frame.pixels) * light).round().astype(np.uint8)
    # Dimming alone does not show where a dark thing ends.
    outlines, _ = cv2.findContours(
        (mask > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    cv2.drawContours(pixels, outlines, -1, colour, 1, cv2.LINE_AA)

    square = Image.new("RGB", (side, side))
    square.paste(Image.fromarray(pixels), ((side - size[0]) // 2, (side - size[1]) // 2))
    return square


def _window(box: Box, width: int, height: int) -> Box:
    """A square of whole pixels round the box, moved and then cut to lie inside the picture."""
    side = max(1, round(max(box.width, box.height) * _CONTEXT))
    across, down = min(side, width), min(side, height)
    left = min(max(0, round(box.centre[0] - across / 2)), width - across)
    top = min(max(0, round(box.centre[1] - down / 2)), height - down)
    return Box(left, top, left + across, top + down)


COLUMNS = 6
_ROW_HEADER = 40


def overview(rows: Mapping[str, Iterable[Shot]]) -> Image.Image:
    """Each name above the first view of each of its first `COLUMNS` shots."""
    step = TILE + _GAP
    sheet = Image.new(
        "RGB", (COLUMNS * step + _GAP, len(rows) * (_ROW_HEADER + TILE) + _GAP), PAPER
    )
    for row, (name, shots) in enumerate(rows.items()):
        top, colour = row * (_ROW_HEADER + TILE), colour_of(name)
        sheet.paste(colour, (_GAP + 2, top + _GAP), lettering(name, 22, sheet.width - 3 * _GAP))
        for column, shot in zip(range(COLUMNS), shots, strict=False):
            view = next(view for view in shot.views if view.role is Role.IS)
            sheet.paste(tile(shot.frame, view, colour), (_GAP + column * step, top + _ROW_HEADER))
    return sheet


Captioned: TypeAlias = tuple[str, Image.Image]


def captioned_rows(rows: Mapping[str, Sequence[Captioned]]) -> Image.Image:
    """Each heading above its pictures, `COLUMNS` to a line. Captions are written on them."""
    headings, places, bottom = {}, [], 0
    for heading, row in rows.items():
        headings[heading] = bottom + _GAP
        bottom += _ROW_HEADER + _GAP
        for first in range(0, len(row), COLUMNS):
            left, line = _GAP, row[first : first + COLUMNS]
            for caption, picture in line:
                _caption(picture, caption, 20)
                places.append((picture, left, bottom))
                left += picture.width + _GAP
            bottom += max(picture.height for _, picture in line) + _GAP
    width = max(left + picture.width for picture, left, _ in places) + _GAP
    sheet = Image.new("RGB", (width, bottom), PAPER)
    for heading, top in headings.items():
        sheet.paste(_TEXT, (_GAP + 2, top), lettering(heading, 22, width - 3 * _GAP))
    for picture, left, top in places:
        sheet.paste(picture, (left, top))
    return sheet
