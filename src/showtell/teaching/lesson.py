"""A lesson that is not saved yet, and the hints that say which thing is meant."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.evidence import Shot, View
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.engines.segmenter import Hint, Segmenter

BoxLike: TypeAlias = Sequence[float]
PointsLike: TypeAlias = Sequence[float] | Sequence[Sequence[float]]
"""``x, y``, or several of those."""

MOST_POINTS = 64


@dataclass(frozen=True, eq=False)
class Lesson:
    """The views cut out of some footage. Look at it, pick again, then save it under a name.

    Attributes:
        kind: ``wave``, ``orbit`` or ``photos``.
        shots: the frames in which the thing was seen, each with its view.
    """

    kind: str
    shots: tuple[Shot, ...] = field(repr=False)
    footage: Footage = field(repr=False)
    segmenter: Segmenter = field(repr=False)

    @property
    def source(self) -> str:
        return self.footage.source

    @property
    def frames(self) -> list[Frame]:
        """Every sampled frame, with or without a view."""
        return [moment.frame for moment in self.footage.moments]

    def outline(
        self,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
        frame: int = 0,
    ) -> Detection:
        """What `repick` would start from in that frame, as a nameless detection. It is quick."""
        hint = placed(read_hint(box, point, not_point, frame), self.footage)
        return as_detection(self.frames[frame], self.segmenter.outline(hint))

    def repick(
        self,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
        frame: int = 0,
    ) -> Lesson:
        """A lesson of the thing in that box, or at those points, of ``self.frames[frame]``."""
        return cut_out(self.footage, self.segmenter, read_hint(box, point, not_point, frame))


def cut_out(footage: Footage, segmenter: Segmenter, hint: Hint | None) -> Lesson:
    """Without a hint, a photo on a transparent ground is its own answer."""
    if hint:
        return Lesson(*segmenter.pick(placed(hint, footage)), footage, segmenter)
    given = {one.frame: Shot(one.frame, (one.cut_out,)) for one in footage.moments if one.cut_out}
    kind, shots = ("photos", ()) if len(given) == len(footage.moments) else segmenter.pick(None)
    chosen = {shot.frame: shot for shot in shots} | given
    in_order = (chosen[one.frame] for one in footage.moments if one.frame in chosen)
    return Lesson(kind, tuple(in_order), footage, segmenter)


def as_detection(frame: Frame, view: View) -> Detection:
    if view.mask is None:
        return Detection("", 1.0, view.box)
    x0, y0, x1, y1 = map(round, frame.to_pixels(view.box))
    return Detection("", 1.0, view.box, view.mask[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)])


def read_hint(
    box: BoxLike | None, point: PointsLike | None, not_point: PointsLike | None, moment: int = 0
) -> Hint | None:
    """A user's box and points, in lists, tuples or arrays. None if there are none."""
    on, off = (
        tuple(
            (x, y) for x, y in _rows(points, 2, "A point is x, y, and several are a list of those")
        )
        for points in (point, not_point)
    )
    boxes = _rows(box, 4, "A box is x0, y0, x1, y1")
    if boxes[1:]:
        raise InputError(f"Give one box, not {len(boxes)}.")
    if len(on + off) > MOST_POINTS:
        raise InputError(f"Give at most {MOST_POINTS} points, not {len(on + off)}.")
    if off and not (on or boxes):
        raise InputError("A point that takes away needs a point on the thing, or a box round it.")
    return Hint(Box(*boxes[0]) if boxes else None, on, off, moment) if on or boxes else None


def placed(hint: Hint | None, footage: Footage) -> Hint:
    """The hint with its box cut to the picture. Refused unless it lies in that."""
    if hint is None:
        raise InputError("Say where: give a box round the thing meant, or a point on it.")
    if not 0 <= hint.moment < len(footage.moments):
        last = len(footage.moments) - 1
        raise InputError(f"The lesson has frames 0 to {last}, not {hint.moment}.")
    width, height = footage.moments[hint.moment].frame.size
    for x, y in hint.points + hint.not_points:
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"The point {x:g},{y:g} is outside the {width}x{height} picture.")
    if hint.box is None:
        return hint
    inside = hint.box.clipped(width, height)
    if not (inside.width >= 2 and inside.height >= 2):
        corners = ",".join(f"{edge:g}" for edge in hint.box)
        raise InputError(
            f"The box {corners} holds nothing of the {width}x{height} picture. "
            "Give it as x0,y0,x1,y1: left, top, right, bottom."
        )
    return replace(hint, box=inside)


def _rows(given: object, length: int, form: str) -> list[list[float]]:
    import numpy as np

    with suppress(TypeError, ValueError):
        rows = np.asarray(() if given is None else given, float)
        if not rows.size or (
            rows.ndim in (1, 2) and rows.shape[-1] == length and np.isfinite(rows).all()
        ):
            return list(rows.reshape(-1, length).tolist())
    raise InputError(f"{form}, in numbers; not {reprlib.repr(given)}.")
