"""What COCO, CVAT, Pascal VOC and CSV files share: pictures listed by name, with their shapes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import View
from showtell.datasets.label_files import PictureLocator, numbers, quoted
from showtell.datasets.labels import LabelledPicture
from showtell.datasets.masks import Outline


class Mark(NamedTuple):
    view: View
    outline: Outline | None = None


class Listing(NamedTuple):
    """A picture's name and its width and height, as the file gives them, and what is on it."""

    name: str
    sides: tuple[object, object]
    marks: Sequence[Mark]


def with_pictures(
    locator: PictureLocator, listings: Iterable[Listing]
) -> tuple[list[LabelledPicture], list[str]]:
    """The listings whose pictures are there, and the names of the rest."""
    listed: dict[Path, Listing] = {}
    marks_on: dict[Path, list[Mark]] = defaultdict(list)
    missing = []
    for listing in listings:
        if (file := locator.locate(listing.name)) is None:
            missing.append(listing.name)
            continue
        if (first := listed.setdefault(file, listing).name) != listing.name:
            raise InputError(
                f"{quoted(first)} and {quoted(listing.name)} both lead to {file}. "
                "One of the two pictures is missing."
            )
        # Merged exports list a picture once for each task that it was in.
        marks_on[file] += listing.marks
    return [pictured(f, listed[f]._replace(marks=own)) for f, own in marks_on.items()], missing


def marked_pictures(
    locator: PictureLocator, listings: Iterable[Listing], with_empty: bool = False
) -> list[LabelledPicture]:
    """Those with anything on them, none of which may be missing; or else all that are there."""
    if with_empty:
        return with_pictures(locator, listings)[0]
    pictures, missing = with_pictures(locator, (one for one in listings if one.marks))
    if missing:
        raise InputError(f"cannot find {where_missing(missing, locator)}")
    return pictures


def pictured(file: Path, listing: Listing) -> LabelledPicture:
    sides = (side or 0 for side in listing.sides)
    width, height = numbers(sides, f"the size of {quoted(listing.name)}")
    return LabelledPicture(
        file,
        tuple(view for view, _ in listing.marks),
        (width, height) if min(width, height) > 0 else None,
        {place: outline for place, (_, outline) in enumerate(listing.marks) if outline},
    )


def where_missing(names: list[str], locator: PictureLocator) -> str:
    others = f" and {len(names) - 1} more" if names[1:] else ""
    return (
        f"{quoted(names[0])}{others} in {locator.folder.resolve()}. "
        "Copy the pictures into that folder; paths and links that leave it are not followed."
    )


def are_fractions(views: Iterable[View]) -> bool:
    """Whether the boxes run from 0 to 1, as those in pixels never all do."""
    boxes = [view.box for view in views if view.box.area]
    return bool(boxes) and all(max(box.width, box.height, box.x0, box.y0) <= 1 for box in boxes)


def round_tilted(box: Box, degrees: float) -> Box:
    """CVAT writes a tilted box as it was before it was turned about its centre."""
    if not degrees or not box.area:
        return box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across = (box.width * cos + box.height * sin) / 2
    down = (box.width * sin + box.height * cos) / 2
    x, y = box.centre
    return Box(x - across, y - down, x + across, y + down)
