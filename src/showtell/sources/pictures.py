"""Reading one picture: a file, an array or a Pillow image."""

from __future__ import annotations

import os
import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.threads import thread_limit
from showtell.sources.addresses import masked, split_address
from showtell.sources.files import VIDEO_SUFFIXES
from showtell.sources.hdr import note_curve
from showtell.sources.kinds import PictureLike, require_file
from showtell.sources.limits import MOST_PICTURE_PIXELS
from showtell.sources.pixels import pixels_of_array, pixels_of_image, with_low_bits

LONGEST_SIDE = 4096
"""Keeps a 12-megapixel photo whole and any frame under 50 MB. No engine looks closer."""

# Left to itself, Pillow would hand a PostScript file called a.jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM")

TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""

# What Pillow's decoders raise on a damaged file.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)
_warning_filters = threading.Lock()


def read_picture(picture: PictureLike, *, longest_side: int = LONGEST_SIDE) -> Frame:
    """An upright RGB frame. Of an animation, the first.

    Args:
        picture: a path, a Pillow image, or a uint8 or uint16 array: RGB, RGBA or grey.
        longest_side: larger pictures come back with fewer `pixels` than their `size`.

    Raises:
        InputError: it is missing, damaged, too large or not a picture.

    Example:
        >>> read_picture(np.zeros((480, 640), np.uint8)).pixels.shape
        (480, 640, 3)
    """
    if isinstance(picture, Frame):
        frame = picture
    elif isinstance(picture, np.ndarray):
        if picture.ndim in (2, 3):
            _check_size(picture.shape[0] * picture.shape[1], "the array")
        frame = Frame.of(pixels_of_array(picture))
    elif isinstance(picture, Image.Image):
        with _explained("the Pillow image"):
            _check_size(picture.width * picture.height, "the Pillow image")
            _require_open(picture)
            frame = frame_of_image(picture, picture.size, "", longest_side)
    elif isinstance(picture, str | os.PathLike):
        frame = _read_file(os.fspath(picture), longest_side)
    else:
        raise InputError(
            f"Cannot use {type(picture).__name__} as a picture. "
            "Give a file's path, a NumPy array or a Pillow image."
        )
    if max(frame.pixels.shape[:2]) <= longest_side:
        return frame
    from showtell.vision.resize import shrink

    return shrink(frame, longest_side)


@contextmanager
def open_picture(path: str | Path) -> Iterator[Image.Image]:
    """The file with only its header read. Failures inside the block become `InputError` too."""
    require_file(path)
    formats = _prepare_pillow()
    with _explained(str(path)):
        # Pillow's warnings, of size and of odd metadata, would go straight to the terminal.
        with _warning_filters, warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=formats)
        with image:
            _check_size(image.width * image.height, str(path))
            note_curve(image, path)
            yield image


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied: 1 for none, up to 8."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    if image.format == "PNG":  # Its EXIF may follow the pixels, whose damage must not pass.
        image.load()
    try:
        orientation = exif_of(image).get(ExifTags.Base.Orientation)
    except DAMAGE:  # Broken metadata is no reason to refuse good pixels.
        return 1
    return int(orientation) if orientation in TO_UPRIGHT else 1


def exif_of(image: Image.Image) -> Image.Exif:
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        return image.getexif()


def frame_of_image(
    image: Image.Image, stored_size: tuple[int, int], source: str, longest_side: int = LONGEST_SIDE
) -> Frame:
    """Decode and turn upright. `stored_size` is the image's size before any drafting."""
    image.load()
    pixels = pixels_of_image(image, reduce_by=max(1, max(image.size) // longest_side))
    orientation = orientation_of(image)
    if orientation in TO_UPRIGHT:
        pixels = np.array(Image.fromarray(pixels).transpose(TO_UPRIGHT[orientation]))
    width, height = stored_size
    return Frame(pixels, (height, width) if orientation in SIDEWAYS else (width, height), source)


def _read_file(path: str, longest_side: int) -> Frame:
    if split_address(path):
        raise InputError(f"{masked(path)} is an address, not a picture file. Use watch() for it.")
    with open_picture(path) as image:
        width, height = image.size
        if image.format in ("JPEG", "MPO") and (excess := max(image.size) / longest_side) > 1:
            # JPEG can decode straight to a half, a quarter or an eighth.
            image.draft(None, (max(1, int(width / excess)), max(1, int(height / excess))))
        whole = with_low_bits(image, Path(path).read_bytes)
        return frame_of_image(whole, (width, height), path, longest_side)


def _require_open(image: Image.Image) -> None:
    try:
        image.load()
    except (AssertionError, AttributeError, ValueError) as error:  # Pillow's ways of saying so
        if isinstance(error, ValueError) and "closed" not in str(error):
            raise
        raise InputError(
            "Could not read the Pillow image: it is closed. "
            "Use it inside its `with` block, or give the file's path."
        ) from None


@cache
def _prepare_pillow() -> list[str]:
    """Teach Pillow HEIC and our size limit, and return those of our formats that it has."""
    from pillow_heif import options, register_heif_opener

    Image.init()
    register_heif_opener(decode_threads=thread_limit() or options.DECODE_THREADS)
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PICTURE_PIXELS)
    return [name for name in _FORMATS if name in Image.OPEN]


def _check_size(pixel_count: int, label: str) -> None:
    if not pixel_count:
        raise InputError(f"Could not read {label}: it has no pixels.")
    if pixel_count > MOST_PICTURE_PIXELS:
        raise _too_large(pixel_count, label)


def _too_large(pixel_count: int, label: str) -> InputError:
    return InputError(
        f"Could not read {label}: it has {pixel_count / 1e6:,.1f} megapixels, and the limit is "
        f"{MOST_PICTURE_PIXELS / 1e6:.0f}. Scale it down or cut it into parts."
    )


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        # Pillow refuses before it hands over the size; its message starts with the figure.
        raise _too_large(int(re.findall(r"\d+", str(error))[0]), label) from None
    except MemoryError:
        raise InputError(
            f"Could not read {label}: there is not enough memory free for it. Scale it down."
        ) from None
    except UnidentifiedImageError:
        if Path(label).suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"{label} is a video, not a picture.") from None
        raise InputError(
            f"Could not read {label}: it is damaged, or not a picture. "
            "JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP and GIF all work."
        ) from None
    except DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Could not read {label}: {error.strerror}.") from None
        raise InputError(
            f"Could not read {label}: it is cut off or damaged ({str(error).strip()}). "
            "Copy or export it again."
        ) from None
