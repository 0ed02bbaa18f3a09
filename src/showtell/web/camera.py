"""The server's own camera or stream, shared by all who watch or record it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from time import monotonic

import showtell

_PATIENCE_SECONDS = 20.0
"""A stream shows nothing before a key frame, and cameras send one every few seconds."""


class SharedCamera:
    """Frames are taken only when someone asks. After a failure, the next asking reopens it."""

    def __init__(self, source: str) -> None:
        self.label = showtell.source_label(source)
        self._source = source
        self._frames: Generator[showtell.Frame, None, None] | None = None
        self._newest: showtell.Frame | None = None
        self._lock = threading.Lock()
        self._closed = False
        self._deadline = 0.0

    def look(self) -> showtell.Frame:
        """A frame no older than this call."""
        stale = self._newest
        with self._lock:
            if self._newest is None or self._newest is stale:
                self._newest = self._take()
            return self._newest

    def record(self, seconds: float, enough: Callable[[], bool]) -> Iterator[showtell.Frame]:
        """Frames numbered and timed from the first."""
        frame, start = self.look(), monotonic()
        first = frame
        while monotonic() - start < seconds and not enough():
            yield replace(frame, index=frame.index - first.index, time=frame.time - first.time)
            frame = self.look()

    def close(self) -> None:
        self._closed = True
        with self._lock:
            if self._frames:
                self._frames.close()

    def _take(self) -> showtell.Frame:
        self._deadline = monotonic() + _PATIENCE_SECONDS
        frames = self._frames or showtell.read_frames(self._source, cancel=self._gives_up)
        self._frames = None
        try:
            if not self._closed and (frame := next(frames, None)):
                self._frames = frames
                return frame
        except showtell.CancelledError:
            pass
        frames.close()
        raise showtell.InputError(f"No picture is coming from {self.label}.")

    def _gives_up(self) -> bool:
        return self._closed or monotonic() > self._deadline
