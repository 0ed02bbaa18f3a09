"""The watched cameras' pictures as JPEG, made only when someone asks, and once for all who do."""

from __future__ import annotations

import secrets
import weakref
from typing import NamedTuple

import showtell
from showtell.web import pictures

SMALL_SIDE = 640


class StampedPicture(NamedTuple):
    """`stamp` is new whenever `picture`, a data URL, is."""

    picture: str
    stamp: str


class Snapshots:
    """Each camera's last, in both sizes. Its frame is let go of as usual."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, bool], tuple[weakref.ref[showtell.Frame], StampedPicture]] = {}

    def of(self, camera: str, frame: showtell.Frame, *, is_full: bool) -> StampedPicture:
        last = self._last.get((camera, is_full))
        if last and last[0]() is frame:
            return last[1]
        picture = pictures.still(frame, max(frame.size) if is_full else SMALL_SIDE)
        snapshot = StampedPicture(picture, secrets.token_hex(4))
        self._last[camera, is_full] = weakref.ref(frame), snapshot
        return snapshot
