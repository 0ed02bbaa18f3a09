"""Boxes from another tool, checked against their pictures. No one format is known here."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame, Unreadable
from showtell.datasets.masks import Outline
from showtell.sources.picture_files import open_picture
from showtell.sources.pictures import SIDEWAYS, orientation_of, read_picture
from showtell.store.images import LONGEST_SIDE
from showtell.vision.regions import box_round

log = logging.getLogger(__name__)

_SLACK = 2.0
"""Pixels by which rounding, or a hand at the edge, may put a box outside its picture."""

_SAME_SHAPE = 0.01
"""How far two aspect ratios may differ when one picture is a resized copy of the other."""

MOST_BOXES = 500
"""To learn from in one picture: each has a mask as large as the picture while it is studied."""

_OUTLINE_IN_BOX = 0.5


@dataclass(frozen=True)
class LabelledPicture:
    """A picture file and its named boxes.

    Attributes:
        stated_size: what the label file says it measures.
        outlines: by the view's place, for those that have one.
        in_fractions: whether boxes and outlines run from 0 to 1, and not in pixels.
    """

    path: Path
    views: tuple[View, ...]
    stated_size: tuple[float, float] | None = None
    outlines: Mapping[int, Outline] = field(default_factory=dict)
    in_fractions: bool = False


@dataclass(frozen=True)
class Labels:
    """Pictures and their boxes. Every box lies inside its upright picture.

    Attributes:
        classes: the names that it lists apart from the boxes, if its format does.
    """

    source: str
    pictures: tuple[LabelledPicture, ...] = field(repr=False)
    unreadable: tuple[Unreadable, ...] = ()
    classes: Collection[str] = ()

    @property
    def count(self) -> int:
        return len(self.pictures)

    def files(self) -> list[Path]:
        """The label file and every picture that it lists."""
        unread = (Path(picture.source) for picture in self.unreadable)
        return [Path(self.source), *(picture.path for picture in self.pictures), *unread]

    def shots(self) -> Iterator[Shot]:
        """Decodes one picture at a time, so a cut-off one raises `InputError` only here."""
        doubts: dict[str, list[Path]] = defaultdict(list)
        for picture in self.pictures:
            frame = read_picture(picture.path, longest_side=LONGEST_SIDE)
            views, faults = list(picture.views), set()
            for place, outline in picture.outlines.items():
                try:
                    views[place] = _masked(views[place], outline, frame)
                except InputError:
                    faults.add("an outline is damaged or off its box, so only the box was used")
            for fault in faults:
                doubts[fault].append(picture.path)
            yield Shot(frame, tuple(views))
        warn_of(doubts)


def _masked(view: View, outline: Outline, frame: Frame) -> View:
    mask = outline.mask(frame.pixels.shape[1], frame.pixels.shape[0])
    if mask is None:
        return view
    if box_round(mask).share_inside(frame.to_pixels(view.box)) < _OUTLINE_IN_BOX:
        raise InputError("it is off its box.")
    return replace(view, mask=mask)


def fitted_labels(
    source: str,
    pictures: Sequence[LabelledPicture],
    with_empty: bool = False,
    classes: Collection[str] = (),
) -> Labels:
    """To learn from: those that have boxes, or all. One that cannot be used raises `InputError`."""
    doubts: dict[str, list[Path]] = defaultdict(list)
    fitted = []
    for picture in pictures:
        if len(picture.views) > MOST_BOXES:
            raise InputError(
                f"{picture.path} has {len(picture.views):,} boxes, and the limit for one picture "
                f"is {MOST_BOXES}. Cut it into parts."
            )
        fit, picture_doubts = _fit(picture)
        for doubt in picture_doubts:
            doubts[doubt].append(picture.path)
        if fit.views or with_empty:
            fitted.append(fit)
    if not (with_empty or any(v.role is Role.IS for one in fitted for v in one.views)):
        raise InputError(
            "it has no box to learn from: there are none, or only empty or crowd ones."
        )
    warn_of(doubts)
    return Labels(source, tuple(fitted), classes=classes)


def fitted_truth(
    source: str, pictures: Sequence[LabelledPicture], missing: Sequence[Unreadable]
) -> Labels:
    """To test on: every picture, with boxes or not. One that cannot be used is set aside."""
    doubts: dict[str, list[Path]] = defaultdict(list)
    fitted, unreadable = [], list(missing)
    for picture in pictures:
        try:
            fit, picture_doubts = _fit(picture)
        except InputError as error:
            unreadable.append(Unreadable(str(picture.path), str(error)))
            continue
        for doubt in picture_doubts:
            doubts[doubt].append(picture.path)
        fitted.append(fit)
    warn_of(doubts)
    return Labels(source, tuple(fitted), tuple(unreadable))


def warn_of(doubts: dict[str, list[Path]]) -> None:
    """Once for each kind of doubt that has any files."""
    for doubt, paths in doubts.items():
        if paths:
            others = f" and {len(paths) - 1} more" if paths[1:] else ""
            log.warning("%s%s: %s.", paths[0], others, doubt)


def _fit(picture: LabelledPicture) -> tuple[LabelledPicture, list[str]]:
    """The boxes fitted to the picture's header, and any doubts about them."""
    if not picture.views:
        return picture, []
    with open_picture(picture.path) as image:
        stored, orientation = image.size, orientation_of(image)
    upright = stored[::-1] if orientation in SIDEWAYS else stored
    boxes, doubts = [view.box for view in picture.views], []

    stated = picture.stated_size or upright
    drawn_on: tuple[float, ...] = upright
    turn = 1
    if picture.in_fractions:
        boxes, drawn_on = [box.scaled(*upright) for box in boxes], (1, 1)
    elif stated not in (upright, upright[::-1]):
        across, down = upright[0] / stated[0], upright[1] / stated[1]
        if abs(across / down - 1) > _SAME_SHAPE:
            raise InputError(
                f"{picture.path} is {upright[0]}x{upright[1]}, but its boxes were drawn on a "
                f"{stated[0]:g}x{stated[1]:g} picture. Use the pictures that were labelled."
            )
        boxes, drawn_on = [box.scaled(across, down) for box in boxes], stated
        doubts.append("resized since it was labelled, so its boxes were scaled to match")
    elif orientation in SIDEWAYS and _all_fit(boxes, stored) and not _all_fit(boxes, upright):
        boxes = [_turned(box, orientation, *stored) for box in boxes]
        drawn_on, turn = stored, orientation
        doubts.append("its boxes fit only the photo as stored, on its side, so they were turned")
    elif orientation != 1 or stated != upright:
        # A swapped size proves nothing: Label Studio shows a photo upright, yet exports this.
        doubts.append(
            "stored turned or mirrored; its boxes are taken to be on the upright photo. "
            "Check them on the contact sheet or in the report"
        )

    views: list[View] = []
    outlines = {}
    for place, (view, box) in enumerate(zip(picture.views, boxes, strict=True)):
        inside = box.clipped(*upright)
        if not inside.area:
            doubts.append("a box that is empty or outside the picture was left out")
            continue
        if not _all_fit([box], upright):
            doubts.append("a box that reaches outside the picture was clipped")
        if outline := picture.outlines.get(place):
            outlines[len(views)] = replace(outline, drawn_on=drawn_on, orientation=turn)
        views.append(replace(view, box=inside))
    return LabelledPicture(picture.path, tuple(views), None, outlines), list(dict.fromkeys(doubts))


def _all_fit(boxes: Sequence[Box], size: tuple[int, ...]) -> bool:
    return all(
        min(box.x0, box.y0) >= -_SLACK and box.x1 <= size[0] + _SLACK and box.y1 <= size[1] + _SLACK
        for box in boxes
    )


def _turned(box: Box, orientation: int, stored_width: int, stored_height: int) -> Box:
    """A box on a photo stored sideways, moved to the upright photo."""
    x0, y0, x1, y1 = box
    if orientation in (7, 8):
        x0, x1 = stored_width - x1, stored_width - x0
    if orientation in (6, 7):
        y0, y1 = stored_height - y1, stored_height - y0
    return Box(y0, x0, y1, x1)
