"""A result for each frame of any source: the engine on key frames, and a tracker between them."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from time import monotonic

from showtell.core.closable import Closable
from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import SILENT, Job
from showtell.core.threads import overlapped
from showtell.engines.protocol import Focus
from showtell.finding.depth import located
from showtell.finding.result import Result
from showtell.finding.schedule import check_key_frame_rate
from showtell.finding.search import Answer, Search
from showtell.finding.tracker import Tracker
from showtell.sources.depth_maps import DepthLike, IntrinsicsLike, with_depth
from showtell.sources.files import is_picture_name
from showtell.sources.folders import parts_of
from showtell.sources.kinds import Classified, PictureLike, SourceLike, classify
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture
from showtell.sources.source import Source, read_ahead

_MEMORY_CHECK_SECONDS = 0.5
"""How often a still scene, which calls for no key frame, asks whether the memory has changed."""


class Follower(Closable):
    """Takes one camera's frames in order, and says at once what is in each.

    The engine searches key frames on a thread of its own, and tracking carries its boxes to the
    newest frame. Get one from `Memory.follow`, push from one thread at a time, and close it.
    """

    def __init__(
        self, search: Search, every_frame: bool = False, key_frame_rate: float = 1.0
    ) -> None:
        check_key_frame_rate(key_frame_rate)
        self._search, self._every_frame = search, every_frame
        self._tracker = Tracker(search.threshold, key_frame_rate)
        self._engine = ThreadPoolExecutor(1, "showtell engine")
        self._pending: Future[Answer] | None = None
        self._closed = threading.Event()
        self._revision: int | None = None
        self._checked_at = -math.inf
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
        tracker, wait = self._tracker, wait or search
        tracker.advance(frame)
        if self._pending and (wait or self._pending.done()):
            pending, self._pending = self._pending, None
            self._absorb(pending.result)
        if not self._pending:
            afresh = search or self._every_frame or self._has_memory_changed()
            if afresh or tracker.wants_key_frame:
                self._ask(frame, tracker.mark_key_frame(afresh), wait, search)
            elif unsure := tracker.unsure_tracks(eager=not wait):
                self._ask(frame, tracker.mark_check(unsure), wait, search)
        found = tracker.detections()
        near, unplaced = tracker.near_misses(found), tracker.unplaced(found)
        return Result(frame.source, frame.index, frame.time, found, frame, None, near, unplaced)

    def close(self) -> None:
        """Stop the engine's thread, once it has done the frame in hand."""
        self._closed.set()
        self._engine.shutdown()

    def _ask(self, frame: Frame, focus: Focus | None, wait: bool, final: bool) -> None:
        if wait:
            self._absorb(lambda: self._search.ask(frame, None, focus, self._revision), final)
        else:
            # A copy, since the caller may draw on its result while the engine reads.
            own, job = replace(frame, pixels=frame.pixels.copy()), Job(cancel=self._closed.is_set)
            self._pending = self._engine.submit(self._search.ask, own, job, focus, self._revision)

    def _absorb(self, answered: Callable[[], Answer], final: bool = False) -> None:
        try:
            answer = answered()
        except BaseException:
            self._tracker.mark_failed()
            raise
        is_new = answer.revision != self._revision
        self._revision, self._tracker.can_focus = answer.revision, answer.can_focus
        self._tracker.absorb(answer.guesses, final=final or is_new or self._every_frame)

    def _has_memory_changed(self) -> bool:
        if monotonic() - self._checked_at < _MEMORY_CHECK_SECONDS:
            return False
        self._checked_at = monotonic()
        return self._revision is None or self._search.has_changed_since(self._revision)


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
        return search.result(frame, SILENT)

    job.report("Finding", 0, folder.count)
    with closing(overlapped(result, folder)) as results:
        for done, one in enumerate(results, start=1):
            yield one
            job.report("Finding", done, folder.count)


def _stands_alone(frame: Frame, source: Source) -> bool:
    """An iterator may give the paths of pictures."""
    return source.kind == "frames" and frame.time == 0 and is_picture_name(Path(frame.source).name)
