"""Giving each picture of a ROS camera the depth of its moment, as that camera would see it."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from showtell.core.arrays import Array
from showtell.core.errors import InputError
from showtell.core.frame import DepthMap
from showtell.sources.depth_maps import IntrinsicsLike, check_unit, intrinsics_of, metres_of
from showtell.sources.registration import Lens, Mounts, registered
from showtell.sources.ros_images import ros_depth, ros_frame, ros_lens, ros_time, stereo_offset

_PAIRED_WITHIN = 0.05
"""Seconds between the stamps of a picture and of its depth: half a frame, at ten a second."""
_FARTHEST_APART = 0.3
"""Metres. A depth camera farther from the colour one may see the wall and miss the thing."""


class DepthPairer:
    """Takes a camera's messages as they come, from a bag or live, and answers for each picture.

    Every `received` is the time at which the message was recorded or heard, in seconds.

    Args:
        camera, depth: the two topics.
        intrinsics: the camera's, in place of its CameraInfo.
        unit: the metres in one step of depth, in place of what the messages imply.
    """

    LAG = 1.0
    """Seconds by which depth may be received before or after its picture."""

    def __init__(
        self,
        camera: str,
        depth: str,
        intrinsics: IntrinsicsLike | None = None,
        unit: float | None = None,
    ) -> None:
        check_unit(unit)
        self._camera, self._topic, self._intrinsics, self._unit = camera, depth, intrinsics, unit
        self._depths, self._infos, self._depth_infos = _Recent(), _Recent(), _Recent()
        self._mounts = Mounts()

    def add_depth(self, image: Any, received: float) -> None:
        self._depths.append((received, image))

    def add_info(self, info: Any, received: float) -> None:
        self._infos.append((received, info))

    def add_depth_info(self, info: Any, received: float) -> None:
        self._depth_infos.append((received, info))

    def add_transform(self, parent: str, child: str, transform: Any) -> None:
        """One of those on ``/tf_static``."""
        self._mounts.add(parent.lstrip("/"), child.lstrip("/"), transform)

    def forget(self, received: float) -> None:
        """Drop what no picture that is received from then on can need."""
        for recent in self._depths, self._infos, self._depth_infos:
            while len(recent) > 1 and recent[1][0] < received - self.LAG:
                recent.popleft()

    def has_caught_up(self, picture: Any, received: float) -> bool:
        """Whether no depth that is still to come can be nearer to the picture's moment."""
        return bool(self._depths) and _lead(self._depths[-1], picture, received) >= 0

    def depth_for(self, picture: Any, size: tuple[int, int], received: float) -> DepthMap | None:
        """For `locate` or `Follower.push`. None if there is no depth of that moment.

        Raises:
            InputError: there is, but it cannot be laid over this picture.
        """
        near = self._depths.nearest(picture, received)
        if near is None or abs(_lead(near, picture, received)) > _PAIRED_WITHIN:
            return None
        return self.laid_over(picture, size, near[1], received)

    def laid_over(
        self, picture: Any, size: tuple[int, int], depth: Any, received: float
    ) -> DepthMap:
        """`depth_for`, with this depth whatever its moment."""
        info = self._infos.message_for(picture, received)
        stated = info and ros_lens(info, self._camera)
        lens = self._lens(stated, size)
        unit = self._unit or getattr(depth, "depth_units", None)
        metres = metres_of(ros_depth(depth), self._topic, unit)
        own_size = metres.shape[1], metres.shape[0]
        own_info = self._depth_infos.message_for(depth, received)
        own = own_info and ros_lens(own_info, self._topic)
        if own and not (own.size == own_size and ros_frame(own_info) in (ros_frame(depth), "")):
            own = None  # It is another picture's.

        frames = ros_frame(depth), ros_frame(picture)
        if frames[0] != frames[1]:
            motion = self._motion(*frames)
        else:
            motion = np.eye(4)
            if own and stated:  # Both cameras of a stereo pair go by the frame of the left.
                motion[0, 3] = stereo_offset(own_info) - stereo_offset(info)
            if own_size == size and not motion[0, 3] and _agree(own, stated):
                return DepthMap(metres, lens.intrinsics)
            if not frames[0]:
                raise self._unaligned("their lenses differ, and their messages name no frames")
        if not own:
            raise self._unaligned("it has no CameraInfo of its own size, {}x{}".format(*own_size))
        return DepthMap(registered(metres, own, lens, motion), lens.intrinsics)

    def _lens(self, stated: Lens | None, size: tuple[int, int]) -> Lens:
        if self._intrinsics is not None:
            return Lens(intrinsics_of(self._intrinsics, size), size)
        if stated is None:
            raise InputError(f"{self._camera} has no CameraInfo that holds a calibration.")
        if stated.size != size:
            raise InputError(
                "The pictures on {} are {}x{}, and their CameraInfo is for {}x{}.".format(
                    self._camera, *size, *stated.size
                )
            )
        return stated

    def _motion(self, source: str, target: str) -> Array:
        motion = self._mounts.between(source, target)
        if motion is None:
            raise self._unaligned(f'/tf_static does not join its frame, "{source}", to "{target}"')
        if not (apart := float(np.linalg.norm(motion[:3, 3]))) <= _FARTHEST_APART:
            raise self._unaligned(f"the two cameras are {apart:.2f} m apart")
        return motion

    def _unaligned(self, why: str) -> InputError:
        return InputError(
            f"The depth on {self._topic} is not aligned to {self._camera}, and cannot be: {why}. "
            "Have the camera's driver align it, as realsense-ros does with align_depth.enable."
        )


class _Recent(deque[tuple[float, Any]]):
    """One topic's messages, each after the time at which it was received."""

    def nearest(self, other: Any, received: float) -> tuple[float, Any] | None:
        def gaps(one: tuple[float, Any]) -> tuple[float, float]:
            return abs(_lead(one, other, received)), abs(one[0] - received)

        return min(self, key=gaps, default=None)

    def message_for(self, other: Any, received: float) -> Any:
        return (near := self.nearest(other, received)) and near[1]


def _lead(one: tuple[float, Any], other: Any, received: float) -> float:
    """By their stamps, or where a driver sets none, by when they were received."""
    stamps = ros_time(one[1]), ros_time(other)
    return stamps[0] - stamps[1] if all(stamps) else one[0] - received


def _agree(one: Lens | None, other: Lens | None) -> bool:
    """To a pixel, as far as is known."""
    return not (one and other) or np.allclose(one.intrinsics, other.intrinsics, 0, 1)
