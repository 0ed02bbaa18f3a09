"""Decoding RVL, from Wilson, "Fast Lossless Depth Image Compression" (2017)."""

from __future__ import annotations

import numpy as np

from showtell.core.arrays import Array

_LONGEST_NUMBER = 11
"""Nibbles, each with three of a number's 32 bits."""


def decode_rvl(data: bytes, count: int) -> Array:
    """The `count` uint16 pixels. Raises `ValueError` if the data does not hold just so many.

    Each run is a number of zeros, a number of other pixels, and each one's step from the last.
    """
    numbers = _numbers(data)
    is_known, is_step = np.zeros(count, bool), np.zeros(len(numbers), bool)
    pixel = at = 0
    while pixel < count and at + 2 <= len(numbers):
        zeros, others = numbers[at : at + 2].tolist()
        pixel, at = pixel + zeros + others, at + 2 + others
        is_known[pixel - others : pixel] = is_step[at - others : at] = True
    if pixel != count or at > len(numbers):
        raise ValueError("The runs do not add up to the picture.")
    steps, pixels = numbers[is_step], np.zeros(count, np.uint16)
    pixels[is_known] = np.cumsum((steps >> 1) ^ -(steps & 1))  # The lowest bit is the sign.
    return pixels


def _numbers(data: bytes) -> Array:
    """Little-endian words are filled from the top. A nibble's top bit says that more follow."""
    octets = np.frombuffer(data, "<u4").byteswap().view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max() > _LONGEST_NUMBER:
        raise ValueError("A number is too long.")
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
