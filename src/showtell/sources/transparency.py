"""Pictures on a transparent ground, whose alpha is the thing's mask."""

from __future__ import annotations

import os

import numpy as np
from PIL import Image

from showtell.core.errors import InputError
from showtell.core.evidence import View
from showtell.core.frame import Frame
from showtell.sources.kinds import PictureLike, source_label
from showtell.sources.picture_files import open_picture
from showtell.sources.pictures import read_picture
from showtell.vision.regions import box_round
from showtell.vision.resize import resize_mask

MOST_OPAQUE = 0.98
"""Of a cut-out. Rounded corners, or a few stray pixels, mark nothing."""


def opaque_part(picture: PictureLike, frame: Frame) -> View | None:
    """What is not transparent in the picture from which `frame` was read, if the rest is."""
    if isinstance(picture, str | os.PathLike):
        with open_picture(os.fspath(picture)) as image:
            return opaque_part(image, frame) if image.has_transparency_data else None
    if isinstance(picture, Image.Image) and picture.has_transparency_data:
        alpha = picture.convert("RGBA").getchannel("A")
        alpha.getexif().update(picture.getexif())
        opaque = read_picture(alpha).pixels[..., 0] > 127
    elif isinstance(picture, np.ndarray) and picture.shape[2:] == (4,):
        opaque = picture[..., 3] > picture[..., 3].max() // 2
    else:
        return None
    mask = resize_mask(opaque, *frame.pixels.shape[1::-1])
    if not mask.any():
        raise InputError(f"{source_label(frame)} is wholly transparent.")
    box = box_round(opaque).scaled(frame.size[0] / opaque.shape[1], frame.size[1] / opaque.shape[0])
    return View(box, mask) if opaque.mean() <= MOST_OPAQUE else None
