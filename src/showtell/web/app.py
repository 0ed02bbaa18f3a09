"""The FastAPI application: the page at /, and the API under /api."""

from __future__ import annotations

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

import showtell
from showtell.web.access import Access, Guard
from showtell.web.camera import SharedCamera
from showtell.web.repeats import Repeats
from showtell.web.routes import cameras as watched
from showtell.web.routes import (
    files,
    history,
    lessons,
    live,
    objects,
    photos,
    reviews,
    search,
    status,
)
from showtell.web.state import AppState

_MOST_JSON_BYTES = 100_000
_SWEEP_SECONDS = 60

_STATUS = {
    showtell.InputError: 422,
    showtell.LessonError: 422,
    showtell.UnknownObjectError: 404,
    showtell.NameTakenError: 409,
    showtell.ChangedError: 409,
    showtell.ModelError: 503,
}


class Problem(BaseModel):
    detail: str = Field(description="What went wrong, in words fit to show.")
    error: str | None = Field(None, description="The library's error, such as LessonError.")


def create_app(
    memory: showtell.Memory,
    access: Access,
    camera: SharedCamera | None = None,
    cameras: showtell.Cameras | None = None,
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.state = state = AppState(memory, camera, cameras or {})
        sweeper = asyncio.create_task(_sweep(state))
        try:
            yield
        finally:
            sweeper.cancel()
            await asyncio.to_thread(state.close)

    app = FastAPI(
        title="showtell",
        summary="Show a camera a thing, tell it the name, and it finds that very thing.",
        description="The WebSocket at /api/live is described in showtell's docs/http-api.md.",
        version=showtell.__version__,
        lifespan=lifespan,
        max_body_size=_MOST_JSON_BYTES,
        responses={"4XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
        openapi_url="/api/openapi.json",
        # Both viewers come from a CDN, and no setting in the environment may export requests.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
    )
    app.add_middleware(Repeats)
    app.add_middleware(Guard, access=access)  # The last added is the first passed.
    for routes in status, files, lessons, search, reviews, objects, history, live, watched, photos:
        app.include_router(routes.router, prefix="/api")
    # Windows's registry may call these text/plain, and then browsers refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.frontend("/", directory=Path(__file__).with_name("page"), fallback=None)

    @app.exception_handler(showtell.ShowtellError)
    async def refuse(request: Request, error: showtell.ShowtellError) -> Response:
        detail = app.state.state.reword(str(error))
        problem = {"detail": detail, "error": type(error).__name__}
        return JSONResponse(problem, _STATUS.get(type(error), 500))

    @app.exception_handler(RequestValidationError)
    async def refuse_request(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{fault['loc'][-1]!r}: {fault['msg']}." for fault in error.errors())
        return JSONResponse({"detail": " ".join(faults), "error": "InputError"}, 422)

    @app.exception_handler(ClientDisconnect)
    async def let_go(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    return app


async def _sweep(state: AppState) -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        state.uploads.sweep()
        state.outlines.sweep()
        state.reviews.sweep()
        state.jobs.sweep()
