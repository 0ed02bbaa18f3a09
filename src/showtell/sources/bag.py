"""One camera's pictures in a ROS 1 or ROS 2 bag, with their depth if it has that."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.sources.bag_depth import asks_for_depth, bag_depth
from showtell.sources.bag_reader import CAMERA_TYPES, PICTURE_TYPES, BagReader
from showtell.sources.kinds import Bag
from showtell.sources.ros_images import is_depth, ros_pixels
from showtell.sources.source import Source

log = logging.getLogger(__name__)

_MOST_FAILURES_AT_FIRST = 30
"""A topic that starts with a second of unusable messages is the wrong one, such as depth."""


class BagFile(Source):
    """Times are those of recording, which never go back and match the bag's player."""

    def __init__(self, bag: Bag) -> None:
        self.kind, self.label = "video", str(bag)
        self._reader = BagReader(self.label)
        counts = self._reader.topics(PICTURE_TYPES)
        try:
            firsts = self._firsts() if len(counts) > 1 or asks_for_depth(bag) else {}
            depths = {name for name, message in firsts.items() if is_depth(message)}
            self._topic = self._chosen(bag.topic, +counts, depths | {bag.depth})
            self._depth = bag_depth(bag, self._reader, self._topic, firsts)
        except InputError:
            self.close()
            raise
        self.count, self.duration = counts[self._topic], self._reader.duration

    def __iter__(self) -> Iterator[Frame]:
        used, start, problem = 0, None, "Its messages are damaged."
        if self._depth:
            self._depth.rewind()
        for index, one in enumerate(self._reader.attempts([self._topic])):
            start = one.nanoseconds if start is None else start
            try:
                if one.message is None:
                    raise InputError(problem)
                pixels = ros_pixels(one.message)
            except InputError as error:
                problem = str(error)
                if not used and index >= _MOST_FAILURES_AT_FIRST:
                    break
            else:
                used += 1
                frame = Frame.of(pixels, self.label, index, (one.nanoseconds - start) / 1e9)
                yield self._depth.add_to(frame, one.message, one.time) if self._depth else frame
        if not used:
            raise InputError(f"Could not read {self._topic} in {self.label}. {problem}")
        if self.count and used < self.count:
            log.warning(
                "%s is damaged. Using the %d of its %d pictures that can be read.",
                *(self.label, used, self.count),
            )

    def close(self) -> None:
        self._reader.close()

    def _firsts(self) -> dict[str, Any]:
        """The first sound message on each topic of pictures or of CameraInfo."""
        topics = sorted(self._reader.topics(CAMERA_TYPES))
        firsts = (next(self._reader.messages([topic]), None) for topic in topics)
        return {first.topic: first.message for first in firsts if first}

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
