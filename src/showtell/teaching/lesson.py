"""A lesson that is not saved yet."""

from __future__ import annotations

from dataclasses import dataclass, field

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Shot
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.engines.segmenter import Hint, Segmenter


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

    def repick(
        self,
        *,
        box: tuple[float, float, float, float] | None = None,
        point: tuple[float, float] | None = None,
        frame: int = 0,
    ) -> Lesson:
        """A lesson of the thing in that box, or at that point, of ``self.frames[frame]``."""
        hint = checked_hint(self.footage, box, point, frame)
        return Lesson(*self.segmenter.pick(hint), self.footage, self.segmenter)


def refuse_both(box: object, point: object) -> None:
    if box is not None and point is not None:
        raise InputError("Give a box or a point, not both.")


def checked_hint(
    footage: Footage,
    box: tuple[float, float, float, float] | None,
    point: tuple[float, float] | None,
    moment: int = 0,
) -> Hint | None:
    """A user's box or point as a hint, refused unless it lies in the picture."""
    refuse_both(box, point)
    if not 0 <= moment < len(footage.moments):
        raise InputError(f"The lesson has frames 0 to {len(footage.moments) - 1}, not {moment}.")
    width, height = footage.moments[moment].frame.size
    if point is not None:
        if not (0 <= point[0] < width and 0 <= point[1] < height):
            raise InputError(
                f"The point {point[0]:g},{point[1]:g} is outside the {width}x{height} picture."
            )
        return Hint(point=point, moment=moment)
    if box is not None:
        inside = Box(*box).clipped(width, height)
        if not (inside.width >= 2 and inside.height >= 2):
            corners = ",".join(f"{edge:g}" for edge in box)
            raise InputError(
                f"The box {corners} holds nothing of the {width}x{height} picture. "
                "Give it as x0,y0,x1,y1: left, top, right, bottom."
            )
        return Hint(box=inside, moment=moment)
    return None
