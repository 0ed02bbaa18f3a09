"""The photo library. Folders are indexed from the command line, and requests name photos by id."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

import showtell
from showtell.teaching.questions import verdict_of
from showtell.web import pictures
from showtell.web.contradictions import ContradictedLesson
from showtell.web.messages import MOST_ANSWERS, Asked, Corners, Found, NewName, Revisions, Still
from showtell.web.photos.listings import PhotoGroup, PhotoOrder, Standing, standing_of, wall_time
from showtell.web.photos.reader import shown_name
from showtell.web.photos.searcher import SearchState
from showtell.web.routes.files import KeptOutline, OutlineRequest, outline_in
from showtell.web.routes.search import CorrectionReport, RemarkRequest, save_remark
from showtell.web.state import AppState, CurrentState


def _note_folders(state: CurrentState) -> None:
    state.photo_reader.note_folders()


router = APIRouter(prefix="/photos", tags=["Photos"], dependencies=[Depends(_note_folders)])

_MOST_THUMBNAILS = 24
_OPENED_SIDE = 2000

Whose = Annotated[str | None, Query(description="An object. Without one, all photos.")]
VideoFrame = Annotated[int | None, Query(description="Of a video, as it was opened.")]


class ShownFolder(BaseModel):
    name: str = Field(description="The last part of its path.")
    photos: int
    is_away: bool = Field(description="As on a disk that is unplugged.")
    is_unfinished: bool = Field(description="It is being indexed, or that was cut short.")


class PhotoListing(BaseModel):
    count: int = Field(description="Without the near misses.")
    near_misses: int
    stamp: str = Field(description="Stands for these very photos.")
    groups: list[PhotoGroup] | None = Field(description="Null if `unless` is the stamp.")


class PhotoTile(BaseModel):
    id: int
    file: str = Field(default="", description="Its name.")
    standing: Standing | None = None
    time: float | None = Field(default=None, description="Of a video, seconds into it.")
    picture: str | None = Field(default=None, description="A square, as a data URL.")
    box: Corners | None = Field(default=None, description="The find, in shares of its side.")
    trouble: str | None = Field(default=None, description="Why there is no picture.")


class OpenedPhoto(BaseModel):
    id: int
    file: str
    folder: str = Field(description="The name of the one that holds it.")
    taken: datetime = Field(description="By the camera's clock, with no zone.")
    is_video: bool
    frame: int
    standing: Standing | None
    denied: list[Corners] = Field(description="If that is its standing, the regions that were.")
    still: Still | None = Field(description="With all that has been found in it so far.")
    trouble: str | None = Field(description="Why there is no still.")


class SomePhotos(Asked):
    photos: list[int] = Field(min_length=1, max_length=MOST_ANSWERS, description="Their ids.")


class PhotoAnswers(SomePhotos):
    answer: Literal["yes", "no"]
    is_: NewName | None = Field(None, alias="is", description="With no: what it is instead.")


class SavedAnswers(BaseModel):
    lessons: list[int] = Field(description="The ids by which they can be undone.")
    contradicts: list[ContradictedLesson]


class UndoRequest(Asked):
    lessons: list[int] = Field(min_length=1, max_length=MOST_ANSWERS)


@router.get("")
def list_photos(
    state: CurrentState, name: Whose = None, order: PhotoOrder = "date", unless: str = ""
) -> PhotoListing:
    """What is known so far, newest or least sure first. Only by doubt has it the near misses.

    With `denied`, it has instead the photos in which something was said not to be the object.
    """
    listing = state.listings.current(name, order)
    return PhotoListing(
        count=len(listing.photos) - listing.near_misses,
        near_misses=listing.near_misses,
        stamp=listing.stamp,
        groups=None if listing.stamp == unless else listing.groups,
    )


@router.get("/folders")
def list_folders(state: CurrentState) -> list[ShownFolder]:
    """Those that `showtell index` has been given."""
    return [
        ShownFolder.model_validate({**vars(one), "name": shown_name(one.path)})
        for one in state.memory.library.folders()
    ]


@router.post("/search")
def search_photos(state: CurrentState, name: str) -> SearchState:
    """Have the library searched for that object. It stops 5 seconds after the last such request."""
    search = state.searcher.wait_for(_named(state, name))
    search.detail = search.detail and state.reword(search.detail)
    return search


@router.get("/thumbnails")
async def thumbnails(
    state: CurrentState,
    ids: Annotated[list[int], Query(alias="id", max_length=_MOST_THUMBNAILS)],
    name: Whose = None,
    order: PhotoOrder = "date",
) -> list[PhotoTile]:
    """Of those photos of that listing, each cut round its best find."""

    def tile(photo: showtell.Photo) -> PhotoTile:
        shown = PhotoTile(
            id=photo.id,
            file=shown_name(photo.source),
            standing=standing_of(photo),
            time=photo.time if photo.is_video else None,
            trouble=state.photo_reader.absence(photo),
        )
        if not shown.trouble:
            try:
                shown.picture, shown.box = state.photo_reader.thumbnail(photo)
            except (showtell.InputError, showtell.UnknownObjectError):
                shown.trouble = "Cannot be read"
        return shown

    def work() -> list[PhotoTile]:
        listed = state.listings.last(name, order).photos
        return [
            tile(listed[one]) if one in listed else PhotoTile(id=one, trouble="No longer here")
            for one in ids
        ]

    return await state.library_files.run(work)


@router.post("/answers", status_code=201)
async def answer_photos(
    state: CurrentState, name: str, given: PhotoAnswers, revisions: Revisions = ()
) -> SavedAnswers:
    """Say that those photos show the object, or do not. Each is a correction; all or none."""
    verdict = verdict_of(given.answer == "yes", given.is_)

    def work() -> list[showtell.Corrected]:
        state.memory.check_revisions(revisions)
        for one in given.photos:
            state.photo_reader.require(state.memory.library.photo(one), " Nothing was saved.")
        return state.memory.library.answer(name, dict.fromkeys(given.photos, verdict))

    saved = await state.inference.run(work)
    clashes = (clash for one in saved for clash in ContradictedLesson.each(one))
    contradicts = {(clash.lesson, clash.view): clash for clash in clashes}
    return SavedAnswers(lessons=[one.lesson for one in saved], contradicts=[*contradicts.values()])


@router.post("/undo", status_code=204)
def undo_photo_answers(state: CurrentState, asked: UndoRequest) -> None:
    """Erase those corrections, all or none."""
    state.memory.library.undo(asked.lessons)


@router.post("/take-back", status_code=204)
def take_back_noes(state: CurrentState, name: str, asked: SomePhotos) -> None:
    """Erase the noes to the object in those photos, and the names given instead; all or none."""
    state.memory.library.take_back(name, asked.photos)


@router.get("/{photo}")
async def open_photo(state: CurrentState, photo: int, name: Whose = None) -> OpenedPhoto:
    """A large picture. A video's is the frame that shows that object best."""
    library = state.memory.library

    def still_of(own: showtell.Photo) -> Still:
        frame = library.picture(photo, own.frame, _OPENED_SIDE)
        others = (library.photo(photo, o.name) for o in state.memory.objects() if o.name != name)
        sure = (one for one in others if standing_of(one) != "maybe")
        hits = [one for one in (own, *sure) if (one.frame, one.size) == (own.frame, frame.size)]
        return Still(
            picture=pictures.still(frame, _OPENED_SIDE),
            size=frame.size,
            time=own.time,
            detections=Found.each(found for one in hits for found in one.detections),
            near_misses=[],
        )

    def work() -> OpenedPhoto:
        own, still, trouble = library.photo(photo, name), None, None
        try:
            state.photo_reader.require(own)
            still = still_of(own)
        except showtell.InputError as error:
            trouble = state.reword(str(error))
        return OpenedPhoto(
            id=photo,
            file=shown_name(own.source),
            folder=shown_name(str(Path(own.source).parent)),
            taken=wall_time(own),
            is_video=own.is_video,
            frame=own.frame,
            standing=standing_of(own),
            denied=list(own.denied),
            still=still,
            trouble=trouble,
        )

    return await state.library_files.run(work)


@router.post("/{photo}/outline")
async def outline_in_photo(
    state: CurrentState, photo: int, asked: OutlineRequest, frame: VideoFrame = None
) -> KeptOutline:
    """The thing at that place. Nothing is saved."""

    def work() -> KeptOutline:
        own = _at(state, photo, frame)
        part = state.photo_reader.part(own, asked.within)
        return outline_in(state, _identity(own), part, asked)

    return await state.clicks.run(work)


@router.post("/{photo}/corrections", status_code=201)
async def correct_photo(
    state: CurrentState,
    photo: int,
    remark: RemarkRequest,
    frame: VideoFrame = None,
    revisions: Revisions = (),
) -> CorrectionReport:
    """Say what a region is, or is not. A new name teaches a new thing."""

    def work() -> CorrectionReport:
        own = _at(state, photo, frame)
        picture = state.memory.library.picture(photo, own.frame)
        return save_remark(state, _identity(own), picture, remark, revisions)

    return await state.inference.run(work)


def _named(state: AppState, name: str) -> showtell.ObjectInfo:
    for one in state.memory.objects():
        if one.name == name:
            return one
    raise showtell.UnknownObjectError(f'There is no object called "{name}".')


def _at(state: AppState, photo: int, frame: int | None) -> showtell.Photo:
    own = state.memory.library.photo(photo)
    state.photo_reader.require(own)
    return own if frame is None else replace(own, frame=frame)


def _identity(photo: showtell.Photo) -> str:
    return f"photo {photo.id} {photo.frame} {photo.version}"
