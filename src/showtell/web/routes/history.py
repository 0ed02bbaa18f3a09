"""What was seen, when and where."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

import showtell
from showtell.web import pictures
from showtell.web.messages import Corners, Revisions
from showtell.web.state import CurrentState

router = APIRouter(tags=["History"])

_MOST_LISTED = 10_000
Limit = Annotated[int, Query(ge=1, le=_MOST_LISTED, description="The newest so many.")]


class Logged(BaseModel):
    name: str | None
    source: str
    place: str | None
    zone: str | None
    frame: int
    time: float = Field(description="Seconds into the source.")
    at: datetime
    clock: str = Field(description="What gave `at`: live, taken (the file's tag) or saved.")
    box: Corners | None = None
    score: float | None = None
    stay: int | None = Field(description="Ask for its picture by this.")


class LoggedEvent(Logged):
    event: str = Field(description="appeared, moved, left, unavailable or available.")


class LastSeen(Logged):
    first_at: datetime = Field(description="When it came to that place.")
    present: bool = Field(description="Whether it was there when the source was last looked at.")
    status: str = Field(description="in view, unwatched, left or gone.")

    @classmethod
    def of(cls, stay: showtell.Stay) -> "LastSeen":
        return cls(**_fields(stay), stay=stay.id, present=stay.present)


def _fields(entry: showtell.Event | showtell.Stay) -> dict[str, Any]:
    found = entry.detection
    return {"name": entry.name, **vars(entry), **(vars(found) if found else {})}


@router.get("/where")
def where(state: CurrentState, name: str | None = None, limit: Limit = 1000) -> list[LastSeen]:
    """An object's last sighting in each source, newest first. With no name, each object's last."""
    return list(map(LastSeen.of, state.memory.where(name, limit=limit)))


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
def stay_picture(state: CurrentState, stay: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    """The last frame in which the thing was in that place, with its box."""
    return Response(pictures.jpeg(state.memory.stay_picture(stay)), media_type="image/jpeg")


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
