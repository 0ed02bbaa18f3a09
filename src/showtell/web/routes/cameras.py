"""The cameras that the server watches. Requests and answers have their names, and no address."""

import hashlib
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

import showtell
from showtell.web.messages import Asked, Corners, Found, NewName
from showtell.web.state import AppState, CurrentState

router = APIRouter(tags=["Cameras"])

_MOST_AREAS = 64


class Zone(Asked):
    name: NewName
    box: Corners


class AreasRequest(Asked):
    """Boxes in pixels of the camera's picture."""

    zones: list[Zone] = Field([], max_length=_MOST_AREAS)
    ignored: list[Corners] = Field([], max_length=_MOST_AREAS)


class DrawnAreas(AreasRequest):
    revision: str = Field(description="Stands for these very areas.")

    @classmethod
    def of(cls, areas: showtell.Areas | None) -> "DrawnAreas":
        zones, ignored = (areas.zones, areas.ignored) if areas else ({}, [])
        drawn = AreasRequest(
            zones=[Zone(name=name, box=box) for name, box in zones.items()], ignored=[*ignored]
        )
        revision = hashlib.sha256(drawn.model_dump_json().encode()).hexdigest()[:16]
        return cls(**vars(drawn), revision=revision)


class CameraReport(BaseModel):
    name: str
    state: str = Field(description="connecting, live, dark, down or refused.")
    since: datetime = Field(description="When that state began.")
    detail: str | None = Field(description="Why no picture is coming, in words fit to show.")
    size: tuple[int, int] | None = Field(description="Of its picture, to which all boxes refer.")
    detections: list[Found]
    near_misses: list[Found]
    areas: DrawnAreas
    only: list[str] | None = Field(description="The names that it looks for, if not all.")
    picture: str | None = Field(default=None, description="A data URL, if asked for and new.")
    stamp: str | None = Field(default=None, description="Stands for the picture asked for.")


@router.get("/cameras")
async def list_cameras(
    state: CurrentState,
    small: Annotated[tuple[str, ...], Query(description="Whose picture to give, reduced.")] = (),
    full: Annotated[tuple[str, ...], Query(description="Whose picture to give whole.")] = (),
    unless: Annotated[tuple[str, ...], Query(description="Stamps of pictures in hand.")] = (),
) -> list[CameraReport]:
    """Each camera's health, finds and areas. One request serves any number of them."""

    def report(camera: showtell.WatchedCamera) -> CameraReport:
        result, health, areas = camera.result, camera.health, camera.areas
        frame = result.picture if result else None
        answer = CameraReport(
            name=camera.name,
            state=health.state,
            since=health.since,
            detail=health.detail,
            size=frame.size if frame else areas.size if areas else None,
            detections=Found.each(result.detections if result else ()),
            near_misses=Found.each(result.near_misses if result else ()),
            areas=DrawnAreas.of(areas),
            only=camera.presence.only,
        )
        if frame and camera.name in small + full:
            picture, answer.stamp = state.snapshots.of(
                camera.name, frame, is_full=camera.name in full
            )
            answer.picture = None if answer.stamp in unless else picture
        return answer

    return await state.previews.run(lambda: list(map(report, state.cameras.values())))


@router.put("/camera/areas")
def draw_areas(
    state: CurrentState, name: str, asked: AreasRequest, revision: str | None = None
) -> DrawnAreas:
    """Replace a camera's zones and ignored areas. If they are no longer of that `revision`, 409."""
    camera = _named(state, name)
    zones = {zone.name: zone.box for zone in asked.zones}
    with state.drawing:
        result, before = camera.result, camera.areas
        if revision not in (None, DrawnAreas.of(before).revision):
            raise showtell.ChangedError(
                f'The areas of "{name}" have been changed elsewhere. Nothing was changed here.'
            )
        drawn_on = (result and result.picture) or before
        if not drawn_on:
            raise showtell.InputError(f'No picture is coming from "{name}" to draw on.')
        areas = showtell.Areas(drawn_on.size, zones, asked.ignored)
        if len(areas.zones) < len(asked.zones):
            raise showtell.InputError("Two zones of one camera cannot have the same name.")
        camera.set_areas(areas)
        return DrawnAreas.of(camera.areas)


def _named(state: AppState, name: str) -> showtell.WatchedCamera:
    if name not in state.cameras:
        raise HTTPException(404, "The server has no camera of that name.")
    return state.cameras[name]
