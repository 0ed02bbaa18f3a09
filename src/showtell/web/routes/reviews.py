"""Questions about doubtful finds, in footage or in what a live socket has seen."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

import showtell
from showtell.teaching.outcomes import DEFAULT_QUESTIONS
from showtell.teaching.questions import Verdict, verdict_of
from showtell.web import pictures
from showtell.web.contradictions import ContradictedLesson
from showtell.web.jobs import BackgroundJob
from showtell.web.messages import (
    Asked,
    FootageRequest,
    Found,
    JobReport,
    NewName,
    Recounted,
    Still,
    Surveyed,
)
from showtell.web.reviews import KeptReview
from showtell.web.state import CurrentState, Footage

router = APIRouter(prefix="/reviews", tags=["Reviewing"])

_MOST_AT_ONCE = 24


class ReviewRequest(Asked):
    limit: int = Field(DEFAULT_QUESTIONS, ge=1, le=50, description="For each object.")
    only: list[str] | None = Field(None, description="Ask about just these names.")


class ReviewReport(BaseModel):
    id: str
    waiting: int = Field(description="How many questions are left, as things stand.")


class Wanted(Asked):
    count: int = Field(1, ge=1, le=_MOST_AT_ONCE)


class ShownQuestion(BaseModel):
    """Is the one detection in `still` that object?"""

    number: int
    object: int = Field(description="The object's id.")
    source: str
    crop: str = Field(description="A data URL: the thing, outlined.")
    still: Still


class Questions(BaseModel):
    questions: list[ShownQuestion] = Field(description="Empty when nothing is left in doubt.")
    waiting: int = Field(description="How many are left, these included.")
    further: int = Field(description="How many more `renew` would allow.")
    answered: int = Field(description="How many have had a yes or a no, less those undone.")
    skipped: int


class AnswerRequest(Asked):
    answer: Literal["yes", "no", "skip"]
    is_: NewName | None = Field(None, alias="is", description="With no: its name, perhaps new.")

    @property
    def verdict(self) -> Verdict:
        said = verdict_of(self.answer != "no", self.is_)
        return None if self.answer == "skip" else said


class Answers(Asked):
    answers: dict[int, AnswerRequest] = Field(
        max_length=_MOST_AT_ONCE, description="By question number."
    )


class Heeded(BaseModel):
    lesson: int | None = Field(description="The correction's id; null for a skip.")
    contradicts: list[ContradictedLesson] = []


class Undone(BaseModel):
    number: int
    object: int = Field(description="The object's id.")
    answer: Literal["yes", "no", "skip"]


@router.post("", status_code=201)
def begin_review(state: CurrentState, asked: ReviewRequest) -> ReviewReport:
    """An empty one. Give it footage, or give its id to the live socket as `review`."""
    review = state.memory.questions(limit=asked.limit, only=asked.only)
    return ReviewReport(id=state.reviews.put(KeptReview(review)), waiting=0)


@router.post("/{review}/footage", status_code=202)
def add_footage(state: CurrentState, review: str, footage: FootageRequest) -> JobReport:
    """Start searching a clip or photos for what is in doubt. Keep the uploads for `changes`."""
    kept = state.reviews.get(review).review

    def work(job: BackgroundJob, source: Footage) -> Surveyed:
        kept.add(source, progress=job.progress, cancel=job.cancelled)
        job.warnings += [file.error for file in kept.unreadable]
        return Surveyed(pictures=kept.pictures, waiting=kept.waiting)

    return state.start("review", footage, work)


@router.post("/{review}/questions")
async def next_questions(state: CurrentState, review: str, wanted: Wanted) -> Questions:
    """The next ones, at once. Each comes again until it is answered or skipped."""
    kept = state.reviews.get(review)

    def shown(question: showtell.Question) -> ShownQuestion:
        still = Still.of(question.picture)
        still.detections = Found.each([question.detection])
        return ShownQuestion(
            number=question.number,
            object=question.sight.owner,
            source=state.uploads.unpathed(question.source),
            crop=pictures.jpeg_url(question.crop()),
            still=still,
        )

    def work() -> Questions:
        own = kept.review
        questions = Questions(
            questions=list(map(shown, own.ask(wanted.count))),
            waiting=own.waiting,
            further=own.further,
            answered=own.answered,
            skipped=own.skipped,
        )
        kept.rethink()
        return questions

    return await state.previews.run(work)


@router.put("/{review}/answers")
def answer_many(state: CurrentState, review: str, given: Answers) -> dict[int, Heeded]:
    """Save the answers to some questions, each as a correction, all or none."""
    kept = state.reviews.get(review).review
    answers = {kept.question(number): one.verdict for number, one in given.answers.items()}
    return {one.number: Heeded(lesson=None) for one in answers} | {
        one.number: Heeded(lesson=saved.lesson, contradicts=ContradictedLesson.each(saved))
        for one, saved in kept.answer(answers).items()
    }


@router.put("/{review}/answers/{number}")
def answer(state: CurrentState, review: str, number: int, given: AnswerRequest) -> Heeded:
    """Save the answer to that question, as a correction."""
    return answer_many(state, review, Answers(answers={number: given}))[number]


@router.post("/{review}/undo")
def undo_answers(state: CurrentState, review: str) -> list[Undone]:
    """Take back all that the last request answered or skipped. Those questions come again."""
    return [
        Undone(
            number=one.number,
            object=one.sight.owner,
            answer="skip" if verdict is None else "yes" if verdict is True else "no",
        )
        for one, verdict in state.reviews.get(review).review.undo().items()
    ]


@router.delete("/{review}/answers/{number}", status_code=204)
def undo_answer(state: CurrentState, review: str, number: int) -> None:
    """Erase it, or take back a skip. The question comes again."""
    kept = state.reviews.get(review).review
    kept.undo(kept.question(number))


@router.post("/{review}/renew")
def renew_review(state: CurrentState, review: str) -> ReviewReport:
    """Allow `limit` more questions about each object."""
    kept = state.reviews.get(review).review
    kept.renew()
    return ReviewReport(id=review, waiting=kept.waiting)


@router.post("/{review}/changes", status_code=202)
def count_changes(state: CurrentState, review: str) -> JobReport:
    """Start counting in how many pictures each object is found, now and before the answers."""
    kept = state.reviews.get(review)

    def work(job: BackgroundJob) -> Recounted:
        return Recounted(changes=kept.review.changes(progress=job.progress, cancel=job.cancelled))

    return state.jobs.start("review", work)


@router.delete("/{review}", status_code=204)
def end_review(state: CurrentState, review: str) -> None:
    """Let go of its pictures. The answers stay."""
    state.reviews.drop(review)
