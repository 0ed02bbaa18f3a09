"""Our keywords and regions in a packet, and the record there by which they are known as ours."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from xml.dom.minidom import Element

from showtell.core.box import Box
from showtell.photos.xmp import packet as rdf
from showtell.photos.xmp.packet import Packet, Property
from showtell.sources.pictures import SIDEWAYS

SUBJECT, REGIONS = "dc:subject", "mwg-rs:Regions"
_PARENT = "showtell"
"""Our keywords lie under it, apart from a person's own of the same name."""
_RECORD = "showtell:Tags"
_SAME_PLACE = 1e-3
"""Of the picture. Another program may have rounded the numbers."""


class Hierarchy(NamedTuple):
    """A list of keywords with their parents. None can escape its separator: see `stand_in`."""

    name: str
    kind: str
    separator: str
    stand_in: str

    def entry(self, path: Sequence[str]) -> str:
        return self.separator.join(part.replace(self.separator, self.stand_in) for part in path)


HIERARCHIES = (
    Hierarchy("digiKam:TagsList", "rdf:Seq", "/", "\N{DIVISION SLASH}"),  # digiKam's and Immich's
    Hierarchy("lr:hierarchicalSubject", "rdf:Bag", "|", "\N{DIVIDES}"),  # Lightroom's
)
_SEPARATORS = {
    **{one.name: one.separator for one in HIERARCHIES},
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "mediapro:CatalogSets": "|",
}


class Spot(NamedTuple):
    """A region's centre and size, as shares of the picture as it is stored, before any turning."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def of(cls, box: Box, size: tuple[int, int], orientation: int) -> Spot:
        """From a box in the upright picture, which has that size and that EXIF orientation."""
        share = box.clipped(*size).scaled(1 / size[0], 1 / size[1])
        (x, y), w, h = share.centre, share.width, share.height
        x = 1 - x if orientation in (2, 3, 6, 7) else x
        y = 1 - y if orientation in (3, 4, 7, 8) else y
        stored = (y, x, h, w) if orientation in SIDEWAYS else (x, y, w, h)
        return cls(*(round(one, 5) for one in stored))


class Tag(NamedTuple):
    """One object in one file.

    Attributes:
        memory, number: whose it is, which a rename does not change.
        size: of the stored picture, if it has spots.
    """

    memory: str
    number: str
    name: str
    spots: tuple[Spot, ...] = ()
    size: tuple[int, int] = (0, 0)


def keyword_paths(packet: Packet) -> list[tuple[str, ...]]:
    """Each keyword with its parents, from whichever lists the packet has."""
    paths = [
        tuple(entry.split(separator))
        for name, separator in _SEPARATORS.items()
        for entry in rdf.texts(packet.root, name)
    ]
    known = {part for path in paths for part in path}
    paths += [(word,) for word in rdf.texts(packet.root, SUBJECT) if word not in known]
    return [path for path in dict.fromkeys(paths) if path[-1] and path[0] != _PARENT]


def take_tags(packet: Packet) -> list[Tag]:
    """Remove all that `put_tags` put there. What a person has made their own since then stays."""
    root, tags = packet.root, []
    for record in rdf.items(root, _RECORD):
        tags.append(tag := _recorded(record))
        for one in HIERARCHIES:
            _remove_entry(root, one.name, one.entry([_PARENT, tag.name]))
        spots = tag.spots if rdf.text(record, "showtell:HasRegions") == "True" else ()
        for region in _regions_of(root, tag.name):
            if any(math.dist(spot, _spot_of(region)) < _SAME_PLACE for spot in spots):
                rdf.remove(region)
        is_theirs = any(
            tag.name in entry.split(separator)
            for name, separator in _SEPARATORS.items()
            for entry in rdf.texts(root, name)
        )
        if rdf.text(record, "showtell:HasSubject") == "True" and not is_theirs:
            _remove_entry(root, SUBJECT, tag.name)
    for records in rdf.properties(root, _RECORD):
        rdf.remove(records)
    return tags


def put_tags(packet: Packet, tags: Sequence[Tag]) -> None:
    root = packet.root
    for tag in sorted(tags):
        has_subject = _add_entry(root, SUBJECT, tag.name, "rdf:Bag")
        for one in HIERARCHIES:
            _add_entry(root, one.name, one.entry([_PARENT, tag.name]), one.kind)
        has_regions = not _regions_of(root, tag.name)  # A person's own box is better.
        for spot in tag.spots if has_regions else ():
            _add_region(root, tag, spot)
        record = {
            "showtell:Memory": tag.memory,
            "showtell:Object": tag.number,
            "showtell:Name": tag.name,
            "showtell:HasSubject": str(has_subject),
            "showtell:HasRegions": str(has_regions),
            "showtell:Size": " ".join(map(str, tag.size)),
            "showtell:Regions": ", ".join(" ".join(map(_number, spot)) for spot in tag.spots),
        }
        rdf.add_item(root, _RECORD, record)


def drop_emptied(packet: Packet, taken: Sequence[Tag], coming: Sequence[Tag]) -> None:
    """The lists that held only our tags. ExifTool would read one as a single blank entry."""
    root, emptied = packet.root, list[Property]()
    if any(tag.spots for tag in taken) and not any(tag.spots for tag in coming):
        regions = rdf.properties(root, REGIONS)
        emptied += [one for one in regions if not rdf.items(one, "mwg-rs:RegionList")]
    if taken and not coming:
        for name in SUBJECT, *(one.name for one in HIERARCHIES):
            emptied += [] if rdf.items(root, name) else rdf.properties(root, name)
    for one in emptied:
        rdf.remove(one)


def _recorded(record: Property) -> Tag:
    memory, number, name, size, regions = (
        rdf.text(record, f"showtell:{field}")
        for field in ("Memory", "Object", "Name", "Size", "Regions")
    )
    with suppress(TypeError, ValueError):  # It has been edited by hand.
        spots = tuple(Spot(*map(float, one.split())) for one in regions.split(",") if one)
        width, height = map(int, size.split())
        return Tag(memory, number, name, spots, (width, height))
    return Tag(memory, number, name)


def _add_entry(root: Element, name: str, entry: str, kind: str) -> bool:
    """Whether it was missing. Adobe's programs trim each entry."""
    if is_missing := entry.strip() not in map(str.strip, rdf.texts(root, name)):
        rdf.add_item(root, name, entry, kind)
    return is_missing


def _remove_entry(root: Element, name: str, entry: str) -> None:
    for item in rdf.items(root, name):
        if rdf.text_of(item).strip() == entry.strip():
            rdf.remove(item)


def _regions_of(root: Element, name: str) -> list[Property]:
    return [
        region
        for regions in rdf.properties(root, REGIONS)
        for region in rdf.items(regions, "mwg-rs:RegionList")
        if rdf.text(region, "mwg-rs:Name").strip() == name.strip()
    ]


def _spot_of(region: Property) -> Spot:
    with suppress(IndexError, ValueError):
        area = rdf.properties(region, "mwg-rs:Area")[0]
        return Spot(*(float(rdf.text(area, f"stArea:{field}")) for field in Spot._fields))
    return Spot(math.nan, math.nan, math.nan, math.nan)


def _add_region(root: Element, tag: Tag, spot: Spot) -> None:
    """As the Metadata Working Group defines them. Photo managers show no type but Face."""
    known = (one for one in rdf.properties(root, REGIONS) if isinstance(one, Element))
    regions = next(known, None) or rdf.add(root, REGIONS, {})
    if not rdf.properties(regions, "mwg-rs:AppliedToDimensions"):
        size = {"stDim:w": str(tag.size[0]), "stDim:h": str(tag.size[1]), "stDim:unit": "pixel"}
        rdf.add(regions, "mwg-rs:AppliedToDimensions", size)
    area = {f"stArea:{field}": _number(value) for field, value in spot._asdict().items()}
    area["stArea:unit"] = "normalized"
    region: rdf.Value = {"mwg-rs:Name": tag.name, "mwg-rs:Type": "Face", "mwg-rs:Area": area}
    rdf.add_item(regions, "mwg-rs:RegionList", region)


def _number(share: float) -> str:
    return f"{share:.5f}"
