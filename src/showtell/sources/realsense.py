"""What RealSense's own recorder does differently from a ROS driver."""

from __future__ import annotations

import re
import struct
from typing import Any

DEPTH_UNITS = struct.Struct("<f")
"""In a .bag, it ends each Image: the metres in one step of depth, or 0."""

_STREAM = re.compile(r"(/device_\d+)/sensor_\d+/([A-Za-z]+)_\d+(?=/)")


def standardise(message: Any, topic: str) -> None:
    """A .bag has a version number where the frame should be, and calls depth grey."""
    if (stream := _STREAM.match(topic)) and hasattr(message, "header"):
        message.header.frame_id = stream[0]
        if stream[2] == "Depth" and getattr(message, "encoding", None) == "mono16":
            message.encoding = "16UC1"


def mount_frames(topic: str) -> tuple[str, str] | None:
    """The parent and child of a .bag's Transform: its stream, and the device's reference."""
    stream = _STREAM.match(topic)
    reference = stream and re.fullmatch(r"/tf/\d+", topic[stream.end() :])
    return (stream[0], stream[1] + reference[0]) if stream and reference else None


def is_unit_of(topic: str, depth: str) -> bool:
    """Whether this topic states that one's unit: as a Float32 in a .bag, else as a String."""
    option = re.fullmatch(r"(.*/)option/Depth[ _]Units/value", topic)
    return option is not None and depth.startswith(option[1])
