"""Pairing what was found in an image with the depth of that moment, which may come later."""

from __future__ import annotations

import logging
from collections import deque
from typing import Any

import showtell
from showtell.integrations.ros import messages

log = logging.getLogger(__name__)

_KEPT = 30
"""Images and depth pictures that may wait for each other: a second of them."""


class Locator:
    """Gives a Detection3DArray for each image that has depth. Call it from one thread at a time.

    Args:
        camera, topic: the images' topic, and that of the depth which is registered to them.
        info: that of the images' CameraInfo. By image_transport's rule, it lies beside them.
    """

    def __init__(self, camera: str, topic: str, info: str | None) -> None:
        self._camera, self.topic = camera, topic
        self.compressed = topic.rpartition("/")[2] in ("compressed", "compressedDepth")
        folder, slash, _ = camera.removesuffix("/compressed").rpartition("/")
        self.info = info or f"{folder}{slash}camera_info"
        self._info: Any = None
        self._depths: deque[Any] = deque(maxlen=_KEPT)
        self._waiting: deque[tuple[Any, showtell.Result]] = deque(maxlen=_KEPT)
        self._unanswered = 0
        self._complaints: set[str] = set()

    def see_info(self, data: bytes) -> None:
        try:
            self._info = messages.read(data, "CameraInfo")
        except showtell.InputError as error:
            self._complain(str(error))

    def see_depth(self, data: bytes) -> None:
        try:
            depth = messages.read_image(data, self.compressed)
        except showtell.InputError as error:
            return self._complain(str(error))
        if self._depths and showtell.ros_time(depth) < showtell.ros_time(self._depths[-1]):
            self._depths.clear()  # A bag is played again.
        self._depths.append(depth)

    def add(self, image: Any, result: showtell.Result) -> None:
        if self._waiting and showtell.ros_time(image) < showtell.ros_time(self._waiting[-1][0]):
            self._waiting.clear()
        self._waiting.append((image, result))
        self._unanswered += 1
        if self._unanswered > _KEPT:
            self._complain(
                f"No depth with the images' stamps comes on {self.topic}."
                if self._info
                else f"No CameraInfo comes on {self.info}. Name its topic with --info."
            )

    def answers(self) -> list[bytes]:
        """For the images whose nearest depth has come by now."""
        answers = []
        while self._waiting and self._depths and self._info:
            time = showtell.ros_time(self._waiting[0][0])
            if showtell.ros_time(self._depths[-1]) < time:
                break
            image, result = self._waiting.popleft()
            depth = min(reversed(self._depths), key=lambda one: abs(showtell.ros_time(one) - time))
            if abs(showtell.ros_time(depth) - time) > showtell.PAIRED_WITHIN:
                continue
            self._unanswered = 0
            try:
                lens = showtell.ros_intrinsics(self._info, self._camera)
                located = showtell.locate(result, showtell.ros_depth(depth), lens)
            except showtell.InputError as error:
                self._complain(str(error))
                continue
            if depth.header.frame_id != image.header.frame_id:
                self._complain(f"{self.topic} is in another frame. Use depth aligned to colour.")
            answers.append(messages.write_positions(image.header, located.detections))
        return answers

    def _complain(self, problem: str) -> None:
        if problem not in self._complaints and len(self._complaints) < _KEPT:
            self._complaints.add(problem)
            log.warning("Positions are missing or wrong. %s", problem)
