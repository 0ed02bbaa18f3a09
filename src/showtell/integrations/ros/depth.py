"""Holding what was found in an image until the depth of that moment has come."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from typing import Any

import showtell
from showtell.integrations.ros import messages
from showtell.integrations.ros.topics import SILENCE_SECONDS, is_compressed
from showtell.sources.depth_pairing import DepthPairer

log = logging.getLogger(__name__)


class Locator:
    """Gives a Detection3DArray for each image that has depth. Call it from one thread at a time.

    Each message comes with the time at which it was received, in seconds.

    Args:
        camera, topic: the images' topic, and that of their depth.
        unit: the metres in one step of depth.
    """

    def __init__(self, camera: str, topic: str, unit: float | None = None) -> None:
        self._topic = topic
        self._pairer = DepthPairer(camera, topic, unit=unit)
        self._waiting: deque[tuple[Any, showtell.Result, float]] = deque()
        self._failing_since: float | None = None
        self._problem = self._told = ""

    def see_depth(self, data: bytes, received: float) -> None:
        kind = messages.COMPRESSED_IMAGE if is_compressed(self._topic) else messages.IMAGE
        self._pass_on(data, kind, received, self._pairer.add_depth)

    def see_info(self, data: bytes, received: float) -> None:
        self._pass_on(data, messages.CAMERA_INFO, received, self._pairer.add_info)

    def see_depth_info(self, data: bytes, received: float) -> None:
        self._pass_on(data, messages.CAMERA_INFO, received, self._pairer.add_depth_info)

    def see_transforms(self, data: bytes, received: float) -> None:
        def add(message: Any, _: float) -> None:
            for one in message.transforms:
                self._pairer.add_transform(one.header.frame_id, one.child_frame_id, one.transform)

        self._pass_on(data, messages.TRANSFORMS, received, add)

    def add(self, image: Any, result: showtell.Result, received: float) -> None:
        self._waiting.append((image, result, received))

    def answers(self, now: float) -> list[bytes]:
        """For the images whose nearest depth has come by now."""
        answers = []
        while self._waiting:
            image, result, received = self._waiting[0]
            is_overdue = now - received > self._pairer.LAG
            if not (is_overdue or self._pairer.has_caught_up(image, received)):
                break
            self._waiting.popleft()
            try:
                answers.append(self._answer(image, result, received))
                self._failing_since, self._problem, self._told = None, "", ""
            except showtell.InputError as error:
                self._failed(str(error), now)
        self._pairer.forget(self._waiting[0][2] if self._waiting else now)
        return answers

    def _answer(self, image: Any, result: showtell.Result, received: float) -> bytes:
        assert result.picture
        depth = self._pairer.depth_for(image, result.picture.size, received)
        if depth is None:  # A dropped message must not hide a lasting cause.
            raise showtell.InputError(
                self._problem or f"No depth with the images' stamps comes on {self._topic}."
            )
        return messages.write_positions(image.header, showtell.locate(result, depth).detections)

    def _failed(self, problem: str, now: float) -> None:
        """At the start, the calibration may be only a moment behind."""
        self._problem = problem
        if self._failing_since is None:
            self._failing_since = now
        if now - self._failing_since >= SILENCE_SECONDS and problem != self._told:
            self._failing_since, self._told = now, problem
            log.warning("No positions are published. %s", problem)

    def _pass_on(
        self, data: bytes, kind: str, received: float, add: Callable[[Any, float], None]
    ) -> None:
        try:
            add(messages.read(data, kind), received)
        except showtell.InputError as error:
            self._failed(str(error), received)
