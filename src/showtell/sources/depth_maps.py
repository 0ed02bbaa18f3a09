"""Reading a depth picture. Units are those of ROS's REP 118."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from showtell.core.arrays import Array
from showtell.core.errors import InputError
from showtell.core.frame import DepthMap, Frame, Intrinsics
from showtell.sources.picture_files import open_picture

DepthLike: TypeAlias = str | os.PathLike[str] | Array | Image.Image
"""16-bit millimetres or floating-point metres, registered to the colour picture."""

IntrinsicsLike: TypeAlias = Sequence[float] | Array
"""``fx, fy, cx, cy`` in pixels, or the 3x3 camera matrix."""

_NEAREST, _FARTHEST = 0.02, 100.0
"""Metres. No depth camera sees most of a scene outside these, so the unit is another."""
_UNITS = "Give one channel, of 16-bit millimetres or floating-point metres."


def with_depth(frame: Frame, depth: DepthLike | None, intrinsics: IntrinsicsLike | None) -> Frame:
    """The frame with that depth, if any. Raises `InputError` unless it fits the frame."""
    if depth is None:
        return frame
    if intrinsics is None:
        raise InputError("Depth needs the camera's intrinsics too: fx, fy, cx, cy, in pixels.")
    label = os.fspath(depth) if isinstance(depth, str | os.PathLike) else "the depth picture"
    metres = _metres(_values(depth), label)
    if metres.shape[::-1] != frame.size:
        raise InputError(
            "Cannot use {}: it is {}x{}, and the colour picture is {}x{}. ".format(
                label, *metres.shape[::-1], *frame.size
            )
            + "Give depth that is registered (aligned) to the colour picture."
        )
    return replace(frame, depth=DepthMap(metres, _checked(intrinsics, frame.size)))


def _values(depth: DepthLike) -> Array:
    if not isinstance(depth, str | os.PathLike):
        return np.asarray(depth)
    with open_picture(os.fspath(depth)) as image:
        return np.asarray(image)


def _metres(values: Array, label: str) -> Array:
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    if values.ndim != 2:
        raise InputError(f"Cannot use {label} as depth: its shape is {values.shape}. {_UNITS}")
    if values.dtype.kind not in "uif" or values.dtype.itemsize == 1:
        raise InputError(f"Cannot use {label} as depth: it holds {values.dtype}. {_UNITS}")
    metres = values.astype(np.float32)
    if values.dtype.kind != "f":
        metres[values == np.iinfo(np.uint16).max] = 0  # Some cameras' word for "too far".
        metres /= 1000
    metres[~(np.isfinite(metres) & (metres > 0))] = np.nan
    sample = metres[::8, ::8]
    known = sample[~np.isnan(sample)]
    if known.size and not _NEAREST <= (usual := float(np.median(known))) < _FARTHEST:
        raise InputError(
            f"Cannot use {label} as depth: the scene would be {usual:g} m away, "
            f"so its unit is another. {_UNITS}"
        )
    return metres


def _checked(given: Any, size: tuple[int, int]) -> Intrinsics:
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
