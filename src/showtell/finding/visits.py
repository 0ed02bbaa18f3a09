"""What a `Presence` remembers of one stay, for its row, its picture and the answers about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from showtell.core.arrays import Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.events import Status
from showtell.core.frame import Frame
from showtell.drawing.boxes import draw
from showtell.store.history.answers import box_at
from showtell.store.history.pictures import restored, scene_of, stay_picture
from showtell.store.history.rows import Route, StayPicture
from showtell.store.history.timeline import Instant

_RESTING = 0.7
"""The IoU with its first box over which a thing has not been picked up yet."""
_UNMOVED = 0.85
_REACH = 4
"""Times its box: beyond that, a thing in the next frame has jumped and not been followed."""
_MOST_TURNS = 24
"""Points of a route. A long one keeps those that a straight line would miss by most."""
_PICTURE_SECONDS = 1.0
"""How old the picture of a thing that lies still may be. A copy of each frame would cost much."""


class SeenFrame:
    """A frame in which things were really there. Most are replaced before they are encoded."""

    def __init__(self, frame: Frame, time: float) -> None:
        # The caller may draw on it, or fill it with the next.
        self.frame, self.time = Frame(frame.pixels.copy(), frame.size), time

    @cached_property
    def scene(self) -> tuple[tuple[int, int], bytes]:
        return scene_of(self.frame)


class Portrait:
    """One thing in a frame, which is let go of once the picture is made."""

    def __init__(self, seen: SeenFrame, found: Detection) -> None:
        self.box, self.time, self.size = found.box, seen.time, seen.frame.size
        self._content: StayPicture | tuple[SeenFrame, Detection] = seen, found

    def shows(self, found: Detection, time: float) -> bool:
        return 0 <= time - self.time < _PICTURE_SECONDS and self.box.iou(found.box) > _UNMOVED

    def picture(self) -> StayPicture:
        if not isinstance(content := self._content, StayPicture):
            seen, found = content
            content = self._content = stay_picture(seen.frame, seen.scene, found)
        return content


class Glimpse(NamedTuple):
    """A frame in which the thing was really there, at the date `at` and the instant `when`."""

    found: Detection
    frame: int
    time: float
    at: datetime
    when: Instant
    portrait: Portrait | None = None


@dataclass(eq=False)
class Visit:
    """`resting` is the last sighting in the place of the first, and `last` the last anywhere.

    Attributes:
        in_zones: the last in each zone, of whichever copy.
        answers: the ids of the views that are about it, of those up to the id `compared`.
        token: stands for it in the history's notes.
    """

    name: str
    first: Glimpse
    resting: Glimpse
    last: Glimpse
    status: Status = "in view"
    in_zones: dict[str, Glimpse] = field(default_factory=dict)
    answers: frozenset[int] = frozenset()
    compared: int = 0
    is_denied: bool = False
    is_over: bool = False
    token: object = field(default_factory=object)
    _turns: list[tuple[float, Box]] = field(default_factory=list)
    _jumped_at: float | None = None

    @classmethod
    def begun_by(cls, sighting: Glimpse, moved: Visit | None = None) -> Visit:
        """It inherits the route of the visit that its move ended, if that leads here."""
        turns = list(moved.route) if moved and moved._jumped_at is None else []
        first = sighting._replace(portrait=None)
        return cls(sighting.found.name, first, sighting, sighting, _turns=turns)

    @property
    def route(self) -> Route:
        """Empty if it has lain still."""
        if self.is_over or not self._turns:
            return self._turns
        return [*self._turns, (self.last.time, self.last.found.box)]

    def see(self, sighting: Glimpse) -> None:
        box, last = sighting.found.box, self.last
        turns = self._turns or [(self.first.time, self.first.found.box)]
        if box.iou(turns[-1][1]) < _UNMOVED:
            turns = [*turns, (last.time, last.found.box), (sighting.time, box)]
            while len(turns) > _MOST_TURNS:
                del turns[max(range(1, len(turns) - 1), key=lambda n: _fit(*turns[n - 1 : n + 2]))]
            self._turns = turns
        if self._jumped_at is None and not box.intersection(last.found.box.grown(_REACH)).area:
            self._jumped_at = sighting.time
        self.last = sighting
        if box.iou(self.first.found.box) > _RESTING:
            self.resting, self._jumped_at = sighting, None

    def end(self, status: Status) -> None:
        """A stay that ends with a move was last seen before it was picked up."""
        route = list(self.route)
        if status == "moved" and self._jumped_at is not None:  # That may have been another thing.
            route = [turn for turn in route if turn[0] < self._jumped_at]
        self._turns, self.status, self.is_over = route, status, True
        self.last = self.resting = self.resting if status == "moved" else self.last
        if self.last.portrait:
            self.last.portrait.picture()


def boxed(picture: StayPicture, found: Detection) -> Pixels:
    """The whole frame, small, with the thing marked in it."""
    frame, found = restored(picture._replace(close_up=None, mask=None), found)
    return draw(frame, [found])


def _fit(before: tuple[float, Box], turn: tuple[float, Box], after: tuple[float, Box]) -> float:
    return turn[1].iou(box_at((before, after), turn[0]))
