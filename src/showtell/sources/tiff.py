"""Finding a TIFF's real picture. Its first page may be a thumbnail, as in most RAW files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import IO, Any, cast

from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from showtell.core.errors import InputError
from showtell.sources.files import raw_refusal

_SENSOR_VALUES = (32803, 34892)
"""The photometric interpretations of a colour filter array, and of linear raw."""
_MOST_PAGES = 16
"""A pyramid that halves each time has fewer."""


def turn_to_full_page(image: TiffImageFile, label: str) -> None:
    """Seek the first page that is no reduced copy, or raise `InputError`."""
    file = cast(IO[bytes], image.fp)
    file.seek(0)
    header = file.read(16)
    is_canon_raw = header[8:11] == b"CR\x02"
    for page in range(_MOST_PAGES):
        try:
            image.seek(page)
        except (EOFError, SyntaxError, TypeError):  # No more, or none that Pillow can decode.
            break
        tags = image.tag_v2
        inner = list(_inner_pages(tags, file, header))
        has_mosaic = any(one.get(Base.PhotometricInterpretation) in _SENSOR_VALUES for one in inner)
        if is_canon_raw or has_mosaic or Base.DNGVersion in tags:
            raise raw_refusal(label)
        if not _is_reduced(tags) and all(_area(one) <= _area(tags) for one in inner):
            return
    raise InputError(
        f"Could not read {label}: only its thumbnail can be read, not the picture itself. "
        "Export it as JPEG or as a plain TIFF."
    )


def _inner_pages(
    tags: Mapping[int, Any], file: IO[bytes], header: bytes
) -> Iterator[ImageFileDirectory_v2]:
    """The tags of its SubIFDs. Pillow's own call for them decodes each."""
    offsets = tags.get(Base.SubIFDs, ())
    for offset in (offsets if isinstance(offsets, tuple) else (offsets,))[:_MOST_PAGES]:
        if not isinstance(offset, int):
            continue
        inner = ImageFileDirectory_v2(header if header[2] == ord("+") else header[:8])  # BigTIFF
        file.seek(offset)
        inner.load(file)
        yield inner


def _is_reduced(tags: Mapping[int, Any]) -> bool:
    """The lowest of the new tag's three flags says so, as does the old tag."""
    return tags.get(Base.NewSubfileType) in (1, 3, 5, 7) or tags.get(Base.SubfileType) == 2


def _area(tags: Mapping[int, Any]) -> int:
    return int(tags.get(Base.ImageWidth, 0)) * int(tags.get(Base.ImageLength, 0))
