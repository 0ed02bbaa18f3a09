"""What a memory keeps: frames, and which parts of them show which object."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from showtell.core.box import Box
from showtell.core.frame import Frame

if TYPE_CHECKING:
    from showtell.core.arrays import Mask


class Role(StrEnum):
    """What a view says of its region."""

    IS = "is"
    IS_NOT = "is not"
    IGNORE = "ignore"
    """Neither the object nor background, as COCO's ``iscrowd``."""


class Authority(StrEnum):
    """Whose word a view is. A later one here outweighs an earlier."""

    DISCOVERED = "discovered"
    TAUGHT = "taught"
    ANSWERED = "answered"


@dataclass(frozen=True, eq=False)
class View:
    """One region of one frame.

    Attributes:
        box: in the full-size picture.
        mask: as large as the frame's `pixels`; None when only a box was given.
        name: the object's name; empty until the lesson is saved.
    """

    box: Box
    mask: Mask | None = field(default=None, repr=False)
    role: Role = Role.IS
    name: str = ""


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame with all its views. Background is what none of them covers.

    Attributes:
        following: small copies of the next frames of the clip; none for a photo.
    """

    frame: Frame
    views: tuple[View, ...]
    following: tuple[Frame, ...] = ()
