"""Telling whether all of a JPEG's pixels are there, which its end marker does not say.

A Samsung panorama has every pixel, and a trailer in the marker's place. A cut-off file may have
been given a marker, or zeros up to its size, and libjpeg then makes up the rest without a word.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import product

from PIL import Image

# Marker codes, from table B.1 of ITU-T T.81.
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE = (0xC2, 0xCA)
_START, _SCAN_HEADER = 0xD8, 0xDA
_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
"""Not a stuffed byte, fill or restart, which belong to a scan."""

_FILLER = b"".join(b"\xb5\x6e" * 32 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
"""Any bits but zeros, which libjpeg supplies itself; and each restart that it may be seeking."""
_MOST_ZEROS = 64
"""A plain picture may end in a few. Any more stand for bytes that were never written."""
_MADE_UP = {127, 128}
"""The grey of a block that has no data. CMYK is stored inverted."""


def decode_whole(data: bytes, decode: Callable[[bytes], Image.Image]) -> Image.Image:
    """The picture, whatever follows it. Raises `EOFError` if part of it is missing."""
    end = _end_of_scans(data)
    scans = data[:end].rstrip(b"\xff")  # These are fill before a marker.
    has_marker = data.startswith(_END, end)
    if not has_marker:
        scans = scans[: len(scans.rstrip(b"\0")) + _MOST_ZEROS]
    image = decode(scans + _END)
    if has_marker and not _ends_in_grey(image):  # Spares nearly every photo a second decoding.
        return image
    # A decoder that has all it needs never reads the filler.
    if decode(scans + _FILLER + _END).tobytes() != image.tobytes():
        raise EOFError("part of the picture is missing")
    return image


def _end_of_scans(data: bytes) -> int:
    """Where the scan that completes the picture ends, or else where the end marker is."""
    place, is_progressive = 2, False
    awaited: set[tuple[int, int]] | None = None  # Each component's coefficients.
    while marker := _MARKER.search(data, place):
        if marker[0] == _END or awaited == set():
            return marker.start()
        code, start = marker[0][1], marker.end()
        place = start + int.from_bytes(data[start : start + 2])
        if code == _START or place > len(data):
            break
        header = data[start + 2 : place]
        if code in _FRAME_HEADERS:
            is_progressive = code in _PROGRESSIVE
            awaited = set(product(header[6::3], range(64)))
        elif code == _SCAN_HEADER and awaited:
            first, last, bits = header[-3:] if is_progressive else (0, 63, 0)
            if not bits & 0x0F:  # The lowest bit has come.
                awaited -= set(product(header[1:-3:2], range(first, last + 1)))
    if awaited != set():
        raise EOFError("part of the picture is missing")
    return len(data)


def _ends_in_grey(image: Image.Image) -> bool:
    corner = image.crop((image.width - 1, image.height - 1, image.width, image.height))
    return set(corner.tobytes()) <= _MADE_UP
