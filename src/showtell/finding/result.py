"""All that was found in one frame."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError, needs_extra
from showtell.core.frame import Frame

if TYPE_CHECKING:
    from supervision import Detections


DEFAULT_LINGER = 3.0
"""Seconds for which an object's place must be seen empty before it has left."""

_DISPLAYED_SIDE = 960
"""A notebook keeps each picture in its own file."""


@dataclass(frozen=True)
class Result:
    """All that was found in one picture or video frame, best first.

    Attributes:
        source: the picture's own path, or the video's or stream's, never with a password.
        frame: the decoded index, from 0.
        time: seconds since the first frame.
        picture: what was searched; None when it could not be read.
        error: why it could not be read.
        near_misses: up to two weak guesses at objects that were not found, each with a `shortfall`.
        unplaced: in footage, the names that the engine last found and tracking has since lost.
        sweeping: things may be there that have not been looked for yet.
        origin: tells live sources apart that are shown alike, without holding their secrets.
        ignored: in footage, the areas in which nothing is found.
    """

    source: str
    frame: int
    time: float
    detections: list[Detection]
    picture: Frame | None = field(default=None, repr=False, compare=False)
    error: str | None = None
    near_misses: list[Detection] = field(default_factory=list, repr=False, compare=False)
    unplaced: list[str] = field(default_factory=list, repr=False, compare=False)
    sweeping: bool = field(default=False, repr=False, compare=False)
    origin: str = field(default="", repr=False, compare=False)
    ignored: Sequence[Box] = field(default=(), repr=False, compare=False)

    def to_supervision(self, names: Iterable[str] | None = None) -> Detections:
        """As ``supervision.Detections``, with masks and track numbers where there are any.

        Args:
            names: ``class_id`` is the place in this list; else a number made from the name alone.
        """
        import numpy as np

        with needs_extra("supervision", "to_supervision()"):
            from supervision import Detections

        found, names = self.detections, None if names is None else list(names)
        masks = None
        if self.picture and any(one.mask is not None for one in found):
            masks = np.array([one.mask_in(self.picture.size) for one in found])
        tracks = [one.track for one in found]
        return Detections(
            xyxy=np.array([one.box for one in found], np.float32).reshape(-1, 4),
            mask=masks,
            confidence=np.array([one.score for one in found], np.float32),
            class_id=np.array([_class_of(one.name, names) for one in found], int),
            tracker_id=None if None in tracks else np.array(tracks, int),
            data={"class_name": np.array([one.name for one in found], str)},
        )

    def _repr_jpeg_(self) -> bytes | None:
        """What Jupyter shows: the picture with its boxes."""
        from showtell.drawing.boxes import draw, jpeg_of
        from showtell.vision.resize import shrink

        if self.picture is None:
            return None
        return jpeg_of(draw(shrink(self.picture, _DISPLAYED_SIDE), self.detections))


def _class_of(name: str, names: Sequence[str] | None) -> int:
    if names is None:
        return zlib.crc32(name.encode()) >> 1  # Fits a signed 32-bit integer.
    if name not in names:
        raise InputError(f'"{name}" was found, but is not among the names given.')
    return names.index(name)
