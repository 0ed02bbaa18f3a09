"""Finding the depth that belongs to a bag's camera, and reading it in step with the pictures."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from showtell.core.errors import InputError
from showtell.core.frame import DepthMap, Frame
from showtell.sources import realsense
from showtell.sources.bag_reader import TRANSFORM_TYPES, BagReader, Recorded
from showtell.sources.depth_pairing import DepthPairer
from showtell.sources.kinds import Bag
from showtell.sources.ros_images import is_depth, ros_depth, ros_frame, ros_lens, ros_pixels

log = logging.getLogger(__name__)


def bag_depth(
    bag: Bag, reader: BagReader, camera: str, firsts: Mapping[str, Any]
) -> BagDepth | None:
    """That which was asked for, else the first that can be laid over the camera's pictures.

    Args:
        firsts: the first message on each topic of pictures or of CameraInfo.
    """
    depths = [name for name, message in firsts.items() if is_depth(message)]
    if camera not in firsts or camera in depths or not (depths or asks_for_depth(bag)):
        return None
    try:
        return _fitting(bag, reader, camera, depths, firsts)
    except InputError as error:
        if asks_for_depth(bag):
            raise
        log.warning("%s gives no positions. %s", bag, error)
        return None


def asks_for_depth(bag: Bag) -> bool:
    return any(given is not None for given in (bag.depth, bag.intrinsics, bag.depth_unit))


def _fitting(
    bag: Bag, reader: BagReader, camera: str, depths: list[str], firsts: Mapping[str, Any]
) -> BagDepth:
    names = depths
    if bag.depth is not None:
        names = [name for name in firsts if name.lstrip("/") == bag.depth.lstrip("/")]
    if not names:
        raise InputError(
            f"The bag {bag} has no depth{f' on {bag.depth}' if bag.depth else ''}. "
            f"Its depth topics are: {', '.join(depths) or 'none'}."
        )

    def remoteness(name: str) -> tuple[bool, int]:
        return ros_frame(firsts[name]) != ros_frame(firsts[camera]), -_kinship(name, camera)

    errors = []
    for name in sorted(names, key=remoteness):
        try:
            return BagDepth(bag, reader, camera, name, firsts)
        except InputError as error:
            errors.append(error)
    raise errors[0]


class BagDepth:
    """Reads a little ahead of the pictures, since each topic is recorded with its own delay.

    Raises:
        InputError: the first depth on `topic` cannot be laid over the camera's first picture.
    """

    def __init__(
        self, bag: Bag, reader: BagReader, camera: str, topic: str, firsts: Mapping[str, Any]
    ) -> None:
        self._bag, self._reader, self._camera, self._topic = bag, reader, camera, topic
        size = Frame.of(ros_pixels(firsts[camera])).size
        infos = _infos(camera, size, firsts)
        if not infos and bag.intrinsics is None:
            raise InputError(
                f"No CameraInfo has the frame and size of {camera}. Give --intrinsics."
            )
        self._info = max(infos, key=lambda name: _kinship(name, camera), default=None)
        self._depth_info = max(
            _infos(topic, ros_depth(firsts[topic]).shape[::-1], firsts),
            key=lambda name: (_kinship(name, topic), name == self._info),
            default=None,
        )
        self._units = [name for name in reader.topics() if realsense.is_unit_of(name, topic)]
        self._mounts = list(_mounts(reader))
        stated = next(reader.messages(self._units), None)
        self._first_unit = _unit_in(stated.message) if stated else None
        self._first_infos = [Recorded(name, 0, firsts[name]) for name in self._infos]

        self.rewind()
        self._take(Recorded(topic, 0, firsts[topic]))
        self._intrinsics = self._pairer.laid_over(firsts[camera], size, firsts[topic], 0).intrinsics

    def rewind(self) -> None:
        bag = self._bag
        self._pairer = DepthPairer(self._camera, self._topic, bag.intrinsics, bag.depth_unit)
        for mount in self._mounts:
            self._pairer.add_transform(*mount)
        self._coming: Iterator[Recorded] | None = None
        self._read_to, self._has_warned = -math.inf, False
        self._unit = self._first_unit
        for info in self._first_infos:  # They may be recorded long after the first picture.
            self._take(info)

    def add_to(self, frame: Frame, picture: Any, recorded: float) -> Frame:
        """With no sound depth of that moment, all of the frame's depth is unknown."""
        if self._coming is None:  # A reader of its own, since each has one place in the file.
            self._coming = self._reader.reopened().messages(
                [*self._infos, *self._units, self._topic]
            )
        while self._read_to < recorded + DepthPairer.LAG and (one := next(self._coming, None)):
            self._take(one)
            self._read_to = one.time
            self._pairer.forget(recorded)
        try:
            depth = self._pairer.depth_for(picture, frame.size, recorded)
        except InputError as error:
            depth = None
            if not self._has_warned:
                self._has_warned = True
                log.warning("Some pictures of %s get no positions. %s", self._bag, error)
        if depth is None:
            depth = DepthMap(np.full(frame.size[::-1], np.nan, np.float32), self._intrinsics)
        return replace(frame, depth=depth)

    @property
    def _infos(self) -> Collection[str]:
        return {name for name in (self._info, self._depth_info) if name}

    def _take(self, one: Recorded) -> None:
        if one.topic == self._topic:
            if not getattr(one.message, "depth_units", None):
                one.message.depth_units = self._unit
            self._pairer.add_depth(one.message, one.time)
        elif one.topic == self._info:
            self._pairer.add_info(one.message, one.time)
        elif one.topic == self._depth_info:
            self._pairer.add_depth_info(one.message, one.time)
        else:
            self._unit = _unit_in(one.message)


def _unit_in(option: Any) -> float | None:
    try:
        return float(option.data) or None
    except ValueError:
        return None


def _infos(topic: str, size: tuple[int, ...], firsts: Mapping[str, Any]) -> list[str]:
    """The topics of CameraInfo that fit its pictures."""
    return [
        name
        for name, message in firsts.items()
        if hasattr(message, "distortion_model")
        and ros_frame(message) in (ros_frame(firsts[topic]), "")
        and (lens := ros_lens(message, topic))
        and lens.size == size
    ]


def _mounts(reader: BagReader) -> Iterator[tuple[str, str, Any]]:
    """Parent, child and Transform, for all that is fixed."""
    topics = reader.topics(TRANSFORM_TYPES)
    fixed = [name for name in topics if name.endswith("tf_static") or realsense.mount_frames(name)]
    for topic, _, message in reader.messages(fixed):
        if frames := realsense.mount_frames(topic):
            yield *frames, message
        else:
            for one in getattr(message, "transforms", ()):
                yield one.header.frame_id, one.child_frame_id, one.transform


def _kinship(topic: str, other: str) -> int:
    """How many namespaces two topics share."""
    pairs = zip(topic.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
