"""Which objects were found in which pictures, kept so that they can be counted again."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.sources.pictures import read_picture
from showtell.store.images import PackedFrame

_MOST_FRAMES = 64
"""Of footage, which must be held in RAM. Photos are read again, so all of them count."""


class Census:
    def __init__(self) -> None:
        self._photos: list[tuple[str, set[int]]] = []
        self._frames: list[tuple[PackedFrame, set[int]]] = []
        self._seen, self._stride = 0, 1
        self._lock = threading.Lock()

    def add(self, frame: Frame, found: set[int], is_file: bool) -> PackedFrame | None:
        """Returns the frame as it is held, if it is one of the even sample."""
        with self._lock:
            if is_file:
                self._photos.append((frame.source, found))
                return None
            self._seen += 1
            if (self._seen - 1) % self._stride:
                return None
            self._frames.append((held := PackedFrame.of(frame), found))
            if len(self._frames) > _MOST_FRAMES:
                self._frames, self._stride = self._frames[::2], 2 * self._stride
            return held

    def again(
        self, find: Callable[[Frame], set[int]], job: Job
    ) -> tuple[int, Counter[int], Counter[int]]:
        """How many pictures there still are, and in how many each object was found, and is."""

        def searched(earlier: tuple[str | PackedFrame, set[int]]) -> set[int] | None:
            kept = earlier[0]
            with suppress(InputError):  # A photo that has gone since is in neither count.
                return find(read_picture(kept) if isinstance(kept, str) else kept.unpacked())
            return None

        pictures, before, after = 0, Counter[int](), Counter[int]()
        for (_, then), now in job.mapped("Counting again", searched, self._photos + self._frames):
            if now is not None:
                pictures += 1
                before.update(then)
                after.update(now)
        return pictures, before, after
