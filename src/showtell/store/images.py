"""Frames as JPEG and masks as PNG, each known by the hash of its bytes."""

from __future__ import annotations

import hashlib
import io
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from showtell.core.arrays import Mask, Pixels
from showtell.core.frame import Frame
from showtell.vision.resize import shrink

LONGEST_SIDE = 1920
"""Keeps full HD whole, and a phone's photo under about a megabyte."""

FRAME_QUALITY = 95
NEIGHBOUR_QUALITY = 85
"""Neighbours only show how things move, and there are four to a frame."""

_START_OF_SCAN = b"\xff\xda"
_COMMENT = b"\xff\xfe"
_COPY_NOTE = re.compile(rb"showtell: ([0-9a-f]{64}) is a copy of ([0-9a-f]{64})")


@dataclass(frozen=True, eq=False)
class PackedFrame:
    """A frame in RAM as the very JPEG that the memory would store, so hundreds take little room."""

    jpeg: bytes = field(repr=False)
    size: tuple[int, int]
    source: str
    index: int
    time: float

    @classmethod
    def of(cls, frame: Frame, quality: int = FRAME_QUALITY) -> PackedFrame:
        jpeg = encode_pixels(shrink(frame, LONGEST_SIDE).pixels, quality)
        return cls(jpeg, frame.size, frame.source, frame.index, frame.time)

    @cached_property
    def hash(self) -> str:
        """What the memory would know it by."""
        return content_hash(self.jpeg)

    def unpacked(self) -> Frame:
        return Frame(decode_pixels(self.jpeg), self.size, self.source, self.index, self.time)


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def encode_pixels(pixels: Pixels, quality: int) -> bytes:
    """Without chroma subsampling: colour is what tells look-alikes apart."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling="4:4:4")
    return buffer.getvalue()


def is_encoded_like(file: Path, jpeg: bytes) -> bool:
    """Whether it has that JPEG's size, quality and metadata: all that precedes the pixels."""
    header = jpeg[: jpeg.index(_START_OF_SCAN)] + _START_OF_SCAN
    with file.open("rb") as content:
        return content.read(len(header)) == header


def as_copy_of(image: str, jpeg: bytes) -> bytes:
    """The JPEG, with a comment that says which stored picture it was made from."""
    header, marker, scan = jpeg.partition(_START_OF_SCAN)
    note = f"showtell: {content_hash(scan)} is a copy of {image}".encode()
    return header + _COMMENT + (2 + len(note)).to_bytes(2) + note + marker + scan


def original_of(file: Path) -> str | None:
    """What `as_copy_of` noted. An editor may keep the comment, so the pixels must be the same."""
    with file.open("rb") as content:
        note = _COPY_NOTE.search(content.read(io.DEFAULT_BUFFER_SIZE))
    if note and note[1].decode() == content_hash(file.read_bytes().partition(_START_OF_SCAN)[2]):
        return note[2].decode()
    return None


def decode_pixels(data: bytes) -> Pixels:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return np.array(image.convert("RGB"))


def encode_mask(mask: Mask) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(mask).save(buffer, "PNG")
    return buffer.getvalue()


def decode_mask(data: bytes) -> Mask:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        return np.asarray(image.convert("L")) > 0
