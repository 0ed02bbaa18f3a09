"""What saving a lesson or a correction reports, and what a review does."""

from dataclasses import dataclass
from pathlib import Path

from showtell.core.box import Box

DEFAULT_QUESTIONS = 5
"""About each object. Further answers teach much less."""
DEFAULT_PICTURES = 500
"""That a review searches: a few minutes' work."""
DEFAULT_SECONDS = 20.0
"""For which a review watches a camera or stream."""


@dataclass(frozen=True)
class Taught:
    """A saved lesson about one object.

    Attributes:
        lesson: its id, by which it can be forgotten.
        kind: ``wave``, ``orbit`` or ``photos``.
        views: how many it added.
        total_views: how many the object has now.
        resembles: other known objects that it was taken for, likeliest first.
        sheet: a picture of what was cut out; None only if that file could not be written.
    """

    name: str
    lesson: int
    kind: str
    views: int
    total_views: int
    resembles: list[str]
    sheet: Path | None


@dataclass(frozen=True)
class Corrected:
    """A saved correction.

    Attributes:
        lesson: its id, by which it can be undone.
        box: the region that it is about.
        is_: the name that the region has, if that was said.
        is_not: the name that it has not, if that was said.
        new: whether `is_` was unknown until now.
        sheet: a picture of what was cut out; None for an answer, or if it could not be written.
    """

    lesson: int
    box: Box
    is_: str | None
    is_not: str | None
    new: bool
    sheet: Path | None = None


@dataclass(frozen=True)
class Recount:
    """In how many of a review's `pictures` an object was found before the answers, and after."""

    name: str
    before: int
    after: int
    pictures: int
