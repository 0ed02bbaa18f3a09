"""Reading a depth picture. Units are those of ROS's REP 118."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import BITSPERSAMPLE, IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from showtell.core.arrays import Array
from showtell.core.errors import InputError
from showtell.core.frame import DepthMap, Frame, Intrinsics
from showtell.sources.picture_files import DAMAGE, open_picture
from showtell.sources.quiet import quiet_opencv

DepthLike: TypeAlias = str | os.PathLike[str] | Array | Image.Image | DepthMap
"""Registered to the colour picture. Integers are millimetres and floats metres, by default."""

IntrinsicsLike: TypeAlias = Sequence[float] | Array
"""``fx, fy, cx, cy`` in pixels, or the 3x3 camera matrix."""

_NEAREST, _FARTHEST = 0.02, 100.0
"""Metres. No depth camera sees most of a scene outside these, so the unit is another."""
_CHANNELS = "Give one channel, of 16-bit millimetres or floating-point metres."


def with_depth(
    frame: Frame,
    depth: DepthLike | None,
    intrinsics: IntrinsicsLike | None,
    unit: float | None = None,
) -> Frame:
    """The frame with that depth, if any. Raises `InputError` unless it fits the frame."""
    if depth is None:
        return frame
    label = os.fspath(depth) if isinstance(depth, str | os.PathLike) else "the depth picture"
    if isinstance(depth, DepthMap):
        _check_fit(depth.metres.shape[::-1], frame.size, label)
        return replace(frame, depth=depth)
    if intrinsics is None:
        raise InputError("Depth needs the camera's intrinsics too: fx, fy, cx, cy, in pixels.")
    metres = metres_of(_values(depth, frame.size, label), label, unit)
    return replace(frame, depth=DepthMap(metres, intrinsics_of(intrinsics, frame.size)))


def _values(depth: DepthLike, size: tuple[int, int], label: str) -> Array:
    """The size is checked first, since a small file may decode to gigabytes."""
    if isinstance(depth, Image.Image):
        _check_fit(depth.size, size, label)
    elif isinstance(depth, str | os.PathLike):
        if stated := _size_of_odd_tiff(label):
            _check_fit(stated, size, label)
            return _values(_decoded_by_opencv(label), size, label)
        with open_picture(label) as image:
            return _values(image, size, label)
    values = np.asarray(depth)
    if values.ndim in (2, 3):
        _check_fit(values.shape[1::-1], size, label)
    return values


def _size_of_odd_tiff(path: str) -> tuple[int, int] | None:
    """That of a TIFF of 64-bit numbers, as NumPy's are by default. Pillow cannot open one."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for a name that is too long)
        return None
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            header = file.read(16)
            tags = ImageFileDirectory_v2(header if header[2:3] == b"+" else header[:8])  # BigTIFF
            file.seek(tags.next)
            tags.load(file)
            return (tags[IMAGEWIDTH], tags[IMAGELENGTH]) if 64 in tags[BITSPERSAMPLE] else None
    except (*DAMAGE, KeyError):
        return None


def _decoded_by_opencv(path: str) -> Array:
    with quiet_opencv(), suppress(cv2.error):
        if (values := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)) is not None:
            return values
    raise InputError(f"Could not read {path}: it is cut off or damaged. Copy or export it again.")


def _check_fit(own: tuple[int, ...], size: tuple[int, int], label: str) -> None:
    if own != size:
        raise InputError(
            "Cannot use {}: it is {}x{}, and the colour picture is {}x{}. ".format(
                label, *own, *size
            )
            + "Give depth that is registered (aligned) to the colour picture."
        )


def check_unit(unit: float | None) -> None:
    if unit is not None and not (isinstance(unit, Real) and 0 < unit <= 1):
        raise InputError(
            f"A depth unit is the metres in one step, such as 0.001 for millimetres, not {unit!r}."
        )


def metres_of(values: Array, label: str, unit: float | None) -> Array:
    """(height, width) float32, with NaN where the depth is unknown."""
    check_unit(unit)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    if values.ndim != 2:
        raise InputError(f"Cannot use {label} as depth: its shape is {values.shape}. {_CHANNELS}")
    if values.dtype.kind not in "uif" or values.dtype.itemsize == 1:
        raise InputError(f"Cannot use {label} as depth: it holds {values.dtype}. {_CHANNELS}")
    is_float = values.dtype.kind == "f"
    with np.errstate(over="ignore"):
        metres = values.astype(np.float32)
    if not is_float:
        metres[values == np.iinfo(np.uint16).max] = 0  # Some cameras' word for "too far".
    metres /= 1 / unit if unit else 1 if is_float else 1000
    metres[~(np.isfinite(metres) & (metres > 0))] = np.nan
    sample = metres[::8, ::8]
    known = sample[~np.isnan(sample)]
    if known.size and not _NEAREST <= (usual := float(np.median(known))) < _FARTHEST:
        raise InputError(
            f"Cannot use {label} as depth: the scene would be {usual:g} m away, so its unit is "
            "another. Give the metres in one step as --depth-unit, or depth_unit."
        )
    return metres


def intrinsics_of(given: Any, size: tuple[int, int]) -> Intrinsics:
    try:
        numbers = np.asarray(given, float).ravel()
        lens = Intrinsics(*(numbers[[0, 4, 2, 5]] if numbers.size == 9 else numbers).tolist())
    except (TypeError, ValueError):
        raise InputError(
            f"The intrinsics must be fx, fy, cx, cy, or the 3x3 camera matrix, not {given!r}."
        ) from None
    is_centred = 0 < lens.cx < size[0] and 0 < lens.cy < size[1]
    if not (is_centred and 1 < lens.fx < np.inf and 1 < lens.fy < np.inf):
        raise InputError(
            "The intrinsics {:g}, {:g}, {:g}, {:g} are not those of a {}x{} picture. ".format(
                *lens, *size
            )
            + "Give fx, fy, cx, cy in its pixels; cx, cy lie near its middle."
        )
    return lens
