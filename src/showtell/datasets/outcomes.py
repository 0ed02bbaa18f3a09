"""What importing, exporting and labelling report."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from showtell.finding.result import Result
from showtell.teaching.outcomes import Contradiction

DEFAULT_INTERVAL = 0.5
"""Seconds between the frames of a data set: closer ones cost time and teach little more."""


@dataclass(frozen=True)
class Imported:
    """What an import added.

    Attributes:
        lessons: their ids: one, or each of another memory's, or none if nothing was new.
        pictures: how many gave a new view.
        views: how many were added, for each name as it is stored.
        known: how many views were left out because the memory had them already.
        refused: why each object of a photo collection that could not be learned was left out.
    """

    lessons: list[int]
    pictures: int
    views: dict[str, int]
    known: int
    refused: list[str]


@dataclass(frozen=True)
class Mended:
    """What was learned from a mended export.

    Attributes:
        lesson: the one correction that holds it all; None if nothing was new.
        pictures: how many of the export's came back.
        deleted, added, renamed, moved: how many labels were, not counting the `known`.
        known: how many changes the memory had already.
        new: the names that it did not know.
        contradicts: the lessons that show the very thing of a deleted label.
        kept: how many untouched labels were saved as yeses, since the changes would have lost them.
    """

    lesson: int | None
    pictures: int
    deleted: int
    added: int
    renamed: int
    moved: int
    known: int
    new: list[str]
    contradicts: tuple[Contradiction, ...]
    kept: int = 0


@dataclass(frozen=True)
class Exported:
    """A memory's views, written as a data set.

    Attributes:
        pictures: how many it holds.
        views: how many show each object, in the order of the data set's classes.
    """

    folder: Path
    pictures: int
    views: dict[str, int]


@dataclass(frozen=True)
class LabelledFrame:
    """One picture of a data set.

    Attributes:
        result: where it came from, and its labels as detections.
        doubts: what a person should check in it.
    """

    file: Path
    result: Result
    doubts: list[str]


@dataclass(frozen=True)
class Labelled:
    """Footage, written as a data set.

    Attributes:
        names: its classes, in order.
        frames_seen: how many frames and pictures the sources held.
        review: a CSV file of the doubts.
        unreadable: a result with an `error` for each file that could not be read.
    """

    folder: Path
    names: list[str]
    frames: list[LabelledFrame]
    frames_seen: int
    review: Path
    unreadable: list[Result]
