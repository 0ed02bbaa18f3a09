"""One camera's pictures in a ROS 1 or ROS 2 bag, with their depth if it has that."""

from __future__ import annotations

import logging
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from showtell.core.errors import InputError, needs_extra
from showtell.core.frame import Frame
from showtell.sources.bag_depth import DepthPairer, depth_topic
from showtell.sources.kinds import Bag
from showtell.sources.ros_images import is_depth, ros_pixels
from showtell.sources.source import Source

with needs_extra("ros", "Reading a bag"):
    from rosbags import rosbag1, rosbag2
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

log = logging.getLogger(__name__)

_PICTURE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_READ_TYPES = (*_PICTURE_TYPES, "sensor_msgs/msg/CameraInfo")
_MOST_FAILURES_AT_FIRST = 30
"""A topic that starts with a second of unusable messages is the wrong one, such as depth."""
_REPAIRS = {".bag": "rosbag reindex", ".mcap": "mcap recover"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DEPTH_UNITS_BYTES = 4
"""RealSense's recorder adds a float to the end of the standard Image."""


class BagFile(Source):
    """Times are those of recording, which never go back and match the bag's player."""

    def __init__(self, bag: Bag) -> None:
        self.kind, self.label = "video", (path := str(bag))
        # Our own definitions, not the bag's: one odd type among those would refuse it whole.
        is_ros1 = Path(path).suffix.lower() == ".bag" and Path(path).is_file()
        types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
        self._deserialize = types.deserialize_ros1 if is_ros1 else types.deserialize_cdr
        self._held = ExitStack()
        try:
            self._file = self._unpacked(path)
            self._reader_type = rosbag1.Reader if is_ros1 else rosbag2.Reader
            self._reader = self._open()
        except Exception as error:  # rosbags lets its decompressors' and parsers' errors through.
            self.close()
            repair = _REPAIRS.get(Path(path).suffix.lower(), "ros2 bag reindex")
            raise InputError(
                f"Could not read the bag {path}: {str(error).rstrip('.')}. "
                f"If its recording was cut short, mend a copy with `{repair}`."
            ) from None
        pictures = [c for c in self._reader.connections if c.msgtype in _PICTURE_TYPES]
        counts: Counter[str] = Counter()
        for connection in pictures:
            counts[connection.topic] += connection.msgcount
        try:
            firsts = self._firsts() if len(counts) > 1 or bag.depth or bag.intrinsics else {}
            depths = {name for name, message in firsts.items() if is_depth(message)}
            self._topic = self._chosen(bag.topic, +counts, depths | {bag.depth})
            self._depth = depth_topic(bag, self._topic, firsts)
        except InputError:
            self.close()
            raise
        self.count, self.duration = counts[self._topic], self._reader.duration / 1e9

    def __iter__(self) -> Iterator[Frame]:
        used, start, problem = 0, None, "Its messages are damaged."
        pairer = None
        if self._depth:  # A reader of its own, since each has one place in the file.
            messages = self._decoded(self._open(), self._depth.name)
            pairer = DepthPairer(messages, self._depth.intrinsics)
        for index, (kind, nanoseconds, data) in enumerate(
            self._messages(self._reader, self._topic)
        ):
            start = nanoseconds if start is None else start
            try:
                pixels = ros_pixels(message := self._message(data, kind))
            except (InputError, SerdeError, zstd.ZstdError) as error:
                problem = str(error) if isinstance(error, InputError) else problem
                if not used and index >= _MOST_FAILURES_AT_FIRST:
                    break
            else:
                used += 1
                frame = Frame.of(pixels, self.label, index, (nanoseconds - start) / 1e9)
                yield pairer.add_to(frame, message, nanoseconds / 1e9) if pairer else frame
        if not used:
            raise InputError(f"Could not read {self._topic} in {self.label}. {problem}")
        if self.count and used < self.count:
            log.warning(
                "%s is damaged. Using the %d of its %d pictures that can be read.",
                *(self.label, used, self.count),
            )

    def close(self) -> None:
        self._held.close()

    def _open(self) -> rosbag1.Reader | rosbag2.Reader:
        reader = self._reader_type(self._file)
        reader.open()
        self._held.callback(reader.close)
        return reader

    def _firsts(self) -> dict[str, Any]:
        """The first sound message on each topic of pictures or of CameraInfo."""
        topics = sorted({c.topic for c in self._reader.connections if c.msgtype in _READ_TYPES})
        firsts = {topic: next(self._decoded(self._reader, topic), None) for topic in topics}
        return {topic: first[1] for topic, first in firsts.items() if first}

    def _decoded(
        self, reader: rosbag1.Reader | rosbag2.Reader, topic: str
    ) -> Iterator[tuple[float, Any]]:
        for kind, nanoseconds, data in self._messages(reader, topic):
            with suppress(SerdeError, zstd.ZstdError):
                yield nanoseconds / 1e9, self._message(data, kind)

    def _unpacked(self, path: str) -> Path:
        """rosbags learns of compression from a folder's metadata, which one file alone lacks."""
        if Path(path).suffix.lower() != ".zstd" or Path(path).is_dir():
            return Path(path)
        copy = Path(self._held.enter_context(TemporaryDirectory()), Path(path).stem.lower())
        with zstd.open(path) as packed, copy.open("wb") as file:
            shutil.copyfileobj(packed, file)
        return copy

    def _message(self, data: bytes, kind: str) -> object:
        if data[: len(_ZSTD_MAGIC)] == _ZSTD_MAGIC:
            data = zstd.decompress(data)
        try:
            return self._deserialize(data, kind)
        except SerdeError:
            return self._deserialize(data[:-_DEPTH_UNITS_BYTES], kind)

    def _messages(
        self, reader: rosbag1.Reader | rosbag2.Reader, topic: str
    ) -> Iterator[tuple[str, int, bytes]]:
        """Up to the first damaged chunk."""
        connections = [
            c for c in reader.connections if c.topic == topic and c.msgtype in _READ_TYPES
        ]
        try:
            for connection, nanoseconds, data in reader.messages(connections):
                yield connection.msgtype, nanoseconds, data
        except Exception:
            log.debug("Reading %s stopped:", self.label, exc_info=True)

    def _chosen(
        self, topic: str | None, counts: Counter[str], depths: Collection[str | None]
    ) -> str:
        if not counts:
            raise InputError(f"The bag {self.label} holds no Image or CompressedImage messages.")
        cameras = [name for name in counts if name not in depths] or list(counts)
        if topic is None and len(cameras) == 1:
            return cameras[0]
        for name in counts:
            if topic is not None and name.lstrip("/") == topic.lstrip("/"):
                return name
        problem = "pictures on several topics" if topic is None else f"no pictures on {topic}"
        listed = ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))
        raise InputError(f"The bag {self.label} has {problem}. Choose a --topic from: {listed}.")
