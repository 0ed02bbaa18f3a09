"""Searching footage, correcting what was found, and discovering."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

import showtell
from showtell.web import pictures
from showtell.web.contradictions import ContradictedLesson
from showtell.web.jobs import BackgroundJob
from showtell.web.messages import (
    Corners,
    Discovery,
    FootageRequest,
    Found,
    JobReport,
    NewName,
    PlaceRequest,
    Revisions,
    Searched,
    SeenObject,
    Still,
    Threshold,
)
from showtell.web.roster import Identifier
from showtell.web.routes.files import FILE_AS_BODY
from showtell.web.state import AppState, CurrentState, Footage
from showtell.web.uploads import MOST_BYTES

router = APIRouter(tags=["Finding"])

_MOST_STILLS = 96


class Finds(BaseModel):
    detections: list[Found]


class SearchRequest(FootageRequest):
    threshold: Threshold = showtell.DEFAULT_THRESHOLD


class RemarkRequest(PlaceRequest):
    """What one region of a picture is, or is not."""

    outline: str | None = Field(None, description="In place of box and points: an outline's id.")
    is_: NewName | None = Field(None, alias="is", description="Its name, which may be new.")
    is_not: str | None = Field(None, description="A known name that is wrong for it.")
    missed: str | None = Field(None, description="In place of both: a known object, overlooked.")


class CorrectionRequest(RemarkRequest):
    upload: str


class CorrectionReport(BaseModel):
    lesson: int = Field(description="The id by which it can be undone.")
    box: Corners
    contradicts: list[ContradictedLesson]

    @classmethod
    def of(cls, corrected: showtell.Corrected) -> "CorrectionReport":
        contradicts = ContradictedLesson.each(corrected)
        return cls(lesson=corrected.lesson, box=corrected.box, contradicts=contradicts)


@router.post("/find", max_body_size=MOST_BYTES, openapi_extra=FILE_AS_BODY)
async def find(
    state: CurrentState, request: Request, threshold: Threshold = showtell.DEFAULT_THRESHOLD
) -> Finds:
    """The known objects in the picture that is the request's body, best first."""
    upload = await state.uploads.receive("picture", request.stream())
    try:
        with state.uploads.reading([upload]) as [path]:
            found = await state.inference.run(lambda: state.memory.find(path, threshold=threshold))
    finally:
        state.uploads.drop(upload)
    return Finds(detections=Found.each(found))


@router.post("/searches", status_code=202)
def search(state: CurrentState, asked: SearchRequest) -> JobReport:
    """Start searching a clip or photos."""

    def work(job: BackgroundJob, source: Footage) -> Searched:
        while True:
            identify = Identifier(state.roster)
            results = state.memory.watch(
                source, threshold=asked.threshold, progress=job.progress, cancel=job.cancelled
            )
            try:
                with closing(results):
                    return _summary(results, identify, job)
            except showtell.ChangedError:
                if not asked.uploads:  # Only files can be searched again.
                    raise

    return state.start("search", asked, work)


@router.post("/corrections", status_code=201)
async def correct(
    state: CurrentState, remark: CorrectionRequest, revisions: Revisions = ()
) -> CorrectionReport:
    """Say what a region is, or is not. The next search heeds it."""

    def work() -> CorrectionReport:
        picture = replace(pictures.first_frame(path), source=state.uploads.unpathed(str(path)))
        return save_remark(state, remark.upload, picture, remark, revisions)

    with state.uploads.reading([remark.upload]) as [path]:
        return await state.inference.run(work)


def save_remark(
    state: AppState,
    key: str,
    picture: showtell.Frame,
    remark: RemarkRequest,
    revisions: Revisions,
) -> CorrectionReport:
    """`key` is that under which the picture's outlines were kept."""
    state.memory.check_revisions(revisions)
    thing = state.outlines.thing(remark.outline, key) if remark.outline else None
    said = remark.model_dump(exclude={"upload", "outline"})
    return CorrectionReport.of(state.memory.correct(picture, outline=thing, **said))


@router.delete("/corrections/{lesson}", status_code=204)
def undo_correction(state: CurrentState, lesson: int) -> None:
    """Erase one correction."""
    state.memory.undo_correction(lesson)


@router.post("/discoveries", status_code=202)
def discover(state: CurrentState, footage: FootageRequest) -> JobReport:
    """Start finding things with no help. New ones are saved unnamed: rename or forget each."""

    def work(job: BackgroundJob, source: Footage) -> Discovery:
        before = {one.id for one in state.memory.objects()}
        try:
            found = state.memory.discover(source, progress=job.progress, cancel=job.cancelled)
        except Exception:  # Things are saved long before the end.
            saved = (one for one in state.memory.objects() if not (one.named or one.id in before))
            job.result = Discovery(things=[showtell.Thing(o.name, True, o.views, 0) for o in saved])
            raise
        job.warnings += found.unreadable
        return Discovery(things=found.things)

    return state.start("discovery", footage, work)


class _Best(NamedTuple):
    found: showtell.Detection
    frame: int
    result: showtell.Result


def _summary(
    results: Iterable[showtell.Result], identify: Identifier, job: BackgroundJob
) -> Searched:
    """In bounded memory, however long the clip."""
    spread: dict[int, Still] = {}
    best: dict[int, _Best] = {}
    seen: Counter[int] = Counter()
    frames, stride = 0, 1
    for result in results:
        if result.picture is None:
            job.warnings.append(result.error or "")
            continue
        if frames % stride == 0:
            spread[frames] = _still(result, identify)
        if len(spread) > _MOST_STILLS:
            stride *= 2
            spread = {number: one for number, one in spread.items() if number % stride == 0}
        finds = [(identify(one), one) for one in result.detections]
        seen.update({owner for owner, _ in finds})
        for owner, one in finds:
            if owner not in best or one.score > best[owner].found.score:
                best[owner] = _Best(one, frames, result)
        frames += 1
    if not frames:
        raise showtell.InputError(job.warnings[0] if job.warnings else "No picture came.")
    for _, number, result in best.values():
        if number not in spread:
            spread[number] = _still(result, identify)
    order = sorted(spread)
    sightings = [
        SeenObject(
            name=best[owner].found.name,
            object=owner,
            frames=count,
            best=order.index(best[owner].frame),
        )
        for owner, count in seen.most_common()
    ]
    return Searched(frames=frames, sightings=sightings, stills=[spread[each] for each in order])


def _still(result: showtell.Result, identify: Identifier) -> Still:
    assert result.picture
    still = Still.of(result.picture, result)
    finds = [*result.detections, *result.near_misses]
    for shown, found in zip([*still.detections, *still.near_misses], finds, strict=True):
        shown.object = identify(found)
    return still
