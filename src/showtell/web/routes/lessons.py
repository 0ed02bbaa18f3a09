"""Teaching in two steps: draft a lesson, then save it. Between them, it can be picked again."""

from fastapi import APIRouter, HTTPException
from pydantic import Field

import showtell
from showtell.web import pictures
from showtell.web.jobs import BackgroundJob
from showtell.web.messages import (
    Asked,
    Draft,
    DraftFrame,
    FootageRequest,
    JobReport,
    NewName,
    PlaceRequest,
    Revisions,
    SavedLesson,
    ShownOutline,
    Still,
)
from showtell.web.state import CurrentState, Footage

router = APIRouter(prefix="/drafts", tags=["Teaching"])


class Shown(FootageRequest, PlaceRequest):
    """The footage, and if need be which thing in its first frame is meant."""


class Pick(PlaceRequest):
    frame: int = Field(0, description="The place in the draft's `frames`.")


class Naming(Asked):
    name: NewName


@router.post("", status_code=202)
def draft(state: CurrentState, shown: Shown) -> JobReport:
    """Start cutting out the thing shown. Nothing is saved. The job's id is also the draft's."""

    def work(job: BackgroundJob, source: Footage) -> Draft:
        try:
            job.lesson = state.memory.prepare(
                source, **shown.place, progress=job.progress, cancel=job.cancelled
            )
        except showtell.LessonError as error:
            if error.lesson:  # A pick may still save it.
                job.lesson, job.result = error.lesson, _described(error.lesson)
            raise
        return _described(job.lesson)

    return state.start("draft", shown, work)


@router.post("/{draft}/outline")
async def outline_in_draft(state: CurrentState, draft: str, pick: Pick) -> ShownOutline:
    """What `pick` would start from in that frame. It is quick, and the draft stays as it is."""
    lesson = _lesson_of(state.jobs.get(draft))
    return await state.clicks.run(
        lambda: ShownOutline.of(lesson.outline(**pick.place, frame=pick.frame))
    )


@router.post("/{draft}/pick")
async def pick_again(state: CurrentState, draft: str, pick: Pick) -> Draft:
    """Cut out another thing of the same footage. If that fails, the draft stays as it was."""
    job = state.jobs.get(draft)

    def work() -> Draft:
        job.lesson = _lesson_of(job).repick(**pick.place, frame=pick.frame)
        job.result = described = _described(job.lesson)
        job.error = None
        return described

    async with job.picking:
        return await state.inference.run(work)


@router.post("/{draft}/save", status_code=202)
def save(state: CurrentState, draft: str, naming: Naming, revisions: Revisions = ()) -> JobReport:
    """Start keeping it under a name. A known name gains views."""
    lesson = _lesson_of(state.jobs.get(draft))
    if not lesson.shots:
        raise HTTPException(409, "That job has not drafted a lesson.")
    state.memory.check_revisions(revisions)

    def work(job: BackgroundJob) -> SavedLesson:
        taught = state.memory.save(naming.name, lesson, progress=job.progress, cancel=job.cancelled)
        return SavedLesson.model_validate(taught, from_attributes=True)

    return state.jobs.start("save", work)


def _lesson_of(job: BackgroundJob) -> showtell.Lesson:
    if job.lesson is None:
        raise HTTPException(409, "That job has not drafted a lesson.")
    return job.lesson


def _described(lesson: showtell.Lesson) -> Draft:
    views = {shot.frame: shot.views[0] for shot in lesson.shots}
    frames = []
    for frame in lesson.frames:
        cut_out, outline = None, ShownOutline()
        if view := views.get(frame):
            cut_out = pictures.data_url(pictures.webp(showtell.cut_out(frame, view)), "webp")
            # A view's mask spans its frame, and a detection's its box.
            span = view.box if view.mask is None else showtell.Box(0, 0, *frame.size)
            outline = ShownOutline.of(showtell.Detection("", 1, span, view.mask))
            outline.box = view.box
        frames.append(DraftFrame(still=Still.of(frame), cut_out=cut_out, **vars(outline)))
    return Draft(kind=lesson.kind, frames=frames)
