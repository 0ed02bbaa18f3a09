"""PQ and HLG, tone-mapped by FFmpeg, so that a photo and a clip of one scene look alike."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

HDR_CURVES = (16, 18)
"""PQ and HLG, as ITU-T H.273 numbers them."""
BT709 = 1
_BT2020, _PRIMARIES = 9, (BT709, 9, 11, 12)  # 11 and 12 are P3.

_TABLE_SIDE = 52
"""Every fifth level."""

# Pillow reads neither AVIF's colour box nor PNG's chunk. Each gives the primaries, then the curve.
_TAGS = {"AVIF": rb"colrnclx\0(.)\0(.)", "PNG": rb"\0\0\0\x04cICP(.)(.)"}
_HEADER_BYTES = 1 << 16


def note_curve(image: Image.Image, path: str | Path) -> None:
    """Put a file's colour tag into `image.info`, as pillow-heif does for its own."""
    if pattern := _TAGS.get(image.format or ""):
        with Path(path).open("rb") as file:
            tag = re.search(pattern, file.read(_HEADER_BYTES), re.DOTALL)
        if tag:
            keys = "color_primaries", "transfer_characteristics"
            image.info["nclx_profile"] = dict(zip(keys, map(ord, tag.groups()), strict=True))


def tone_map_of(image: Image.Image) -> ImageFilter.Color3DLUT | None:
    """None unless the picture is HDR."""
    tag = image.info.get("nclx_profile") or {}
    curve, primaries = tag.get("transfer_characteristics"), tag.get("color_primaries")
    if curve not in HDR_CURVES:
        return None
    return _table(curve, primaries if primaries in _PRIMARIES else _BT2020)


@lru_cache(maxsize=4)
def _table(curve: int, primaries: int) -> ImageFilter.Color3DLUT:
    """Asked once for all colours, since FFmpeg takes seconds to set up for each size of picture."""
    from av import VideoFrame

    levels = np.linspace(0, 255, _TABLE_SIDE).round().astype(np.uint8)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    colours = np.stack([red, green, blue], axis=-1).reshape(_TABLE_SIDE, -1, 3)
    frame = VideoFrame.from_ndarray(colours, "rgb24")
    frame.color_trc, frame.color_primaries = curve, primaries
    mapped = frame.reformat(dst_color_trc=BT709, dst_color_primaries=BT709).to_ndarray()
    return ImageFilter.Color3DLUT(_TABLE_SIDE, mapped.reshape(-1) / np.float32(255))
