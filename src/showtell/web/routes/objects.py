"""What the memory knows. Names go in the query: a path would not keep "a/b" or ".." as text."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from showtell.web import pictures
from showtell.web.messages import Asked, NewName, Revisions
from showtell.web.roster import KnownObject
from showtell.web.state import CurrentState

router = APIRouter(tags=["Objects"])


class ViewOf(BaseModel):
    id: int
    role: str = Field(description='"is", or "is not" for a counter-example.')


class LessonOf(BaseModel):
    id: int
    kind: str
    created: datetime
    views: list[ViewOf]


class Renaming(Asked):
    name: NewName
    merge: bool = Field(False, description="Onto a known name, make the two one. Otherwise 409.")


@router.get("/objects")
def list_objects(state: CurrentState) -> list[KnownObject]:
    """Every object, oldest first."""
    return state.roster.objects()


@router.delete("/objects/unnamed")
def forget_unnamed(state: CurrentState, revisions: Revisions = ()) -> list[str]:
    """Erase for good the things that nobody has named: all, or those of `revision`."""
    return state.memory.forget_unnamed(revisions=revisions)


@router.get("/object/lessons")
def list_lessons(state: CurrentState, name: str, revisions: Revisions = ()) -> list[LessonOf]:
    """One object's lessons, oldest first, each with its views."""
    views, lessons = state.memory.views(name), state.memory.lessons(name)
    state.memory.check_revisions(revisions)
    return [
        LessonOf(
            id=lesson.id,
            kind=lesson.kind,
            created=lesson.created,
            views=[ViewOf(id=one.id, role=one.role) for one in views if one.lesson == lesson.id],
        )
        for lesson in lessons
    ]


@router.get(
    "/object/picture", response_class=Response, responses={200: {"content": {"image/webp": {}}}}
)
def view_picture(state: CurrentState, name: str, view: int) -> Response:
    """One view, cut out."""
    return Response(pictures.webp(state.memory.view_picture(name, view)), media_type="image/webp")


@router.patch("/object", status_code=204)
def rename(state: CurrentState, name: str, renaming: Renaming, revisions: Revisions = ()) -> None:
    """Rename an object, or merge it into another."""
    state.memory.rename(name, renaming.name, merge=renaming.merge, revisions=revisions)


@router.delete("/object", status_code=204)
def forget(state: CurrentState, name: str, revisions: Revisions = ()) -> None:
    """Erase an object for good."""
    state.memory.forget(name, revisions=revisions)


# Routes of their own: a mistyped parameter of `forget` would erase the whole object.
@router.delete("/object/lessons/{lesson}", status_code=204)
def forget_lesson(state: CurrentState, name: str, lesson: int, revisions: Revisions = ()) -> None:
    """Erase what one lesson says about an object."""
    state.memory.forget(name, lesson, revisions=revisions)


@router.delete("/object/views/{view}", status_code=204)
def forget_view(state: CurrentState, name: str, view: int, revisions: Revisions = ()) -> None:
    """Erase one view."""
    state.memory.forget(name, view=view, revisions=revisions)
