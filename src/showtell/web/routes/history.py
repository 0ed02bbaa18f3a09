"""What was seen, when and where."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

import showtell
from showtell.web import pictures
from showtell.web.camera import is_address
from showtell.web.messages import Corners, Revisions
from showtell.web.routes.search import CorrectionReport
from showtell.web.state import AppState, CurrentState

router = APIRouter(tags=["History"])

_MOST_LISTED = 10_000
Limit = Annotated[int, Query(ge=1, le=_MOST_LISTED, description="The newest so many.")]
StayId = Annotated[int, Path(ge=0, lt=2**63)]


class Logged(BaseModel):
    name: str | None
    source: str = Field(description='A file or a camera. For an address, only "a stream".')
    place: str | None
    zone: str | None
    frame: int
    time: float = Field(description="Seconds into the source.")
    at: datetime
    clock: str = Field(description="What gave `at`: live, taken (the file's tag) or saved.")
    box: Corners | None = None
    score: float | None = None
    stay: int | None = Field(description="Ask for its picture by this. Null if it is not logged.")


class LoggedEvent(Logged):
    event: str = Field(description="appeared, moved, left, unavailable or available.")


class LastSeen(Logged):
    first_at: datetime = Field(description="When it came to that place.")
    present: bool = Field(description="Whether it was there when the source was last looked at.")
    status: str = Field(description="in view, unwatched, moved, left or gone.")

    @classmethod
    def of(cls, stay: showtell.Stay) -> "LastSeen":
        return cls(**_fields(stay), stay=stay.id or None, present=stay.present)


def _fields(entry: showtell.Event | showtell.Stay) -> dict[str, Any]:
    found = entry.detection
    source = "a stream" if is_address(entry.source) else entry.source
    return {"name": entry.name, **vars(entry), **(vars(found) if found else {}), "source": source}


def _unlogged(state: AppState) -> Iterator[showtell.Stay]:
    """What is in view of the watched cameras that keep no history."""
    presences = [one.presence for one in state.cameras.values() if not one.presence.is_logged]
    for presence in presences:
        for name in presence.present if presence.is_watching else ():
            if stay := presence.reading(name).stay:
                yield stay


@router.get("/where")
def where(state: CurrentState, name: str | None = None, limit: Limit = 1000) -> list[LastSeen]:
    """An object's last sighting in each source, newest first. With no name, each object's last."""
    in_view = sorted(_unlogged(state), key=lambda stay: stay.first_at, reverse=True)
    stays = [stay for stay in in_view if name in (None, stay.name)]
    stays += state.memory.where(name, limit=limit)
    if name is None:
        newest = {stay.name: stay for stay in reversed(stays)}
        stays = [stay for stay in stays if stay is newest[stay.name]]
    return list(map(LastSeen.of, stays[:limit]))


@router.get("/stays")
def list_stays(
    state: CurrentState,
    name: str,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: Limit = 1000,
) -> list[LastSeen]:
    """An object's logged stays, or those that reach into that time, newest first."""
    return list(map(LastSeen.of, state.memory.stays(name, since=since, until=until, limit=limit)))


@router.get("/history")
def history(
    state: CurrentState, name: str | None = None, since: datetime | None = None, limit: Limit = 1000
) -> list[LoggedEvent]:
    """What appeared, moved and left, oldest first."""
    events = state.memory.history(name, since=since, limit=limit)
    return [LoggedEvent(**_fields(event), event=event.kind) for event in events]


@router.get(
    "/history/{stay}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def stay_picture(state: CurrentState, stay: StayId, close_up: bool = False) -> Response:
    """The last frame in which the thing was in that place, with its box; or the thing, close."""
    picture = state.memory.stay_picture(stay, close_up=close_up)
    return Response(pictures.jpeg(picture), media_type="image/jpeg")


@router.post("/history/{stay}/deny", status_code=201)
async def deny(state: CurrentState, stay: StayId, revisions: Revisions = ()) -> CorrectionReport:
    """Say that it was something else. The sighting goes, and the next search heeds that."""

    def work() -> showtell.Corrected:
        state.memory.check_revisions(revisions)
        return state.memory.deny(stay)

    return CorrectionReport.of(await state.inference.run(work))


@router.delete("/history", status_code=204)
def clear_history(state: CurrentState, name: str | None = None) -> None:
    """Erase the whole history for good."""
    if name is not None:
        raise showtell.InputError("To erase one object's history, use /api/object/history.")
    state.memory.clear_history()


@router.delete("/object/history", status_code=204)
def clear_objects_history(state: CurrentState, name: str, revisions: Revisions = ()) -> None:
    """Erase one object's history for good."""
    state.memory.check_revisions(revisions)
    state.memory.clear_history(name)
