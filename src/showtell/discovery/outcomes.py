"""What discovery reports."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Thing:
    """An object that discovery saw.

    Attributes:
        new: whether the memory did not know it before.
        views: how many the memory has of it now.
        frames: in how many of the searched frames it was found.
    """

    name: str
    new: bool
    views: int
    frames: int


@dataclass(frozen=True)
class Discovered:
    """What a source held.

    Attributes:
        source: its path or address, never with a password.
        things: the new ones first; none if nothing stood out.
        frames: how many were searched.
        unreadable: why each file that could not be read was left out.
        sheet: a picture of the things; None if there are none, or it could not be written.
    """

    source: str
    things: list[Thing]
    frames: int
    unreadable: list[str]
    sheet: Path | None
