"""The frames that a lesson is made from."""

from __future__ import annotations

from dataclasses import dataclass

from showtell.core.evidence import View
from showtell.core.frame import Frame

NEIGHBOURS = 4
"""Frames kept on each side of a sampled one: the 2012 method tracks over up to four."""


@dataclass(frozen=True, eq=False)
class Moment:
    """A sampled frame with small copies of the frames next to it, both in order of time.

    A photo has no neighbours, and a clip's ends have fewer than `NEIGHBOURS`.

    Attributes:
        cut_out: the opaque part of a photo on a transparent ground.
    """

    frame: Frame
    preceding: tuple[Frame, ...] = ()
    following: tuple[Frame, ...] = ()
    cut_out: View | None = None


@dataclass(frozen=True, eq=False)
class Footage:
    """Moments spread evenly over a clip, or one for each photo.

    Attributes:
        source: its path or address, never with a password.
        moments: at least one. The first is the clip's first frame, or the first photo.
        is_clip: whether the frames follow each other in time.
        frames_seen: how many frames or photos the source held.
    """

    source: str
    moments: tuple[Moment, ...]
    is_clip: bool
    frames_seen: int

    @classmethod
    def of(cls, frame: Frame) -> Footage:
        return cls(frame.source or "the picture", (Moment(frame),), False, 1)
