"""The pictures in ROS messages. The encodings are those of ``sensor_msgs/image_encodings.hpp``."""

from __future__ import annotations

import io
import re
from typing import Any

import cv2
import numpy as np
from PIL import Image

from showtell.core.arrays import Array, Pixels
from showtell.core.errors import InputError
from showtell.sources.limits import LONGEST_VIDEO_SIDE
from showtell.sources.pictures import DAMAGE
from showtell.sources.pixels import pixels_of_array, pixels_of_image, with_low_bits

# OpenCV's two-letter names are read from the second row, so its BayerRG is not ROS's rggb.
_MOSAICS = {
    "bayer_rggb": cv2.COLOR_BayerRGGB2RGB,
    "bayer_bggr": cv2.COLOR_BayerBGGR2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2RGB,
    "bayer_grbg": cv2.COLOR_BayerGRBG2RGB,
}
# Alpha is dropped, not flattened: camera drivers use it as padding.
_FAMILIES: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, None),
    **{name: (1, conversion) for name, conversion in _MOSAICS.items()},
}
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *rest) for name, rest in _FAMILIES.items() for size in (1, 2)},
    "8UC1": (1, 1, None),
    # cv_bridge's names for a matrix passed on as it is, so in OpenCV's order. 16UC1 is depth.
    **{f"{8 * size}UC3": (size, *_FAMILIES["bgr"]) for size in (1, 2)},
    **{f"{8 * size}UC4": (size, *_FAMILIES["bgra"]) for size in (1, 2)},
    "yuv422": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
}
"""Bytes in a channel, channels in a pixel, and the conversion to RGB if one is needed."""


def ros_pixels(message: Any) -> Pixels:
    """The (height, width, 3) uint8 RGB picture of a ``sensor_msgs`` Image or CompressedImage.

    The message may come from rclpy, rospy or rosbags.

    Raises:
        InputError: it is damaged or too large, or its encoding is not a camera's, as with depth.
    """
    return _unpacked(message) if hasattr(message, "encoding") else _decompressed(message)


def _unpacked(image: Any) -> Pixels:
    if image.encoding not in _ENCODINGS:
        raise InputError(
            f"The encoding {image.encoding!r} is not a camera's picture. Use a topic in rgb8, "
            "bgr8, their alpha and 16-bit forms, mono8, mono16, YUV 4:2:2, NV12, NV21 or Bayer."
        )
    _check_size(image.width, image.height)
    size, channels, conversion = _ENCODINGS[image.encoding]
    kind = np.dtype(f"{'>' if image.is_bigendian else '<'}u{size}")
    # Half as many rows of colour follow the rows of brightness.
    rows = image.height * 3 // 2 if image.encoding.startswith("nv") else image.height
    data = np.frombuffer(image.data, np.uint8)
    damaged = InputError(
        f"A message of {data.size:,} bytes, in rows of {image.step:,}, does not hold "
        f"the {image.width}x{image.height} {image.encoding} picture that it states."
    )
    if image.step < image.width * channels * size or data.size < rows * image.step:
        raise damaged
    strides = image.step, channels * size, size
    values: Array = np.ndarray((rows, image.width, channels), kind, data, strides=strides)
    values = values.astype(kind.newbyteorder("="))
    try:
        return pixels_of_array(values if conversion is None else cv2.cvtColor(values, conversion))
    except cv2.error:  # An odd side, where pixels share their colour in pairs.
        raise damaged from None


def _decompressed(message: Any) -> Pixels:
    """`format` is "jpeg", or as image_transport writes it: "rgb8; jpeg compressed bgr8"."""
    try:
        with Image.open(io.BytesIO(message.data), formats=("JPEG", "PNG", "TIFF")) as image:
            _check_size(*image.size)
            pixels = pixels_of_image(with_low_bits(image, lambda: bytes(message.data)))
            is_grey = len(image.getbands()) == 1
    except (*DAMAGE, Image.DecompressionBombError):
        raise InputError(
            f"A message in the format {message.format!r} is not a whole JPEG, PNG or TIFF picture."
        ) from None
    mosaic = re.match("|".join(_MOSAICS), message.format)
    if mosaic and is_grey:
        return cv2.cvtColor(pixels[:, :, 0], _MOSAICS[mosaic[0]])
    return pixels


def _check_size(width: int, height: int) -> None:
    if not 0 < min(width, height) <= max(width, height) <= LONGEST_VIDEO_SIDE:
        raise InputError(
            f"A message's picture is {width}x{height}, "
            f"and a side must have from 1 to {LONGEST_VIDEO_SIDE} pixels."
        )
