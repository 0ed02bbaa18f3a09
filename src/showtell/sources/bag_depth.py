"""Finding the depth that belongs to a bag's camera, and pairing it with the pictures by time."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.sources.depth_maps import IntrinsicsLike, with_depth
from showtell.sources.kinds import Bag
from showtell.sources.ros_images import (
    PAIRED_WITHIN,
    is_depth,
    ros_depth,
    ros_intrinsics,
    ros_pixels,
    ros_time,
)

log = logging.getLogger(__name__)

_LAG = 1.0
"""Seconds by which a depth message may be recorded before or after its picture."""


class DepthTopic(NamedTuple):
    name: str
    intrinsics: IntrinsicsLike


def depth_topic(bag: Bag, camera: str, firsts: Mapping[str, Any]) -> DepthTopic | None:
    """The one that was asked for, else one that is registered to the camera, if there is one.

    Args:
        firsts: the first message on each topic of pictures or of CameraInfo.
    """
    is_asked = bag.depth is not None or bag.intrinsics is not None
    depths = [name for name, message in firsts.items() if is_depth(message)]
    if camera not in firsts or camera in depths or not (depths or is_asked):
        return None
    try:
        return _fitting(bag, camera, depths, firsts)
    except InputError as error:
        if is_asked:
            raise
        log.warning("%s gives no positions. %s", bag, error)
        return None


def _fitting(bag: Bag, camera: str, depths: list[str], firsts: Mapping[str, Any]) -> DepthTopic:
    frame, frame_id = Frame.of(ros_pixels(firsts[camera])), firsts[camera].header.frame_id
    listed = f"Its depth topics are: {', '.join(depths) or 'none'}."
    if bag.depth is None:
        names = [name for name in depths if firsts[name].header.frame_id == frame_id]
        if not names:
            raise InputError(
                f"No depth is in the frame of {camera}. Record depth that is registered (aligned) "
                f"to it, or name a topic that is with --depth. {listed}"
            )
    elif not (names := [name for name in firsts if name.lstrip("/") == bag.depth.lstrip("/")]):
        raise InputError(f"The bag {bag} has no depth on {bag.depth}. {listed}")
    given = bag.intrinsics
    intrinsics = _intrinsics(camera, frame.size, firsts) if given is None else given

    def fitted(name: str) -> DepthTopic:
        with_depth(frame, ros_depth(firsts[name]), intrinsics)
        return DepthTopic(name, intrinsics)

    names.sort(key=lambda name: -_kinship(name, camera))
    for name in names[:-1]:
        with suppress(InputError):
            return fitted(name)
    return fitted(names[-1])


def _intrinsics(camera: str, size: tuple[int, int], firsts: Mapping[str, Any]) -> IntrinsicsLike:
    frames = firsts[camera].header.frame_id, ""
    infos = [
        name
        for name, message in firsts.items()
        if hasattr(message, "distortion_model")
        and message.header.frame_id in frames
        and (message.width, message.height) == size
    ]
    if not infos:
        raise InputError(f"No CameraInfo has the frame and size of {camera}. Give --intrinsics.")
    return ros_intrinsics(firsts[max(infos, key=lambda name: _kinship(name, camera))], camera)


def _kinship(topic: str, other: str) -> int:
    """How many namespaces two topics share."""
    pairs = zip(topic.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


class DepthPairer:
    """Reads a little ahead of the pictures, since each topic is recorded with its own delay.

    Args:
        messages: the depth topic's, each after the seconds at which it was recorded.
    """

    def __init__(self, messages: Iterator[tuple[float, Any]], intrinsics: IntrinsicsLike) -> None:
        self._messages, self._intrinsics = messages, intrinsics
        self._near: deque[tuple[float, Any]] = deque()

    def add_to(self, frame: Frame, picture: Any, recorded: float) -> Frame:
        """With no sound depth of that moment, all of the frame's depth is unknown."""
        while not self._near or self._near[-1][0] < recorded + _LAG:
            if (following := next(self._messages, None)) is None:
                break
            self._near.append(following)
            while self._near and self._near[0][0] < recorded - _LAG:
                self._near.popleft()

        def gap(depth: tuple[float, Any]) -> tuple[float, float]:
            """By their stamps, or where a driver sets none, by when they were recorded."""
            lag, stamps = abs(depth[0] - recorded), (ros_time(depth[1]), ros_time(picture))
            return abs(stamps[0] - stamps[1]) if all(stamps) else lag, lag

        nearest = min(self._near, key=gap, default=None)
        if nearest and gap(nearest)[0] <= PAIRED_WITHIN:
            with suppress(InputError):
                return with_depth(frame, ros_depth(nearest[1]), self._intrinsics)
        return with_depth(frame, np.zeros(frame.size[::-1], np.uint16), self._intrinsics)
