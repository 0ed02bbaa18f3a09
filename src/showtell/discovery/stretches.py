"""From a source to sampled clips: one for footage that ends, else stretch after stretch."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.sources.limits import LONGEST_DISCOVERY_SECONDS
from showtell.sources.live import LiveSource
from showtell.sources.sampler import (
    MOMENT_SIDE,
    ClipSampler,
    HeldMoment,
    Plan,
    SampledClip,
    check_duration,
    spread,
)
from showtell.sources.source import Source
from showtell.store.images import PackedFrame
from showtell.vision.resize import shrink

RUN = 90  # frames that are sampled or skipped together: enough to be sure of a thing
MOST_RUNS = 100  # five minutes at 30 frames a second: a longer clip takes no longer to learn
LOOK_BACK = 3  # frames to the one earlier neighbour, which only serves to measure motion
MOST_PHOTOS = 96
LIVE_STRETCH = 120  # frames: four seconds of a webcam show a thing from a few sides
LIVE_RUNS = 6  # kept of what was filmed during the last round, so that rounds do not lengthen
SHORTEST_TAIL = 30  # frames: a last stretch with fewer cannot tell a thing from a flicker
GIVEN_STRETCH = 600  # frames of an iterator, which waits for us and so can give longer ones
_POLL_SECONDS = 0.1


def plan(stride: int, most_runs: int = MOST_RUNS) -> Plan:
    return Plan(most_runs, RUN, stride, (LOOK_BACK,), packed=True)


def read_clip(source: Source, stride: int, stop: Callable[[], bool], job: Job) -> ClipSampler:
    """Raises `InputError` if it is too long."""
    limit = (
        f"discovery is {LONGEST_DISCOVERY_SECONDS // 3600} hours. Nothing was saved. "
        "Cut it into parts, and discover each."
    )
    check_duration(source, LONGEST_DISCOVERY_SECONDS, limit, job)
    sampler = ClipSampler(plan(stride))
    sampler.read(source, LONGEST_DISCOVERY_SECONDS, limit, job, stop)
    return sampler


def read_photos(source: Source, job: Job) -> SampledClip:
    """An even spread of them, less those that cannot be read."""
    wanted = set(spread(source.count or 0, MOST_PHOTOS))
    moments = []
    for number, photo in enumerate(source):
        job.report("Reading photos", number, source.count)
        if number in wanted and not isinstance(photo, Unreadable):
            moments.append(HeldMoment(PackedFrame.of(shrink(photo, MOMENT_SIDE))))
    return SampledClip(moments, stride=None)


def given_stretches(
    source: Source, stride: int, stop: Callable[[], bool], job: Job
) -> Iterator[ClipSampler]:
    frames = source.unconverted(MOMENT_SIDE)
    shortest = 1
    while not stop():
        sampler = ClipSampler(plan(stride))
        for _, convert in islice(frames, GIVEN_STRETCH):
            job.report("Watching", sampler.seen, GIVEN_STRETCH)
            sampler.offer(convert)
            if stop():
                break
        if sampler.seen < shortest:
            return
        yield sampler
        shortest = SHORTEST_TAIL


def live_stretches(
    source: LiveSource, stride: int, seconds: float | None, stop: Callable[[], bool], job: Job
) -> Iterator[ClipSampler]:
    """Filming goes on while the caller works on a stretch. Closing the source ends it."""
    recorder = _Recorder(source.frames_for(seconds or math.inf), stride)
    shortest = 1
    while True:
        while (
            recorder.filmed < LIVE_STRETCH and not stop() and not recorder.ended.wait(_POLL_SECONDS)
        ):
            job.report("Watching", min(recorder.filmed, LIVE_STRETCH - 1), LIVE_STRETCH)
        was_last = recorder.ended.is_set()
        if (sampler := recorder.take()).seen >= shortest:
            yield sampler
        if was_last and recorder.failure:
            raise recorder.failure
        if was_last or stop():
            return
        shortest = SHORTEST_TAIL


class _Recorder:
    """Records in a thread of its own."""

    def __init__(self, frames: Iterator[Frame], stride: int) -> None:
        self.ended = threading.Event()
        self.failure: Exception | None = None
        self._blank = partial(ClipSampler, plan(stride, LIVE_RUNS))
        self._sampler = self._blank()
        self._lock = threading.Lock()
        threading.Thread(
            target=self._film, args=[frames], name="showtell recorder", daemon=True
        ).start()

    @property
    def filmed(self) -> int:
        return self._sampler.seen

    def take(self) -> ClipSampler:
        with self._lock:
            taken, self._sampler = self._sampler, self._blank()
        return taken

    def _film(self, frames: Iterator[Frame]) -> None:
        try:
            for frame in frames:
                with self._lock:
                    self._sampler.offer(partial(replace, frame))
        except Exception as error:  # Raised again in the thread that takes the stretches.
            self.failure = error
        self.ended.set()
