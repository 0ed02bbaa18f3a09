"""From a source to a saved lesson."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import CancelledError, LessonError
from showtell.core.evidence import Role
from showtell.core.footage import Footage
from showtell.core.job import Job
from showtell.core.names import new_name
from showtell.core.threads import worker_pool
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.fitter import check_can_learn
from showtell.engines.segmenter import Hint
from showtell.sources.footage import sample_footage
from showtell.sources.kinds import PictureLike, SourceLike
from showtell.sources.pictures import read_picture
from showtell.store.lessons import save_lesson
from showtell.teaching.lesson import Lesson, as_detection, cut_out, placed
from showtell.teaching.naming import thing_named
from showtell.teaching.outcomes import Taught
from showtell.teaching.regions import pointed_at
from showtell.teaching.sheets import make_sheet

log = logging.getLogger(__name__)

_VIEWS_COMPARED = 3
"""Enough for a majority to overrule one odd view; each costs a pass of the engine."""


def prepare(
    detectors: DetectorCache,
    source: SourceLike,
    hint: Hint | None,
    seconds: float,
    countdown: int,
    job: Job,
) -> Lesson:
    parts = detectors.parts(detectors.engine)
    # Whatever fails ahead of time fails again in its turn, and is reported then.
    ahead = worker_pool()
    try:
        footage = sample_footage(
            source,
            seconds=seconds,
            countdown=countdown,
            job=job,
            on_moment=lambda frame: ahead.submit(parts.look_ahead, frame),
        )
    finally:
        ahead.shutdown(cancel_futures=True)
    segmenter = parts.segmenter(footage, job)
    try:
        return cut_out(footage, segmenter, hint)
    except LessonError as error:
        error.lesson = Lesson("wave" if footage.is_clip else "photos", (), footage, segmenter)
        raise


def outline(detectors: DetectorCache, picture: PictureLike, hint: Hint | None) -> Detection:
    footage = Footage.of(read_picture(picture))
    frame = footage.moments[0].frame
    view = pointed_at(detectors.parts(detectors.engine), frame, placed(hint, footage))
    return as_detection(frame, view)


def teach(detectors: DetectorCache, name: str, prepared: Callable[[], Lesson], job: Job) -> Taught:
    name = new_name(name)
    ready_engine(detectors)
    try:
        lesson = prepared()
    except LessonError as error:
        raise LessonError(f'Could not teach "{name}": {error} Nothing was saved.') from error
    taught = _stored(detectors, name, lesson, job)
    del lesson  # Its frames can take hundreds of megabytes, which studying needs next.
    return _followed_up(detectors, taught, job)


def save(detectors: DetectorCache, name: str, lesson: Lesson, job: Job) -> Taught:
    return _followed_up(detectors, _stored(detectors, name, lesson, job), job)


def _followed_up(detectors: DetectorCache, taught: Taught, job: Job) -> Taught:
    return replace(taught, sheet=follow_up(detectors, job, taught.name, taught.lesson))


def _stored(detectors: DetectorCache, name: str, lesson: Lesson, job: Job) -> Taught:
    name = new_name(name)
    if not lesson.shots:
        raise LessonError("Nothing is cut out yet. Give a point on the thing, or a box round it.")
    engine = ready_engine(detectors)
    resembles = _resemblances(detectors, name, lesson, job)
    if naming := thing_named(detectors.database, name, resembles):
        resembles.remove(naming[0])
    shots = [
        replace(shot, views=tuple(replace(view, name=name) for view in shot.views))
        for shot in lesson.shots
    ]
    saved = save_lesson(
        detectors.database,
        job.steps("Saving the lesson", shots),
        kind=lesson.kind,
        source=lesson.source,
        engine=engine,
        naming=naming,
    )
    views, total = saved.views.get(name, 0), saved.total_views.get(name, 0)
    return Taught(name, saved.lesson, lesson.kind, views, total, resembles, None)


def ready_engine(detectors: DetectorCache) -> str:
    """The engine's name, once it is sure that a lesson could be saved and then used."""
    detectors.database.check_writable()
    engine = detectors.engine
    check_can_learn(detectors.database, engine, detectors.parts(engine).engine)
    return engine


def _resemblances(detectors: DetectorCache, name: str, lesson: Lesson, job: Job) -> list[str]:
    """The other objects that at least half of a few views, spread over the lesson, pass for."""
    current = detectors.current(job)
    if current.detector is None or current.names == (name,):
        return []
    views = [(s.frame, view.box) for s in lesson.shots for view in s.views if view.role == Role.IS]
    count = min(_VIEWS_COMPARED, len(views))
    compared = [views[(2 * i + 1) * len(views) // (2 * count)] for i in range(count)]
    votes: Counter[str] = Counter()
    for frame, box in job.steps("Comparing with known objects", compared):
        guess = current.detector.name_box(frame, box)
        if guess.score >= DEFAULT_THRESHOLD and guess.name != name:
            votes[guess.name] += 1
    return [other for other, passed in votes.most_common() if 2 * passed >= count]


def follow_up(
    detectors: DetectorCache, job: Job, name: str | None = None, lesson: int = 0
) -> Path | None:
    """Draw a saved lesson's sheet, if it has one name, and warm the caches.

    Never raises: an error now would make the caller save the same lesson twice.
    """
    sheet = None
    try:
        detectors.invalidate()
        if name is not None:
            with _only_warning("its contact sheet was not made"):
                sheet = make_sheet(detectors.database, name, lesson)
        with _only_warning("the next search will first have to study it"):
            detectors.current(job)
    except (CancelledError, KeyboardInterrupt):
        log.warning("Too late to stop: the lesson is saved. The next search will study it first.")
    return sheet


@contextmanager
def _only_warning(consequence: str) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except Exception as error:
        log.warning("The lesson is saved, though %s. %s", consequence, error)
        log.debug("The cause:", exc_info=True)
