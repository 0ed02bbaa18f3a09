"""The region that an answer is about: from a box, a point or a find to a view."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import LessonError
from showtell.core.evidence import Role, Shot, View
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.core.job import SILENT
from showtell.engines.registry import EngineParts
from showtell.engines.segmenter import Hint
from showtell.store.images import LONGEST_SIDE
from showtell.vision.colour import colour_signature
from showtell.vision.regions import box_round
from showtell.vision.resize import Window, resize, resize_mask

_CLOSER, _CLOSEST = 6, 256
"""A close look shows this share of the picture's length, and at least so many pixels."""
_TINY = 0.5
"""Of a close look's side. A larger thing is seen well enough in the whole picture."""
_KEPT_SIDE = 64
"""Pixels across a thing, below which storing its picture must not shrink it."""
_BAND, _BAND_GRID = 3, 64
"""Cells on each side of an outline whose colours are compared, and cells across the thing."""
_NO_EDGE = 0.95
"""The likeness of those colours from which the outline runs through the ground."""


def view_of(frame: Frame, detection: Detection) -> View:
    if detection.mask is None:
        return View(detection.box)
    height, width = frame.pixels.shape[:2]
    in_pixels = replace(detection, box=frame.to_pixels(detection.box))
    return View(detection.box, in_pixels.mask_in((width, height)))


def in_box(parts: EngineParts, frame: Frame, box: Box) -> View:
    return parts.outlined(Shot(frame, (View(box),))).views[0]


def confirmed(parts: EngineParts, frame: Frame, found: Detection) -> View:
    """A find to learn from. Only if its outline takes in the ground does a network redraw it."""
    view = view_of(frame, found)
    if _spills(frame, view) and (mask := in_box(parts, frame, found.box).mask) is not None:
        return View(frame.to_full_size(box_round(mask)), mask)
    return view


def _spills(frame: Frame, view: View) -> bool:
    if view.mask is None:
        return False
    window = Window.round(frame.to_pixels(view.box), 1.3).within(*view.mask.shape[::-1])
    cut = np.s_[window.y0 : window.y1, window.x0 : window.x1]
    colours = resize(frame.pixels[cut], _BAND_GRID, _BAND_GRID)
    mask = resize_mask(view.mask[cut], _BAND_GRID, _BAND_GRID).astype(np.uint8)
    reach = np.ones((2 * _BAND + 1,) * 2, np.uint8)
    inner, outer = colours[mask > cv2.erode(mask, reach)], colours[cv2.dilate(mask, reach) > mask]
    if not (len(inner) and len(outer)):
        return False
    return bool(colour_signature(inner) @ colour_signature(outer) > _NO_EDGE)


def pointed_at(
    parts: EngineParts, frame: Frame, hint: Hint, merit: Callable[[Box], float] | None = None
) -> View:
    """The hinted thing. One click on a tiny thing seems to be on the ground, or on what it lies on.

    Args:
        merit: how well a region fits what is meant, which decides between a thing and a tiny one
            on it. Without it the larger is meant.
    """
    try:
        wide = parts.segmenter(Footage.of(frame), SILENT).outline(hint)
    except LessonError:
        if close := _close_up(parts, frame, hint):
            return close
        raise
    if merit and (close := _close_up(parts, frame, hint)) and close.box.area < wide.box.area / 2:
        return max(wide, close, key=lambda view: merit(view.box))
    return wide


def _close_up(parts: EngineParts, frame: Frame, hint: Hint) -> View | None:
    """A tiny thing under a single click, in a picture large enough to hide one."""
    height, width = frame.pixels.shape[:2]
    side = max(max(width, height) // _CLOSER, _CLOSEST)
    if hint.box or len(hint.points + hint.not_points) > 1 or 3 * side > max(width, height):
        return None
    x, y = frame.to_pixels(Box(*hint.points[0], *hint.points[0])).centre
    left, top = int(x) - side // 2, int(y) - side // 2
    window = Window(left, top, left + side, top + side).within(width, height)
    cut = np.s_[window.y0 : window.y1, window.x0 : window.x1]
    with suppress(LessonError):
        part = Footage.of(Frame.of(frame.pixels[cut].copy()))
        view = parts.segmenter(part, SILENT).outline(Hint(points=((x - window.x0, y - window.y0),)))
        if view.mask is not None and max(view.box.width, view.box.height) < _TINY * side:
            mask = np.zeros((height, width), bool)
            mask[cut] = view.mask
            return View(frame.to_full_size(box_round(mask)), mask)
    return None


def only_about(frame: Frame, views: Sequence[View]) -> Shot:
    """Nobody has looked at the rest of the picture, where there may be a copy that went unfound.

    It is ignored under each name, since any of the objects may be forgotten before the others.
    """
    names, whole = dict.fromkeys(view.name for view in views), Box(0, 0, *frame.size)
    return Shot(frame, (*views, *(View(whole, role=Role.IGNORE, name=name) for name in names)))


def side_to_keep(frame: Frame, views: Iterable[View]) -> int:
    """How large to store a picture, so that the smallest of these regions can still be made out."""
    smallest = min(math.sqrt(frame.to_pixels(view.box).area) for view in views)
    return max(LONGEST_SIDE, round(max(frame.pixels.shape) * _KEPT_SIDE / max(smallest, 1)))
