"""Arrays and Pillow images of every depth, layout and colour profile, as contiguous 8-bit sRGB."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, cast

import numpy as np
from PIL import Image, ImageCms

from showtell.core.arrays import Array, Pixels
from showtell.core.errors import InputError
from showtell.sources.hdr import tone_map_of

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
_SENSOR_BITS = (8, 10, 12, 14, 16)
_STRIP_PIXELS = 1 << 24
"""Converted at a time, so that a huge picture is never copied whole."""


def pixels_of_image(image: Image.Image, reduce_by: int = 1) -> Pixels:
    peak = max(_levels(s).max() for s in _strips(image, 1)) if image.mode in _DEEP_MODES else 0
    strips = [_converted(strip, reduce_by, peak) for strip in _strips(image, reduce_by)]
    return np.concatenate(strips)


def _strips(image: Image.Image, multiple: int) -> Iterator[Image.Image]:
    rows = max(1, _STRIP_PIXELS // (image.width * multiple)) * multiple
    if rows >= image.height:
        yield image
        return
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _converted(image: Image.Image, reduce_by: int, peak: float) -> Pixels:
    profile, tone_map = image.info.get("icc_profile"), tone_map_of(image)
    if image.mode == "CMYK":
        image, profile = in_srgb(image, profile), None
    if image.mode in _DEEP_MODES:
        image = Image.fromarray(_eight_bit(image, peak))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if reduce_by > 1:
        image = image.reduce(reduce_by)
    if mode == "RGBA":
        # Dropping alpha instead would expose whatever colours lie hidden under it.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    image = image if image.mode == "RGB" else image.convert("RGB")
    return np.asarray(image.filter(tone_map) if tone_map else in_srgb(image, profile))


def with_low_bits(image: Image.Image, read: Callable[[], bytes]) -> Image.Image:
    """A picture that is just opened, decoded again from its bytes if Pillow would leave it dark.

    Of 16-bit colour Pillow keeps the high byte, of which a 12-bit camera fills only half.
    """
    is_deep = image.format == "JPEG2000" or any(
        re.search(";16|65535", str(tile.args)) for tile in getattr(image, "tile", ())
    )
    if not is_deep or image.mode not in ("RGB", "RGBA"):
        return image
    if max(high for _, high in cast(Any, image.getextrema())[:3]) > 1 << _SENSOR_BITS[-2] - 8:
        return image
    import cv2

    from showtell.sources.quiet import quiet_opencv

    with quiet_opencv():
        values = cv2.imdecode(np.frombuffer(read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.dtype != np.uint16 or values.shape[1::-1] != image.size:
        return image
    whole = Image.fromarray(_eight_bit_colour(values)[:, :, [2, 1, 0, 3][: len(image.mode)]])
    whole.info, whole.format = image.info, image.format
    return whole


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
        array = _eight_bit(array, array.max()) if array.ndim == 2 else _eight_bit_colour(array)
    if array.dtype != np.uint8:
        raise InputError(
            f"An array of {array.dtype} is not a picture, because its white could be 1 or 255. "
            "Scale it to run from 0 to 255, then call .astype('uint8')."
        )
    if array.ndim == 3 and array.shape[2] == 3:
        return np.array(array, order="C")
    return pixels_of_image(Image.fromarray(np.ascontiguousarray(array)))


def _eight_bit_colour(values: Array) -> Array:
    """Scaled by the bits in use, which keeps the exposure. Alpha may use more than the colours."""
    parts = []
    for part in np.split(values, [3], axis=2)[: values.shape[2] - 2]:
        bits = next(bits for bits in _SENSOR_BITS if int(part.max()) < 1 << bits)
        parts.append((part >> bits - 8).astype(np.uint8))
    return np.dstack(parts)


def _levels(values: Array | Image.Image) -> Array:
    return np.nan_to_num(np.array(values, np.float32), copy=False, posinf=0, neginf=0)


def _eight_bit(values: Array | Image.Image, peak: float) -> Array:
    """Grey is scaled by the range in use, since depth and heat have no white."""
    levels = _levels(values)
    levels *= 255 / peak if peak > 0 else 0
    eight_bit: Array = levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)
    return eight_bit
