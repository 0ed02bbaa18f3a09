"""A result for each frame of any source: the engine on key frames, and a tracker between them."""

from __future__ import annotations

import math
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic

from showtell.core.closable import Closable
from showtell.core.errors import InputError
from showtell.core.fair_share import Share
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import SILENT, Job
from showtell.core.threads import overlapped
from showtell.engines.protocol import Focus
from showtell.finding.amendments import Amendments
from showtell.finding.depth import located
from showtell.finding.result import Result
from showtell.finding.schedule import check_key_frame_rate
from showtell.finding.search import Answer, Boxes, Search
from showtell.finding.tracker import Tracker, Urgency
from showtell.sources.depth_maps import DepthLike, IntrinsicsLike, with_depth
from showtell.sources.files import is_picture_name
from showtell.sources.folders import parts_of
from showtell.sources.kinds import Classified, PictureLike, SourceLike, classify
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture
from showtell.sources.source import Source, read_ahead


class Follower(Closable):
    """Takes one camera's frames in order, and says at once what is in each.

    The engine searches in the background, and tracking carries its boxes to the newest frame. All
    the followers of a process share its cores fairly. Get one from `Memory.follow`, push from one
    thread at a time, and close it.
    """

    def __init__(
        self, search: Search, every_frame: bool = False, key_frame_rate: float = 1.0
    ) -> None:
        check_key_frame_rate(key_frame_rate)
        self._search, self._every_frame = search, every_frame
        self._tracker = Tracker(self._ask, search.threshold, key_frame_rate)
        self._amendments, self._share = Amendments(search.detectors), Share()
        self._closed = threading.Event()
        self._started_at: float | None = None
        self._pushed = 0

    def push(
        self,
        picture: PictureLike,
        time: float | None = None,
        *,
        wait: bool = False,
        search: bool = False,
        depth: DepthLike | None = None,
        intrinsics: IntrinsicsLike | None = None,
        depth_unit: float | None = None,
    ) -> Result:
        """The tracked detections in the next frame, within a few milliseconds.

        They are empty until the engine's first answer, and again just after a cut. What the
        engine raises is raised by a later push, and the follower can be used on.

        Args:
            picture: an RGB array, a Pillow image, a path or a `Frame`. An array is copied.
            time: its time in seconds, on any clock; else the time since the first push. A time
                before the last one starts afresh.
            wait: if this is a key frame, wait for the engine. With `time` given and this always
                set, the same frames always give the same answers.
            search: search all of this very frame, wait for that, and take the engine's word alone.
            depth, intrinsics, depth_unit: as for `Memory.find`.
        """
        if self._started_at is None:
            self._started_at = monotonic()
        if time is None:
            time = monotonic() - self._started_at
        if not math.isfinite(time):
            raise InputError(f"A frame's time must be a number of seconds, not {time}.")
        frame = with_depth(read_picture(picture), depth, intrinsics, depth_unit)
        frame = replace(frame, index=self._pushed, time=time)
        self._pushed += 1
        return located(self.advance(frame, wait=wait, search=search))

    def advance(self, frame: Frame, *, wait: bool = False, search: bool = False) -> Result:
        """`push` for a frame that has its own index and time."""
        if self._closed.is_set():
            raise ValueError("This follower is closed.")
        areas, alone = self._search.areas(frame.size), search or self._every_frame
        amended = self._amendments.poll()
        return self._tracker.update(frame, areas, wait=wait, alone=alone, amended=amended)

    def set_areas(self, *, zones: Boxes = (), ignore: Boxes = ()) -> None:
        """Replace those that `Memory.follow` was given, from the next frame on. Any thread may."""
        self._search.set_areas(zones, ignore)

    def close(self) -> None:
        """Stop searching, once the engine has done the frame in hand."""
        self._closed.set()
        self._share.close()

    def _ask(self, frame: Frame, focus: Focus, urgency: Urgency) -> Future[Answer]:
        if urgency is not Urgency.NOW:
            # A copy, since the caller may draw on its result while the engine reads.
            own, job = replace(frame, pixels=frame.pixels.copy()), Job(cancel=self._closed.is_set)
            ask = partial(self._search.ask, own, focus, job)
            return self._share.submit(ask, can_wait=urgency is Urgency.WHEN_IDLE)
        answer: Future[Answer] = Future()
        try:
            answer.set_result(self._search.ask(frame, focus))
        except BaseException as error:  # The tracker raises it again.
            answer.set_exception(error)
        return answer


def watch(
    search: Search,
    source: SourceLike,
    every_frame: bool,
    key_frame_rate: float,
    recursive: bool,
    job: Job,
) -> Generator[Result, None, None]:
    """A source that cannot be read raises `InputError`, but a file in a folder does not."""
    whole = classify(source)
    for part in parts_of(whole, recursive):
        frame, time = 0, 0.0
        try:
            with closing(_watch_one(search, part, every_frame, key_frame_rate, job)) as results:
                for result in results:
                    frame, time = result.frame + 1, result.time
                    yield located(replace(result, origin=part.origin))
        except InputError as error:
            if part is whole:
                raise
            yield Result(part.label, frame, time, [], error=str(error))


def _watch_one(
    search: Search, source: Classified, every_frame: bool, key_frame_rate: float, job: Job
) -> Generator[Result, None, None]:
    with ExitStack() as stack:
        opened = stack.enter_context(open_source(source, job))
        if not opened.is_clip:
            yield from _search_pictures(search, opened, job)
            return
        frames: Iterable[Frame | Unreadable] = opened
        if isinstance(opened, LiveSource):
            frames = opened.with_outages()
        elif source.kind == "video":  # Others run the caller's own code.
            frames = stack.enter_context(closing(read_ahead(opened)))
        # Key frames are chosen by the clock, and a list without one may be a time-lapse.
        follower = stack.enter_context(
            Follower(search, every_frame or not opened.is_timed, key_frame_rate)
        )
        is_paced = isinstance(opened, LiveSource) and not every_frame

        job.report("Finding", 0, opened.count)
        last: Frame | None = None
        for done, frame in enumerate(frames, start=1):
            if isinstance(frame, Unreadable):
                index, time = (last.index + 1, last.time) if last else (0, 0.0)
                yield Result(frame.source, index, time, [], error=frame.error)
            elif _stands_alone(frame, opened):
                yield search.result(frame)
            else:
                # Even a camera's first frame waits, so that the first result is a real answer.
                yield follower.advance(frame, wait=not is_paced or last is None)
                last = frame
            job.report("Finding", done, opened.count)


def _search_pictures(search: Search, folder: Source, job: Job) -> Generator[Result, None, None]:
    def result(frame: Frame | Unreadable) -> Result:
        if isinstance(frame, Unreadable):
            return Result(frame.source, 0, 0.0, [], error=frame.error)
        try:
            search.areas(frame.size)
        except InputError as error:  # The other pictures may be larger.
            if folder.kind == "picture":
                raise
            return Result(frame.source, 0, 0.0, [], error=f"{frame.source}: {error}")
        return search.result(frame, SILENT)

    job.report("Finding", 0, folder.count)
    with closing(overlapped(result, folder)) as results:
        for done, one in enumerate(results, start=1):
            yield one
            job.report("Finding", done, folder.count)


def _stands_alone(frame: Frame, source: Source) -> bool:
    """An iterator may give the paths of pictures."""
    return source.kind == "frames" and frame.time == 0 and is_picture_name(Path(frame.source).name)
