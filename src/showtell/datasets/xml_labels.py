"""Reading Pascal VOC's XML file for each picture, and CVAT's for a whole task."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role, View
from showtell.datasets.label_files import (
    PictureLocator,
    explained,
    label_bytes,
    numbers,
    quoted,
    trimmed,
)
from showtell.datasets.labels import LabelledPicture
from showtell.datasets.listings import (
    Listing,
    Mark,
    are_fractions,
    marked_pictures,
    pictured,
    round_tilted,
    where_missing,
)
from showtell.datasets.masks import BoxedRuns, Outline, round_corners

log = logging.getLogger(__name__)

_AREAS = ("box", "polygon", "ellipse", "mask")
"""CVAT's shapes that enclose something, unlike its points, lines and tags."""
_ELLIPSE_CORNERS = 64


def read_xml(
    files: Sequence[Path], folder: Path | None, with_empty: bool = False
) -> dict[Path, list[LabelledPicture]]:
    """The pictures of each file that is in either format. `folder` holds the whole data set."""
    pictures = {}
    everywhere = PictureLocator(files[0], folder, whole=True) if files else None
    for file in files:
        with explained(file):
            root = _parse(file)
            if root.tag == "annotations":
                pictures[file] = marked_pictures(
                    PictureLocator(file, folder), _cvat(root), with_empty
                )
            elif root.tag == "annotation" and everywhere:
                pictures[file] = _voc(root, file, everywhere, with_empty)
    return pictures


def _parse(file: Path) -> ET.Element:
    try:
        return ET.fromstring(label_bytes(file).lstrip())
    except (ET.ParseError, ValueError, LookupError) as error:
        raise InputError(f"it is not valid XML ({error}). Export it again.") from None


def _voc(
    root: ET.Element, file: Path, locator: PictureLocator, with_empty: bool
) -> list[LabelledPicture]:
    marks = []
    for number, thing in enumerate(root.findall("object"), start=1):
        name, corners = thing.findtext("name", "").strip(), thing.find("bndbox")
        if not name or corners is None:
            raise InputError(f"object {number} lacks a <name> or a <bndbox>, which Pascal VOC has.")
        edges = map(corners.findtext, ("xmin", "ymin", "xmax", "ymax"))
        box = Box(*numbers(edges, f"the <bndbox> of object {number}"))
        is_difficult = thing.findtext("difficult", "").strip().lower() in ("1", "true")
        marks.append(Mark(View(box, role=Role.IGNORE if is_difficult else Role.IS, name=name)))
    if not (marks or with_empty):
        return []
    if are_fractions(view for view, _ in marks):
        raise InputError("its boxes are fractions of the picture. Pascal VOC gives them in pixels.")
    name = root.findtext("filename", "").strip() or file.stem
    # Files are renamed in pairs, and the name inside is then stale.
    if not (picture := locator.namesake(file, name) or locator.locate(name)):
        if with_empty:
            return []
        raise InputError(f"cannot find {where_missing([name], locator)}")
    sides = root.findtext("size/width"), root.findtext("size/height")
    return [pictured(picture, Listing(name, sides, marks))]


def _cvat(root: ET.Element) -> Iterator[Listing]:
    names = trimmed(element.get("label", "") for element in root.iter())
    left_out = 0
    for picture, sides, shape, label in _cvat_shapes(root):
        where = f"a <{shape.tag}> of {quoted(picture)}"
        if shape.tag not in _AREAS:
            left_out += 1
        elif not label.strip():
            raise InputError(f"{where} has no label.")
        else:
            box, outline = _area(shape, where)
            yield Listing(picture, sides, [Mark(View(box, name=names[label]), outline)])
    for image in root.findall("image"):
        if not len(image):
            yield Listing(_cvat_name(image), (image.get("width"), image.get("height")), [])
    if left_out:
        log.warning("Annotations left out for having no box or outline: %d.", left_out)


def _cvat_name(image: ET.Element) -> str:
    return "/".join(filter(None, (image.get("subset"), image.get("name"))))


def _cvat_shapes(root: ET.Element) -> Iterator[tuple[str, tuple[object, object], ET.Element, str]]:
    """Each with its picture's name and size, and its label."""
    for image in root.findall("image"):
        picture = _cvat_name(image)
        for shape in image:
            yield picture, (image.get("width"), image.get("height")), shape, shape.get("label", "")
    sides = root.findtext(".//original_size/width"), root.findtext(".//original_size/height")
    for track in root.findall("track"):
        for shape in track:
            if shape.get("outside") != "1":
                frame = f"frame_{shape.get('frame', '').zfill(6)}"
                picture = "/".join(filter(None, (track.get("subset"), frame)))
                yield picture, sides, shape, track.get("label", "")


def _area(shape: ET.Element, where: str) -> tuple[Box, Outline | None]:
    def values(*keys: str) -> list[float]:
        return numbers(map(shape.get, keys), where)

    [degrees] = numbers([shape.get("rotation", 0)], where)
    if shape.tag == "box":
        return round_tilted(Box(*values("xtl", "ytl", "xbr", "ybr")), degrees), None
    if shape.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        box = Box(left, top, left + width, top + height)
        return box, Outline(BoxedRuns(box, shape.get("rle", "").split(",")))
    if shape.tag == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        turn = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
        rim = (across * np.cos(turn) + 1j * down * np.sin(turn)) * np.exp(1j * np.radians(degrees))
        corners = np.column_stack([x + rim.real, y + rim.imag]).ravel().tolist()
    else:
        corners = numbers(shape.get("points", "").replace(";", ",").split(","), where)
    return round_corners(corners), Outline([corners])
