"""What cameras and streams share: frames come at their pace, not ours."""

from __future__ import annotations

import math
import threading
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from time import monotonic
from typing import TypeAlias

from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.sources.source import Source

Capture: TypeAlias = Callable[[int, float], Frame]
"""Given its index and time, makes a `Frame` of a capture. Dropped ones never pay for that."""

_CANCEL_CHECK_SECONDS = 0.1
_CLOSING_SECONDS = 2.0
"""How long closing waits for a stalled read. The reader lets go by itself once that ends."""


class LiveSource(Source):
    """A thread reads all the time and keeps only the newest frame, so answers never lag.

    `Frame.index` counts the dropped frames too, and `Frame.time` is the time of arrival.
    """

    def __init__(self, job: Job) -> None:
        self._cancel_only = Job(cancel=job.cancel)
        self._closed = threading.Event()
        self._changed = threading.Condition()
        self._newest: Callable[[], Frame] | None = None
        self._outage: Unreadable | None = None
        self._failure: Exception | None = None
        self._reader = threading.Thread(target=self._read, name="showtell reader", daemon=True)
        self._reader.start()

    @abstractmethod
    def _captures(self) -> Generator[Capture, None, None]:
        """Runs in the reader thread, and releases the device when it ends or is closed."""

    def __iter__(self) -> Iterator[Frame]:
        return self.frames_for(math.inf)

    def frames_for(self, seconds: float) -> Iterator[Frame]:
        """Frames until the time is up, whether or not any arrive."""
        return (frame for frame in self.with_outages(seconds) if isinstance(frame, Frame))

    def with_outages(self, seconds: float = math.inf) -> Iterator[Frame | Unreadable]:
        """The frames, and between them one `Unreadable` for each time that they stop coming."""
        deadline = monotonic() + seconds
        while not self._closed.is_set() and monotonic() < deadline:
            self._cancel_only.report("Waiting for a frame", 0, None)
            with self._changed:
                self._changed.wait_for(
                    lambda: self._newest or self._outage or self._failure, _CANCEL_CHECK_SECONDS
                )
                newest, self._newest = self._newest, None
                outage, self._outage = self._outage, None
            if newest:
                yield newest()
            if outage:
                yield outage
            if self._failure and not self._newest:
                raise self._failure

    def close(self) -> None:
        self._closed.set()
        self._reader.join(_CLOSING_SECONDS)

    def _report_outage(self) -> None:
        with self._changed:
            self._outage = Unreadable(self.label, f"No picture from {self.label}.")
            self._changed.notify()

    def _read(self) -> None:
        start = None
        try:
            with closing(self._captures()) as captures:
                for index, capture in enumerate(captures):
                    if self._closed.is_set():
                        return
                    now = monotonic()
                    start = now if start is None else start
                    with self._changed:
                        self._newest = partial(capture, index, now - start)
                        self._outage = None  # Over before anyone asked.
                        self._changed.notify()
        except Exception as error:  # Raised again in the thread that iterates.
            with self._changed:
                self._failure = error
                self._changed.notify()
