"""An engine's part in a lesson: cutting the thing that is shown out of the footage."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, TypeAlias

from showtell.core.box import Box
from showtell.core.evidence import Shot, View

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Hint:
    """Which thing is meant in one moment of the footage: a box round it, points on it, or both."""

    box: Box | None = None
    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    moment: int = 0


class Segmenter(Protocol):
    """One engine's reading of some footage, kept so that picking again is quick."""

    def outline(self, hint: Hint) -> View:
        """The thing in the hinted moment alone. With none there, a `LessonError`."""

    def pick(self, hint: Hint | None) -> tuple[str, tuple[Shot, ...]]:
        """The kind of lesson, and the shots that show the thing. With none, a `LessonError`."""
