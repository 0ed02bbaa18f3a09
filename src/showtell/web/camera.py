"""The cameras that a job records: the server's own, shared by all who watch, and a client's."""

from __future__ import annotations

import logging
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from time import monotonic, sleep

import showtell

log = logging.getLogger(__name__)

_SNAPSHOT_SECONDS = 0.1
"""The least time between openings, so that a small camera is not hammered."""
_PATIENCE_SECONDS = 20.0
"""A stream shows nothing before a key frame, and cameras send one every few seconds."""
_TICK_SECONDS = 0.02
_MOST_WAITING_BYTES = 320_000_000
"""A page's whole lesson, in case the job must first fetch its networks."""
_STREAM = "the stream"


def is_address(label: str) -> bool:
    return "://" in label


class ClientCamera:
    """Frames that a socket hands to a job. They are held in memory only."""

    label = "the page's camera"

    def __init__(self, cancelled: Callable[[], bool]) -> None:
        self._cancelled = cancelled
        self._waiting: queue.SimpleQueue[showtell.Frame] = queue.SimpleQueue()

    def put(self, frame: showtell.Frame) -> None:
        if self._waiting.qsize() * frame.pixels.nbytes < _MOST_WAITING_BYTES:
            self._waiting.put(frame)

    def record(self, seconds: float, enough: Callable[[], bool]) -> Iterator[showtell.Frame]:
        """As `SharedCamera.record`."""
        first, index, end = None, 0, monotonic() + _PATIENCE_SECONDS
        while not self._cancelled():
            try:
                frame = self._waiting.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                if not enough() and monotonic() < end:
                    continue
                if first is None:
                    raise showtell.InputError(f"No picture came from {self.label}.") from None
                return
            first = first or frame
            if frame.time >= (end := first.time + seconds):
                return
            yield replace(frame, source=self.label, index=index, time=frame.time - first.time)
            index += 1
        raise showtell.CancelledError("Cancelled while recording.")


class SharedCamera:
    """Frames are taken only when someone asks. After a failure, the next asking reopens it.

    A refused login is not tried again, for the camera would lock the account.

    Attributes:
        name: what the page calls it. A stream's `label` is its address, which stays in the server.
    """

    def __init__(self, source: str) -> None:
        self.label = showtell.source_label(source)
        self.name = _STREAM if is_address(self.label) else self.label
        self._source = source
        self._frames: Generator[showtell.Frame, None, None] | None = None
        self._newest: showtell.Frame | None = None
        self._lock = threading.Lock()
        self._closed = False
        self._deadline = self._opened = 0.0
        self._first_index = 0
        self._refusal: str | None = None

    def look(self) -> showtell.Frame:
        """A frame no older than this call."""
        stale = self._newest
        with self._lock:
            if self._newest is None or self._newest is stale:
                self._newest = self._take()
            return self._newest

    def record(self, seconds: float, enough: Callable[[], bool]) -> Iterator[showtell.Frame]:
        """Frames numbered and timed from the first. If they stop, those so far still count."""
        frame, start = self.look(), monotonic()
        first = frame
        while monotonic() - start < seconds and not enough():
            yield replace(frame, index=frame.index - first.index, time=frame.time - first.time)
            try:
                frame = self.look()
            except showtell.InputError as error:
                log.warning("%s Using the first %.1f seconds.", error, frame.time - first.time)
                return

    def close(self) -> None:
        self._closed = True
        with self._lock:
            if self._frames:
                self._frames.close()

    def _take(self) -> showtell.Frame:
        if self._refusal:
            raise showtell.LoginError(self._refusal)
        self._deadline = monotonic() + _PATIENCE_SECONDS
        frame = self._next()
        if frame is None and not self._closed:
            # A snapshot's address ends after each picture, and that is no failure.
            sleep(max(0, self._opened + _SNAPSHOT_SECONDS - monotonic()))
            self._frames = showtell.read_frames(self._source, cancel=self._gives_up)
            self._opened = monotonic()
            self._first_index = self._newest.index + 1 if self._newest else 0
            frame = self._next()
        if frame is None:
            raise showtell.InputError(f"No picture is coming from {self.label}.")
        # Each opening counts from nought, and a tracker takes that for another video.
        index = self._first_index + frame.index
        return replace(frame, source=self.name, index=index, time=monotonic())

    def _next(self) -> showtell.Frame | None:
        """None if it is not open, has ended or has failed before."""
        try:
            return next(self._frames, None) if self._frames else None
        except showtell.LoginError as error:
            self._refusal = f"{error} Then start showtell serve again."
            raise
        except showtell.CancelledError:
            raise showtell.InputError(f"No picture is coming from {self.label}.") from None

    def _gives_up(self) -> bool:
        return self._closed or monotonic() > self._deadline
