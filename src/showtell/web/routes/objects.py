"""What the memory knows. Names go in the query: a path would not keep "a/b" or ".." as text."""

from contextlib import suppress
from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

import showtell
from showtell.web import pictures
from showtell.web.messages import Asked, NewName, colour
from showtell.web.state import InStudio

router = APIRouter(tags=["Objects"])

_COVER_VIEWS = 3


class KnownObject(BaseModel):
    name: str
    named: bool = Field(description="False for a discovered thing that nobody has renamed.")
    views: int
    lessons: int
    colour: str
    cover: list[int] = Field(description="The ids of a few of its views, far apart.")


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
def list_objects(state: InStudio) -> list[KnownObject]:
    """Every object, oldest first."""
    listed = []
    for one in state.memory.objects():
        with suppress(showtell.UnknownObjectError):  # Forgotten meanwhile.
            shown = [view.id for view in state.memory.views(one.name) if view.role == "is"]
            cover = shown[:: max(1, len(shown) // _COVER_VIEWS)][:_COVER_VIEWS]
            listed.append(KnownObject(**vars(one), colour=colour(one.name), cover=cover))
    return listed


@router.delete("/objects/unnamed")
def forget_unnamed(state: InStudio) -> list[str]:
    """Erase for good every discovered thing that nobody has renamed. Returns their names."""
    return state.memory.forget_unnamed()


@router.get("/object/lessons")
def list_lessons(state: InStudio, name: str) -> list[LessonOf]:
    """One object's lessons, oldest first, each with its views."""
    views = state.memory.views(name)
    return [
        LessonOf(
            id=lesson.id,
            kind=lesson.kind,
            created=lesson.created,
            views=[ViewOf(id=one.id, role=one.role) for one in views if one.lesson == lesson.id],
        )
        for lesson in state.memory.lessons(name)
    ]


@router.get(
    "/object/picture", response_class=Response, responses={200: {"content": {"image/webp": {}}}}
)
def view_picture(state: InStudio, name: str, view: int) -> Response:
    """One view, cut out."""
    return Response(pictures.webp(state.memory.view_picture(name, view)), media_type="image/webp")


@router.patch("/object", status_code=204)
def rename(state: InStudio, name: str, renaming: Renaming) -> None:
    """Rename an object, or merge it into another."""
    state.memory.rename(name, renaming.name, merge=renaming.merge)


@router.delete("/object", status_code=204)
def forget(state: InStudio, name: str) -> None:
    """Erase an object for good."""
    state.memory.forget(name)


# Routes of their own: a mistyped parameter of `forget` would erase the whole object.
@router.delete("/object/lessons/{lesson}", status_code=204)
def forget_lesson(state: InStudio, name: str, lesson: int) -> None:
    """Erase what one lesson says about an object."""
    state.memory.forget(name, lesson)


@router.delete("/object/views/{view}", status_code=204)
def forget_view(state: InStudio, name: str, view: int) -> None:
    """Erase one view."""
    state.memory.forget(name, view=view)
