"""What saving a lesson or a correction reports, and what a review does."""

from dataclasses import dataclass
from pathlib import Path

from showtell.core.box import Box
from showtell.store.catalogue import LessonInfo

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
class Contradiction:
    """A lesson that taught as `name` the very thing which a correction says is not that.

    ``forget(name, lesson.id, view=view)`` mends it.

    Attributes:
        view: the id of the one view that shows the thing, if the lesson's others do not.
        is_all: whether nothing else shows the object, so that it would be forgotten too.
    """

    name: str
    lesson: LessonInfo
    view: int | None
    is_all: bool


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
        contradicts: the lessons that say otherwise, surest first. They were left as they are.
    """

    lesson: int
    box: Box
    is_: str | None
    is_not: str | None
    new: bool
    sheet: Path | None = None
    contradicts: tuple[Contradiction, ...] = ()


@dataclass(frozen=True)
class Recount:
    """In how many of a review's `pictures` an object was found before the answers, and after."""

    name: str
    before: int
    after: int
    pictures: int
