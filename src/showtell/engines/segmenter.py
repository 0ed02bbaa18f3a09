"""An engine's part in a lesson: cutting the thing that is shown out of the footage."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from showtell.core.box import Box
from showtell.core.evidence import Shot


@dataclass(frozen=True)
class Hint:
    """Which thing is meant: a box round it or a point on it, in one moment of the footage."""

    box: Box | None = None
    point: tuple[float, float] | None = None
    moment: int = 0


class Segmenter(Protocol):
    """One lesson method's reading of some footage, kept so that picking again is quick."""

    def pick(self, hint: Hint | None) -> tuple[str, tuple[Shot, ...]]:
        """The kind of lesson, and the shots that show the thing. With none, a `LessonError`."""
