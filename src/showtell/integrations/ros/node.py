"""What the node does with an image, and with a request to teach."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, Full, Queue
from time import monotonic

import showtell
from showtell.integrations.ros import messages
from showtell.integrations.ros.depth import Locator
from showtell.integrations.ros.topics import SILENCE_SECONDS, is_compressed

log = logging.getLogger(__name__)

_FRAMES_QUEUED = 30


class Node:
    """One thread calls `see`, while another may call `teach`.

    Args:
        topic: the images' topic, after any remapping.
        seconds: how long a lesson lasts.
        locator: is given each image's result, if there is depth.
    """

    def __init__(
        self,
        memory: showtell.Memory,
        follower: showtell.Follower,
        topic: str,
        seconds: float,
        locator: Locator | None = None,
    ) -> None:
        self.locator = locator
        self.topic, self.compressed = topic, is_compressed(topic)
        self._memory, self._follower, self._seconds = memory, follower, seconds
        self._lesson: Queue[showtell.Frame] | None = None
        self._closed = threading.Event()
        self._stamp, self._stamped_at = math.nan, 0.0
        self._answered = 0
        self._complaint = ""

    def see(self, data: bytes, received: float = 0.0) -> bytes | None:
        """A Detection2DArray under the image's own header; None if it could not be searched.

        Args:
            received: when it was heard, on the locator's clock.
        """
        try:
            image = messages.read_image(data, self.compressed)
            time = self._time(showtell.ros_time(image))
            frame = showtell.Frame.of(showtell.ros_pixels(image), self.topic, time=time)
            if lesson := self._lesson:
                with suppress(Full):
                    lesson.put_nowait(frame)
            # Without the wait, the first answers would claim that nothing is there.
            result = self._follower.push(frame, time, wait=not self._answered)
        except showtell.ShowtellError as error:
            if str(error) != self._complaint:  # Not thirty times a second.
                self._complaint = str(error)
                log.warning("Nothing is published for %s. %s", self.topic, error)
            return None
        self._answered += 1
        if self.locator:
            self.locator.add(image, result, received)
        return messages.write_detections(image.header, result.detections)

    def teach(self, name: str) -> tuple[bool, str]:
        """Learn what the coming images show. Returns whether it worked, and what to tell."""
        try:
            with closing(self._coming_frames()) as frames:
                taught = self._memory.teach(name, frames, cancel=self._closed.is_set)
        except showtell.ShowtellError as error:
            return False, str(error)
        alike = "".join(f' It looks like "{other}".' for other in taught.resembles)
        return (
            True,
            f'Learned "{taught.name}": {taught.views} views (lesson {taught.lesson}).{alike}',
        )

    def close(self) -> None:
        """Give up a lesson that is under way."""
        self._closed.set()

    def _coming_frames(self) -> Generator[showtell.Frame]:
        lesson: Queue[showtell.Frame] = Queue(_FRAMES_QUEUED)
        self._lesson = lesson
        log.info("Recording for %g seconds. Move it about, and turn it slowly.", self._seconds)
        start = None
        try:
            while True:
                frame = lesson.get(timeout=SILENCE_SECONDS)
                start = frame.time if start is None else start
                if not 0 <= frame.time - start < self._seconds:  # A replayed bag's time goes back.
                    return
                yield replace(frame, time=frame.time - start)
        except Empty:
            raise showtell.InputError(
                f"No usable image came on {self.topic} for {SILENCE_SECONDS:g} seconds. "
                "Nothing was saved. Check the topic with `ros2 topic hz`."
            ) from None
        finally:
            self._lesson = None

    def _time(self, stamp: float) -> float:
        """The stamp, so that simulated time works; our own clock if a driver never sets it."""
        if stamp != self._stamp:
            self._stamp, self._stamped_at = stamp, monotonic()
            return stamp
        return stamp + monotonic() - self._stamped_at
