"""The pictures in ROS messages. The encodings are those of ``sensor_msgs/image_encodings.hpp``."""

from __future__ import annotations

import io
import re
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image

from showtell.core.arrays import Array, Pixels
from showtell.core.errors import InputError
from showtell.core.frame import Intrinsics
from showtell.sources.limits import LONGEST_VIDEO_SIDE
from showtell.sources.picture_files import DAMAGE
from showtell.sources.pixels import pixels_of_array, pixels_of_image, with_low_bits
from showtell.sources.registration import Lens
from showtell.sources.rvl import decode_rvl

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

_DEPTH_TYPES = {"16UC1": "u2", "32FC1": "f4", "mono16": "u2"}
_DEPTH_HEADER = struct.Struct("<i2f")
"""compressed_depth_image_transport's: a format, and the two constants of inverse depth."""
_RVL_SIZE = struct.Struct("<2I")
_OPENCV_MODELS = ("plumb_bob", "rational_polynomial", "Brown Conrady")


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
    size, channels, conversion = _ENCODINGS[image.encoding]
    values = _values(image, f"u{size}", channels)
    try:
        return pixels_of_array(values if conversion is None else cv2.cvtColor(values, conversion))
    except cv2.error:  # An odd side, where pixels share their colour in pairs.
        raise _damaged(image) from None


def _values(image: Any, number_type: str, channels: int) -> Array:
    _check_size(image.width, image.height)
    kind = np.dtype(f"{'>' if image.is_bigendian else '<'}{number_type}")
    # Half as many rows of colour follow the rows of brightness.
    rows = image.height * 3 // 2 if image.encoding.startswith("nv") else image.height
    data = np.frombuffer(image.data, np.uint8)
    if image.step < image.width * channels * kind.itemsize or data.size < rows * image.step:
        raise _damaged(image)
    strides = image.step, channels * kind.itemsize, kind.itemsize
    values: Array = np.ndarray((rows, image.width, channels), kind, data, strides=strides)
    return values.astype(kind.newbyteorder("="))


def _damaged(image: Any) -> InputError:
    return InputError(
        f"A message of {len(image.data):,} bytes, in rows of {image.step:,}, does not hold "
        f"the {image.width}x{image.height} {image.encoding} picture that it states."
    )


def is_depth(message: Any) -> bool:
    """``mono16`` is left out, since more often it is infrared."""
    words = getattr(message, "encoding", None) or getattr(message, "format", "")
    return words.startswith(("16UC1", "32FC1")) or "compressedDepth" in words


def ros_depth(message: Any) -> Array:
    """The (height, width) depth of an Image or CompressedImage, as `Memory.find` takes it.

    As REP 118 has it, 16UC1 is in millimetres and 32FC1 in metres.
    """
    if getattr(message, "encoding", None) in _DEPTH_TYPES:
        return _values(message, _DEPTH_TYPES[message.encoding], 1)[:, :, 0]
    if not hasattr(message, "format"):
        what = getattr(message, "encoding", "CameraInfo")
        raise InputError(f"A message holds {what}, not depth. Use a topic in 16UC1 or 32FC1.")
    data = bytes(message.data)
    start = _DEPTH_HEADER.size if "compressedDepth" in message.format else 0
    is_rvl = "rvl" in message.format
    try:
        values = (_rvl_values if is_rvl else _picture_values)(data[start:])
    except (*DAMAGE, Image.DecompressionBombError):
        what = "RVL picture" if is_rvl else "PNG"
        raise InputError(
            f"A message in the format {message.format!r} is not a whole {what} of depth."
        ) from None
    if not (start and message.format.startswith("32FC1")):
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), np.nan)


def _picture_values(data: bytes) -> Array:
    with Image.open(io.BytesIO(data), formats=("PNG", "TIFF")) as image:
        _check_size(*image.size)
        return np.asarray(image)


def _rvl_values(data: bytes) -> Array:
    width, height = _RVL_SIZE.unpack_from(data)
    _check_size(width, height)
    return decode_rvl(data[_RVL_SIZE.size :], width * height).reshape(height, width)


def ros_intrinsics(info: Any, topic: str = "") -> Array:
    """A CameraInfo's camera matrix, for the picture that its binning and ROI leave.

    By ROS's names, a `topic` with ``rect`` in it is rectified.
    """
    is_rectified = _is_rectified(info, topic)
    matrix = _field(info, "p").reshape(3, 4)[:, :3] if is_rectified else _field(info, "k")
    matrix = matrix.reshape(3, 3)
    matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
    matrix[:2] /= [[info.binning_x or 1], [info.binning_y or 1]]
    return matrix


def ros_lens(info: Any, topic: str) -> Lens | None:
    """None from a camera that was never calibrated, which sends zeros."""
    intrinsics = Intrinsics(*ros_intrinsics(info, topic).ravel()[[0, 4, 2, 5]].tolist())
    if not (np.isfinite(intrinsics).all() and min(intrinsics.fx, intrinsics.fy) > 1):
        return None
    width = (info.roi.width or info.width) // (info.binning_x or 1)
    height = (info.roi.height or info.height) // (info.binning_y or 1)
    distortion = tuple(_field(info, "d").tolist())
    is_modelled = info.distortion_model in _OPENCV_MODELS and len(distortion) in (4, 5, 8)
    is_distorted = is_modelled and not _is_rectified(info, topic)
    return Lens(intrinsics, (width, height), distortion if is_distorted else ())


def stereo_offset(info: Any) -> float:
    """How many metres to the right of its frame a CameraInfo's camera is."""
    fx, _, _, shift = _field(info, "p")[:4].tolist()
    return float(-shift / fx) if fx else 0.0


def _is_rectified(info: Any, topic: str) -> bool:
    return bool(re.search(r"(?<![a-z])rect", topic) and _field(info, "p")[0])


def _field(info: Any, name: str) -> Array:
    """A copy. ROS 1 names these in capitals."""
    return np.array(getattr(info, name if hasattr(info, name) else name.upper()), float)


def ros_frame(message: Any) -> str:
    """The frame in its header. tf2 takes no notice of a leading slash."""
    return str(message.header.frame_id).lstrip("/")


def ros_time(message: Any) -> float:
    """The stamp in its header, in seconds."""
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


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
