"""The four stages of saliency in one picture, as in Fig. 2 of Medjkoune et al. (2017)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from showtell.core.arrays import Array, Pixels
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.drawing.boxes import draw, pixel_corners
from showtell.drawing.text import lettering
from showtell.vision.resize import resize, resize_mask, shrink
from showtell.vision.saliency import blobs_in, saliency_map

PANEL_SIDE = 960  # at most, so that the whole fits a screen
CAPTION_HEIGHT = 24
CAPTIONS = "a: picture", "b: saliency", "c: thresholded", "d: proto-objects (white), and finds"


def draw_stages(frame: Frame, detections: Sequence[Detection]) -> Pixels:
    """Two rows of two: the picture, its saliency map, the blobs, and their boxes with the finds."""
    saliency = saliency_map(frame.pixels)
    frame = shrink(frame, PANEL_SIDE)
    height, width = frame.pixels.shape[:2]
    binary, boxed = np.zeros(saliency.shape, bool), Image.fromarray(frame.pixels).copy()
    for blob in blobs_in(saliency, width, height):
        binary |= blob.mask
        ImageDraw.Draw(boxed).rectangle(pixel_corners(blob.box), outline="white", width=2)
    stages = (
        frame.pixels,
        _grey(resize(saliency, width, height)),
        _grey(resize_mask(binary, width, height)),
        draw(replace(frame, pixels=np.array(boxed)), detections),
    )
    panels = [_captioned(*pair) for pair in zip(stages, CAPTIONS, strict=True)]
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])


def _grey(levels: Array) -> Pixels:
    return np.dstack([np.rint(levels * 255).astype(np.uint8)] * 3)


def _captioned(pixels: Pixels, caption: str) -> Pixels:
    strip = Image.new("RGB", (pixels.shape[1], CAPTION_HEIGHT), (40, 44, 52))
    text = lettering(caption, CAPTION_HEIGHT * 2 // 3, strip.width)
    strip.paste("white", (6, (CAPTION_HEIGHT - text.height) // 2), text)
    return np.vstack([np.asarray(strip), pixels])
