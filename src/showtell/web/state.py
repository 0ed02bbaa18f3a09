"""All that one running server holds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

import showtell
from showtell.web.camera import SharedCamera
from showtell.web.jobs import BackgroundJob, Jobs
from showtell.web.messages import FootageRequest
from showtell.web.uploads import Uploads


class AppState:
    def __init__(self, memory: showtell.Memory, camera: SharedCamera | None) -> None:
        self.memory, self.source_camera = memory, camera
        self.uploads = Uploads()
        self.jobs = Jobs(self.uploads.unpathed)
        self.watchers = 0

    def camera(self) -> SharedCamera:
        if self.source_camera is None:
            raise showtell.InputError("The server has no camera. Start it as: showtell serve 0")
        return self.source_camera

    @contextmanager
    def opened(
        self, footage: FootageRequest, job: BackgroundJob
    ) -> Iterator[Path | list[Path] | Iterator[showtell.Frame]]:
        """The footage as a source. Requests can name nothing else: no path, and no address."""
        if footage.seconds:
            yield self.camera().record(footage.seconds, job.enough.is_set)
            return
        with self.uploads.reading(footage.uploads) as paths:
            if len(paths) > 1 and any(showtell.source_kind(path) != "picture" for path in paths):
                raise showtell.InputError("Only photos can go together. Give one clip at a time.")
            yield paths if len(paths) > 1 else paths[0]

    def close(self) -> None:
        if self.source_camera:
            self.source_camera.close()
        self.jobs.close()
        self.uploads.close()


async def _studio_of(request: HTTPConnection) -> AppState:
    state: AppState = request.app.state.state
    return state


InStudio = Annotated[AppState, Depends(_studio_of)]
