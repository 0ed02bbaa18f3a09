"""The JSON that several routes share. FastAPI makes the OpenAPI document from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeAlias

from fastapi import Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

import showtell
from showtell.web import pictures

MOST_PHOTOS = 96
MOST_ANSWERS = 100
"""About photos of the library, at once. The memory keeps each one's picture, and studies it."""
LONGEST_RECORDING = 600

NewName = Annotated[str, Field(max_length=200, description="Text with no control character.")]
Threshold = Annotated[float, Field(ge=0, le=1, description="The lowest score to report.")]
Revisions = Annotated[
    tuple[str, ...],
    Query(alias="revision", description="Of each object meant. If one has changed since, 409."),
]
Corners: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]


def _listed(given: object) -> object:
    return (
        [given] if isinstance(given, list) and given and not isinstance(given[0], list) else given
    )


Points = Annotated[
    list[Point] | None, BeforeValidator(_listed, json_schema_input_type=Point | list[Point] | None)
]


class Asked(BaseModel):
    """A request. A mistyped key is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class FootageRequest(Asked):
    """One uploaded clip, some uploaded photos, or a recording."""

    uploads: list[str] = Field([], max_length=MOST_PHOTOS, description="Ids of uploads.")
    seconds: float | None = Field(
        None, gt=0, le=LONGEST_RECORDING, description="How long to record."
    )
    camera: Literal["client", "server"] = Field(
        "server", description="Which to record. A client sends its frames to /api/live?job=ID."
    )

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if bool(self.uploads) == bool(self.seconds):
            raise ValueError("give uploads or seconds, and not both")
        return self


class PlaceRequest(Asked):
    """Which thing is meant, in pixels of the upright, full-size picture."""

    box: Corners | None = Field(None, description="x0, y0, x1, y1.")
    point: Points = Field(None, description="x, y on the thing, or a list of those.")
    not_point: Points = Field(None, description="The same, on what is no part of it.")

    @property
    def place(self) -> dict[str, Any]:
        """As the library's keywords."""
        return {"box": self.box, "point": self.point, "not_point": self.not_point}

    def moved(self, across: float, down: float) -> PlaceRequest:
        on, off = (
            points and [(x + across, y + down) for x, y in points]
            for points in (self.point, self.not_point)
        )
        box = self.box and showtell.Box(*self.box).moved(across, down)
        return PlaceRequest.model_construct(box=box, point=on, not_point=off)


class Found(BaseModel):
    """One known object in one picture."""

    name: str
    object: int | None = Field(default=None, description="In a search's stills, the object's id.")
    score: float
    box: Corners = Field(description="x0, y0, x1, y1 in pixels of the upright, full-size picture.")
    track: int | None = Field(description="In a video, a number that stays with the thing.")
    colour: str = Field(description="The name's own colour, as #rrggbb.")
    shortfall: str | None = Field(None, description="For a score under 0.5, why, and what to do.")

    @classmethod
    def each(cls, detections: Iterable[showtell.Detection]) -> list[Found]:
        return [
            cls(
                name=one.name,
                score=round(one.score, 4),
                box=showtell.Box(*(round(edge, 1) for edge in one.box)),
                track=one.track,
                colour=colour(one.name),
                shortfall=one.shortfall,
            )
            for one in detections
        ]


class Still(BaseModel):
    """A picture, and what was found in it."""

    picture: str = Field(description="A data URL, which may be smaller than `size`.")
    size: tuple[int, int] = Field(description="The full width and height, which boxes refer to.")
    time: float = Field(description="Seconds into the clip.")
    detections: list[Found]
    near_misses: list[Found] = Field([], description="Weak guesses at objects that were not found.")

    @classmethod
    def of(cls, frame: showtell.Frame, result: showtell.Result | None = None) -> Still:
        return cls(
            picture=pictures.still(frame),
            size=frame.size,
            time=frame.time,
            detections=Found.each(result.detections if result else ()),
            near_misses=Found.each(result.near_misses if result else ()),
        )


class ShownOutline(BaseModel):
    """Where a thing is, in pixels of the upright, full-size picture."""

    box: Corners | None = None
    outline: list[list[float]] = Field(default=[], description="COCO polygons round the thing.")
    holes: list[list[float]] = Field(
        default=[], description="Polygons inside those, that are not of it."
    )

    @classmethod
    def of(cls, thing: showtell.Detection) -> ShownOutline:
        return cls(box=thing.box, outline=showtell.polygons(thing), holes=pictures.holes(thing))


class DraftFrame(ShownOutline):
    """One sampled frame of a lesson."""

    still: Still
    cut_out: str | None = Field(description="A data URL; null if the thing was not seen here.")


class Draft(BaseModel):
    """A lesson that is not saved yet."""

    kind: str = Field(description="wave, orbit or photos.")
    frames: list[DraftFrame]


class SavedLesson(BaseModel):
    """A saved lesson."""

    name: str
    lesson: int
    views: int
    total_views: int
    resembles: list[str] = Field(description="Other objects that the thing was taken for.")


class SeenObject(BaseModel):
    """Where one object was found."""

    name: str = Field(description="As it was called at its best score.")
    object: int = Field(description="Its id.")
    frames: int = Field(description="In how many frames or photos.")
    best: int = Field(description="The place in `stills` of its best score.")


class Searched(BaseModel):
    """What some footage holds."""

    frames: int
    sightings: list[SeenObject]
    stills: list[Still] = Field(description="An even spread, and each object's best, in order.")


class Discovery(BaseModel):
    """The things seen. New ones are in the memory already, as thing-1, thing-2, ..."""

    things: list[showtell.Thing]


class Surveyed(BaseModel):
    """How a review stands once its footage is searched."""

    pictures: int
    waiting: int = Field(description="How many questions it has.")


class Recounted(BaseModel):
    """What a review's answers changed."""

    changes: list[showtell.Recount]


class PhotosFound(BaseModel):
    """How many of the library's photos show an object."""

    photos: int


Outcome: TypeAlias = Draft | SavedLesson | Searched | Discovery | Surveyed | Recounted | PhotosFound


JobKind: TypeAlias = Literal["draft", "save", "search", "discovery", "review", "photos"]


class JobSummary(BaseModel):
    """How a long call stands."""

    id: str
    kind: JobKind
    state: Literal["running", "done", "failed"]
    stage: str
    done: int
    total: int | None


class JobReport(JobSummary):
    """The same, with what came of it."""

    result: Outcome | None
    detail: str | None = Field(description="Why it failed, in words fit to show.")
    error: str | None = Field(description="The kind of failure, such as LessonError.")
    warnings: list[str]


def colour(name: str) -> str:
    return "#" + bytes(showtell.colour_of(name)).hex()
