"""A camera's frames for as long as they are wanted, whatever becomes of the camera meanwhile."""

from __future__ import annotations

import logging
import threading
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from time import monotonic

from showtell.core.errors import InputError, LoginError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.sources import stream
from showtell.sources.kinds import Classified
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source

log = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 1.0
"""Between requests to an address that gives one picture each time."""


def feed(
    source: Classified, name: str, stop: threading.Event
) -> Generator[Frame | Unreadable, None, None]:
    """The newest frame each time, and an `Unreadable` whenever there is a new reason for none.

    A source that cannot be opened, or is lost, is tried again after growing pauses. Frames are
    numbered and timed from the first, through all of that.

    Args:
        name: starts its warnings, since several addresses may be masked alike.

    Raises:
        LoginError: at the first refusal.
        CancelledError: perhaps, once `stop` is set.
    """
    pause, problem = stream.FIRST_PAUSE_SECONDS, None
    began, count = None, 0
    while not stop.is_set():
        origin = None
        try:
            with closing(_opening(source, Job(cancel=stop.is_set))) as frames:
                for frame in frames:
                    if isinstance(frame, Frame):
                        if problem:
                            log.warning("%s: %s is back.", name, source.label)
                        pause, problem = stream.FIRST_PAUSE_SECONDS, None
                        began = began or monotonic()
                        # Each opening counts from nought, which a tracker takes for another video.
                        index, time = origin = origin or (count, monotonic() - began - frame.time)
                        frame = frame.at(index + frame.index, time + frame.time)
                        count = frame.index + 1
                    yield frame
        except LoginError:
            raise
        except InputError as error:
            if str(error) != problem:
                log.warning("%s: %s It will be tried again.", name, problem := str(error))
                yield Unreadable(source.label, problem)
            stop.wait(pause)
            pause = min(2 * pause, stream.LONGEST_PAUSE_SECONDS)
        else:
            stop.wait(SNAPSHOT_SECONDS)


def is_endless(source: Classified) -> bool:
    """Whether an address is a stream's rather than a file's, which only opening it tells."""
    with open_source(source) as opened:
        return isinstance(opened, LiveSource)


def _opening(source: Classified, job: Job) -> Generator[Frame | Unreadable, None, None]:
    with open_source(source, job) as opened:
        if isinstance(opened, LiveSource):
            yield from opened.with_outages()
            return
        snapshot, *more = islice(opened, 2)
    if more:
        raise InputError(f"Could not watch {source.label}: it is a recording, not a camera.")
    yield snapshot
