"""The messages in a ROS 1 or ROS 2 bag, however it is stored."""

from __future__ import annotations

import logging
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from showtell.core.errors import InputError, needs_extra
from showtell.sources import realsense

with needs_extra("ros", "Reading a bag"):
    from rosbags import rosbag1, rosbag2
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

log = logging.getLogger(__name__)

PICTURE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_TYPES = (*PICTURE_TYPES, "sensor_msgs/msg/CameraInfo")
TRANSFORM_TYPES = ("tf2_msgs/msg/TFMessage", "geometry_msgs/msg/Transform")
_READ_TYPES = (*CAMERA_TYPES, *TRANSFORM_TYPES, "std_msgs/msg/Float32", "std_msgs/msg/String")
_REPAIRS = {".bag": "rosbag reindex", ".mcap": "mcap recover"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Recorded(NamedTuple):
    topic: str
    nanoseconds: int
    message: Any

    @property
    def time(self) -> float:
        return self.nanoseconds / 1e9


class BagReader:
    """Has one place in the file, so read one run of messages at a time."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._is_ros1 = Path(path).suffix.lower() == ".bag" and Path(path).is_file()
        # Our own definitions, not the bag's: one odd type among those would refuse it whole.
        types = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_JAZZY)
        if self._is_ros1:  # rosbags has it only for ROS 2.
            fields = "geometry_msgs/TransformStamped[] transforms"
            types.register(get_types_from_msg(fields, "tf2_msgs/msg/TFMessage"))
        self._deserialize = types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr
        self._held = ExitStack()
        try:
            self._file = self._unpacked(path)
            self._reader = self._open()
        except Exception as error:  # rosbags lets its decompressors' and parsers' errors through.
            self.close()
            repair = _REPAIRS.get(Path(path).suffix.lower(), "ros2 bag reindex")
            raise InputError(
                f"Could not read the bag {path}: {str(error).rstrip('.')}. "
                f"If its recording was cut short, mend a copy with `{repair}`."
            ) from None
        self.duration = self._reader.duration / 1e9

    def reopened(self) -> BagReader:
        """One with a place of its own, which is closed with this one."""
        other = copy(self)
        other._reader = self._open()
        return other

    def close(self) -> None:
        self._held.close()

    def topics(self, types: Collection[str] = _READ_TYPES) -> Counter[str]:
        """How many messages of those types each has."""
        counts: Counter[str] = Counter()
        for connection in self._reader.connections:
            if connection.msgtype in types:
                counts[connection.topic] += connection.msgcount
        return counts

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        """The sound ones."""
        return (one for one in self.attempts(topics) if one.message is not None)

    def attempts(self, topics: Collection[str]) -> Iterator[Recorded]:
        """Up to the first damaged chunk, with None for each damaged message."""
        connections = [
            c for c in self._reader.connections if c.topic in topics and c.msgtype in _READ_TYPES
        ]
        if not connections:  # rosbags would take that to mean all.
            return
        try:
            for connection, nanoseconds, data in self._reader.messages(connections):
                try:
                    message = self._message(data, connection.msgtype)
                except (SerdeError, zstd.ZstdError):
                    message = None
                if self._is_ros1:
                    realsense.standardise(message, connection.topic)
                yield Recorded(connection.topic, nanoseconds, message)
        except Exception:
            log.debug("Reading %s stopped:", self._path, exc_info=True)

    def _open(self) -> rosbag1.Reader | rosbag2.Reader:
        reader = (rosbag1.Reader if self._is_ros1 else rosbag2.Reader)(self._file)
        reader.open()
        self._held.callback(reader.close)
        return reader

    def _unpacked(self, path: str) -> Path:
        """rosbags learns of compression from a folder's metadata, which one file alone lacks."""
        if Path(path).suffix.lower() != ".zstd" or Path(path).is_dir():
            return Path(path)
        whole = Path(self._held.enter_context(TemporaryDirectory()), Path(path).stem.lower())
        with zstd.open(path) as packed, whole.open("wb") as file:
            shutil.copyfileobj(packed, file)
        return whole

    def _message(self, data: bytes, kind: str) -> Any:
        if data[: len(_ZSTD_MAGIC)] == _ZSTD_MAGIC:
            data = zstd.decompress(data)
        try:
            return self._deserialize(data, kind)
        except SerdeError:
            end = -realsense.DEPTH_UNITS.size
            message: Any = self._deserialize(data[:end], kind)
            (message.depth_units,) = realsense.DEPTH_UNITS.unpack(data[end:])
            return message
