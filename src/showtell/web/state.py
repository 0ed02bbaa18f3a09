"""All that one running server holds."""

from __future__ import annotations

import asyncio
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, TypeAlias, TypeVar

from fastapi import Depends, HTTPException
from starlette.requests import HTTPConnection

import showtell
from showtell.web.camera import ClientCamera, SharedCamera
from showtell.web.jobs import BackgroundJob, Jobs
from showtell.web.messages import FootageRequest, JobKind, JobReport, Outcome
from showtell.web.outlines import Outlines
from showtell.web.photos.listings import Listings
from showtell.web.photos.reader import PhotoReader
from showtell.web.photos.searcher import Searcher
from showtell.web.reviews import Reviews
from showtell.web.roster import Roster
from showtell.web.snapshots import Snapshots
from showtell.web.uploads import Uploads

_MOST_AT_ONCE = 2
"""Requests in one queue that work at a time. Each may hold a photo several times over."""

Answer = TypeVar("Answer")
Footage: TypeAlias = Path | list[Path] | showtell.Recording


class WorkQueue(ThreadPoolExecutor):
    """However many requests come at once, only a few hold pixels. The rest wait their turn."""

    def __init__(self) -> None:
        super().__init__(_MOST_AT_ONCE, "showtell request")
        self.awaited = 0

    async def run(self, work: Callable[[], Answer]) -> Answer:
        self.awaited += 1
        try:
            return await asyncio.wrap_future(self.submit(work))
        finally:
            self.awaited -= 1


class AppState:
    def __init__(
        self,
        memory: showtell.Memory,
        camera: SharedCamera | None,
        cameras: Mapping[str, showtell.WatchedCamera],
    ) -> None:
        self.memory, self.source_camera, self.cameras = memory, camera, cameras
        self.uploads = Uploads()
        self.outlines = Outlines()
        self.reviews = Reviews()
        self.jobs = Jobs(self.reword)
        self.watchers = 0
        self.snapshots = Snapshots()
        self.drawing = threading.Lock()  # From checking a camera's areas to replacing them.
        self.roster = Roster(memory)
        self.run = secrets.token_hex(8)
        # Apart, so that no preview waits for a network, and no click for a search.
        self.previews, self.clicks, self.inference = WorkQueue(), WorkQueue(), WorkQueue()
        self.library_files = WorkQueue()  # They may lie on a disk that takes long to wake.
        self._queues = self.previews, self.clicks, self.inference, self.library_files
        self.listings, self.photo_reader = Listings(memory), PhotoReader(memory)
        self.searcher = Searcher(
            memory,
            self.jobs,
            is_watching=lambda: bool(cameras or self.watchers),
            is_busy=lambda: any(queue.awaited for queue in self._queues),
        )

    def reword(self, message: str) -> str:
        """The library's message, with no path or address of the server's in it."""
        if camera := self.source_camera:
            message = message.replace(camera.label, camera.name)
        return self.photo_reader.unpathed(self.uploads.unpathed(message))

    def camera(self) -> SharedCamera:
        if self.source_camera is None:
            raise showtell.InputError("The server has no camera. Start it as: showtell serve 0")
        return self.source_camera

    def start(
        self,
        kind: JobKind,
        footage: FootageRequest,
        work: Callable[[BackgroundJob, Footage], Outcome],
    ) -> JobReport:
        """A job on some footage. It holds its uploads from now on, so that the client may leave."""
        held = ExitStack()
        paths = held.enter_context(self.uploads.reading(footage.uploads))

        def run(job: BackgroundJob) -> Outcome:
            with held, self._opened(footage, paths, job) as source:
                return work(job, source)

        try:
            return self.jobs.start(kind, run)
        except HTTPException:
            held.close()
            raise

    @contextmanager
    def _opened(
        self, footage: FootageRequest, paths: list[Path], job: BackgroundJob
    ) -> Iterator[Footage]:
        """The footage as a source. Requests can name nothing else: no path, and no address."""
        if footage.seconds:
            job.camera = ClientCamera(job.cancelled) if footage.camera == "client" else None
            frames = (job.camera or self.camera()).record(footage.seconds, job.enough.is_set)
            try:
                yield showtell.Recording(frames, footage.seconds)
            finally:
                job.camera = None
            return
        job.files = list(map(str, paths))
        yield _photos_among(paths, job) if len(paths) > 1 else paths[0]

    def close(self) -> None:
        if self.source_camera:
            self.source_camera.close()
        self.jobs.close()
        self.reviews.clear()
        for queue in self._queues:
            queue.shutdown(wait=False, cancel_futures=True)
        self.uploads.close()


def _photos_among(paths: list[Path], job: BackgroundJob) -> list[Path]:
    photos = [path for path in paths if showtell.source_kind(path) == "picture"]
    if not photos:
        raise showtell.InputError("Only photos can go together. Give one clip at a time.")
    others = (path for path in paths if path not in photos)
    job.warnings += [f"{path} is damaged or not a photo, so it is left out." for path in others]
    return photos


async def _state_of(request: HTTPConnection) -> AppState:
    state: AppState = request.app.state.state
    return state


CurrentState = Annotated[AppState, Depends(_state_of)]
