"""What a photo or a video says of itself, which a sidecar must not hide.

Once there is a sidecar, digiKam ignores all of the file's own XMP, and the EXIF and IPTC fields
below. Immich prefers each property that the sidecar has.
"""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from showtell.core.errors import InputError
from showtell.photos.xmp.packet import Packet, PacketError, add, name_of, properties, remove
from showtell.sources.files import is_picture_name
from showtell.sources.picture_files import DAMAGE, open_picture, quiet_pillow
from showtell.sources.pictures import TO_UPRIGHT

_IPTC = {
    5: "dc:title", 10: "photoshop:Urgency", 15: "photoshop:Category",
    20: "photoshop:SupplementalCategories", 25: "dc:subject", 40: "photoshop:Instructions",
    80: "dc:creator", 85: "photoshop:AuthorsPosition", 90: "photoshop:City",
    92: "Iptc4xmpCore:Location", 95: "photoshop:State", 100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country", 103: "photoshop:TransmissionReference", 105: "photoshop:Headline",
    110: "photoshop:Credit", 115: "photoshop:Source", 116: "dc:rights", 120: "dc:description",
    122: "photoshop:CaptionWriter",
}  # fmt: skip
"""By their numbers in its record 2."""
_EXIF = {
    Base.ImageDescription: "dc:description",
    Base.Copyright: "dc:rights",
    Base.Artist: "dc:creator",
}
_ARRAYS = {
    **dict.fromkeys(["dc:title", "dc:rights", "dc:description", "exif:UserComment"], "rdf:Alt"),
    **dict.fromkeys(["dc:subject", "photoshop:SupplementalCategories"], "rdf:Bag"),
    "dc:creator": "rdf:Seq",
}
_DATES = re.compile(r"(xmp|exif|tiff|photoshop):.*Date.*|exif:GPSTimeStamp")
"""Given any date in a sidecar, Immich drops the file's own, and its time zone."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SEARCHED_BYTES = 1 << 23
"""At each end of a video or a RAW file, which is where programs put its packet."""
_FAILURES = (InputError, TypeError, KeyError, *DAMAGE)


class OwnMetadata(NamedTuple):
    """`packet` has EXIF's and IPTC's fields too. `orientation` is EXIF's, from 1 to 8."""

    packet: Packet
    orientation: int = 1


def embedded_in(file: Path) -> OwnMetadata:
    """As far as it can be read: no other program shows the rest either."""
    if not is_picture_name(file.name):
        return OwnMetadata(_without_dates(_parsed(_packet_among_bytes(file))))
    tags: dict[int, Any] = {}
    records: dict[tuple[int, int], Any] = {}
    info: dict[Any, Any] = {}
    with suppress(*_FAILURES), open_picture(file) as image, quiet_pillow():
        info = image.info
        if image.format == "PNG":  # Its tags may follow the pixels.
            image.load()
        with suppress(*_FAILURES):
            records = _iptc_of(image)
        tags |= (exif := image.getexif())
        tags |= exif.get_ifd(IFD.Exif)
    packet = _parsed(info.get("xmp") or b"")
    for name, values in _older_fields(records, tags):
        if (values := list(filter(None, values))) and not properties(packet.root, name):
            add(packet.root, name, *((values, _ARRAYS[name]) if name in _ARRAYS else values[:1]))
    # pillow-heif turns a picture itself, and then resets the tag.
    orientation = info.get("original_orientation") or tags.get(Base.Orientation)
    packet = _without_dates(packet) if Base.DateTimeOriginal in tags else packet
    return OwnMetadata(packet, int(orientation) if orientation in TO_UPRIGHT else 1)


def as_xml_text(text: str) -> str:
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def _iptc_of(image: Image.Image) -> dict[tuple[int, int], Any]:
    return IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]


def _older_fields(
    records: dict[tuple[int, int], Any], tags: dict[int, Any]
) -> Iterator[tuple[str, list[str]]]:
    for number, name in _IPTC.items():
        stated = records.get((2, number)) or []
        yield (
            name,
            [_text(one or b"") for one in (stated if isinstance(stated, list) else [stated])],
        )
    for tag, name in _EXIF.items():
        if isinstance(stated := tags.get(tag), str):  # Pillow takes every byte for Latin-1.
            yield name, [_text(stated.encode("latin-1", "replace"))]
    if isinstance(stated := tags.get(Base.XPKeywords), bytes):
        yield "dc:subject", [one.strip() for one in _text(stated, "utf-16-le").split(";")]
    if isinstance(stated := tags.get(Base.UserComment), bytes):
        code, comment = stated[:8].rstrip(b"\0"), stated[8:]
        if code == b"ASCII":
            yield "exif:UserComment", [_text(comment)]
        elif code == b"UNICODE":
            is_big_endian = comment[::2].count(0) > comment[1::2].count(0)
            yield "exif:UserComment", [_text(comment, "utf-16-be" if is_big_endian else "utf-16")]


def _text(stated: bytes, encoding: str = "utf-8") -> str:
    try:
        text = stated.decode(encoding)
    except UnicodeDecodeError:
        text = stated.decode("cp1252", "replace")
    return as_xml_text(text.partition("\0")[0].strip())


def _packet_among_bytes(file: Path) -> bytes:
    with (
        suppress(OSError, ValueError),
        file.open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        closing = b"</x:xmpmeta>"
        for first in max(0, len(content) - _SEARCHED_BYTES), 0:  # An edit is appended.
            end = content.rfind(closing, first, first + _SEARCHED_BYTES)
            if end > 0 and (start := content.rfind(b"<x:xmpmeta", first, end)) >= 0:
                return content[start:end] + closing
    return b""


def _parsed(content: object) -> Packet:
    with suppress(PacketError):
        if isinstance(content, bytes):
            return Packet(content)
    return Packet()


def _without_dates(packet: Packet) -> Packet:
    for one in properties(packet.root):
        if _DATES.fullmatch(name_of(one)):
            remove(one)
    return packet
