"""What every segmenter says the same way: the kind of a lesson, and why footage holds none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from showtell.core.arrays import Array
from showtell.core.errors import LessonError
from showtell.core.footage import Footage
from showtell.vision.interest import brisk
from showtell.vision.resize import shrink

MOVING_CAMERA = 0.012  # diagonals a second: a camera on a stand or resting in a hand is slower
WAVE_OVER_CAMERA = 3.0  # parallax is about as fast as the camera; a waved thing is much faster


def clip_kind(speeds: Iterable[Array], cameras: Sequence[float]) -> str:
    """``wave`` or ``orbit``.

    Args:
        speeds: for each moment, a map of how fast things move apart from the camera.
        cameras: for each moment, the camera's own speed.
    """
    camera = float(np.median(cameras))
    fastest = np.median([brisk(speed) for speed in speeds])
    return "orbit" if camera > max(MOVING_CAMERA, fastest / WAVE_OVER_CAMERA) else "wave"


BLANK_RANGE = 12  # grey levels from darkest to brightest, once noise is averaged away
BLANK_SIDE = 64


def refuse_blank(footage: Footage) -> None:
    """Raise if no frame shows anything at all."""
    for moment in footage.moments:
        small = shrink(moment.frame, BLANK_SIDE).pixels
        if (
            max(int(channel.max()) - int(channel.min()) for channel in cv2.split(small))
            > BLANK_RANGE
        ):
            return
    raise LessonError(
        f"{footage.source} is blank. Check that the lens is uncovered and that there is light."
    )


def nothing_moved(footage: Footage) -> LessonError:
    return LessonError(
        f"Nothing moved in {footage.source}. Film it again, turning the thing in front of the "
        "camera or walking round it, or say where it is with a box or a point."
    )


def only_a_person(footage: Footage) -> LessonError:
    return LessonError(
        f"Only a hand or a person stands out in {footage.source}. Hold the thing by its edge, so "
        "that most of it shows, or say where it is with a box or a point."
    )


def nothing_stands_out(footage: Footage) -> LessonError:
    return LessonError(
        f"No one thing stands out in {footage.source}. Show it larger, whole and near the middle, "
        "or say where it is with a box."
    )


def nothing_there(point: tuple[float, float]) -> LessonError:
    return LessonError(
        f"There is no thing at {point[0]:.0f},{point[1]:.0f}, only a wall, a table or the like. "
        "Point at the thing itself, or give a box round it."
    )
