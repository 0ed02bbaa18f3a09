"""What an evaluation returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from showtell.core.frame import Unreadable
from showtell.evaluation.mistakes import Cause


@dataclass(frozen=True)
class Counts:
    """Hits, false finds and misses. The ratios are None when there was nothing to find.

    Example:
        >>> counts = Counts(hits=3, false=1, misses=3)
        >>> counts.precision, counts.recall, counts.f1
        (0.75, 0.5, 0.6)
    """

    hits: int = 0
    false: int = 0
    misses: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.hits + other.hits, self.false + other.false, self.misses + other.misses)

    @property
    def true(self) -> int:
        """How many there were to find."""
        return self.hits + self.misses

    @property
    def precision(self) -> float | None:
        return self.hits / max(1, self.hits + self.false) if self.true else None

    @property
    def recall(self) -> float | None:
        return self.hits / self.true if self.true else None

    @property
    def f1(self) -> float | None:
        return 2 * self.hits / (self.hits + self.false + self.true) if self.true else None


class CurvePoint(NamedTuple):
    """The figures that another threshold would have given."""

    threshold: float
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    """How a memory did on labelled pictures.

    Attributes:
        truth: the label file.
        pictures: how many were scored. The `unreadable` ones are in no figure.
        seconds: the engine's time on them, without loading it or decoding them.
        objects: the boxes of each name that was true or was said, sorted by name.
        names: as `total`, but asking only whether each name is in each picture.
        top1: of the pictures with a true box, the share whose best find names something in it.
        confusion: how often each (true name, name said) met. None is for no box.
        causes: how many mistakes there were of each kind.
        curve: from the highest threshold to the lowest.
        ap, ap50: COCO's average precision of boxes, over IoUs from 0.5 to 0.95 and at 0.5. None
            with given boxes, or with nothing to find.
    """

    truth: str
    engine: str
    threshold: float
    given_boxes: bool
    pictures: int
    seconds: float
    objects: dict[str, Counts]
    names: Counts
    top1: float | None
    confusion: dict[tuple[str | None, str | None], int] = field(repr=False)
    causes: dict[Cause, int]
    curve: list[CurvePoint] = field(repr=False)
    unreadable: list[Unreadable]
    ap: float | None = None
    ap50: float | None = None

    @property
    def total(self) -> Counts:
        return sum(self.objects.values(), Counts())

    @property
    def accuracy(self) -> float | None:
        """The share of given boxes that got the right name; None if boxes were not given."""
        return self.total.recall if self.given_boxes else None

    @property
    def false_per_picture(self) -> float | None:
        return self.total.false / self.pictures if self.pictures else None

    @property
    def seconds_per_picture(self) -> float | None:
        return self.seconds / self.pictures if self.pictures else None
