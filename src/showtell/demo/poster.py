"""The demonstration's picture: what each lesson cut out, beside what was then found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

import showtell

PAPER, INK = (24, 26, 31), (236, 238, 242)
MARGIN, GUTTER, CAPTION = 20, 6, 36
FRAMES_PER_LESSON = 3


def compose(
    lessons: Mapping[str, showtell.Lesson],
    scene: showtell.Frame,
    found: Sequence[showtell.Detection],
) -> NDArray[np.uint8]:
    """A strip of frames for each lesson on the left, and the searched scene on the right."""
    answer = Image.fromarray(showtell.draw(scene, found))
    row = (answer.height + CAPTION + MARGIN) // len(lessons)
    tile_height = row - CAPTION - MARGIN
    tile_width = tile_height * 4 // 3
    answer_left = 2 * MARGIN + FRAMES_PER_LESSON * (tile_width + GUTTER)
    size = answer_left + answer.width + MARGIN, answer.height + CAPTION + 2 * MARGIN
    poster = Image.new("RGB", size, PAPER)
    pen, font = ImageDraw.Draw(poster), ImageFont.load_default(24)

    for number, (name, lesson) in enumerate(lessons.items()):
        top = MARGIN + number * row
        pen.text((MARGIN, top), f'showtell teach "{name}" wave.mp4', INK, font)
        for column, tile in enumerate(_cut_outs(lesson)):
            left = MARGIN + column * (tile_width + GUTTER)
            poster.paste(ImageOps.fit(tile, (tile_width, tile_height)), (left, top + CAPTION))
    pen.text((answer_left, MARGIN), "showtell find another-room.jpg", INK, font)
    poster.paste(answer, (answer_left, MARGIN + CAPTION))
    return np.asarray(poster)


def _cut_outs(lesson: showtell.Lesson) -> list[Image.Image]:
    """Frames from across the lesson, dimmed outside what it took for the thing."""
    tiles = []
    for number in range(FRAMES_PER_LESSON):
        shot = lesson.shots[number * len(lesson.shots) // FRAMES_PER_LESSON]
        pixels, mask = shot.frame.pixels, shot.views[0].mask
        if mask is not None:
            pixels = np.where(mask[..., None], pixels, pixels // 2)
        tiles.append(Image.fromarray(pixels))
    return tiles
