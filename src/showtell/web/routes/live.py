"""The WebSocket: a frame goes in, and its boxes come back. Frames are dropped, never queued."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Annotated, Literal

from fastapi import (
    APIRouter,
    HTTPException,
    Query,
    WebSocket,
    WebSocketDisconnect,
    WebSocketException,
    status,
)

import showtell
from showtell.web import pictures
from showtell.web.camera import ClientCamera
from showtell.web.messages import Found, NewName, Threshold
from showtell.web.state import AppState, CurrentState

logger = logging.getLogger(__name__)
router = APIRouter()

MOST_WATCHERS = 8
"""Each has an engine thread of its own."""


@dataclass(frozen=True)
class _Arrival:
    number: int
    time: float
    data: bytes


class _Watcher:
    """Answers for one socket. Its calls block, so they are made on other threads.

    Args:
        job: the id of one that records these frames, or empty.
        place: None unless a history is to be kept; else the camera's name, which may be empty.
        device: tells this client's camera from others' in the history.
    """

    def __init__(
        self,
        state: AppState,
        of_server: bool,
        coach: bool,
        threshold: float,
        review: str,
        job: str,
        place: str | None,
        device: str | None,
    ) -> None:
        self._review, self._job, self._place, self._device = review, job, place, device
        self._logbook: showtell.Logbook | None = None
        self._began: float | None = None
        self._state, self._of_server, self._threshold = state, of_server, threshold
        self._coach = showtell.Coach() if coach else None
        self._follower: showtell.Follower | None = None

    def answer(self, arrival: _Arrival) -> dict[str, object]:
        try:
            return {"frame": arrival.number} | self._look(arrival)
        except showtell.ShowtellError as error:
            detail = self._state.reword(str(error))
            return {"frame": arrival.number, "detail": detail, "error": type(error).__name__}

    def close(self) -> None:
        if self._follower:
            self._follower.close()
        try:
            if self._logbook:
                self._logbook.close()
        except showtell.StoreError as error:
            logger.warning("The end of the history was not kept. %s", error)

    def _log(self, result: showtell.Result) -> None:
        if self._logbook is None:
            self._logbook = self._state.memory.logbook(
                place=self._place or None, identity=None if self._of_server else self._device
            )
        self._began = result.time if self._began is None else self._began
        source = self._state.camera().label if self._of_server else ClientCamera.label
        self._logbook.add(replace(result, source=source, time=result.time - self._began))

    def _look(self, arrival: _Arrival) -> dict[str, object]:
        if self._of_server:
            frame = self._state.camera().look()
        else:
            frame = pictures.live_frame(arrival.data, arrival.time)
            with suppress(HTTPException):  # None was named, or it is cancelled.
                if camera := self._state.jobs.get(self._job).camera:
                    camera.put(frame)
        answer: dict[str, object] = {"size": frame.size}
        if self._of_server:
            answer["picture"] = pictures.still(frame)
        if self._coach:
            return answer | {"advice": self._coach.advise(frame)}
        review = None
        with suppress(HTTPException):  # None was named, or it has expired. Finding goes on.
            review = self._state.reviews.get(self._review).review
            answer["waiting"] = review.waiting
        if self._follower is None:
            self._follower = self._state.memory.follow(threshold=self._threshold, review=review)
        result = self._follower.push(frame, frame.time)
        if self._place is not None:
            self._log(result)
        if result.unplaced:
            answer["unplaced"] = result.unplaced
        if result.near_misses:
            answer["near_misses"] = [one.model_dump() for one in Found.each(result.near_misses)]
        return answer | {"detections": [one.model_dump() for one in Found.each(result.detections)]}


@router.websocket("/live")
async def live(
    state: CurrentState,
    socket: WebSocket,
    camera: Literal["client", "server"] = "client",
    coach: bool = False,
    threshold: Threshold = showtell.DEFAULT_THRESHOLD,
    review: str = "",
    job: str = "",
    log: bool = False,
    place: NewName = "",
    device: Annotated[str | None, Query(max_length=200)] = None,
    memory: str | None = None,
) -> None:
    await socket.accept()
    if memory not in (None, state.roster.identity):
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION, "Another memory is served now.")
    if state.watchers >= MOST_WATCHERS:
        reason = f"{MOST_WATCHERS} others are watching already."
        raise WebSocketException(status.WS_1013_TRY_AGAIN_LATER, reason)
    watcher = _Watcher(
        state,
        camera == "server",
        coach,
        threshold,
        review,
        job,
        place.strip() if log else None,
        device,
    )
    newest: asyncio.Queue[_Arrival | None] = asyncio.Queue(1)
    reader = asyncio.create_task(_keep_newest(socket, newest))
    state.watchers += 1
    try:
        while arrival := await newest.get():
            answer = await asyncio.to_thread(watcher.answer, arrival)
            if not reader.done():
                await socket.send_json(answer)
    except WebSocketDisconnect:
        pass
    finally:
        state.watchers -= 1
        reader.cancel()
        await asyncio.to_thread(watcher.close)


async def _keep_newest(socket: WebSocket, newest: asyncio.Queue[_Arrival | None]) -> None:
    """Read on while a frame is worked on, keeping only the last. None says that the client left."""
    number, is_open = 0, True
    while is_open:
        message = await socket.receive()
        is_open = message["type"] == "websocket.receive"
        if newest.full():
            newest.get_nowait()
        arrival = _Arrival(number, monotonic(), message.get("bytes") or b"")
        newest.put_nowait(arrival if is_open else None)
        number += 1
