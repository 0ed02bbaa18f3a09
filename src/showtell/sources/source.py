"""The one interface that every kind of source fits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from showtell.core.closable import Closable
from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.core.threads import thread_limit, usable_cores
from showtell.sources.kinds import Kind

ASSUMED_RATE = 30
"""Frames a second, for frames that carry no times."""


class Source(Closable, ABC):
    """Open footage. Use it in a ``with`` block, and iterate over it once.

    Attributes:
        label: its path or address, never with a password.
        count: how many pictures or frames it holds, when it says so.
        duration: how many seconds it lasts, when it says so.
        is_clip: whether its frames follow each other in time, rather than being photos.
        is_timed: whether their times are real, rather than counted at `ASSUMED_RATE`.
    """

    label: str
    kind: Kind
    count: int | None = None
    duration: float | None = None
    is_clip = is_timed = True

    @abstractmethod
    def __iter__(self) -> Iterator[Frame | Unreadable]:
        """The frames in order. Only one file among several is ever `Unreadable`."""

    def unconverted(self, longest_side: int) -> Iterator[tuple[float, Callable[[], Frame]]]:
        """Each frame's time and a call that gives the frame, for readers that skip most of them.

        A video leaves its conversion to RGB for that call, and shrinks to `longest_side` in it.
        """
        for frame in self:
            if isinstance(frame, Unreadable):
                raise InputError(frame.error)
            yield frame.time, partial(replace, frame)

    def count_frames(self, job: Job) -> int | None:
        """The true count, if it can be had without decoding. `count` may be a header's claim."""
        return self.count

    def measure_duration(self, job: Job) -> float | None:
        """`duration`, or what can be had without decoding where the header states none."""
        return self.duration


_MOST_FRAMES = 32
"""All those up to the next key frame."""
_MOST_BYTES = 64 << 20


def read_ahead(source: Source) -> Generator[Frame | Unreadable, None, None]:
    """The source's frames, and its errors, in order. Close this before closing the source."""
    frames = iter(source)
    if 0 < thread_limit() < usable_cores():  # The engine has all that it may use.
        yield from frames
        return
    reader = ThreadPoolExecutor(1, "showtell decoder")
    ahead = deque([reader.submit(next, frames, None)])
    try:
        while frame := ahead.popleft().result():
            room = 1
            if isinstance(frame, Frame):
                room = min(_MOST_FRAMES, max(1, _MOST_BYTES // frame.pixels.nbytes))
            ahead.extend([reader.submit(next, frames, None) for _ in range(room - len(ahead))])
            yield frame
    finally:
        reader.shutdown(cancel_futures=True)
