"""Arrays and Pillow images of every depth, layout and colour profile, as contiguous 8-bit sRGB."""

from __future__ import annotations

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from showtell.core.arrays import Array, Pixels
from showtell.core.errors import InputError

_SAME_LEVELS = 2
"""A profile that moves no colour further is one of the many copies of sRGB."""


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB or CMYK image as RGB. Any other, or one without a usable profile, is left as it is."""
    usable = profile and isinstance(profile, bytes) and image.mode in ("RGB", "CMYK")
    transform = _transform(profile, image.mode) if usable else None
    return transform.apply(image) if transform else image


@lru_cache(maxsize=4)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        stated = ImageCms.getOpenProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(stated, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:  # Broken metadata is no reason to refuse good pixels.
        return None
    if mode == "CMYK":
        return transform
    levels = np.linspace(0, 255, 6).astype(np.uint8)
    probe = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    moved = np.asarray(transform.apply(Image.fromarray(probe)), int) - probe
    return transform if np.abs(moved).max() > _SAME_LEVELS else None


_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "I;16N", "F")


def pixels_of_image(image: Image.Image, reduce_by: int = 1) -> Pixels:
    """Reducing comes as early as the mode allows, so that a huge picture is not copied whole."""
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK":
        image, profile = in_srgb(image, profile), None
    if image.mode in _DEEP_MODES:
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if reduce_by > 1:
        image = image.reduce(reduce_by)
    if mode == "RGBA":
        # Dropping alpha instead would expose whatever colours lie hidden under it.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.array(in_srgb(image if image.mode == "RGB" else image.convert("RGB"), profile))


def pixels_of_array(array: Array) -> Pixels:
    """Always a copy: camera drivers fill the same buffer again for the next frame."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        channels_first = array.size and array.ndim == 3 and array.shape[0] in (1, 3, 4)
        raise InputError(
            f"An array of shape {array.shape} is not a picture. Give (height, width, 3) for RGB, "
            "(height, width, 4) for RGBA or (height, width) for grey."
            + (" Move the channels last with array.transpose(1, 2, 0)." if channels_first else "")
        )
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        array = _eight_bit(array)
    if array.dtype != np.uint8:
        raise InputError(
            f"An array of {array.dtype} is not a picture, because its white could be 1 or 255. "
            "Scale it to run from 0 to 255, then call .astype('uint8')."
        )
    if array.ndim == 3 and array.shape[2] == 3:
        return np.array(array, order="C")
    return pixels_of_image(Image.fromarray(np.ascontiguousarray(array)))


def _eight_bit(values: Array) -> Array:
    """Scaled by the range in use: 16-bit files often hold 10 or 12 bits."""
    levels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    peak = levels.max()
    levels *= 255 / peak if peak > 0 else 0
    eight_bit: Array = levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)
    return eight_bit
