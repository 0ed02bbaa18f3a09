"""Sending a file, looking at it and listening to it."""

from dataclasses import replace

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

import showtell
from showtell.web import pictures
from showtell.web.messages import Corners, PlaceRequest, ShownOutline, Still
from showtell.web.state import AppState, CurrentState
from showtell.web.uploads import MOST_BYTES

router = APIRouter(prefix="/uploads", tags=["Uploads"])

FILE_AS_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Uploaded(BaseModel):
    id: str


class OutlineRequest(PlaceRequest):
    within: Corners | None = Field(None, description="The part to look at, for a small thing.")


class KeptOutline(ShownOutline):
    id: str = Field(description="Give it as a correction's `outline`, to save this very one.")


class HeardName(BaseModel):
    text: str
    name: str | None


@router.post("", status_code=201, max_body_size=MOST_BYTES, openapi_extra=FILE_AS_BODY)
async def upload(state: CurrentState, request: Request, name: str = "upload") -> Uploaded:
    """Keep the request's body: a picture, a video or a sound. `name` is only for messages."""
    return Uploaded(id=await state.uploads.receive(name, request.stream()))


@router.get("/{upload}/still")
async def first_frame(state: CurrentState, upload: str) -> Still:
    """The photo, or the clip's first frame, upright and in a form that browsers show."""
    with state.uploads.reading([upload]) as [path]:
        return await state.previews.run(lambda: Still.of(pictures.first_frame(path)))


@router.post("/{upload}/outline")
async def outline(state: CurrentState, upload: str, asked: OutlineRequest) -> KeptOutline:
    """The thing at that place in the photo or first frame. Nothing is saved."""
    return await state.clicks.run(
        lambda: outline_in(state, upload, state.uploads.part(upload, asked.within), asked)
    )


def outline_in(
    state: AppState, key: str, part: pictures.OutlinedPart, asked: PlaceRequest
) -> KeptOutline:
    """`key` stands for the picture, so that the outline is saved on no other."""
    frame, left, top = part
    thing = state.memory.outline(frame, **asked.moved(-left, -top).place)
    thing = replace(thing, box=thing.box.moved(left, top))
    return KeptOutline(id=state.outlines.keep(key, thing), **vars(ShownOutline.of(thing)))


@router.post("/{upload}/listen")
async def listen(state: CurrentState, upload: str) -> HeardName:
    """What is said in the first 30 seconds, and the name in it; null if there is none."""
    with state.uploads.reading([upload]) as [path]:
        heard = await state.inference.run(lambda: showtell.listen(path))
    return HeardName(text=heard.text, name=heard.name)


@router.delete("/{upload}", status_code=204)
def delete_upload(state: CurrentState, upload: str) -> None:
    """Erase it now. Otherwise it goes after half an hour unused."""
    state.uploads.drop(upload)
