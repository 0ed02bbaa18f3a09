"""Reading one picture: a file, an array or a Pillow image."""

from __future__ import annotations

import io
import os
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from showtell.core.arrays import Pixels
from showtell.core.errors import InputError
from showtell.core.frame import DraftedFrame, Frame
from showtell.sources.files import VIDEO_SUFFIXES, bag_files
from showtell.sources.jpeg import decode_whole
from showtell.sources.kinds import Classified, PictureLike, classify
from showtell.sources.picture_files import (
    DAMAGE,
    check_size,
    explaining_failure,
    open_picture,
    quiet_pillow,
)
from showtell.sources.pixels import pixels_of_array, pixels_of_image, with_low_bits

LONGEST_SIDE = 4096
"""Keeps a 12-megapixel photo whole and any frame under 50 MB. No engine looks closer."""
_DRAFT_SIDE = 1920
"""The least of a draft's longer side. The smallest thing that a search finds is then 50 pixels."""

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


def read_picture(
    picture: PictureLike,
    *,
    longest_side: int = LONGEST_SIDE,
    advice: str = "Give one picture from it, as a file.",
) -> Frame:
    """An upright RGB frame. Of an animation, the first.

    A large file is decoded only as a `Frame.draft`, until its `pixels` are asked for.

    Args:
        picture: a path, a Pillow image, or a uint8 or uint16 array: RGB, RGBA or grey.
        longest_side: larger pictures come back with fewer `pixels` than their `size`.
        advice: what to do instead, if it is a video, a folder, a camera or a stream.

    Raises:
        InputError: it is missing, damaged, too large or not a picture.

    Example:
        >>> read_picture(np.zeros((480, 640), np.uint8)).pixels.shape
        (480, 640, 3)
    """
    if isinstance(picture, DraftedFrame) and longest_side == LONGEST_SIDE:
        return picture
    if isinstance(picture, Frame):
        frame = picture
    elif isinstance(picture, np.ndarray):
        if picture.ndim in (2, 3):
            check_size(picture.shape[0] * picture.shape[1], "the array")
        frame = Frame.of(pixels_of_array(picture))
    elif isinstance(picture, Image.Image):
        with explaining_failure("the Pillow image"):
            check_size(picture.width * picture.height, "the Pillow image")
            _require_open(picture)
            frame = frame_of_image(picture, picture.size, "", longest_side)
    elif isinstance(picture, str | os.PathLike):
        return _read_path(picture, longest_side, advice)
    else:
        raise InputError(
            f"Cannot use {type(picture).__name__} as a picture. "
            "Give a file's path, a NumPy array or a Pillow image."
        )
    return _within(frame, longest_side)


def _within(frame: Frame, longest_side: int) -> Frame:
    if max(frame.pixels.shape[:2]) <= longest_side:
        return frame
    from showtell.vision.resize import shrink

    return shrink(frame, longest_side)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied: 1 for none, up to 8."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    if image.format == "PNG":  # Its EXIF may follow the pixels, whose damage must not pass.
        image.load()
    try:
        with quiet_pillow():
            orientation = image.getexif().get(ExifTags.Base.Orientation)
    except DAMAGE:  # Broken metadata is no reason to refuse good pixels.
        return 1
    return int(orientation) if orientation in TO_UPRIGHT else 1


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


def _read_path(path: str | os.PathLike[str], longest_side: int, advice: str) -> Frame:
    try:
        return _read_file(os.fspath(path), longest_side)
    except InputError:
        if not _is_other_source(given := classify(path)):
            raise
    name = given.source if given.kind == "camera" else given.label
    raise InputError(f"{name} is a {given.kind}, not a picture. {advice}")


def _is_other_source(given: Classified) -> bool:
    if given.kind == "video" and (path := given.path):
        # Whatever is unknown counts as a video, for FFmpeg to try.
        return path.suffix.lower() in VIDEO_SUFFIXES or bool(bag_files(path))
    return given.kind != "picture"


def _read_file(path: str, longest_side: int) -> Frame:
    with open_picture(path) as image:
        size, side = image.size, max(image.size)
        is_drafted = longest_side == LONGEST_SIDE and side >= 2 * _DRAFT_SIDE
        if is_jpeg := isinstance(image, JpegImageFile):
            data = Path(path).read_bytes()
        else:
            if image.format == "HEIF":  # It may hold a small copy of itself that is large enough.
                _draft(image, longest_side)
            whole = with_low_bits(image, Path(path).read_bytes)
            is_drafted &= side <= LONGEST_SIDE  # A larger one would be held whole meanwhile.

        def reduced(to_side: int) -> Frame:
            decoded = decode_whole(data, partial(_decode_jpeg, to_side)) if is_jpeg else whole
            return frame_of_image(decoded, size, path, to_side)

        def pixels() -> Pixels:
            with explaining_failure(path):
                return _within(reduced(LONGEST_SIDE), LONGEST_SIDE).pixels

        if is_drafted:
            return DraftedFrame.of_draft(reduced(_DRAFT_SIDE), pixels)
        return _within(reduced(longest_side), longest_side)


def _decode_jpeg(longest_side: int, data: bytes) -> Image.Image:
    with quiet_pillow():
        image = JpegImageFile(io.BytesIO(data))
    _draft(image, longest_side)  # JPEG can decode straight to a half, a quarter or an eighth.
    image.load()
    return image


def _draft(image: Image.Image, longest_side: int) -> None:
    if (excess := max(image.size) / longest_side) > 1:
        image.draft(None, (max(1, int(image.width / excess)), max(1, int(image.height / excess))))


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
